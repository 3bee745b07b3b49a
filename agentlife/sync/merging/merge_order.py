"""Putting the kept pieces of two sides into one order."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from agentlife.store.markdown.outline import BULLET
from agentlife.sync.merging.pieces import BODY, Key, Piece

Value = TypeVar("Value")


def changed_side(base: Value, ours: Value, theirs: Value) -> Value:
    """Return the value that differs from the base, and ours if both do."""
    return theirs if ours == base else ours


def _position(piece: Piece) -> tuple[int, float]:
    at = piece.record.at if piece.record and piece.record.time else None
    return piece.rank, at.timestamp() if at else 0


def _ordered_keys(base: list[Piece], ours: list[Piece], theirs: list[Piece]) -> Iterator[Key]:
    """Yield the keys of one level in their merged order.

    What one side added stays behind the piece that it followed. Additions of both sides at one spot go by time.
    """
    shared = {piece.key for piece in ours} & {piece.key for piece in theirs}
    base_order = [piece.key for piece in base if piece.key in shared]
    known = set(base_order)
    ours_kept_order = bool(base_order) and [piece.key for piece in ours if piece.key in known] == base_order
    added_after: dict[tuple[int, Key | None], list[Piece]] = defaultdict(list)
    for side, pieces in enumerate((ours, theirs)):
        anchor = None
        for piece in pieces:
            if piece.key in shared:
                anchor = piece.key
            else:
                added_after[side, anchor].append(piece)
    leading = theirs if ours_kept_order else ours
    for anchor in [None, *(piece.key for piece in leading if piece.key in shared)]:
        if anchor:
            yield anchor
        by_us, by_them = added_after.get((0, anchor), []), added_after.get((1, anchor), [])
        added = heapq.merge(by_us, by_them, key=_position) if by_us and by_them else by_us or by_them
        yield from (piece.key for piece in added)


def _ordered_pieces(base: list[Piece], ours: list[Piece], theirs: list[Piece]) -> list[Piece]:
    """Return the kept pieces of one level in order, each followed by those that stand under it."""
    sides = [{piece.key: piece for piece in pieces} for pieces in (base, ours, theirs)]
    either = sides[2] | sides[1]
    found: list[Piece] = []
    # Headings go last, since a line that followed one would stand under it.
    for key in sorted(_ordered_keys(base, ours, theirs), key=lambda key: either[key].rank > BODY):
        old, our, their = versions = [side.get(key) for side in sides]
        piece = their if their and not (our and our.kept) else either[key]
        if old and our and their:
            piece.gap = changed_side(old.gap, our.gap, their.gap)
        children = [version.children if version else [] for version in versions]
        inner = _ordered_pieces(*children) if any(children[1:]) else []
        if piece.kept or (not piece.record and any(child.record or child.text.strip() for child in inner)):
            found.append(piece)
        found += inner
    return found


def ordered_texts(base: list[Piece], ours: list[Piece], theirs: list[Piece], ending: str) -> list[str]:
    """Return the texts of the kept pieces in order. A deleted heading stays if something new stands under it."""
    texts = []
    above = None
    for piece in _ordered_pieces(base, ours, theirs):
        is_row = piece.record and "|" in piece.text
        is_prose = piece.rank == BODY and not (is_row or BULLET.match(piece.text))
        # Without an empty line, a paragraph would become part of a record that it did not follow before.
        would_join = is_prose and above and above.record and above.key != piece.follows
        texts.append((piece.gap or (ending if would_join else "")) + piece.text)
        above = piece
    return texts
