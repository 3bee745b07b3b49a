"""The shelves of `archive/`, where faded, corrected and forgotten lines wait."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Unpack

from msgspec.structs import replace

from agentlife.store.layout import INBOX
from agentlife.store.records import Record, Shelf
from agentlife.store.stamp import Stamp
from agentlife.store.store import Store

_FILE_LINES = 200


def shelve(store: Store, records: Sequence[Record], shelf: Shelf, **values: Unpack[Stamp]) -> None:
    """Copy records to a shelf, in place of earlier copies there. Remove the lines afterwards."""
    by_path: dict[str, list[Record]] = defaultdict(list)
    places: dict[str, Iterator[str]] = {}
    for record in records:
        copy = (
            record
            if record.shelf
            else record.stamped(archived_from=record.path, archived_under=record.context)
        )
        earlier = next((old.path for old in store.find(record.id) if old.shelf == shelf), "")
        month = record.day[:7] or "undated"
        path = earlier or next(places.setdefault(month, _free_places(store, f"archive/{shelf}/{month}")))
        by_path[path].append(replace(copy.stamped(**values), shelf=shelf, path=path))
    with store.home.locked():
        for path, copies in by_path.items():
            store.change((old, new) for new in copies for old in store.find(new.id) if old.path == path)
            store.add(path, copies)


def _free_places(store: Store, stem: str) -> Iterator[str]:
    """A path for each line to come, in files small enough to be rewritten quickly."""
    for part in count(1):
        path = f"{stem}-part{part}.md" if part > 1 else f"{stem}.md"
        page = store.pages.get(path)
        yield from [path] * (_FILE_LINES - (page.count if page else 0))


def unshelved(record: Record) -> tuple[str, Record]:
    """The file that a shelved record came from, and the record as it was there."""
    line = record.stamped(archived_from="", archived_under="", forgotten_at="", raw_lines="", cut_place="")
    return record.archived_from or INBOX, replace(line, shelf="")
