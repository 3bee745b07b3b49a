"""What the engine checks before it moves, stamps or removes a line in a file that a person also edits."""

from __future__ import annotations

from itertools import pairwise

from agentlife.store.markdown import splice
from agentlife.store.markdown.outline import BULLET, split_lines
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.text.strings import clip

_PARENT_LENGTH = 80
"""How much of an item's text the `context` of its sub-items holds."""


def is_unchanged(store: Store, record: Record) -> bool:
    """Return whether the record still stands in its file as it was read, at whatever line."""
    return any(splice.placed(record, now) == now for now in store.find(record.id))


def anchored_ids(store: Store, path: str) -> set[str]:
    """Return the ids of the lines that must stay in a file, as a person put a comment on or items under them."""
    records, lines = store.records(path), split_lines(store.read(path) or "")
    commented = {r.id for r in records if r.line <= len(lines) and lines[r.line - 1].count("<!--") > 1}
    return commented | {
        above.id
        for above, below in pairwise(records)
        if below.context != above.context and below.context.endswith(clip(above.text, _PARENT_LENGTH))
    }


def list_item_lines(store: Store, path: str) -> set[int]:
    """Return the numbers of a file's lines that start a list item."""
    return {at for at, line in enumerate(split_lines(store.read(path) or ""), 1) if BULLET.match(line)}
