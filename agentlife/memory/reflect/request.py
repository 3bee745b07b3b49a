"""What the model is shown: a stretch of talk, and the part of the memory that it may bear on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypeVar

from agentlife.memory.reflect.stretches import Exchange, Stretch, excerpt
from agentlife.memory.related import related_memories
from agentlife.memory.talk.exchange import trace_for
from agentlife.memory.view import MemoryView
from agentlife.search.query import Query
from agentlife.store.layout import CORE, INBOX, project_path, role
from agentlife.store.markdown.equal_lines import heading_of
from agentlife.store.markdown.prose import find_ignoring_case
from agentlife.store.records import Record
from agentlife.store.stamp import HANDOFF
from agentlife.text.language import Language
from agentlife.text.strings import clip, one_line

Item = TypeVar("Item")
KNOWN_BUDGET = 5000
"""Characters of memory in one request, however large the home is."""
_LONGEST_LINE, _LONGEST_AGENTS_FILE = 600, 4000
_HITS_PER_MESSAGE = 8
_MOST_FOLLOW_UPS, _MOST_TOPICS = 12, 24
_SHORT_ID = 6


def system_prompt(language: Language, *, in_project: bool = False) -> str:
    """Return the start of every request. It never changes, so that a provider can cache it."""
    general = language.say("reflection.prompt", cues=language.say("reflection.about_cues"))
    return general + language.say("reflection.project_prompt") if in_project else general


class Request:
    """The text of one call, with the tables by which the numbers and ids in its answer are looked up."""

    def __init__(self, view: MemoryView, stretch: Stretch, folder: str = "") -> None:
        """`folder` is where the stretch's project lies on this machine, if that is known."""
        self._folder = folder
        self.view, self.stretch, self.project = view, stretch, stretch.first.project
        self._say = view.home.language.say
        earlier, unread = self._visible(stretch.earlier), self._visible(stretch.exchanges)
        self._first_unread = len(earlier) + 1
        self.exchanges = dict(enumerate(earlier + unread, 1))
        self.turns = [turn for exchange in unread for turn in exchange]
        """The unread turns that are shown."""
        self.messages = [turn for turn in self.turns if turn.speaker not in ("assistant", "")]
        self._learned_in = {
            memory.id: number
            for number, exchange in self.exchanges.items()
            for memory in view.learned_from(exchange[0])
            if number >= self._first_unread
        }
        self.memories = by_short_id(self._within_budget(self._related()))
        goals = (r for page in view.store.area("goals") for r in page.records if not r.done)
        self.follow_ups = by_short_id(list(self._in_scope(goals))[-_MOST_FOLLOW_UPS:])

    @property
    def shown(self) -> list[Record]:
        """Every record whose words the model gets."""
        return [*chain(*self.exchanges.values()), *self.memories.values(), *self.follow_ups.values()]

    def was_learned_here(self, memory: Record) -> bool:
        """Return whether a rule or the agent's tool took the memory from this very stretch."""
        return memory.id in self._learned_in

    def text(self) -> str:
        day = date.fromisoformat(self.stretch.first.day)
        weekday = self.view.home.language.nth("prompt.weekdays", day.weekday())
        talk = {
            number: [f"[{number}] {one_line(turn.label)}: {excerpt(turn)}" for turn in exchange]
            for number, exchange in self.exchanges.items()
        }
        parts = {
            "agents_file": self._agents_file(),
            "memories": list(self._memory_lines()),
            "follow_ups": [f"{name} {clip(r.text, _LONGEST_LINE)}" for name, r in self.follow_ups.items()],
            "earlier": [line for n in talk if n < self._first_unread for line in talk[n]],
            "talk": [line for n in talk if n >= self._first_unread for line in talk[n]],
        }
        head = [self._say("reflection.request.date", date=day, weekday=weekday)]
        if self.project:
            head.append(self._say("reflection.request.project", name=self.project))
        if topics := self._topics():
            head.append(self._say("prompt.topics", names=", ".join(topics)))
        titled = ([self._say(f"reflection.request.{name}"), *lines] for name, lines in parts.items() if lines)
        return "\n\n".join(map("\n".join, [head, *titled]))

    def _visible(self, exchanges: list[Exchange]) -> list[Exchange]:
        """Return the exchanges without what is forgotten and, in a project, with their traces."""
        visible = []
        for first, *replies in exchanges:
            trace = trace_for(self.view.store, first) if self.project else None
            records = [first, *([trace] if trace and excerpt(trace) else []), *replies]
            visible.append([record for record in records if self.view.status(record) != "forgotten"])
        return list(filter(None, visible))

    def _agents_file(self) -> list[str]:
        """Return the start of the repository's `AGENTS.md` as one line. What that says need not be kept again."""
        root = Path(self._folder)
        path = find_ignoring_case(root, "AGENTS.md") if self._folder else None
        # A cloned repository could otherwise send any file of the user's to the model.
        if path and path.resolve().is_relative_to(root.resolve()) and path.is_file():
            with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
                return [one_line(file.read(_LONGEST_AGENTS_FILE))]
        return []

    def _in_scope(self, records: Iterable[Record]) -> Iterator[Record]:
        return (r for r in records if r.project in ("", self.project) and self.view.status(r) == "current")

    def _related(self) -> Iterator[Record]:
        """Yield memories, the likeliest to be touched first.

        Matches take turns with the latest and the most important lines, since "the usual one" or the name of a new
        medicine matches nothing.
        """
        view, now = self.view, self.view.home.now()
        yield from filter(None, map(view.get, self._learned_in))
        yield from (r for r in view.store.records(project_path(self.project)) if r.form == HANDOFF)
        by_message = (related_memories(view, Query(t.text, now, project=self.project)) for t in self.messages)
        matches = (
            related.memory for related in _in_turns(*(found[:_HITS_PER_MESSAGE] for found in by_message))
        )
        latest = sorted(view.marked, key=lambda r: (r.day, r.time, r.id), reverse=True)
        weightiest = sorted(latest, key=lambda r: -r.importance)
        always_sent = (
            reversed(view.store.records(path)) for path in (CORE, project_path(self.project), INBOX)
        )
        yield from _in_turns(matches, _in_turns(weightiest, latest, chain(*always_sent)))

    def _within_budget(self, memories: Iterable[Record]) -> list[Record]:
        """Return the first of these that fit, in the order of their files."""
        chosen: dict[str, Record] = {}
        space_left = KNOWN_BUDGET
        for memory in self._in_scope(memories):
            if memory.id not in chosen:
                space_left -= len(self._line(memory.id[:_SHORT_ID], memory))
                if space_left < 0:
                    break
                chosen[memory.id] = memory
        return sorted(chosen.values(), key=lambda r: (r.path, r.line))

    def _line(self, name: str, memory: Record) -> str:
        notes = [memory.day, self._say("reflection.request.instruction") * (memory.kind == "instruction")]
        if needs_successor(memory):
            notes.append(self._say("reflection.request.update_only"))
        if self.was_learned_here(memory):
            notes.append(self._say("reflection.request.unchecked", number=self._learned_in[memory.id]))
        text = clip(self.view.full(memory).text, _LONGEST_LINE)
        return f"{name} ({', '.join(filter(None, notes))}) {text}"

    def _memory_lines(self) -> Iterator[str]:
        """Yield the memories, each group of them under its topic and heading."""
        above = ""
        for name, memory in self.memories.items():
            place = self._say(
                "reflection.request.this_project" if memory.project else "reflection.request.user"
            )
            if memory.context and (memory.author == "model" or heading_of(memory)):
                place = f"{place} > {memory.context}" if memory.project else memory.context
            if place != above:
                yield f"# {clip(above := place, _LONGEST_LINE)}"
            yield self._line(name, memory)

    def _topics(self) -> list[str]:
        pages = sorted(self.view.store.area("topics"), key=lambda page: -page.count)
        return [role(page.path).name for page in pages[:_MOST_TOPICS] if page.count]


def _in_turns(*lists: Iterable[Item]) -> Iterator[Item]:
    """Yield the first of each list, then the second of each, and so on."""
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def needs_successor(memory: Record) -> bool:
    """Return whether only a new line can end this one. A typed line stays in its file, and is outranked by one."""
    return memory.is_by_person or bool(memory.overrules)


def by_short_id(records: Iterable[Record]) -> dict[str, Record]:
    """Return records by the start of their ids. One that would share it has its whole id."""
    named: dict[str, Record] = {}
    for record in records:
        named[record.id if record.id[:_SHORT_ID] in named else record.id[:_SHORT_ID]] = record
    return named
