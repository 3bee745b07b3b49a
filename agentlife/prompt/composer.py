"""Choosing one turn's block: the essentials at first, then only what is new."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, islice
from textwrap import wrap

from msgspec import Struct
from msgspec.structs import replace

from agentlife.memory.log import loggable
from agentlife.memory.talk.sent import Frozen, Held
from agentlife.memory.view import MemoryView
from agentlife.prompt.block import as_line
from agentlife.prompt.draft import Draft
from agentlife.prompt.line import Part, PromptLine, TurnContext
from agentlife.prompt.record_line import record_line
from agentlife.prompt.relevant import relevant
from agentlife.results.prompt import Choice, Persona
from agentlife.search.query import Query
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.layout import CORE, INBOX, project_path, role
from agentlife.store.records import Record
from agentlife.text.ids import checksum

_NEWEST_INBOX_LINES = 6
_TOPIC_NAMES = 160
_MISSES = 30
"""After this many lines in a row that do not fit, the rest of a part is not tried."""


class _Essentials(Struct, frozen=True):
    """The lines that every conversation is owed. Each has a name that changes with its words."""

    groups: dict[str, list[tuple[str, Record]]]
    """`marked`, `core`, `project` and `inbox`, each with its newest line first."""
    names: set[str]


@cached_apart_from_log
def _essentials(view: MemoryView, project: str) -> _Essentials:
    marked = (r for r in view.marked if r.pinned or r.kind == "instruction")
    groups = {
        "marked": sorted(marked, key=lambda r: r.day),
        "core": view.store.records(CORE),
        "project": view.store.records(project_path(project)) if project else [],
        "inbox": view.store.records(INBOX),
    }
    named = {
        group: [(group[0] + r.key, r) for r in reversed(records) if r.project in ("", project)]
        for group, records in groups.items()
    }
    return _Essentials(named, {name for pairs in named.values() for name, _ in pairs})


@cached_apart_from_log
def _unchanged_lines(view: MemoryView) -> set[tuple[str, str]]:
    """Return the sent lines, by id and text id, that were found to hold. Most turns need not check them again."""
    return set()


class Composer:
    def __init__(self, draft: Draft, turn: TurnContext) -> None:
        self.draft, self.before, self.turn = draft, draft.before, turn
        self.view, self.store, self.language = draft.view, draft.store, draft.language
        self.now = self.view.home.now()
        draft.after.day = self.now.date().isoformat()

    def compose(
        self,
        offered: list[PromptLine],
        previous: str,
        persona: Persona,
        frozen: Frozen,
        *,
        explain: bool = False,
    ) -> str:
        """Return the block. `offered` are the lines of the features, and `previous` the user's message before."""
        replacements = self._withdraw()
        changes = self._persona_changes(persona, frozen)
        query = Query(
            loggable(self.view.home, self.turn.message), self.now, previous, project=self.turn.place.project
        )
        matching = relevant(self.view, query, self.draft.holds, len(self.before.held))
        essential = self._essential_lines()

        # A plan that is on the agent's mind need not stand in the profile as well.
        on_its_mind = filter(None, (self.view.get(line.key) for line in offered if line.part == "mind"))
        self.draft.said.update(
            r.key for goal in on_its_mind for name in goal.sources if (r := self.view.get(name))
        )

        def offered_for(part: Part) -> list[PromptLine]:
            return [line for line in offered if line.part == part]

        # What comes first here gets its place first. The block itself is ordered by part.
        for candidates in (
            self._date(),
            chain.from_iterable(changes.values()),
            self._lines(replacements, "relevant", "changed"),
            self._lines((r for r in essential["marked"] if r.pinned), "pinned", "pinned"),
            self._lines((r for r in essential["marked"] if not r.pinned), "instructions", "instruction"),
            (line for line in offered_for("profile") if not self._was_heard(self.view.get(line.key))),
            offered_for("mind"),
            (line for line in matching if line.part == "relevant"),
            offered_for("now"),
            self._lines(self._best_first(essential["core"], query), "core", "core"),
            self._lines(self._best_first(essential["project"], query), "project", "project"),
            (line for line in matching if line.part != "relevant"),
            islice(self._lines(essential["inbox"], "inbox", "inbox"), _NEWEST_INBOX_LINES),
            (line for line in offered if line.part not in ("now", "profile", "mind")),
            self._topics(),
        ):
            misses = 0
            for line in candidates:
                misses = 0 if self.draft.add(line) else misses + 1
                if (misses > _MISSES and not explain) or (misses and line.part == "persona"):
                    break
        text = self.draft.close()
        for (key, state), lines in changes.items():
            if all(line.key in self.draft.after.held for line in lines):
                self.draft.after.persona_changes[key] = state
                for line in lines:
                    del self.draft.after.held[line.key]
        if self.turn.opening and not any(choice.included for choice in self.draft.choices.values()):
            self.draft.after = self.before
        return text

    def _lines(self, records: Iterable[Record], part: Part, why: str) -> Iterator[PromptLine]:
        for record in records:
            if self.view.is_volunteered(record):
                yield record_line(record, part, f"prompt.why.{why}", self.language)
            elif record.id not in self.draft.choices and (status := self.view.status(record)) != "forgotten":
                reason = self.language.say(f"prompt.why.{status}_left_out")
                self.draft.choices[record.id] = Choice(
                    record.id, self.view.home.mask(record.text).text, part, False, reason
                )

    def _withdraw(self) -> list[Record]:
        """Take back by handle what was deleted, corrected or reworded, and give the new wordings."""
        stale, replacements = [], []
        unchanged = _unchanged_lines(self.view)
        for key, held in self.before.held.items():
            if not held.handle or (key, held.key) in unchanged:
                continue
            if (record := self.view.get(key)) and not self._has_changed(record, held):
                unchanged.add((key, held.key))
                continue
            stale.append(key)
            if not record:
                # A bare line's id is its text, so an edited one is known only by where it stands.
                there = (
                    r for r in self.store.records(held.path) if r.line == held.line and r.id != held.next_id
                )
                record = next(there, None)
            if (
                record
                and record.typed
                and record.is_memory
                and record.project in ("", self.turn.place.project)
            ):
                replacements.append(record)
        for at in range(0, len(stale), 20):
            self.draft.withdraw(stale[at : at + 20])
        return replacements

    def _has_changed(self, record: Record, held: Held) -> bool:
        status = self.view.status(record)
        if status in ("forgotten", "outdated"):
            return True
        return record.typed and record.key != held.key

    def _persona_changes(self, persona: Persona, frozen: Frozen) -> dict[tuple[str, str], list[PromptLine]]:
        """Return the lines for each changed section, by its key and new checksum. A long one takes several turns."""
        known = frozen.sections | self.before.persona_changes
        texts = {section.key: section.text for section in persona.sections}
        changes = {}
        for key in {**known, **texts}:
            if (state := checksum(texts[key]) if key in texts else "") != known.get(key, ""):
                text = as_line(
                    texts.get(key) or self.language.say("prompt.section_gone", name=key.lstrip(":"))
                )
                parts = wrap(
                    text[: self.view.home.settings.persona.budget], max(40, self.draft.space_left // 2)
                )
                changes[key, state] = [
                    PromptLine(
                        f"persona:{key}:{state}:{checksum(part)}", "persona", part, "prompt.why.persona"
                    )
                    for part in parts
                ]
        return changes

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

    def _essential_lines(self) -> dict[str, list[Record]]:
        """Return the essentials by group, the newest first. After a conversation's first block, only new ones."""
        essentials = _essentials(self.view, self.turn.place.project)
        groups, names = essentials.groups, essentials.names
        self.draft.after.essentials = names
        if self.turn.opening:
            return {group: [record for _, record in pairs] for group, pairs in groups.items()}
        new = names - self.before.essentials
        return {
            group: [record for name, record in pairs if name in new and self._is_news(record)] if new else []
            for group, pairs in groups.items()
        }

    def _is_news(self, record: Record) -> bool:
        return record.stage == "vivid" and not self._was_heard(record)

    def _was_heard(self, memory: Record | None) -> bool:
        """Return whether the model heard the user say it in this very conversation."""
        if not memory or memory.typed or self.turn.opening:
            return False
        return any(self.draft.was_said_here(turn) for turn in map(self.view.get, memory.sources) if turn)

    def _best_first(self, records: list[Record], query: Query) -> Iterator[Record]:
        """Yield a file's lines, the newest first. If not all will fit, its closest matches come before them."""
        if sum(len(record.text) + 8 for record in records[:1000]) > self.draft.space_left:
            ours = {record.id for record in records}
            matches = self.view.search(replace(query, kinds=frozenset({"memory", "instruction"})))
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
