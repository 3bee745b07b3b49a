"""Filing the entries: each is new, here already, a duplicate or forgotten."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from agentlife.features.reading.note_file import write_note
from agentlife.importers.chat import Progress, import_turns
from agentlife.importers.destination import Destination
from agentlife.importers.imported_data import Assertion, Entry
from agentlife.importers.leaks import Leaks
from agentlife.importers.records import findings_in, signatures
from agentlife.importers.report import Fate, Report, What
from agentlife.memory.archive import shelve
from agentlife.memory.forget.forgetting import Forgetting
from agentlife.store.layout import TOMBSTONES
from agentlife.store.records import Kind, Record, Shelf
from agentlife.store.tombstones import FORGOTTEN
from agentlife.text.ids import derived_id, text_id
from agentlife.text.strings import clip, fold

_WHAT: dict[Kind, What] = {
    "memory": "memories",
    "turn": "turns",
    "action": "actions",
    "summary": "summaries",
    "goal": "goals",
    "reading": "readings",
    "note": "trash",
}
Pair = tuple[Entry, Record]


def what_of(entry: Entry) -> What:
    return "archived" if entry.stage == "archived" else _WHAT[entry.kind]


class Lines:
    def __init__(self, destination: Destination, leaks: Leaks, report: Report) -> None:
        self.destination, self.home, self.leaks, self.report = destination, destination.home, leaks, report
        self.twins: dict[str, str] = {}
        """For each duplicate, the id that stands for it."""
        self.withheld: dict[str, Record] = {}
        """What was left out as forgotten."""
        self._new: dict[str, Pair] = {}
        self._fates: dict[str, tuple[Fate, Record]] = {}
        self._by_text: dict[tuple[str, bool, str], str] = {}
        self._talk: dict[str, dict[str, str]] = {}

    def sort_out(self, pairs: Sequence[Pair]) -> None:
        ours = {record.id for _, record in pairs}
        for space in {entry.space for entry, _ in pairs}:
            days = {date.fromisoformat(r.day) for e, r in pairs if e.space == space and r.kind == "turn"}
            near = (str(day + timedelta(off)) for day in days for off in (-1, 0, 1))
            self._talk[space] = self.destination.talk_on(space, near, ours)
        # Memories before what cites them, and of two that say the same, the live and global one first.
        for entry, record in sorted(pairs, key=lambda pair: _rank(pair[1])):
            what = what_of(entry)
            if not record.text:
                self.report.count(what, "left", entry.where, "empty")
                continue
            fate = self._fate(entry, record)
            self._fates.setdefault(record.id, (fate, record))
            self.report.count(what, fate)
            if fate == "forgotten":
                self.withheld[record.id] = record
            elif fate != "here":
                self.destination.take(record.id)
            if fate == "brought":
                reply_to = "".join(self.cited([record.reply_to] if record.reply_to else []))
                self._new[record.id] = (
                    entry,
                    record.stamped(sources=self.cited(record.sources), reply_to=reply_to),
                )

    def cited(self, names: list[str]) -> list[str]:
        return [self.twins.get(name, name) for name in names]

    def _fate(self, entry: Entry, record: Record) -> Fate:
        if self.leaks.gives_away(record):
            return "forgotten"
        if fate := self.destination.fate_of(record.id):
            return fate
        if any(name in self.withheld for name in record.rests_on):
            return "forgotten"
        if self.destination.has_forgotten(record, entry.space):
            return "forgotten"
        if twin := self._twin(entry.space, record):
            self.twins[record.id] = twin
            return "duplicate"
        return "brought"

    def _twin(self, space: str, record: Record) -> str | None:
        if record.kind == "turn":
            logged = self._talk[space]
            return next(filter(None, map(logged.get, signatures(record))), None) if logged else None
        if not (record.is_memory or record.kind == "goal"):
            return None
        view = self.destination.view(space)
        for key in (text_id(record.text), record.key):
            if first := self._by_text.get((space, record.is_memory, key)):
                self._restate(first, record)
                return first
            for known in view.store.by_text(key):
                is_alike = known.is_memory if record.is_memory else known.kind == "goal"
                if is_alike and view.status(known) != "forgotten":
                    return known.id
        self._by_text[space, record.is_memory, record.key] = record.id
        return None

    def _restate(self, name: str, again: Record) -> None:
        entry, first = self._new[name]
        if (
            first.is_memory
            and first.time
            and again.day > first.day
            and "archived" not in (first.stage, again.stage)
        ):
            first = first.stamped(last_seen=max(first.last_seen, again.day), mentions=first.mentions + 1)
        self._new[name] = entry, replace(first, pinned=first.pinned or again.pinned)

    def judge(self, assertion: Assertion) -> None:
        """The fact itself is never copied: its turn teaches it, or it is not believed."""
        if assertion.turn.id not in self._fates:
            self.report.count("facts", "untrusted", assertion.where, "no_source")
            return
        (fate, turn), value = self._fates[assertion.turn.id], fold(assertion.value)
        drawn = [fold(claim.value) for found in findings_in(turn, self.home) for claim in found.claims]
        if fate == "forgotten":
            self.report.count("facts", fate)
        elif not any(ours and value and (ours in value or value in ours) for ours in drawn):
            fact = clip(self.home.mask(f"{assertion.label} = {assertion.value}").text, 60)
            self.report.count(
                "facts", "untrusted", assertion.where, "not_drawn", fact=fact, said=clip(turn.text, 80)
            )
        elif not self.home.settings.learning.rules:
            self.report.count("facts", "left", assertion.where, "rules_off")
        else:
            self.report.count("facts", fate)

    def write(self, progress: Progress) -> None:
        spaces: dict[str, list[Pair]] = defaultdict(list)
        for entry, record in self._new.values():
            spaces[entry.space].append((entry, record))
        for space, pairs in spaces.items():
            self._write(space, pairs, progress)
        self._bury()

    def _write(self, space: str, pairs: list[Pair], progress: Progress) -> None:
        learner, logged = self.destination.learner(space), []
        files: dict[tuple[str, str], list[Record]] = defaultdict(list)
        shelves: dict[Shelf, list[Record]] = defaultdict(list)
        for entry, record in pairs:
            if header := entry.header:
                texts = ("title", "url", "intent", "feeling")
                masked = {name: clip(self.home.mask(getattr(header, name)).text, 500) for name in texts}
                write_note(learner.store, replace(header, **masked), record)
            elif record.shelf:
                shelves[record.shelf].append(replace(record, shelf=""))
            elif record.path:
                # A person's line stays bare.
                files[record.path, record.context].append(
                    replace(record, id=record.key) if record.typed else record
                )
            else:
                logged.append(record)
        for (path, heading), records in files.items():
            learner.store.add(path, records, heading=heading)
        for shelf, records in shelves.items():
            shelve(learner.store, records, shelf)
        stones = (
            learner.store.tombstones.entry(FORGOTTEN, [r.id], r.at or self.home.now())
            for r in shelves["trash"]
        )
        learner.store.add(TOMBSTONES, list(stones))
        self.report.learned += import_turns(learner.store, learner, logged, progress)["memories"]

    def _bury(self) -> None:
        """Tombstones for what was forgotten there, so that no other import brings it either."""
        store, entries = self.destination.store(""), []
        for name, record in self.withheld.items():
            done = derived_id("buried", name)
            if self.destination.fate_of(done) or not self.leaks.gives_away(record):
                continue
            self.destination.take(done)
            when, keys = self.leaks.forgotten.get(name, (self.home.now(), []))
            if name in self.leaks.forgotten:
                self._forget_here(record)
            names = [name, *keys, *(signatures(record)[:1] if record.kind == "turn" else [])]
            # Nothing that the home holds in its own right goes with it.
            if new := [
                n for n in names if not (n in store.tombstones.dead or store.find(n) or store.by_text(n))
            ]:
                entries.append(store.tombstones.entry(FORGOTTEN, new, when))
        store.add(TOMBSTONES, entries)

    def _forget_here(self, record: Record) -> None:
        """What an earlier import brought before it was forgotten there, or brought from DSH's own log."""
        twin = self._twin("", record) if record.kind == "turn" else None
        for view in self.destination.views:
            if known := view.get(twin or record.id):
                for name in (*known.taught, known.id):
                    if (found := view.get(name)) and not (found.typed or view.is_dead(name)):
                        forgetting = Forgetting(view)
                        forgetting.forget(forgetting.with_plain_statements(forgetting.about(found)))


def _rank(record: Record) -> tuple[bool, ...]:
    return (False, record.stage == "archived", bool(record.project)) if record.is_memory else (True,)
