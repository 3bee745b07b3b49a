"""Choosing one turn's block: the essentials at first, then only what is new."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, islice

from msgspec.structs import replace

from agentlife.memory.log import loggable
from agentlife.memory.talk.sent import SystemSection
from agentlife.prompt.draft import Draft
from agentlife.prompt.essentials import essential_lines
from agentlife.prompt.line import Part, PromptLine, TurnContext
from agentlife.prompt.record_line import record_line
from agentlife.prompt.relevant import relevant
from agentlife.prompt.updates import note_told, persona_changes, withdraw_stale
from agentlife.prompt.work import fix_lines
from agentlife.results.prompt import Choice, Persona
from agentlife.search.query import Query
from agentlife.store.layout import role
from agentlife.store.records import Record
from agentlife.text.error_lines import pasted_errors

_NEWEST_INBOX_LINES = 6
_SURELY_SENT = 3
"""So many of the lines that match the message go before all that is sent only in case it matters."""
_TOPIC_NAMES = 160
_MISSES = 30
"""After this many lines in a row that do not fit, the rest of a part is not tried."""


class Composer:
    """Fills one draft, with the kinds of line in the order in which they get their place."""

    def __init__(self, draft: Draft, turn: TurnContext) -> None:
        self.draft, self.before, self.turn = draft, draft.before, turn
        self.view, self.store, self.language = draft.view, draft.store, draft.language
        self.now = self.view.home.now()
        draft.after.day = self.now.date().isoformat()

    def compose(
        self,
        offered: list[PromptLine],
        earlier: tuple[str, ...],
        persona: Persona,
        system: SystemSection,
        *,
        explain: bool = False,
    ) -> str:
        """Return the block. `offered` are the lines of the features, and `earlier` the user's last messages."""
        replacements = withdraw_stale(self.draft, self.turn.place.project)
        changes = persona_changes(self.draft, persona, system)
        query = Query(
            loggable(self.view.home, self.turn.message), self.now, earlier, project=self.turn.place.project
        )
        matching = relevant(self.view, query, self.draft.holds, len(self.before.held))
        essential = essential_lines(self.draft, self.turn)

        # A plan that is on the agent's mind need not stand in the profile as well.
        on_its_mind = filter(None, (self.view.get(line.key) for line in offered if line.part == "mind"))
        self.draft.said.update(
            r.key for goal in on_its_mind for name in goal.sources if (r := self.view.get(name))
        )

        def offered_for(part: Part) -> list[PromptLine]:
            return [line for line in offered if line.part == part]

        fixes = fix_lines(self.view, pasted_errors(query.text), self.turn.place.project, self.turn.session)
        if fixes:  # The talk that matches would be the old error again.
            matching = [line for line in matching if line.part != "talk"]
        memories_matching = [line for line in matching if line.part == "relevant"]
        handoffs = [*self._lines(essential["handoff"], "handoff", "left_off"), *offered_for("handoff")]
        # What comes first here gets its place first. The block itself is ordered by part.
        for candidates in (
            self._date(),
            chain.from_iterable(changes.values()),
            self._lines(replacements, "relevant", "changed"),
            self._lines((r for r in essential["marked"] if r.pinned), "pinned", "pinned"),
            fixes,
            # Many instructions must not crowd out the latest handoff, nor it them in a small budget.
            (line for line in handoffs[:1] if len(line.text) < self.draft.space_left / 2),
            self._lines((r for r in essential["marked"] if not r.pinned), "instructions", "instruction"),
            islice(matching, _SURELY_SENT),
            handoffs,
            self._lines(essential["vital"], "profile", "vital"),
            (line for line in offered_for("profile") if not self.draft.was_heard(self.view.get(line.key))),
            offered_for("mind"),
            memories_matching,
            offered_for("now"),
            self._lines(self._best_first(essential["core"], query), "core", "core"),
            self._lines(self._best_first(essential["project"], query), "project", "project"),
            (line for line in matching if line.part != "relevant"),
            islice(self._lines(essential["inbox"], "inbox", "inbox"), _NEWEST_INBOX_LINES),
            (line for line in offered if line.part not in ("now", "profile", "mind", "handoff")),
            self._topics(),
            self._lines(essential["known"], "profile", "known"),
        ):
            misses = 0
            for line in candidates:
                misses = 0 if self.draft.add(line) else misses + 1
                if (misses > _MISSES and not explain) or (misses and line.part == "persona"):
                    break
        text = self.draft.close()
        note_told(self.draft, changes)
        if self.turn.opening and not any(choice.included for choice in self.draft.choices.values()):
            self.draft.after = self.before  # Nothing was sent, so the next turn opens the conversation.
        return text

    def _lines(self, records: Iterable[Record], part: Part, why: str) -> Iterator[PromptLine]:
        """Yield the records that may be sent as lines, and note for `--explain` why the others are left out."""
        for record in records:
            if self.view.is_volunteered(record):
                yield record_line(record, part, f"prompt.why.{why}", self.language)
            elif record.id not in self.draft.choices and (status := self.view.status(record)) != "forgotten":
                reason = self.language.say(f"prompt.why.{status}_left_out")
                self.draft.choices[record.id] = Choice(
                    record.id, self.view.home.mask(record.text).text, part, False, reason
                )

    def _date(self) -> list[PromptLine]:
        if not self.turn.needs_catch_up:
            return []
        today = self.now.date()
        text = self.language.say(
            "prompt.today", date=today, weekday=self.language.nth("prompt.weekdays", today.weekday())
        )
        if last := self.view.latest_turn:
            days = max(0, (today - date.fromisoformat(last.day)).days)
            text += self.language.nth("prompt.last_talk", min(days, 2)).replace("{days}", str(days))
        return [PromptLine("date", "now", text, "prompt.why.date")]

    def _best_first(self, records: list[Record], query: Query) -> Iterator[Record]:
        """Yield a file's lines, the newest first. If not all will fit, its closest matches come before them."""
        if sum(len(record.text) + 8 for record in records[:1000]) > self.draft.space_left:
            ours = {record.id for record in records}
            matches = self.view.search(
                replace(query, kinds=frozenset({"memory", "instruction"}), by_cues=True)
            )
            yield from (m.record for m, _ in islice(matches, 50) if m.record.id in ours)
        yield from records

    def _topics(self) -> list[PromptLine]:
        if not self.turn.opening:
            return []
        names, space_left = list[str](), _TOPIC_NAMES
        topics = sorted(
            (-page.count, role(path).name)
            for path, page in self.store.pages.items()
            if page.count and role(path).area == "topics"
        )
        for _, name in topics:
            if (space_left := space_left - len(name) - 2) < 0:
                names.append(f"+{len(topics) - len(names)}")
                break
            names.append(name)
        text = self.language.say("prompt.topics", names=", ".join(names))
        return [PromptLine("topics", "topics", text, "prompt.why.topics")] if names else []
