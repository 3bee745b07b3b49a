"""Moving lines to the trash and back: on request, and after a person deleted them or put them back by hand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.archive import archived_records, joined, original_line, shelve
from agentlife.memory.forget.decisions import entries_about, provenance, with_derived
from agentlife.memory.view import MemoryView, precedence
from agentlife.store.changes.edit_tracker import DeletedLine, PendingEdits
from agentlife.store.layout import INBOX
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.cuts import Cut, put_back, stands_under, take_out
from agentlife.store.markdown.splice import line_of
from agentlife.store.records import Record
from agentlife.store.tombstones import FORGOTTEN, HAND, MISSING, RESTORED, file_mark, subject_of
from agentlife.text.ids import derived_id

_SETTLED_AFTER = 60
"""Seconds after which a line that was deleted or put back by hand is taken to stay so."""
_LATE_FOR = 24 * 3600
"""Seconds for which a file that is missing or empty may only be late."""


class Trash:
    """The forgotten lines of one space. Every tombstone that moves a line is written through it."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self._unremoved = JsonFile(self.store.local / "unremoved.json", list[str])
        """Forgotten lines that may still stand in their files."""

    def contents(self) -> list[Record]:
        """Return what `restore` can bring back, the latest first."""
        tombstones = self.store.tombstones
        names = sorted(tombstones.by_subject, key=lambda name: tombstones.entry_for(name).time)
        found = (self._copy_to_restore(name) for name in reversed(names) if self.view.is_dead(name))
        return self.view.missing + list(filter(None, found))

    def _copy_to_restore(self, name: str) -> Record | None:
        """Return the copy of this id that is in the trash, or else its best other copy."""
        copies = self.store.find(name)
        return min(copies, key=lambda copy: (copy.shelf != "trash", precedence(copy)), default=None)

    def went_with(self, subject: str) -> list[Record]:
        """Return the other memories, and the passages, that are hidden because this was forgotten."""
        subjects = [subject, *self.store.tombstones.along_with(subject)]
        found = (self.view.get(n) for n in self._hidden_by(subjects) if n != subject and self.view.is_dead(n))
        shown = (record for record in found if record and (record.id in subjects or not record.is_memory))
        return sorted(shown, key=lambda r: (not r.is_memory, r.kind != "turn", r.day, r.path, r.line))

    def _hidden_by(self, subjects: list[str]) -> list[str]:
        """Return the ids that the entries about these subjects list, each once."""
        return list(
            dict.fromkeys(name for entry in entries_about(self.view, subjects) for name in entry.hides)
        )

    # Into the trash

    def put(self, entries: Sequence[Record]) -> None:
        """Write these tombstone entries, and move their subjects' lines to the trash.

        The trash is written first and the lines go last, so a crash loses nothing.
        """
        names = dict.fromkeys(subject_of(entry) for entry in entries if not entry.with_subject)
        with self.home.locked():
            copies = self._copy_to_trash([line for name in names for line in self._live_lines(name)])
            self._unremoved.write(sorted({*self._unremoved.read(), *copies}))
            self.store.add_tombstones([_with_further_copies(entry, copies) for entry in entries])
            with suppress(AgentlifeError):  # It is forgotten all the same, and `settle` tries the file again.
                self._remove_lines()

    def _live_lines(self, name: str) -> list[Record]:
        """Return the memories with this id that stand outside the archive."""
        return [record for record in self.store.find(name) if record.is_memory and not record.shelf]

    def _copy_to_trash(self, lines: list[Record]) -> dict[str, list[Record]]:
        """Copy lines to the trash, and return the copies by the id of their line.

        A line that stands in several places gets a copy for each, so that each comes back.
        """
        copies: dict[str, list[Record]] = defaultdict(list)
        for path, in_file in _by_path(lines).items():
            earlier = self._cuts(path, but=(line.id for line in in_file))
            _, cuts = take_out(path, self.store.read(path) or "", in_file, earlier)
            for line, cut in zip(in_file, cuts, strict=True):
                name = derived_id(line.id, len(copies[line.id])) if copies[line.id] else line.id
                copies[line.id].append(_with_cut(replace(line, id=name), "\n".join(cut.lines), cut.field))
        self._add_to_trash([copy for found in copies.values() for copy in found])
        return copies

    def _add_to_trash(self, copies: list[Record]) -> None:
        shelve(self.store, copies, "trash", forgotten_at=self.home.now().isoformat(timespec="minutes"))

    def _cuts(self, path: str, but: Iterable[str]) -> list[Cut]:
        """Return the places in a file from which lines went to the trash, `but` for the lines with these ids."""
        left_out = set(but)
        return [
            _origin(line)[2]
            for line in self._trashed_from(path)
            if line.cut_place and line.id not in left_out
        ]

    def _trashed_from(self, path: str) -> list[Record]:
        return [line for line in archived_records(self.store, "trash") if line.archived_from == path]

    def _remove_lines(self) -> None:
        """Take the forgotten lines that may still stand in their files out of them."""
        names = {
            n for n in self._unremoved.read() if n in self.store.tombstones.dead and self.view.is_dead(n)
        }
        for path in _by_path(line for name in names for line in self._live_lines(name)):
            self.store.edit(path, partial(self._without_lines, path, names))
        self._unremoved.write([])

    def _without_lines(self, path: str, names: set[str], text: str) -> str:
        own = (copy for name in names for copy in self.store.tombstones.entry_for(name).hides)
        lines = [record for record in self.store.records(path) if record.id in names]
        return take_out(path, text, lines, self._cuts(path, but=own))[0]

    # Out of the trash

    def restore(self, name: str) -> Record:
        """Bring back what was forgotten with all that went with it, or else a line from the archive."""
        with self.home.locked():
            if line := next((line for line in self.view.missing if line.id == name), None):
                deleted = self.store.edits.pending.left[name]
                self._put_back([_with_cut(line.stamped(archived_from=line.path), deleted.raw, deleted.cut)])
            elif self._has_anything_forgotten(name) and (record := self._copy_to_restore(name)):
                self._restore_forgotten(record)
                if not self.view.get(name):  # It stood for talk or a note, or its id has changed.
                    return next(iter(self.view.current(self.store.by_text(record.key))), record)
            elif (record := self.view.get(name)) and record.shelf == "trash":
                self._put_back([record])
            elif record and record.shelf:
                self._restore_archived(record)
            if not (restored := self.view.get(name)):
                raise AgentlifeError("forgetting.not_in_trash", id=name)
            return restored

    def _has_anything_forgotten(self, name: str) -> bool:
        """Return whether this, or anything that went with it, is forgotten.

        An item may be back, for the sake of one sub-item, while its other sub-items are not.
        """
        return self.view.is_dead(name) or bool(self.store.tombstones.along_with(name))

    def _restore_forgotten(self, record: Record) -> None:
        """Restore a subject and all that went with it.

        The lines are put back first, then the tombstones are lifted, and the copies leave the trash last.
        """
        subjects = list(filter(self.view.is_dead, [record.id, *self.store.tombstones.along_with(record.id)]))
        for line in list(filter(None, map(self._copy_to_restore, subjects))):
            subjects += [name for name in self._forgotten_parents(line) if name not in subjects]
        absent = (name for name in self._hidden_by(subjects) if not self._live_lines(name))
        copies = (copy for name in absent for copy in self.store.find(name))
        self._put_back(
            [c for c in copies if c.shelf == "trash" and c.archived_from and self._belongs_to(c, subjects)]
        )
        is_passage = not (record.is_memory or record.shelf)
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
        line = replace(record, stage="vivid").stamped(until="", replaced_by="", due="", last_seen=time[:10])
        self._put_back([replace(line, day=time[:10], time=time) if record.shelf == "corrected" else line])
        self.store.remove(copy for copy in self.store.find(record.id) if copy.shelf)

    def _lift(self, subjects: list[str], also: Sequence[str] = ()) -> None:
        """Lift the subjects' tombstones, and drop their copies from the trash.

        An id that something else still hides stays hidden, unless it is in `also`.
        """
        tombstones = self.store.tombstones

        def is_free(name: str) -> bool:
            is_line = name in subjects or bool(self._live_lines(name))
            ours = (subject_of(e) in subjects and not e.purged for e in tombstones.hiding.get(name, ()))
            return is_line or all(ours)

        names = [*subjects, *filter(is_free, self._hidden_by(subjects)), *also]
        entry = tombstones.entry(RESTORED, names, self.home.now(), restored_alone=bool(also))
        self.store.add_tombstones([entry])
        self.store.remove(
            [copy for name in entry.hides for copy in self.store.find(name) if copy.shelf == "trash"]
        )

    # Edits by hand

    def settle(self, patience: float = _SETTLED_AFTER) -> int:
        """Write down the edits by hand that are `patience` seconds old, and return how many lines went to the
        trash.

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
                name: line
                for name, line in deleted.items()
                if abs(now - line.noticed) >= (patience_for_file if line.with_file else patience)
            }
            back = {name: seen for name, seen in pending.back.items() if self._subjects_put_back(name)}
            settled = [name for name, (_, noticed) in back.items() if abs(now - noticed) >= patience]
            settled += pending.reworded
            if subjects := [subject for name in settled for subject in self._subjects_put_back(name)]:
                self._lift(subjects)
            self._settle_deleted(list(due.values()))
            waiting = {name: line for name, line in deleted.items() if name not in due}
            self.store.edits.record(PendingEdits(waiting, {n: back[n] for n in back.keys() - set(settled)}))
            self._remove_lines()
            return len(due)

    def _subjects_put_back(self, name: str) -> list[str]:
        """Return the subjects whose tombstones a person has overruled by putting this line back."""
        entries = self.store.tombstones.hiding.get(name, [])
        return [] if self.view.is_dead(name) else [subject_of(entry) for entry in entries]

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
                left_file=file_mark(line.record.path),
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
