"""Notices which lines people took out of the memory files or put back, also while the engine was not running.

It keeps a copy of each file as last seen in the machine's state folder, not in the cache, since a
deleted line is known from nowhere else.
"""

from __future__ import annotations

import os
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from agentlife.store import files
from agentlife.store.changes.line_diff import compare_lines
from agentlife.store.copy_names import originals
from agentlife.store.files import UNSURE, FileStat, stat_of, trusted
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.cuts import cuts_of
from agentlife.store.markdown.equal_lines import is_unstamped, suffixed_key, without_suffix
from agentlife.store.markdown.parse import is_blank, parse
from agentlife.store.records import Page, Record
from agentlife.store.tombstones import Tombstones
from agentlife.text.ids import derived_id, digest

PENDING_FILE = "sightings.json"


class DeletedLine(Struct):
    """A line that a person took out of a memory file, with its exact text and the time it was noticed."""

    record: Record
    raw: str
    noticed: float
    cut: str = ""
    """Where it stood, as `Cut.field` gives it."""
    with_file: bool = False
    """Whether it went with its whole file, which a cloud drive may only be late in delivering."""


class PendingEdits(Struct):
    """The edits by people that have not yet been settled into the trash and the tombstones."""

    left: dict[str, DeletedLine] = {}
    """The lines that people have deleted, by id."""
    back: dict[str, tuple[str, float]] = {}
    """Forgotten ids that appeared in a file again, each with the tombstone then in force and the time."""
    reworded: set[str] = set()
    """Forgotten ids whose line seems to have been reworded. That counts only for a line that had come back."""


class EditTracker:
    """Compares each memory file with its last copy, and keeps the differences in `pending`."""

    def __init__(self, folder: Path) -> None:
        self._copies = folder / "seen"
        self._pending_file = JsonFile(folder / PENDING_FILE, PendingEdits)
        self._displaced = JsonFile(folder / "displaced.json", dict[str, str])
        self.pending = PendingEdits()
        self._pending_stat: FileStat | None = UNSURE
        self._knows_home = False
        """Whether this machine has kept copies before. Only then is a file without a copy a new one."""

    def refresh(self) -> None:
        """Read `pending` again if another process has changed it."""
        self._knows_home = self._knows_home or self._copies.is_dir()
        if (stat := stat_of(self._pending_file.path)) != self._pending_stat:
            self._pending_stat = stat and trusted(stat)
            self.pending = self._pending_file.read()

    def record(self, pending: PendingEdits) -> None:
        """Set and save the pending edits."""
        if pending != self.pending:
            self.pending = pending
            self._pending_file.write(pending, durable=True)

    def dismiss(self, names: Container[str]) -> None:
        """Drop the pending edits of these ids: no person made them, or the lines are gone for good."""
        left = {name: line for name, line in self.pending.left.items() if name not in names}
        back = {name: seen for name, seen in self.pending.back.items() if name not in names}
        self.record(replace(self.pending, left=left, back=back))

    def keep_copy(self, path: str, data: bytes | None) -> None:
        """Keep these bytes as the file's last seen state. A failure is ignored, so that prompts still work."""
        with suppress(OSError):
            if data is None:
                self._copy_path(path).unlink()
            else:
                files.write(self._copy_path(path), f"{path}\0".encode(errors="replace") + data, durable=False)

    def missing(self, paths: Iterable[str]) -> list[str]:
        """Return the files that were seen earlier and are not among these."""
        present = {derived_id(ascii(path)) for path in paths}
        names = os.listdir(self._copies) if self._copies.is_dir() else []
        gone = [
            files.read_bytes(self._copies / name) for name in names if name not in present and name[0] != "."
        ]
        return [data.partition(b"\0")[0].decode() for data in gone if data]

    def note_displaced(self, root: Path, changed: list[str]) -> None:
        """Note each new file that is named like a conflict copy and holds what its original held until now.

        That is how a cloud drive makes way for another machine's version. Call it before `compare`.
        """
        paths = set(changed)
        pairs = ((path, original) for path in changed for original, _ in originals(path) if original in paths)
        for path, original in pairs:
            with suppress(OSError):
                seen = self._read_copy(original)
                if not seen or self._read_copy(path) is not None:
                    continue
                if files.read_bytes(root / path) == seen and files.read_bytes(root / original) != seen:
                    self._displaced.write(self._displaced.read() | {path: digest(seen)})

    def was_displaced(self, path: str, data: bytes) -> bool:
        """Return whether this file is the earlier version of the one that it is named after."""
        return self._displaced.read().get(path) == digest(data)

    def compare(
        self, page: Page, data: bytes | None, known: Page | None, now: float, tombstones: Tombstones
    ) -> None:
        """Note how a file differs from its copy. `known` is a parsed version that may spare parsing the copy."""
        seen = self._read_copy(page.path)
        if seen is not None and seen == data:
            return
        if seen is not None or self._knows_home:
            old = known if known and known.digest == digest(seen or b"") else parse(page.path, seen or b"")
            with suppress(OSError):
                self._note_differences(old, seen or b"", page, data or b"", now, tombstones)
        self.keep_copy(page.path, data)

    def _note_differences(
        self, old: Page, old_data: bytes, new: Page, data: bytes, now: float, tombstones: Tombstones
    ) -> None:
        deleted, reworded, added = compare_lines(old.records, new.records)
        forgotten = tombstones.forgotten
        back = {record.id: (forgotten[record.id].id, now) for record in added if record.id in forgotten}
        still_there = {without_suffix(record.id) for record in new.records}
        deleted = [_as_deleted(record, still_there) for record in deleted]
        deleted = [r for r in deleted if r.id not in forgotten and suffixed_key(r) not in forgotten]
        # A file that the engine began anew, while the real one was late, has none of the old lines.
        was_replaced = len(deleted) == old.count and any(not record.typed for record in added)
        with_file = was_replaced or is_blank(data)
        cuts = cuts_of(old_data.decode(), deleted, old.records) if deleted else []
        left = {
            record.id: DeletedLine(
                record, raw="\n".join(cut.lines), noticed=now, cut=cut.field, with_file=with_file
            )
            for record, cut in zip(deleted, cuts, strict=True)
        }
        kept = self.pending.reworded | {record.id for record in reworded if record.id in forgotten}
        self.record(PendingEdits(self.pending.left | left, self.pending.back | back, kept))

    def _read_copy(self, path: str) -> bytes | None:
        _, separator, data = (files.read_bytes(self._copy_path(path)) or b"").partition(b"\0")
        return data if separator else None

    def _copy_path(self, path: str) -> Path:
        return self._copies / derived_id(ascii(path))


def _as_deleted(record: Record, still_there: set[str]) -> Record:
    """Return a deleted record with the id under which it is to be forgotten.

    Only an equal line in the same file makes it a memory of its own. One elsewhere may be where it was moved to.
    """
    key = suffixed_key(record) if without_suffix(record.id) in still_there else without_suffix(record.key)
    return replace(record, id=key if is_unstamped(record) else record.id, key=key)
