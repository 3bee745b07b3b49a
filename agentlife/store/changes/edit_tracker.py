"""Notices which lines people took out of the memory files or put back, also while the engine was not running.

It keeps a copy of each file as last seen in the machine's state folder, not in the cache, since a
deleted line is known from nowhere else.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from agentlife.store import files
from agentlife.store.changes.line_diff import compare_lines
from agentlife.store.changes.scanner import UNSURE, FileStat, stat_of, trusted
from agentlife.store.conflicts import originals
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.cuts import cuts_of
from agentlife.store.markdown.equal_lines import is_unstamped, suffixed_key, without_suffix
from agentlife.store.markdown.parse import is_blank, parse
from agentlife.store.records import Page, Record
from agentlife.text.ids import derived_id, digest

PENDING_FILE = "sightings.json"


class DeletedLine(Struct):
    record: Record
    raw: str
    noticed: float
    cut: str = ""
    """Where it stood, as `Cut.field` gives it."""
    with_file: bool = False
    """It went with its whole file, which may only be late."""


class PendingEdits(Struct):
    """What has not yet been settled into the trash and the tombstones."""

    left: dict[str, DeletedLine] = {}
    back: dict[str, tuple[str, float]] = {}
    """Forgotten ids that appeared in a file again, each with the tombstone then in force and the time."""
    reworded: set[str] = set()
    """Forgotten ids whose line seems to have been reworded. That counts only for a line that had come back."""


class EditTracker:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "seen"
        self._notebook = JsonFile(folder / PENDING_FILE, PendingEdits)
        self._displaced = JsonFile(folder / "displaced.json", dict[str, str])
        self.pending = PendingEdits()
        self._stat: FileStat | None = UNSURE
        self._knows_home = False
        """Only then is a file without a copy a new one."""

    def refresh(self) -> None:
        self._knows_home = self._knows_home or self._folder.is_dir()
        if (stamp := stat_of(self._notebook.path)) != self._stat:
            self._stat = stamp and trusted(stamp)
            self.pending = self._notebook.read()

    def record(self, pending: PendingEdits) -> None:
        if pending != self.pending:
            self.pending = pending
            self._notebook.write(pending, durable=True)

    def dismiss(self, names: Container[str]) -> None:
        """These lines came or went by some other hand than a person's, or are gone for good."""
        left = {name: line for name, line in self.pending.left.items() if name not in names}
        back = {name: seen for name, seen in self.pending.back.items() if name not in names}
        self.record(replace(self.pending, left=left, back=back))

    def copy(self, path: str, data: bytes | None) -> None:
        """Take these bytes as seen. A read-only machine still gets its prompts."""
        with suppress(OSError):
            if data is None:
                self._copy_path(path).unlink()
            else:
                files.write(self._copy_path(path), f"{path}\0".encode(errors="replace") + data, durable=False)

    def missing(self, paths: Iterable[str]) -> list[str]:
        """The files seen earlier that are not among these."""
        present = {derived_id(ascii(path)) for path in paths}
        names = os.listdir(self._folder) if self._folder.is_dir() else []
        gone = [
            files.read_bytes(self._folder / name) for name in names if name not in present and name[0] != "."
        ]
        return [data.partition(b"\0")[0].decode() for data in gone if data]

    def note_displaced(self, root: Path, changed: list[str]) -> None:
        """Note each new file that holds exactly what another held until now, under a name like a conflict copy's.
        That is how a drive makes room for another machine's version. Call it before `compare`."""
        paths = set(changed)
        for path, original in ((p, o) for p in changed for o, _ in originals(p) if o in paths):
            with suppress(OSError):
                seen = self._seen(original)
                is_new = self._seen(path) is None
                if (
                    seen
                    and is_new
                    and files.read_bytes(root / path) == seen != files.read_bytes(root / original)
                ):
                    self._displaced.write(self._displaced.read() | {path: digest(seen)})

    def was_displaced(self, path: str, data: bytes) -> bool:
        """Whether this file is the earlier version of the one that it is named after."""
        return self._displaced.read().get(path) == digest(data)

    def compare(
        self, page: Page, data: bytes | None, known: Page | None, now: float, tombstone: Callable[[str], str]
    ) -> None:
        """Note how a file differs from its copy. `known` is a parsed version that may spare parsing the copy."""
        seen = self._seen(page.path)
        if seen is not None and seen == data:
            return
        if seen is not None or self._knows_home:
            old = known if known and known.digest == digest(seen or b"") else parse(page.path, seen or b"")
            with suppress(OSError):
                self._note(old, seen or b"", page, data or b"", now, tombstone)
        self.copy(page.path, data)

    def _note(
        self, old: Page, old_data: bytes, new: Page, data: bytes, now: float, tombstone: Callable[[str], str]
    ) -> None:
        deleted, reworded, added = compare_lines(old.records, new.records)
        back = {record.id: (stone, now) for record in added if (stone := tombstone(record.id))}
        still_there = {without_suffix(record.id) for record in new.records}
        deleted = [_as_deleted(record, still_there) for record in deleted]
        deleted = [r for r in deleted if not (tombstone(r.id) or tombstone(suffixed_key(r)))]
        # A file that the engine began anew, while the real one was late, has none of the old lines.
        was_replaced = len(deleted) == old.count and any(not record.typed for record in added)
        with_file = was_replaced or is_blank(data)
        cuts = cuts_of(old_data.decode(), deleted, old.records) if deleted else []
        left = {
            record.id: DeletedLine(record, "\n".join(cut.lines), now, cut.field, with_file)
            for record, cut in zip(deleted, cuts, strict=True)
        }
        kept = self.pending.reworded | {record.id for record in reworded if tombstone(record.id)}
        self.record(PendingEdits(self.pending.left | left, self.pending.back | back, kept))

    def _seen(self, path: str) -> bytes | None:
        _, separator, data = (files.read_bytes(self._copy_path(path)) or b"").partition(b"\0")
        return data if separator else None

    def _copy_path(self, path: str) -> Path:
        return self._folder / derived_id(ascii(path))


def _as_deleted(record: Record, still_there: set[str]) -> Record:
    """Only an equal line in the same file makes it a memory of its own. One elsewhere may be where it was moved to."""
    key = suffixed_key(record) if without_suffix(record.id) in still_there else without_suffix(record.key)
    return replace(record, id=key if is_unstamped(record) else record.id, key=key)
