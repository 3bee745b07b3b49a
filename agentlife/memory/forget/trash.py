"""Moving lines to the trash and back: on request, and after a person deleted them or put them back by hand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.archive import shelve, unshelved
from agentlife.memory.edits import joined
from agentlife.memory.forget.decisions import provenance, with_derived
from agentlife.memory.view import MemoryView, precedence
from agentlife.store.changes.edit_tracker import DeletedLine, PendingEdits
from agentlife.store.layout import INBOX, role
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.cuts import Cut, put_back, stands_under, take_out
from agentlife.store.markdown.splice import line_of
from agentlife.store.records import Record
from agentlife.store.tombstones import FORGOTTEN, HAND, MISSING, RESTORED, file_mark, subject_of
from agentlife.text.ids import derived_id

_SETTLED_AFTER = 60
_LATE_FOR = 24 * 3600
"""Seconds for which a file that is missing or empty may only be late."""


class Trash:
    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self._unremoved = JsonFile(self.store.local / "unremoved.json", list[str])
        """Forgotten lines that may still stand in their files."""

    def contents(self) -> list[Record]:
        """What `restore` can bring back, the latest first."""
        tombstones = self.store.tombstones
        names = sorted(tombstones.by_subject, key=lambda name: tombstones.entry_for(name).time)
        found = (self._restorable(name) for name in reversed(names) if self.view.is_dead(name))
        return self.view.missing + list(filter(None, found))

    def _restorable(self, name: str) -> Record | None:
        copies = self.store.find(name)
        return min(copies, key=lambda copy: (copy.shelf != "trash", precedence(copy)), default=None)

    def went_with(self, subject: str) -> list[Record]:
        """The other memories, and the passages, that are hidden because this was forgotten."""
        tombstones = self.store.tombstones
        subjects = [subject, *tombstones.along_with(subject)]
        names = (n for name in subjects for e in tombstones.by_subject.get(name, ()) for n in e.hides)
        found = (self.view.get(n) for n in dict.fromkeys(names) if n != subject and self.view.is_dead(n))
        shown = (record for record in found if record and (record.id in subjects or not record.is_memory))
        return sorted(shown, key=lambda r: (not r.is_memory, r.kind != "turn", r.day, r.path, r.line))

    # In

    def put(self, entries: Sequence[Record]) -> None:
        """Write these tombstone entries. The trash comes first and the lines go last, so a crash loses nothing."""
        names = dict.fromkeys(subject_of(entry) for entry in entries if not entry.with_subject)
        with self.home.locked():
            copies = self._copy_to_trash([line for name in names for line in self._lines(name)])
            self._unremoved.write(sorted({*self._unremoved.read(), *copies}))
            more = {name: [c.id for c in found[1:]] for name, found in copies.items()}
            self.store.add_tombstones([_listing(entry, more) for entry in entries])
            with suppress(AgentlifeError):  # It is forgotten all the same, and `settle` tries the file again.
                self._remove_lines()

    def _lines(self, name: str) -> list[Record]:
        return [record for record in self.store.find(name) if record.is_memory and not record.shelf]

    def _copy_to_trash(self, lines: list[Record]) -> dict[str, list[Record]]:
        """A line that stands in several places gets a copy for each, so that each comes back."""
        copies: dict[str, list[Record]] = defaultdict(list)
        for path, in_file in _by_path(lines).items():
            cuts = take_out(
                path,
                self.store.read(path) or "",
                in_file,
                self._cuts(path, but=(line.id for line in in_file)),
            )[1]
            for line, cut in zip(in_file, cuts, strict=True):
                name = derived_id(line.id, len(copies[line.id])) if copies[line.id] else line.id
                copies[line.id].append(_with_cut(replace(line, id=name), "\n".join(cut.lines), cut.field))
        self._shelve([copy for found in copies.values() for copy in found])
        return copies

    def _shelve(self, copies: list[Record]) -> None:
        shelve(self.store, copies, "trash", forgotten_at=self.home.now().isoformat(timespec="minutes"))

    def _cuts(self, path: str, but: Iterable[str] = ()) -> list[Cut]:
        left_out = set(but)
        return [
            _returning(line)[2]
            for line in self._trashed_from(path)
            if line.cut_place and line.id not in left_out
        ]

    def _trashed_from(self, path: str) -> list[Record]:
        pages = (page for page in self.store.area("archive") if role(page.path).shelf == "trash")
        return [line for page in pages for line in page.records if line.archived_from == path]

    def _remove_lines(self) -> None:
        if names := {
            n for n in self._unremoved.read() if n in self.store.tombstones.dead and self.view.is_dead(n)
        }:
            for path in _by_path(line for name in names for line in self._lines(name)):
                self.store.edit(path, partial(self._without, path, names))
        self._unremoved.write([])

    def _without(self, path: str, names: set[str], text: str) -> str:
        own = (copy for name in names for copy in self.store.tombstones.entry_for(name).hides)
        lines = [record for record in self.store.records(path) if record.id in names]
        return take_out(path, text, lines, self._cuts(path, but=own))[0]

    # Out

    def restore(self, name: str) -> Record:
        """Bring back what was forgotten with all that went with it, or else a line from the archive."""
        with self.home.locked():
            if line := next((line for line in self.view.missing if line.id == name), None):
                deleted = self.store.edits.pending.left[name]
                self._put_back([_with_cut(line.stamped(archived_from=line.path), deleted.raw, deleted.cut)])
            elif self._has_forgotten(name) and (record := self._restorable(name)):
                self._restore_forgotten(record)
                if not (found := self.view.get(name)):  # It stood for talk or a note, or its id has changed.
                    return next(iter(self.view.current(self.store.by_text(record.key))), record)
                return found
            elif (record := self.view.get(name)) and record.shelf == "trash":
                self._put_back([record])
            elif record and record.shelf:
                self._bring_back(record)
            if not (restored := self.view.get(name)):
                raise AgentlifeError("forgetting.not_in_trash", id=name)
            return restored

    def _has_forgotten(self, name: str) -> bool:
        """An item may be back, for the sake of one sub-item, while the others are not."""
        return self.view.is_dead(name) or bool(self.store.tombstones.along_with(name))

    def _restore_forgotten(self, record: Record) -> None:
        """The lines first, then the lifting entry, then the trash."""
        tombstones = self.store.tombstones
        subjects = list(filter(self.view.is_dead, [record.id, *tombstones.along_with(record.id)]))
        for line in list(filter(None, map(self._restorable, subjects))):
            subjects += [name for name in self._forgotten_parents(line) if name not in subjects]
        names = [n for s in subjects for entry in tombstones.by_subject.get(s, ()) for n in entry.hides]
        copies = (c for name in dict.fromkeys(names) if not self._lines(name) for c in self.store.find(name))
        self._put_back(
            [c for c in copies if c.shelf == "trash" and c.archived_from and self._is_its_own(c, subjects)]
        )
        is_passage = not (record.is_memory or record.shelf)
        self._lift(subjects, also=[r.id for r in with_derived(self.view, [record])] if is_passage else [])

    def _is_its_own(self, copy: Record, subjects: list[str]) -> bool:
        """An entry also lists the id of its text, which may be that of another line in the trash."""
        return copy.id in subjects or copy.id not in self.store.tombstones.by_subject

    def _forgotten_parents(self, line: Record) -> list[str]:
        """Without them, a sub-item would read as being about whatever stands above it."""
        path = line.archived_from
        if not line.context or any(stands_under(line, item) for item in self.store.records(path or INBOX)):
            return []
        parents = (item for item in self._trashed_from(path) if stands_under(line, item))
        parent = next(
            (
                p
                for p in parents
                if p.id in self.store.tombstones.by_subject and len(p.context) < len(line.context)
            ),
            None,
        )
        return [parent.id, *self._forgotten_parents(parent)] if parent else []

    def _put_back(self, copies: list[Record]) -> None:
        by_path: dict[str, list[tuple[Record, Cut]]] = defaultdict(list)
        for copy in sorted(copies, key=lambda copy: len(copy.context)):
            if (
                copy.author == "file"
            ):  # A whole note goes after whatever has been written under its name since.
                self.store.edit(copy.archived_from, partial(joined, more=copy.raw_lines))
            else:
                path, line, cut = _returning(copy)
                by_path[path].append((line, cut))
        for path, returning in by_path.items():
            others = self._cuts(path, but=(copy.id for copy in copies))
            self.store.edit(path, partial(put_back, path, returning=returning, others=others))

    def _bring_back(self, record: Record) -> None:
        """What faded away or was corrected returns as if it had been said again today."""
        time = self.home.now().isoformat(timespec="seconds")
        line = replace(record, stage="vivid").stamped(until="", replaced_by="", due="", last_seen=time[:10])
        self._put_back([replace(line, day=time[:10], time=time) if record.shelf == "corrected" else line])
        self.store.remove(copy for copy in self.store.find(record.id) if copy.shelf)

    def _lift(self, subjects: list[str], also: Sequence[str] = ()) -> None:
        """Lift the subjects' entries, but for the ids that something else still hides. `also` is lifted anyway."""
        tombstones = self.store.tombstones

        def is_free(name: str) -> bool:
            is_line = name in subjects or bool(self._lines(name))
            ours = (subject_of(e) in subjects and not e.purged for e in tombstones.hiding.get(name, ()))
            return is_line or all(ours)

        listed = (
            name for subject in subjects for e in tombstones.by_subject.get(subject, ()) for name in e.hides
        )
        names = [*subjects, *filter(is_free, listed), *also]
        entry = tombstones.entry(RESTORED, names, self.home.now(), restored_alone=bool(also))
        self.store.add_tombstones([entry])
        self.store.remove(
            [copy for name in entry.hides for copy in self.store.find(name) if copy.shelf == "trash"]
        )

    # Edits by hand

    def settle(self, patience: float = _SETTLED_AFTER) -> int:
        """Give lines that were deleted this many seconds ago their tombstones, and lift those of lines put back.
        Return how many went to the trash. With no patience, a missing file is not waited for either."""
        if self.store.edits.pending == PendingEdits() and not self._unremoved.read():
            return 0
        with self.home.locked():
            self.store.refresh(thorough=True)
            pending, now = self.store.edits.pending, self.home.now().timestamp()
            deleted = {line.id: pending.left[line.id] for line in self.view.missing}
            wait = {False: patience, True: patience and _LATE_FOR}
            due = {n: line for n, line in deleted.items() if abs(now - line.noticed) >= wait[line.with_file]}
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
        entries = self.store.tombstones.hiding.get(name, [])
        return [] if self.view.is_dead(name) else [subject_of(entry) for entry in entries]

    def _settle_deleted(self, deleted: list[DeletedLine]) -> None:
        """By provenance alone, since nobody has asked for more."""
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
        self._shelve([_with_cut(line.record, line.raw, line.cut) for line in deleted])
        self.store.add_tombstones(entries)


def _by_path(lines: Iterable[Record]) -> dict[str, list[Record]]:
    found: dict[str, list[Record]] = defaultdict(list)
    for line in sorted(lines, key=lambda line: (line.path, line.line)):
        found[line.path].append(line)
    return found


def _listing(entry: Record, more: dict[str, list[str]]) -> Record:
    """The entry, with the ids of its line's further copies in the trash."""
    added = [] if entry.with_subject else more.get(subject_of(entry), [])
    return entry.stamped(hides=[*entry.hides, *added]) if added else entry


def _with_cut(line: Record, raw: str, cut: str) -> Record:
    return line.stamped(raw_lines="" if raw == line_of(line, line.path) else raw, cut_place=cut)


def _returning(copy: Record) -> tuple[str, Record, Cut]:
    """Return the file that a line of the archive came from, the line as it was there, and its cut."""
    path, line = unshelved(copy)
    return path, line, Cut.parse(copy.raw_lines or line_of(line, path), copy.cut_place)
