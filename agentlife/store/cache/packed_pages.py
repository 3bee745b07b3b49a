"""The cache file of parsed pages. A page stays packed until its records are wanted, so a start reads little."""

from __future__ import annotations

import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from agentlife.errors import Problem
from agentlife.store.cache.record_index import NAMINGS
from agentlife.store.files import FileStat
from agentlife.store.local_files import load_cache, save_cache
from agentlife.store.records import Page, Record
from agentlife.text import ids

_SHARED_FIELDS = ("path", "day", "time", "project", "context", "speaker", "session")
"""Fields that most lines of a page have in common. A copy for each line would take a quarter of the memory."""
_RECORDS = msgspec.msgpack.Decoder(list[Record])
_POSITION_BITS = 32
_POSITION_MASK = (1 << _POSITION_BITS) - 1


class _SavedPage(msgspec.Struct, array_like=True):
    """A page's records as MessagePack, and those of its attributes that can be had without unpacking them."""

    packed_records: memoryview
    path: str
    digest: str
    header: dict[str, Any]
    problems: list[Problem]
    marked: list[int]
    size: int
    count: int
    turns: int
    last_day: str


class _PagesFile(msgspec.Struct, array_like=True):
    """The content of the cache file. `parser` is the fingerprint of the code that wrote it."""

    parser: str
    stats: dict[str, FileStat]
    pages: list[_SavedPage]
    names: memoryview
    """Sorted 64-bit numbers: the checksum of a name that can be looked up, then the position of a page with it."""


class _PackedPage(Page):
    """A page that decodes its records on first use."""

    def __init__(self, saved: _SavedPage) -> None:
        vars(self).update(msgspec.structs.asdict(saved))

    @cached_property
    def records(self) -> list[Record]:  # type: ignore[override]
        records = _RECORDS.decode(vars(self).pop("packed_records"))
        for record in records:
            for field in _SHARED_FIELDS:
                msgspec.structs.force_setattr(record, field, sys.intern(getattr(record, field)))
        return records


class PackedPages:
    """The pages from the cache, with a way to find those that have a name without unpacking the others."""

    def __init__(self, saved: list[_SavedPage], names: bytes | memoryview) -> None:
        self.waiting: dict[str, Page] = {page.path: _PackedPage(page) for page in saved}
        """By path, the pages whose records are in no index yet."""
        self._paths = list(self.waiting)
        self._names = array("Q")
        self._names.frombytes(names)
        self._holds_whole_file = True

    def take_pages_with(self, name: str) -> Iterator[Page]:
        """Yield the waiting pages that may have this name, and take them out of `waiting`."""
        checksum = crc32(name.encode(errors="replace"))
        start = bisect_left(self._names, checksum << _POSITION_BITS)
        stop = bisect_left(self._names, (checksum + 1) << _POSITION_BITS, start)
        for number in self._names[start:stop]:
            if page := self.waiting.pop(self._paths[number & _POSITION_MASK], None):
                yield page
        if self._holds_whole_file and len(self.waiting) < len(self._paths) / 2:
            self._copy_packed_records()

    def _copy_packed_records(self) -> None:
        """Give each packed page its own bytes, since a view of one keeps the whole file in memory."""
        self._holds_whole_file = False
        for attributes in map(vars, self.waiting.values()):
            if "packed_records" in attributes:
                attributes["packed_records"] = bytes(attributes["packed_records"])


def load_pages(path: Path) -> tuple[PackedPages, dict[str, FileStat]]:
    """Return the cached pages and their files' stats. A damaged cache, or one from other code, is empty."""
    saved = load_cache(path, _PagesFile)
    if saved and saved.parser == _parser_fingerprint():
        return PackedPages(saved.pages, saved.names), saved.stats
    return PackedPages([], b""), {}


def save_pages(path: Path, stats: dict[str, FileStat], pages: Mapping[str, Page]) -> None:
    saved = [
        _SavedPage(
            memoryview(msgspec.msgpack.encode(page.records)),
            **{name: getattr(page, name) for name in _SavedPage.__struct_fields__[1:]},
        )
        for page in pages.values()
    ]
    names = sorted(
        crc32(name.encode()) << _POSITION_BITS | position
        for position, page in enumerate(pages.values())
        for naming in NAMINGS
        for name, _ in naming(page.records)
    )
    save_cache(path, _PagesFile(_parser_fingerprint(), stats, saved, memoryview(array("Q", names).tobytes())))


def _parser_fingerprint() -> str:
    """Return a hash of the code that makes pages, since other code may parse the same bytes differently."""
    sources = [*sorted(Path(__file__).parents[1].rglob("*.py")), Path(ids.__file__)]
    return sys.byteorder + ids.digest(b"".join(source.read_bytes() for source in sources))
