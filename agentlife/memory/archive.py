"""The parts of `archive/` that hold faded, corrected and forgotten lines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, repeat
from typing import Unpack

from msgspec.structs import replace

from agentlife.store.layout import INBOX, role
from agentlife.store.records import ArchivePart, Record
from agentlife.store.stamp import Stamp
from agentlife.store.store import Store

_FILE_LINES = 200


def copy_to_archive(
    store: Store, records: Sequence[Record], part: ArchivePart, **values: Unpack[Stamp]
) -> None:
    """Copy records to a part of the archive, in place of earlier copies there. The caller then removes the lines."""
    by_path: dict[str, list[Record]] = defaultdict(list)
    places: dict[str, Iterator[str]] = {}
    for record in records:
        copy = (
            record
            if record.archive_part
            else record.stamped(archived_from=record.path, archived_under=record.context)
        )
        earlier = next((old.path for old in store.find(record.id) if old.archive_part == part), "")
        month = record.day[:7] or "undated"
        path = earlier or next(places.setdefault(month, free_places(store, f"archive/{part}/{month}")))
        by_path[path].append(replace(copy.stamped(**values), archive_part=part, path=path))
    with store.home.locked():
        for path, copies in by_path.items():
            store.change((old, new) for new in copies for old in store.find(new.id) if old.path == path)
            store.add(path, copies)


def free_places(store: Store, stem: str) -> Iterator[str]:
    """Yield a path for each line to come, so that the files stay small enough to be rewritten quickly."""
    for number in count(1):
        path = f"{stem}-part{number}.md" if number > 1 else f"{stem}.md"
        page = store.pages.get(path)
        yield from repeat(path, _FILE_LINES - (page.count if page else 0))


def original_line(record: Record) -> tuple[str, Record]:
    """Return the file that an archived record came from, and the record as it was there."""
    line = record.stamped(archived_from="", archived_under="", forgotten_at="", raw_lines="", cut_place="")
    return record.archived_from or INBOX, replace(line, archive_part="")


def archived_records(store: Store, part: ArchivePart) -> Iterator[Record]:
    """Yield the records in one part of the archive."""
    return (
        record
        for page in store.area("archive")
        if role(page.path).archive_part == part
        for record in page.records
    )


def joined(text: str, more: str) -> str:
    """Return two versions of a file as one, byte for byte. If the first holds the second already, it stays as it is."""
    if not text:
        return more
    addition = more.removeprefix("\ufeff")
    return text if addition in text else f"{text}\n{addition}"
