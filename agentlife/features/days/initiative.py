"""Messages that the agent sends of its own accord: rarely, and never about the user's silence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import count, takewhile

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.features.days.body import is_at_leisure
from agentlife.features.diary.files import DiaryFiles
from agentlife.features.feature import FeatureContext
from agentlife.features.goals.goals import Goals
from agentlife.features.reading.books import title_of
from agentlife.features.shared.actions import ActionKind
from agentlife.features.shared.day_state import read_day_state
from agentlife.prompt.line import PromptLine
from agentlife.results.features import Goal
from agentlife.store.config.edit import set_value
from agentlife.store.layout import CONFIG
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.text.ids import derived_id
from agentlife.text.strings import clip, one_line

_WEEK = 8
"""Days: today and the seven before it."""
_NOTIFICATION_LIMIT = 200
_GOAL_LENGTH = 120
_HELLO_AFTER = timedelta(days=3)
_DAYS_BETWEEN = {"reading": 3, "book": 7, "dream": 7}
"""Something of each kind is nearly always at hand, and would make the same message every morning."""


class MessageIdea(Struct, frozen=True):
    """Something that the agent could write to the user about."""

    reason: str
    """Its kind, and the key of its wording."""
    key: str
    """The same for the same thing, so that it is raised only once."""
    text: str
    """For the user and for the log, so it holds no words of a web page or a dream."""
    source: str
    """The id of the record that it is about."""
    project: str = ""


class Initiative:
    """Decides when the agent speaks first or notifies the user, and about what."""

    def __init__(self, context: FeatureContext) -> None:
        self.view, self.home = context.view, context.home
        self.actions, self.rhythm, self.outbox = context.actions, context.rhythm, context.outbox

    @property
    def is_enabled(self) -> bool:
        """Whether the agent may speak first. It never does from a separate space."""
        return self.home.settings.life.initiative.enabled and not self.view.store.space

    def tick(self) -> None:
        """Put a message into the outbox, if it is time for one."""
        if not self._is_time() or not (turn := self.view.latest_turn):
            return
        if idea := next(filter(self._is_new, self._ideas(turn)), None):
            key = f"{turn.id} {len(self._unanswered())}"
            self._queue("initiative", self.home.settings.life.initiative.per_day, idea, key, turn.session)

    def announce(self, done: list[Record]) -> list[str]:
        """Notify of the most interesting page among these actions, if it is interesting enough. Say how it went."""
        settings = self.home.settings.life.notify
        read = [r for r in done if r.action == "read" and r.interest >= settings.from_interest]
        if (
            not read
            or self.rhythm.phase() != "quiet"
            or self.actions.count_today("notify") >= settings.per_day
        ):
            return []
        action = self._queue("notify", settings.per_day, self._from_best_page(read))
        return [self.outbox.outcome(self.outbox.send(action.id))]

    def notify(self, text: str, project: str) -> str:
        """Send a notification in the model's own words, and say how it went."""
        if not (text := one_line(text)):
            raise AgentlifeError("life.no_text")
        if len(text) > _NOTIFICATION_LIMIT:
            raise AgentlifeError("life.too_long", limit=_NOTIFICATION_LIMIT)
        if self.rhythm.is_night():
            raise AgentlifeError("life.is_night")
        with self.actions.within_quota("notify", self.home.settings.life.notify.per_day):
            action = self.actions.log(
                "notify", self.home.language.say("life.did.notify", text=text), project=project
            )
            self.outbox.add(action.id)
        return self.outbox.outcome(self.outbox.send(action.id))

    def switch_off(self) -> str:
        """Switch speaking first off in the settings, and say so."""
        # The settings belong to no space.
        store = Store(self.home) if self.view.store.space else self.view.store
        store.edit(CONFIG, lambda text: set_value(text, "life.initiative.enabled", False))
        self.home.refresh()
        return self._say("stopped")

    def prompt_lines(self) -> list[PromptLine]:
        """Return what the agent said outside the conversation, which the user may now be answering."""
        return [
            PromptLine(action.id, "now", self._say("said", day=action.day, text=action.text), "life.why.said")
            for action in filter(None, map(self.view.get, self._unanswered()))
            if self.outbox.went_to_channels(action.id)
        ]

    def status(self) -> str:
        """Say how many of its messages are unanswered."""
        limit = self.home.settings.life.initiative.unanswered
        return self._say("status", count=len(self._unanswered()), limit=limit)

    def _is_time(self) -> bool:
        settings = self.home.settings.life.initiative
        now = self.home.now()
        earlier = (action.at for action in self.actions.of_kind("initiative", _WEEK))
        return (
            is_at_leisure(self.rhythm)
            # Whoever has just started DSH is about to speak.
            and self.rhythm.has_run_a_while()
            and self.rhythm.silence() >= timedelta(hours=settings.silence_hours)
            and self.actions.count_today("initiative") < settings.per_day
            and len(self._unanswered()) < settings.unanswered
            and all(now - at >= timedelta(hours=settings.gap_hours) for at in earlier if at)
        )

    def _unanswered(self) -> list[str]:
        """Return the ids of its messages since the user's latest turn.

        They follow from that turn's id, so no log is searched, however long ago it was.
        """
        turn = self.view.latest_turn
        keys = (f"{turn.id} {number}" for number in count()) if turn else ()
        logged = takewhile(lambda key: self.actions.was_logged("initiative", key), keys)
        return [self.actions.id_for("initiative", key) for key in logged]

    def _ideas(self, turn: Record) -> Iterator[MessageIdea]:
        """Yield what it could write about after the user's latest turn, the most pressing first."""
        goals = sorted(self._open_goals(turn.project), key=lambda goal: goal.due)
        # Had they talked since a plan's day, the block would have brought it up.
        dated = [goal for goal in goals if goal.due >= turn.day]
        tomorrow = self.home.now().date() + timedelta(1)
        yield from (self._from_goal(goal) for goal in dated if goal.due <= str(tomorrow))
        is_last = len(self._unanswered()) + 1 == self.home.settings.life.initiative.unanswered
        if is_last and any(str(tomorrow) < goal.due <= str(tomorrow + timedelta(_WEEK)) for goal in dated):
            return  # Small talk must not use up the message that a plan will need.
        yield from (self._from_goal(goal) for goal in goals if not goal.due)
        yield from self._from_reading_since(turn)
        for dream in DiaryFiles(self.view).read("dream", tomorrow - timedelta(2)):
            if dream.project in ("", turn.project):
                yield MessageIdea("dream", dream.id, self._say("dream"), dream.id, dream.project)
        if self.rhythm.silence() >= _HELLO_AFTER:
            yield MessageIdea("hello", derived_id(turn.id, "hello"), self._say("hello"), turn.id)

    def _open_goals(self, project: str) -> list[Goal]:
        goals = Goals(self.view)
        return list(map(goals.shown, goals.open(project))) if self.home.settings.goals.enabled else []

    def _from_goal(self, goal: Goal) -> MessageIdea:
        due, today = goal.due, str(self.home.now().date())
        reason = "open" if not due else "passed" if due < today else "ahead"
        # A goal speaks of the user, and this message to them.
        to_user = re.sub(self._say("of_user"), self._say("to_user"), goal.text)
        text = self._say(reason, text=clip(to_user, _GOAL_LENGTH))
        return MessageIdea(reason, derived_id(goal.id, reason), text, goal.id, goal.project)

    def _from_reading_since(self, turn: Record) -> Iterator[MessageIdea]:
        """Yield ideas from the pages and the book that it has read since this turn."""
        fresh = self.view.current(r for r in self.actions.recent(2) if r.at and turn.at and r.at > turn.at)
        pages = [action for action in fresh if action.action == "read"]
        if pages:
            yield self._from_best_page(pages)
        passages = [action for action in fresh if action.action == "book" and action.unprompted]
        if passages and (book := read_day_state(self.view.store).book):
            yield MessageIdea(
                "book", derived_id(book), self._say("book", title=title_of(book)), passages[-1].id
            )

    def _from_best_page(self, pages: list[Record]) -> MessageIdea:
        best = max(pages, key=lambda action: action.interest)
        return MessageIdea(
            "reading", derived_id(best.subject), self._say("reading", subject=best.subject), best.source
        )

    def _is_new(self, idea: MessageIdea) -> bool:
        """Return whether it has not been raised before, and nothing of its kind has been lately."""
        earlier = (*self.actions.recent(_WEEK), *self.view.store.citing(idea.source))
        lately = self.actions.recent(_DAYS_BETWEEN.get(idea.reason, 0))
        was_raised = any(action.matter_key == idea.key for action in earlier)
        return not was_raised and all(action.matter_reason != idea.reason for action in lately)

    def _queue(
        self, kind: ActionKind, quota: int, idea: MessageIdea, key: str = "", session: str = ""
    ) -> Record:
        """Log the message and put it into the outbox. Return its action."""
        text = self.home.language.say("life.did.notify", text=idea.text)
        with self.actions.within_quota(kind, quota):
            action = self.actions.log(
                kind,
                text,
                sources=[idea.source],
                key=key,
                project=idea.project,
                matter_key=idea.key,
                matter_reason=idea.reason,
            )
            self.outbox.add(action.id, session)
        return action

    def _say(self, key: str, **values: object) -> str:
        return self.home.language.say(f"life.initiative.{key}", **values)
