"""Moving lines to the trash and back: on request, and after a person deleted them or put them back by hand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.archive import archived_records, copy_to_archive, joined, original_line
from agentlife.memory.forget.decisions import provenance, with_derived
from agentlife.memory.view import MemoryView, precedence
from agentlife.store.changes.edit_tracker import DeletedLine, PendingEdits
from agentlife.store.layout import INBOX
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.cuts import Cut, put_back, stands_under, take_out
from agentlife.store.markdown.splice import line_of
from agentlife.store.records import Record
from agentlife.store.tombstones import FORGOTTEN, HAND, MISSING, RESTORED, file_hash, subject_of
from agentlife.text.ids import derived_id

_SETTLED_AFTER = 60
"""Seconds after which a line that was deleted or put back by hand is taken to stay so."""
_LATE_FOR = 24 * 3600
"""Seconds for which a file that is missing or empty may only be late."""


class Trash:
    """The forgotten lines of one space."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self._unremoved = JsonFile(self.store.local / "unremoved.json", list[str])
        """Forgotten lines that may still stand in their files."""

    def contents(self) -> list[Record]:
        """Return what `restore` can bring back, the latest first."""
        tombstones = self.store.tombstones
        subjects = sorted(tombstones.by_subject, key=lambda subject: tombstones.entry_for(subject).time)
        found = (
            self._copy_to_restore(subject)
            for subject in reversed(subjects)
            if self.view.is_forgotten(subject)
        )
        return self.view.missing + list(filter(None, found))

    def _copy_to_restore(self, record_id: str) -> Record | None:
        """Return the copy of this id that is in the trash, or else its best other copy."""
        copies = self.store.find(record_id)
        return min(copies, key=lambda copy: (copy.archive_part != "trash", precedence(copy)), default=None)

    def went_with(self, subject: str) -> list[Record]:
        """Return the other memories, and the passages, that are hidden because this was forgotten."""
        subjects = [subject, *self.store.tombstones.along_with(subject)]
        others = (other for other in self._hidden_by(subjects) if other != subject)
        found = map(self.view.get, filter(self.view.is_forgotten, others))
        shown = (r for r in found if r and r.kind != "cues" and (r.id in subjects or not r.is_memory))
        return sorted(shown, key=lambda r: (not r.is_memory, r.kind != "turn", r.day, r.path, r.line))

    def _hidden_by(self, subjects: list[str]) -> list[str]:
        """Return the ids that the entries about these subjects list, each once."""
        entries = (
            entry for subject in subjects for entry in self.store.tombstones.by_subject.get(subject, ())
        )
        return list(dict.fromkeys(record_id for entry in entries for record_id in entry.hides))

    # Into the trash

    def put(self, entries: Sequence[Record]) -> None:
        """Write these tombstone entries, and move their subjects' lines to the trash.

        The trash is written first and the lines go last, so a crash loses nothing.
        """
        subjects = dict.fromkeys(subject_of(entry) for entry in entries if not entry.with_subject)
        with self.home.locked():
            copies = self._copy_to_trash([line for subject in subjects for line in self._live_lines(subject)])
            self._unremoved.write(sorted({*self._unremoved.read(), *copies}))
            self.store.add_tombstones([_with_further_copies(entry, copies) for entry in entries])
            with suppress(AgentlifeError):  # It is forgotten all the same, and `settle` tries the file again.
                self._remove_lines()

    def _live_lines(self, record_id: str) -> list[Record]:
        """Return the memories with this id that stand outside the archive."""
        return [
            record for record in self.store.find(record_id) if record.is_memory and not record.archive_part
        ]

    def _copy_to_trash(self, lines: list[Record]) -> dict[str, list[Record]]:
        """Copy lines to the trash, and return the copies by the id of their line.

        A line that stands in several places gets a copy for each, so that each comes back.
        """
        copies: dict[str, list[Record]] = defaultdict(list)
        for path, in_file in _by_path(lines).items():
            earlier = self._cuts(path, but=(line.id for line in in_file))
            _, cuts = take_out(path, self.store.read(path) or "", in_file, earlier)
            for line, cut in zip(in_file, cuts, strict=True):
                copy_id = derived_id(line.id, len(copies[line.id])) if copies[line.id] else line.id
                copies[line.id].append(_with_cut(replace(line, id=copy_id), "\n".join(cut.lines), cut.field))
        self._add_to_trash([copy for found in copies.values() for copy in found])
        return copies

    def _add_to_trash(self, copies: list[Record]) -> None:
        copy_to_archive(
            self.store, copies, "trash", forgotten_at=self.home.now().isoformat(timespec="minutes")
        )

    def _cuts(self, path: str, but: Iterable[str]) -> list[Cut]:
        """Return the places in a file from which lines went to the trash, `but` for the lines with these ids."""
        left_out = set(but)
        return [
            _origin(line)[2]
            for line in self._trashed_from(path)
            if line.cut_place and line.id not in left_out
        ]

    def _trashed_from(self, path: str) -> list[Record]:
        """Return the lines in the trash that came from this file."""
        return [line for line in archived_records(self.store, "trash") if line.archived_from == path]

    def _remove_lines(self) -> None:
        """Take the forgotten lines that may still stand in their files out of them."""
        ids = set(
            filter(self.view.is_forgotten, self.store.tombstones.forgotten.keys() & self._unremoved.read())
        )
        for path in _by_path(line for record_id in ids for line in self._live_lines(record_id)):
            self.store.edit(path, partial(self._without_lines, path, ids))
        self._unremoved.write([])

    def _without_lines(self, path: str, ids: set[str], text: str) -> str:
        """Return a file's text without the lines that have these ids."""
        own = (copy for record_id in ids for copy in self.store.tombstones.entry_for(record_id).hides)
        lines = [record for record in self.store.records(path) if record.id in ids]
        return take_out(path, text, lines, self._cuts(path, but=own))[0]

    # Out of the trash

    def restore(self, record_id: str) -> Record:
        """Bring back what was forgotten with all that went with it, or else a line from the archive."""
        with self.home.locked():
            if line := next((line for line in self.view.missing if line.id == record_id), None):
                deleted = self.store.edits.pending.left[record_id]
                self._put_back([_with_cut(line.stamped(archived_from=line.path), deleted.raw, deleted.cut)])
            elif self._has_anything_forgotten(record_id) and (record := self._copy_to_restore(record_id)):
                self._restore_forgotten(record)
                if not self.view.get(record_id):  # It stood for talk or a note, or its id has changed.
                    return next(iter(self.view.current(self.store.by_text(record.key))), record)
            elif (record := self.view.get(record_id)) and record.archive_part == "trash":
                self._put_back([record])
            elif record and record.archive_part:
                self._restore_archived(record)
            if not (restored := self.view.get(record_id)):
                raise AgentlifeError("forgetting.not_in_trash", id=record_id)
            return restored

    def _has_anything_forgotten(self, record_id: str) -> bool:
        """Return whether this, or anything that went with it, is forgotten.

        An item may be back, for the sake of one sub-item, while its other sub-items are not.
        """
        return self.view.is_forgotten(record_id) or bool(self.store.tombstones.along_with(record_id))

    def _restore_forgotten(self, record: Record) -> None:
        """Restore a subject and all that went with it.

        The lines are put back first, then the tombstones are lifted, and the copies leave the trash last.
        """
        subjects = list(
            filter(self.view.is_forgotten, [record.id, *self.store.tombstones.along_with(record.id)])
        )
        for line in list(filter(None, map(self._copy_to_restore, subjects))):
            subjects += [parent for parent in self._forgotten_parents(line) if parent not in subjects]
        absent = (record_id for record_id in self._hidden_by(subjects) if not self._live_lines(record_id))
        copies = (copy for record_id in absent for copy in self.store.find(record_id))
        self._put_back(
            [
                c
                for c in copies
                if c.archive_part == "trash" and c.archived_from and self._belongs_to(c, subjects)
            ]
        )
        is_passage = not (record.is_memory or record.archive_part)
        self._lift(subjects, also=[r.id for r in with_derived(self.view, [record])] if is_passage else [])

    def _belongs_to(self, copy: Record, subjects: list[str]) -> bool:
        """Return whether a copy in the trash belongs to these subjects, and was not forgotten by itself.

        An entry also lists the id of its subject's text, which may be the id of another line in the trash.
        """
        return copy.id in subjects or copy.id not in self.store.tombstones.by_subject

    def _forgotten_parents(self, line: Record) -> list[str]:
        """Return the ids of the forgotten items that a line stood under, the nearest first.

        Without them, a restored sub-item would read as being about whatever stands above it.
        """
        path = line.archived_from
        if not line.context or any(stands_under(line, item) for item in self.store.records(path or INBOX)):
            return []
        for item in self._trashed_from(path):
            is_parent = stands_under(line, item) and len(item.context) < len(line.context)
            if is_parent and item.id in self.store.tombstones.by_subject:
                return [item.id, *self._forgotten_parents(item)]
        return []

    def _put_back(self, copies: list[Record]) -> None:
        """Write copies from the archive back to their places in their files, parents first."""
        by_path: dict[str, list[tuple[Record, Cut]]] = defaultdict(list)
        for copy in sorted(copies, key=lambda copy: len(copy.context)):
            if copy.author == "file":
                # A whole note goes after whatever has been written under its name since.
                self.store.edit(copy.archived_from, partial(joined, more=copy.raw_lines))
            else:
                path, line, cut = _origin(copy)
                by_path[path].append((line, cut))
        for path, returning in by_path.items():
            others = self._cuts(path, but=(copy.id for copy in copies))
            self.store.edit(path, partial(put_back, path, returning=returning, others=others))

    def _restore_archived(self, record: Record) -> None:
        """Bring back a line that faded away or was corrected, as if it had been said again today."""
        time = self.home.now().isoformat(timespec="seconds")
        line = replace(record, stage="vivid").stamped(
            until="", replaced_by="", ending_quote="", due="", last_seen=time[:10]
        )
        self._put_back(
            [replace(line, day=time[:10], time=time) if record.archive_part == "corrected" else line]
        )
        self.store.remove(copy for copy in self.store.find(record.id) if copy.archive_part)

    def _lift(self, subjects: list[str], also: Sequence[str] = ()) -> None:
        """Lift the subjects' tombstones, and drop their copies from the trash.

        An id that something else still hides stays hidden, unless it is in `also`.
        """
        tombstones = self.store.tombstones

        def is_free(record_id: str) -> bool:
            is_line = record_id in subjects or bool(self._live_lines(record_id))
            ours = (subject_of(e) in subjects and not e.purged for e in tombstones.hiding.get(record_id, ()))
            return is_line or all(ours)

        ids = [*subjects, *filter(is_free, self._hidden_by(subjects)), *also]
        entry = tombstones.entry(RESTORED, ids, self.home.now(), restored_alone=bool(also))
        self.store.add_tombstones([entry])
        copies = [copy for record_id in entry.hides for copy in self.store.find(record_id)]
        self.store.remove(copy for copy in copies if copy.archive_part == "trash")

    # Edits by hand

    def settle(self, patience: float = _SETTLED_AFTER) -> int:
        """Make the edits by hand final that are `patience` seconds old. Return how many lines went to the trash.

        A deleted line gets its tombstone, and that of a line that was put back is lifted. With no patience, a
        missing file is not waited for either.
        """
        if self.store.edits.pending == PendingEdits() and not self._unremoved.read():
            return 0
        with self.home.locked():
            self.store.refresh(thorough=True)
            pending, now = self.store.edits.pending, self.home.now().timestamp()
            deleted = {line.id: pending.left[line.id] for line in self.view.missing}
            patience_for_file = _LATE_FOR if patience else 0
            due = {
                line_id: line
                for line_id, line in deleted.items()
                if abs(now - line.noticed) >= (patience_for_file if line.with_file else patience)
            }
            back = {
                line_id: seen for line_id, seen in pending.back.items() if self._subjects_put_back(line_id)
            }
            settled = [line_id for line_id, (_, noticed) in back.items() if abs(now - noticed) >= patience]
            settled += pending.reworded
            if subjects := [subject for line_id in settled for subject in self._subjects_put_back(line_id)]:
                self._lift(subjects)
            self._settle_deleted(list(due.values()))
            still_deleted = {line_id: line for line_id, line in deleted.items() if line_id not in due}
            still_back = {line_id: back[line_id] for line_id in back.keys() - set(settled)}
            self.store.edits.record(PendingEdits(still_deleted, still_back))
            self._remove_lines()
            return len(due)

    def _subjects_put_back(self, record_id: str) -> list[str]:
        """Return the subjects whose tombstones a person has overruled by putting this line back."""
        entries = self.store.tombstones.hiding.get(record_id, [])
        return [] if self.view.is_forgotten(record_id) else [subject_of(entry) for entry in entries]

    def _settle_deleted(self, deleted: list[DeletedLine]) -> None:
        """Move lines that a person deleted to the trash, and hide their provenance.

        Nothing else is searched for, since nobody has asked for more.
        """
        if not deleted:
            return
        entries = [
            self.store.tombstones.entry(
                FORGOTTEN,
                provenance(self.view, line.record),
                self.home.now(),
                chosen_by=MISSING if line.with_file else HAND,
                left_file=file_hash(line.record.path),
            )
            for line in deleted
        ]
        self._add_to_trash([_with_cut(line.record, line.raw, line.cut) for line in deleted])
        self.store.add_tombstones(entries)


def _by_path(lines: Iterable[Record]) -> dict[str, list[Record]]:
    found: dict[str, list[Record]] = defaultdict(list)
    for line in sorted(lines, key=lambda line: (line.path, line.line)):
        found[line.path].append(line)
    return found


def _with_further_copies(entry: Record, copies: dict[str, list[Record]]) -> Record:
    """Return the entry with the ids of its subject's further copies in the trash added."""
    further = [] if entry.with_subject else copies.get(subject_of(entry), [])[1:]
    return entry.stamped(hides=[*entry.hides, *(copy.id for copy in further)]) if further else entry


def _with_cut(line: Record, raw: str, cut: str) -> Record:
    """Return a line stamped with its place in its file, and with its exact text if that is unusual."""
    return line.stamped(raw_lines="" if raw == line_of(line, line.path) else raw, cut_place=cut)


def _origin(copy: Record) -> tuple[str, Record, Cut]:
    """Return the file that a line of the archive came from, the line as it was there, and its cut."""
    path, line = original_line(copy)
    return path, line, Cut.parse(copy.raw_lines or line_of(line, path), copy.cut_place)
