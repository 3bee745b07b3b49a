"""Tells the lines that a person deleted from those that were only reworded, split, joined or moved in the file.

It is a guess, on which little hangs: a line taken for deleted goes to the trash, with the talk that it came from.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from agentlife.store.markdown.equal_lines import is_unstamped, without_suffix
from agentlife.store.records import Record
from agentlife.text.strings import HAN

_NEARBY = 25
"""How many lines on either side a new line is compared with. It keeps a large edit linear."""
_LEAST_SHARED = 1 / 3
"""The share of words by which a line in the same place counts as a rewording."""
_MOSTLY_KEPT = 2 / 3
"""The same for a line anywhere nearby."""


class LineChanges(NamedTuple):
    """The records by which two versions of a file differ."""

    deleted: list[Record]
    reworded: list[Record]
    """As they were. Those that kept their stamp, and so their id, are not among them."""
    added: list[Record]


def compare_lines(old: Sequence[Record], new: Sequence[Record]) -> LineChanges:
    """Return how a file's records have changed between two versions."""
    gone, added = _runs_missing_from(new, old), _runs_missing_from(old, new)
    moved = _ids_in(gone) & _ids_in(added)
    for run in (*gone.values(), *added.values()):
        run[:] = [record for record in run if without_suffix(record.id) not in moved]
    all_gone = [record for run in gone.values() for record in run]
    all_added = [record for run in added.values() for record in run]
    in_place = {id(r) for above, run in gone.items() for r in _reworded_in_place(run, added.get(above, []))}
    rest = [record for record in all_gone if id(record) not in in_place]
    typed = [record for record in all_added if record.typed]
    deleted = [
        record
        for at, record in enumerate(rest)
        if not any(_share_of_words(record, other) >= _MOSTLY_KEPT for other in _nearby(typed, at / len(rest)))
    ]
    _words.cache_clear()
    is_deleted = set(map(id, deleted))
    reworded = [record for record in all_gone if id(record) not in is_deleted]
    return LineChanges(deleted, reworded, all_added)


def _ids_in(runs: dict[Hashable, list[Record]]) -> set[str]:
    return {without_suffix(record.id) for run in runs.values() for record in run}


def _identity(record: Record) -> Hashable:
    """Return what makes a line the same one in two versions: its stamp's id, or its words and heading."""
    return (without_suffix(record.id), record.context) if is_unstamped(record) else record.id


def _runs_missing_from(
    other_version: Sequence[Record], records: Sequence[Record]
) -> dict[Hashable, list[Record]]:
    """Return the records that the other version lacks, by the record above them that both versions have."""
    others = set(map(_identity, other_version))
    runs: dict[Hashable, list[Record]] = defaultdict(list)
    above: Hashable = None
    for record in records:
        if (identity := _identity(record)) in others:
            above = identity
        else:
            runs[above].append(record)
    return runs


def _reworded_in_place(gone: list[Record], added: list[Record]) -> list[Record]:
    """Return the lines that a typed line in their place seems to reword. Each typed line rewords at most one."""
    typed = [record for record in added if record.typed]
    found = []
    for at, new in enumerate(typed if gone else []):
        if len(typed) == len(gone) and _is_alike(gone[at], new):
            found.append(gone[at])
            continue
        best = max(_nearby(gone, at / len(typed)), key=lambda old: _share_of_words(new, old))
        if _is_alike(best, new):
            found.append(best)
    return found


def _nearby(records: list[Record], position: float) -> list[Record]:
    """Return the records around a position, which is given as a share of their number."""
    middle = int(position * len(records))
    return records[max(0, middle - _NEARBY) : middle + _NEARBY]


def _is_alike(one: Record, other: Record) -> bool:
    return max(_share_of_words(one, other), _share_of_words(other, one)) >= _LEAST_SHARED


def _share_of_words(record: Record, other: Record) -> float:
    """Return the share of the record's words that the other has."""
    words = _words(record.text)
    return len(words & _words(other.text)) / max(1, len(words))


@lru_cache(maxsize=8 * _NEARBY)
def _words(text: str) -> frozenset[str]:
    """Return a text's Chinese characters, numbers and starts of words, so that a mended ending still counts."""
    words = re.findall(rf"[{HAN}]|\d+|[^\W\d{HAN}]{{3,}}", text.casefold())
    return frozenset(word if word.isdecimal() else word[:4] for word in words)
