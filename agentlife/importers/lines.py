"""Importing lines: deciding whether each is new, here already, a duplicate or forgotten, and writing the new ones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from agentlife.features.reading.note_file import write_note
from agentlife.importers.chat import Progress, import_turns
from agentlife.importers.destination import Destination
from agentlife.importers.forgotten import ForgottenInPlugin
from agentlife.importers.imported_data import ImportedData, ImportedFact, ImportedLine
from agentlife.importers.records import findings_in, signatures, to_record
from agentlife.importers.report import ItemOutcome, ReportBuilder
from agentlife.memory.archive import copy_to_archive
from agentlife.memory.forget.forgetting import Forgetting
from agentlife.store.layout import TOMBSTONES
from agentlife.store.records import ArchivePart, Record
from agentlife.store.tombstones import FORGOTTEN
from agentlife.text.ids import derived_id, text_id
from agentlife.text.strings import clip, fold

_HEADER_TEXTS = ("title", "url", "intent", "feeling")
_HEADER_TEXT_LENGTH = 500
_QUOTED_FACT_LENGTH = 60
_QUOTED_TURN_LENGTH = 80

_LineAndRecord = tuple[ImportedLine, Record]


class LineImport:
    """The lines of one import. `decide` settles what becomes of each, and only `write` changes the home."""

    def __init__(self, found: ImportedData, destination: Destination, report: ReportBuilder) -> None:
        self._destination = destination
        self._home = destination.home
        self._report = report
        self._lines = [(line, to_record(line, self._home, found.user_names)) for line in found.lines]
        self.forgotten = ForgottenInPlugin(found, [record for _, record in self._lines], self._home)
        self.withheld: dict[str, Record] = {}
        """The records that are left out as forgotten, by id."""
        self._new: dict[str, _LineAndRecord] = {}
        self._outcomes: dict[str, tuple[ItemOutcome, Record]] = {}
        self._originals: dict[str, str] = {}
        """For the id of each duplicate, the id of the record that it repeats."""
        self._new_by_text: dict[tuple[str, bool, str], str] = {}
        """The ids of new memories and goals, by space, whether it is a memory, and text id."""
        self._logged = {space: self._logged_nearby(space) for space in {line.space for line in found.lines}}

    def _logged_nearby(self, space: str) -> dict[str, str]:
        """Return the ids, by signature, of the turns that the home logged within a day of the imported ones."""
        days = {r.day for line, r in self._lines if line.space == space and r.kind == "turn"}
        near = (str(date.fromisoformat(day) + timedelta(offset)) for day in days for offset in (-1, 0, 1))
        return self._destination.logged_turns(space, near, without={record.id for _, record in self._lines})

    def decide(self) -> None:
        """Settle and count what becomes of each line."""
        for line, record in sorted(self._lines, key=lambda pair: _order(pair[1])):
            if not record.text:
                self._report.count(line.category, "left", line.where, "empty")
                continue
            outcome = self._outcome(record, line.space)
            self._outcomes.setdefault(record.id, (outcome, record))
            self._report.count(line.category, outcome)
            if outcome == "forgotten":
                self.withheld[record.id] = record
            elif outcome != "here":
                self._destination.mark_imported(record.id)
            if outcome == "brought":
                reply_to = self._originals.get(record.reply_to, record.reply_to)
                linked = record.stamped(sources=self.ids_in_home(record.sources), reply_to=reply_to)
                self._new[record.id] = line, linked

    def ids_in_home(self, ids: Sequence[str]) -> list[str]:
        """Return these ids, with that of each duplicate replaced by its original's."""
        return [self._originals.get(line_id, line_id) for line_id in ids]

    def _outcome(self, record: Record, space: str) -> ItemOutcome:
        if self.forgotten.is_revealed_by(record):
            return "forgotten"
        if known := self._destination.known_outcome(record.id):
            return known
        rests_on_withheld = any(source in self.withheld for source in record.rests_on)
        if rests_on_withheld or self._destination.has_forgotten(record, space):
            return "forgotten"
        if original := self._find_original(record, space):
            self._originals[record.id] = original
            return "duplicate"
        return "brought"

    def _find_original(self, record: Record, space: str) -> str | None:
        """Return the id of the turn, memory or goal that this one repeats, in the home or earlier in this import."""
        if record.kind == "turn":
            logged = self._logged[space]
            return (
                next((logged[one] for one in signatures(record) if one in logged), None) if logged else None
            )
        if not (record.is_memory or record.kind == "goal"):
            return None
        view = self._destination.learner(space).view
        for key in (text_id(record.text), record.key):
            if first := self._new_by_text.get((space, record.is_memory, key)):
                self._count_as_mention(first, record)
                return first
            for known in view.store.by_text(key):
                is_same_kind = known.is_memory if record.is_memory else known.kind == "goal"
                if is_same_kind and view.status(known) != "forgotten":
                    return known.id
        self._new_by_text[space, record.is_memory, record.key] = record.id
        return None

    def _count_as_mention(self, first_id: str, again: Record) -> None:
        """Give a new record the pin of its duplicate, and one more mention if that is from a later day."""
        line, first = self._new[first_id]
        is_archived = "archived" in (first.stage, again.stage)
        if first.is_memory and first.time and again.day > first.day and not is_archived:
            first = first.stamped(last_seen=max(first.last_seen, again.day), mentions=first.mentions + 1)
        self._new[first_id] = line, replace(first, pinned=first.pinned or again.pinned)

    def count_fact(self, fact: ImportedFact) -> None:
        """Count what becomes of a plugin's fact. It is never copied: its turn teaches it, or it is not believed."""
        count = self._report.count
        if fact.turn.id not in self._outcomes:
            count("facts", "untrusted", fact.where, "no_source")
            return
        outcome, turn = self._outcomes[fact.turn.id]
        value = fold(fact.value)
        drawn = [fold(claim.value) for finding in findings_in(turn, self._home) for claim in finding.claims]
        if outcome == "forgotten":
            count("facts", outcome)
        elif not any(ours and value and (ours in value or value in ours) for ours in drawn):
            quoted = clip(self._home.mask(f"{fact.label} = {fact.value}").text, _QUOTED_FACT_LENGTH)
            said = clip(turn.text, _QUOTED_TURN_LENGTH)
            count("facts", "untrusted", fact.where, "not_drawn", fact=quoted, said=said)
        elif not self._home.settings.learning.rules:
            count("facts", "left", fact.where, "rules_off")
        else:
            count("facts", outcome)

    def write(self, progress: Progress) -> None:
        """Write the new lines, and tombstones for the forgotten ones."""
        for space in dict.fromkeys(line.space for line, _ in self._new.values()):
            self._write_space(
                space, [pair for pair in self._new.values() if pair[0].space == space], progress
            )
        self._write_tombstones()

    def _write_space(self, space: str, lines: list[_LineAndRecord], progress: Progress) -> None:
        learner = self._destination.learner(space)
        store = learner.store
        for_log = []
        for_files: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for_archive: dict[ArchivePart, list[Record]] = defaultdict(list)
        for line, record in lines:
            if line.header:
                masked = {
                    name: clip(self._home.mask(getattr(line.header, name)).text, _HEADER_TEXT_LENGTH)
                    for name in _HEADER_TEXTS
                }
                write_note(store, replace(line.header, **masked), record)
            elif record.archive_part:
                for_archive[record.archive_part].append(replace(record, archive_part=""))
            elif record.path:
                # A line whose id is its text id is written without a stamp, as a person's line should be.
                for_files[record.path, record.context].append(
                    replace(record, id=record.key) if record.typed else record
                )
            else:
                for_log.append(record)
        for (path, heading), records in for_files.items():
            store.add(path, records, heading=heading)
        for part, records in for_archive.items():
            copy_to_archive(store, records, part)
        store.add(
            TOMBSTONES,
            [
                store.tombstones.entry(FORGOTTEN, [r.id], r.at or self._home.now())
                for r in for_archive["trash"]
            ],
        )
        self._report.learned += import_turns(learner, for_log, progress)["memories"]

    def _write_tombstones(self) -> None:
        """Write tombstones for what was forgotten in the plugin, so that no other import brings it either."""
        store = self._destination.store()
        tombstones = []
        for record in self.withheld.values():
            step_id = derived_id("buried", record.id)  # Ids made from this word are on disk.
            if self._destination.known_outcome(step_id) or not self.forgotten.is_revealed_by(record):
                continue
            self._destination.mark_imported(step_id)
            when, keys = self.forgotten.lines.get(record.id, (self._home.now(), []))
            if record.id in self.forgotten.lines:
                self._forget_in_home(record)
            ids = [record.id, *keys, *(signatures(record)[:1] if record.kind == "turn" else [])]
            # Nothing that the home holds in its own right goes with it.
            if new := [
                i for i in ids if not (i in store.tombstones.forgotten or store.find(i) or store.by_text(i))
            ]:
                tombstones.append(store.tombstones.entry(FORGOTTEN, new, when))
        store.add(TOMBSTONES, tombstones)

    def _forget_in_home(self, record: Record) -> None:
        """Forget the copy that an import brought before the plugin forgot it, or that came from DSH's own log."""
        original = self._find_original(record, "") if record.kind == "turn" else None
        for view in self._destination.views:
            copy = view.get(original or record.id)
            for line_id in (*copy.taught, copy.id) if copy else ():
                if (found := view.get(line_id)) and not (found.typed or view.is_forgotten(line_id)):
                    forgetting = Forgetting(view)
                    forgetting.forget(forgetting.with_plain_statements(forgetting.about(found)))


def _order(record: Record) -> tuple[bool, ...]:
    """Sort memories before what cites them, and of two that say the same, the unarchived and global one first."""
    return (False, record.stage == "archived", bool(record.project)) if record.is_memory else (True,)
