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
_MOSTLY_KEPT = 2 / 3


class LineChanges(NamedTuple):
    deleted: list[Record]
    reworded: list[Record]
    """As they were. Those that kept their stamp, and so their id, are not among them."""
    added: list[Record]


def compare_lines(old: Sequence[Record], new: Sequence[Record]) -> LineChanges:
    had, has = ({_identity(record) for record in records} for records in (old, new))
    gone, added = _runs(old, has), _runs(new, had)
    gone_ids, added_ids = (
        {without_suffix(r.id) for run in runs.values() for r in run} for runs in (gone, added)
    )
    moved = gone_ids & added_ids
    gone, added = (
        {above: [r for r in run if without_suffix(r.id) not in moved] for above, run in runs.items()}
        for runs in (gone, added)
    )
    reworded = {id(r) for above, run in gone.items() for r in _reworded_in_place(run, added.get(above, []))}
    rest = [record for run in gone.values() for record in run if id(record) not in reworded]
    arrived = [record for run in added.values() for record in run]
    typed = [record for record in arrived if record.typed]
    deleted = [
        record
        for at, record in enumerate(rest)
        if not any(_share(record, other) >= _MOSTLY_KEPT for other in _around(typed, at / len(rest)))
    ]
    _words.cache_clear()
    is_deleted = set(map(id, deleted))
    return LineChanges(deleted, [r for run in gone.values() for r in run if id(r) not in is_deleted], arrived)


def _identity(record: Record) -> Hashable:
    return (without_suffix(record.id), record.context) if is_unstamped(record) else record.id


def _runs(records: Sequence[Record], others: set[Hashable]) -> dict[Hashable, list[Record]]:
    """The records that the other version lacks, by the record above them that both versions have."""
    runs: dict[Hashable, list[Record]] = defaultdict(list)
    above: Hashable = None
    for record in records:
        if (identity := _identity(record)) in others:
            above = identity
        else:
            runs[above].append(record)
    return runs


def _reworded_in_place(gone: list[Record], added: list[Record]) -> list[Record]:
    """Each typed line is the new wording of at most one of the lines whose place it took."""
    typed, found = [record for record in added if record.typed], list[Record]()
    for at, new in enumerate(typed if gone else []):
        if len(typed) == len(gone) and _is_alike(gone[at], new):
            found.append(gone[at])
        elif _is_alike(best := max(_around(gone, at / len(typed)), key=lambda old: _share(new, old)), new):
            found.append(best)
    return found


def _around(records: list[Record], position: float) -> list[Record]:
    middle = int(position * len(records))
    return records[max(0, middle - _NEARBY) : middle + _NEARBY]


def _is_alike(one: Record, other: Record) -> bool:
    return max(_share(one, other), _share(other, one)) >= _LEAST_SHARED


def _share(record: Record, other: Record) -> float:
    """The share of the record's words that the other has."""
    words = _words(record.text)
    return len(words & _words(other.text)) / max(1, len(words))


@lru_cache(maxsize=8 * _NEARBY)
def _words(text: str) -> frozenset[str]:
    """Chinese characters, numbers, and the starts of words, so that a mended ending still counts."""
    words = re.findall(rf"[{HAN}]|\d+|[^\W\d{HAN}]{{3,}}", text.casefold())
    return frozenset(word if word.isdecimal() else word[:4] for word in words)
