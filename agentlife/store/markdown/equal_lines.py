"""Tells apart lines with the same words under different headings, such as "Likes tulips." under Mum and Dad.

A line's key, and a typed line's id, come from its words alone, so that it can move. Only while an equal line
stands under another heading do they get a suffix: `<hash of the words>-<hash of the heading>`.
"""

from __future__ import annotations

from collections.abc import Sequence

from agentlife.store.layout import role
from agentlife.store.records import Record
from agentlife.text.ids import checksum


def without_suffix(name: str) -> str:
    return name.partition("-")[0]


def is_unstamped(record: Record) -> bool:
    """Return whether a record's id comes from its words, rather than from a stamp."""
    return without_suffix(record.id) == without_suffix(record.key)


def heading_of(record: Record) -> str:
    """Return what a line stands under. For the engine's lines that is only the topic, as it appends anywhere."""
    if record.typed:
        return record.context
    in_topic = role(record.archived_from or record.path).area == "topics"
    return record.context.partition(" > ")[0] if in_topic else ""


def section_of(record: Record) -> str:
    """Return the headings and items that a line stands under, without its topic's title."""
    in_topic = role(record.archived_from or record.path).area == "topics"
    return record.context.partition(" > ")[2] if in_topic else record.context


def suffixed_key(record: Record) -> str:
    """Return the key that the record has while an equal line stands under another heading."""
    return f"{without_suffix(record.key)}-{checksum(heading_of(record).casefold())}"


def keys_for(equal: Sequence[Record]) -> list[tuple[Record, str]]:
    """Return the key that each line in a file should have, given all records with the same words."""
    lines = [record for record in equal if record.is_memory and not record.archive_part]
    # Copies of one stamped line are one memory wherever they stand, as in the middle of a move.
    first = {r.id: r for r in sorted(lines, key=lambda r: r.path, reverse=True) if not is_unstamped(r)}
    counted = [first.get(record.id, record) for record in lines]
    headed_files = {record.path for record in counted if heading_of(record)}
    differ = (
        len({heading_of(record).casefold() for record in counted} - {""}) > 1
        or any(r.typed and not r.context and r.path in headed_files for r in counted)
        # Forgetting one of them must not change the id of the other.
        or any(r.archive_part == "trash" and is_unstamped(r) and "-" in r.id for r in equal)
    )
    return [
        (line, suffixed_key(one) if differ else without_suffix(line.key))
        for line, one in zip(lines, counted, strict=True)
    ]
