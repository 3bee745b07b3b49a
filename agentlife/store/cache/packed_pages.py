"""The cache of parsed pages. A page stays packed until its records are wanted, so a start reads almost nothing."""

from __future__ import annotations

import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from agentlife.errors import Problem
from agentlife.store.cache import record_index as lookup
from agentlife.store.changes.scanner import FileStat
from agentlife.store.local_files import load_cache, save_cache
from agentlife.store.records import Page, Record
from agentlife.text import ids

_ALIKE = ("path", "day", "context", "speaker", "session")
"""Fields that most lines of a page have in common. A copy for each line would take a quarter of the memory."""
_RECORDS = msgspec.msgpack.Decoder(list[Record])


class _Entry(msgspec.Struct, array_like=True):
    path: str
    digest: str
    header: dict[str, Any]
    problems: list[Problem]
    marked: list[int]
    size: int
    count: int
    turns: int
    last_day: str
    records: memoryview


class _PackedPage(Page):
    def __init__(self, entry: _Entry) -> None:
        vars(self).update(msgspec.structs.asdict(entry))
        self._packed = vars(self).pop("records")

    def __getattr__(self, name: str) -> Any:
        if name != "records":
            raise AttributeError(name)
        self.records = _RECORDS.decode(vars(self).pop("_packed"))
        for record in self.records:
            for shared in _ALIKE:
                msgspec.structs.force_setattr(record, shared, sys.intern(getattr(record, shared)))
        return self.records


class Pack(msgspec.Struct, array_like=True):
    parser: str
    stats: dict[str, FileStat]
    entries: list[_Entry]
    directory: memoryview
    """Sorted numbers, each the checksum of a name that can be looked up and the position of a page that has it."""


class Unpacker:
    """The cached pages, and which of them still wait to be entered into the lookups."""

    def __init__(self, pack: Pack | None = None) -> None:
        pack = pack or Pack("", {}, [], memoryview(b""))
        self.stats = pack.stats
        self.waiting: dict[str, Page] = {entry.path: _PackedPage(entry) for entry in pack.entries}
        self._paths = list(self.waiting)
        self._directory = array("Q")
        self._directory.frombytes(pack.directory)

    def naming(self, name: str) -> Iterator[Page]:
        """Hand over the waiting pages that may have this name."""
        directory, mark = self._directory, crc32(name.encode(errors="replace"))
        at = bisect_left(directory, mark << 32)
        while at < len(directory) and directory[at] >> 32 == mark:
            if page := self.waiting.pop(self._paths[directory[at] & 0xFFFFFFFF], None):
                yield page
            at += 1


def _parser() -> str:
    """Other code may read the same bytes differently."""
    sources = [*sorted(Path(__file__).parents[1].rglob("*.py")), Path(ids.__file__)]
    return sys.byteorder + ids.digest(b"".join(source.read_bytes() for source in sources))


def load_pages(path: Path) -> Unpacker:
    pack = load_cache(path, Pack)
    return Unpacker(pack if pack and pack.parser == _parser() else None)


def save_pages(path: Path, stats: dict[str, FileStat], pages: Mapping[str, Page]) -> None:
    packed = ((page, memoryview(msgspec.msgpack.encode(page.records))) for page in pages.values())
    entries = [
        _Entry(p.path, p.digest, p.header, p.problems, p.marked, p.size, p.count, p.turns, p.last_day, data)
        for p, data in packed
    ]
    directory = sorted(
        crc32(name.encode()) << 32 | number
        for number, page in enumerate(pages.values())
        for pairs in lookup.KINDS
        for name, _ in pairs(page.records)
    )
    save_cache(path, Pack(_parser(), stats, entries, memoryview(array("Q", directory).tobytes())))
