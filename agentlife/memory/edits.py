"""Changes that are planned before they are made, so that a dry run can show them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Unpack

from agentlife.store.markdown import splice
from agentlife.store.markdown.outline import BULLET, split_lines
from agentlife.store.records import Kind, Record
from agentlife.store.stamp import Stamp
from agentlife.store.store import Store
from agentlife.text.ids import derived_id, text_id
from agentlife.text.strings import clip


def joined(held: str, more: str) -> str:
    """Two versions of a file as one, byte for byte, unless the first holds the second already."""
    addition = more.removeprefix("\ufeff")
    return more if not held else held if addition in held else f"{held}\n{addition}"


def as_it_stands(store: Store, record: Record) -> Record | None:
    """The record at its present line, unless someone has changed or moved it since it was read."""
    return next((now for now in store.find(record.id) if splice.placed(record, now) == now), None)


def anchored(store: Store, path: str) -> set[str]:
    """The lines that have to stay in their file, since a person put items under them or a comment on them."""
    records, lines = store.records(path), split_lines(store.read(path) or "")
    found = {r.id for r in records if r.line <= len(lines) and lines[r.line - 1].count("<!--") > 1}
    pairs = pairwise(records)
    return found | {
        above.id for above, below in pairs if below.context != above.context and _is_under(below, above)
    }


def list_items(store: Store, path: str) -> set[int]:
    return {at for at, line in enumerate(split_lines(store.read(path) or ""), 1) if BULLET.match(line)}


def _is_under(below: Record, above: Record) -> bool:
    return below.context.endswith(clip(above.text, 80))


def as_diff(removed: Iterable[Record], added: Iterable[Record]) -> Iterator[str]:
    """Lines without a number go to the end of their file."""
    lines = [("-", record) for record in removed] + [("+", record) for record in added]
    lines.sort(key=lambda line: (line[1].path, not line[1].line, line[1].line))
    for path, in_file in groupby(lines, key=lambda line: line[1].path):
        yield from (f"--- a/{path}", f"+++ b/{path}")
        for number, hunk in groupby(in_file, key=lambda line: line[1].line):
            yield f"@@ {number or '$'} @@"
            yield from (sign + splice.line_of(record, path) for sign, record in hunk)


def new_record(
    store: Store,
    text: str,
    kind: Kind = "memory",
    *,
    project: str = "",
    source: Record | None = None,
    **fields: Unpack[Stamp],
) -> Record:
    """Make a record for `Store.add`, dated like its source turn or else now. The text must be masked."""
    at = (source.at if source else None) or store.home.now()
    time = at.isoformat(timespec="seconds" if at.second else "minutes")
    name = derived_id(kind, project, source.id if source else time, text)
    while name in store.tombstones.dead or store.find(name):
        name = derived_id(name)
    record = Record(name, kind, text, key=text_id(text, project), day=time[:10], time=time, project=project)
    if source:
        record = record.stamped(sources=[source.id], imported_id=source.imported_id)
    return record.stamped(**fields)
