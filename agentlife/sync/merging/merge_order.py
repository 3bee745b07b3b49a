"""Putting the kept pieces of two sides into one order."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from agentlife.store.markdown.outline import BULLET
from agentlife.sync.merging.pieces import BODY, Key, Piece

Value = TypeVar("Value")


def changed(base: Value, ours: Value, theirs: Value) -> Value:
    """The side that has moved from the base; ours if both have."""
    return theirs if ours == base else ours


def _position(piece: Piece) -> tuple[int, float]:
    at = piece.record.at if piece.record and piece.record.time else None
    return piece.rank, at.timestamp() if at else 0


def _ordered(base: list[Piece], ours: list[Piece], theirs: list[Piece]) -> Iterator[Key]:
    """What one side added stays behind the piece that it followed. Additions at one spot go by time."""
    shared = {piece.key for piece in ours} & {piece.key for piece in theirs}
    was = [piece.key for piece in base if piece.key in shared]
    known = set(was)
    is_unmoved = bool(was) and [piece.key for piece in ours if piece.key in known] == was
    runs: dict[tuple[int, Key | None], list[Piece]] = defaultdict(list)
    for side, pieces in enumerate((ours, theirs)):
        anchor = None
        for piece in pieces:
            if piece.key in shared:
                anchor = piece.key
            else:
                runs[side, anchor].append(piece)
    for anchor in [None, *(piece.key for piece in (theirs if is_unmoved else ours) if piece.key in shared)]:
        if anchor:
            yield anchor
        one, other = runs.get((0, anchor), []), runs.get((1, anchor), [])
        added = heapq.merge(one, other, key=_position) if one and other else one or other
        yield from (piece.key for piece in added)


def _woven(base: list[Piece], ours: list[Piece], theirs: list[Piece]) -> list[Piece]:
    sides = [{piece.key: piece for piece in pieces} for pieces in (base, ours, theirs)]
    found: list[Piece] = []
    # A line that followed a heading would stand under it.
    keys = sorted(
        _ordered(base, ours, theirs), key=lambda key: (sides[1].get(key) or sides[2][key]).rank > BODY
    )
    for key in keys:
        was, one, other = versions = [side.get(key) for side in sides]
        piece = one if one and (one.kept or not other) else other
        assert piece
        if was and one and other:
            piece.gap = changed(was.gap, one.gap, other.gap)
        below = [version.children if version else [] for version in versions]
        inner = _woven(*below) if below[1] or below[2] else []
        if piece.kept or (not piece.record and any(child.record or child.text.strip() for child in inner)):
            found.append(piece)
        found += inner
    return found


def weave(base: list[Piece], ours: list[Piece], theirs: list[Piece], ending: str) -> list[str]:
    """The kept pieces' texts in order. A deleted heading stays if something new stands under it."""
    texts, above = [], None
    for piece in _woven(base, ours, theirs):
        is_row = piece.record and "|" in piece.text
        is_prose = piece.rank == BODY and not (is_row or BULLET.match(piece.text))
        would_join = is_prose and above and above.record and above.key != piece.follows
        texts.append((piece.gap or (ending if would_join else "")) + piece.text)
        above = piece
    return texts
