"""The memories that a message most likely bears on, by their words, their cues and their importance."""

from __future__ import annotations

import math
from bisect import bisect_left
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from agentlife.memory.view import MemoryView
from agentlife.search.query import Match, Query
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.records import Record

_CANDIDATES = 40
_USUAL_IMPORTANCE = 50
_FEW = 30
"""Among so few lines, it makes little difference which are the important ones."""


class Related(NamedTuple):
    """A current memory that a message touches."""

    memory: Record
    match: Match
    score: float


def related_memories(view: MemoryView, query: Query) -> list[Related]:
    """Return them best first. A corrected memory leads to the one that holds now.

    Cues already are a line's related words, so the embedding model adds none.
    """
    asked = replace(query, kinds=frozenset({"memory", "instruction"}), by_cues=True, is_literal=True)
    found: dict[str, Related] = {}
    for match, status in islice(view.search(asked), _CANDIDATES):
        line = view.get(match.record.id) or match.record
        memory = line if line is match.record and status == "current" else view.successor(line)
        if memory and asked.allows(memory):
            # Scores are log odds, and each of many lines is that much less likely to be the wanted one.
            found.setdefault(memory.id, Related(memory, match, match.score - crowding(view, memory)))
    return sorted(found.values(), key=lambda related: -related.score)


def crowding(view: MemoryView, memory: Record) -> float:
    """Return the logarithm of the number of lines that are at least as important, and as likely to match by chance."""
    count, importances = _importances(view)
    if memory.importance > _USUAL_IMPORTANCE:
        count = len(importances) - bisect_left(importances, memory.importance)
    return math.log1p(count / _FEW)


@cached_apart_from_log
def _importances(view: MemoryView) -> tuple[int, list[int]]:
    """Return the number of lines in the memory files, and the importance of each that was learned, in order."""
    total = sum(page.count for page in view.store.area("core", "inbox", "topics", "projects"))
    return total, sorted(memory.importance for memory in view.marked)
