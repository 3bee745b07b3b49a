"""Speaking first of its own accord: rarely, and never about the user's silence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import count, takewhile

from msgspec import Struct

from agentlife.features.days.body import is_at_leisure
from agentlife.features.diary.files import DiaryFiles
from agentlife.features.feature import FeatureContext
from agentlife.features.goals.goals import Goals
from agentlife.features.reading.books import title_of
from agentlife.features.shared.actions import Deed
from agentlife.features.shared.day_state import read_own
from agentlife.prompt.line import PromptLine
from agentlife.results.features import Goal
from agentlife.store.records import Record
from agentlife.text.ids import derived_id
from agentlife.text.strings import clip

_WEEK = 8
_HELLO_AFTER = timedelta(days=3)
_DAYS_BETWEEN = {"reading": 3, "book": 7, "dream": 7}
"""Something of each kind is nearly always at hand, and would make the same message every morning."""


class Matter(Struct, frozen=True):
    reason: str
    """The key of its wording."""
    key: str
    """The same for the same matter, which is raised once."""
    text: str
    """For the user, and for the log: none of a page's or a dream's words."""
    source: str
    project: str = ""


class Initiative:
    def __init__(self, context: FeatureContext) -> None:
        self.view, self.home = context.view, context.home
        self.actions, self.rhythm, self.outbox = context.actions, context.rhythm, context.outbox

    @property
    def is_enabled(self) -> bool:
        return self.home.settings.life.initiative.enabled and not self.view.store.space

    def tick(self) -> None:
        """Put a message into the outbox, if it is time for one."""
        if not self._is_time() or not (turn := self.view.latest_turn):
            return
        if matter := next(filter(self._is_new, self._matters(turn)), None):
            name = f"{turn.id} {len(self._unanswered())}"
            self._draft("initiative", self.home.settings.life.initiative.per_day, matter, name, turn.session)

    def announce(self, done: list[Record]) -> list[str]:
        """Notify of the most interesting page of a round, if it was interesting enough. Say how it went."""
        settings, outbox = self.home.settings.life.notify, self.outbox
        read = [r for r in done if r.action == "read" and r.interest >= settings.from_interest]
        if not read or self.rhythm.phase() != "quiet" or self.actions.count("notify") >= settings.per_day:
            return []
        matter = self._reading(max(read, key=lambda action: action.interest))
        return [outbox.outcome(outbox.send(self._draft("notify", settings.per_day, matter).id))]

    def prompt_lines(self) -> list[PromptLine]:
        """What it said outside the conversation, which the user may now be answering."""
        return [
            PromptLine(action.id, "now", self._say("said", day=action.day, text=action.text), "life.why.said")
            for action in filter(None, map(self.view.get, self._unanswered()))
            if self.outbox.went_to_channels(action.id)
        ]

    def status(self) -> str:
        limit = self.home.settings.life.initiative.unanswered
        return self._say("status", count=len(self._unanswered()), limit=limit)

    def _is_time(self) -> bool:
        settings, now = self.home.settings.life.initiative, self.home.now()
        earlier = (action.at for action in self.actions.of("initiative", _WEEK))
        return (
            is_at_leisure(self.rhythm)
            # Whoever has just started DSH is about to speak.
            and self.rhythm.is_settled()
            and self.rhythm.silence() >= timedelta(hours=settings.silence_hours)
            and self.actions.count("initiative") < settings.per_day
            and len(self._unanswered()) < settings.unanswered
            and all(now - at >= timedelta(hours=settings.gap_hours) for at in earlier if at)
        )

    def _unanswered(self) -> list[str]:
        """Their ids follow from the user's latest turn, so no log is searched, however long ago that was."""
        turn = self.view.latest_turn
        names = (f"{turn.id} {number}" for number in count()) if turn else ()
        logged = takewhile(lambda name: self.actions.was_logged("initiative", name), names)
        return [self.actions.named("initiative", name) for name in logged]

    def _matters(self, turn: Record) -> Iterator[Matter]:
        """The most pressing first."""
        goals = sorted(self._open_goals(turn.project), key=lambda goal: goal.due)
        # Had they talked since a plan's day, the block would have brought it up.
        dated = [goal for goal in goals if goal.due >= turn.day]
        tomorrow = self.home.now().date() + timedelta(1)
        yield from (self._plan(goal) for goal in dated if goal.due <= str(tomorrow))
        is_last = len(self._unanswered()) + 1 == self.home.settings.life.initiative.unanswered
        if is_last and any(str(tomorrow) < goal.due <= str(tomorrow + timedelta(_WEEK)) for goal in dated):
            return  # Small talk must not use up the message that a plan will need.
        yield from (self._plan(goal) for goal in goals if not goal.due)
        yield from self._read_since(turn)
        for dream in DiaryFiles(self.view).read("dream", tomorrow - timedelta(2)):
            if dream.project in ("", turn.project):
                yield Matter("dream", dream.id, self._say("dream"), dream.id, dream.project)
        if self.rhythm.silence() >= _HELLO_AFTER:
            yield Matter("hello", derived_id(turn.id, "hello"), self._say("hello"), turn.id)

    def _open_goals(self, project: str) -> list[Goal]:
        goals = Goals(self.view)
        return list(map(goals.shown, goals.open(project))) if self.home.settings.goals.enabled else []

    def _plan(self, goal: Goal) -> Matter:
        due, today = goal.due, str(self.home.now().date())
        reason = "open" if not due else "passed" if due < today else "ahead"
        # A goal speaks of the user, and this message to them.
        to_user = re.sub(self._say("of_user"), self._say("to_user"), goal.text)
        text = self._say(reason, text=clip(to_user, 120))
        return Matter(reason, derived_id(goal.id, reason), text, goal.id, goal.project)

    def _read_since(self, turn: Record) -> Iterator[Matter]:
        fresh = self.view.current(r for r in self.actions.recent(2) if r.at and turn.at and r.at > turn.at)
        pages = [action for action in fresh if action.action == "read"]
        if pages:
            yield self._reading(max(pages, key=lambda action: action.interest))
        passages = [action for action in fresh if action.action == "book" and action.unprompted]
        if passages and (book := read_own(self.view.store).book):
            yield Matter("book", derived_id(book), self._say("book", title=title_of(book)), passages[-1].id)

    def _reading(self, read: Record) -> Matter:
        text = self._say("reading", subject=read.subject)
        return Matter("reading", derived_id(read.subject), text, read.source)

    def _is_new(self, matter: Matter) -> bool:
        earlier = (*self.actions.recent(_WEEK), *self.view.store.citing(matter.source))
        lately = self.actions.recent(_DAYS_BETWEEN.get(matter.reason, 0))
        return all(action.matter_key != matter.key for action in earlier) and all(
            action.matter_reason != matter.reason for action in lately
        )

    def _draft(self, deed: Deed, quota: int, matter: Matter, name: str = "", session: str = "") -> Record:
        text = self.home.language.say("life.did.notify", text=matter.text)
        with self.actions.within_quota(deed, quota):
            action = self.actions.log(
                deed,
                text,
                sources=[matter.source],
                name=name,
                project=matter.project,
                matter_key=matter.key,
                matter_reason=matter.reason,
            )
            self.outbox.add(action.id, session)
        return action

    def _say(self, key: str, **values: object) -> str:
        return self.home.language.say(f"life.initiative.{key}", **values)
