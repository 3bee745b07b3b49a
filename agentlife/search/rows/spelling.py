"""Words of the home that are spelled almost like a word of the query."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection

_SHORTEST_STEM = 5
_SHORTEST_TYPO, _TWO_SLIPS_FROM = 4, 9
_MOST_INSERTED = 500
"""For more new words than this, sorting all words again is quicker."""


class Spellings:
    """Every spelling and stem that has been indexed. Callers check that it is still there."""

    def __init__(self, ordered: list[str]) -> None:
        self.ordered = ordered

    def add(self, words: Collection[str]) -> None:
        if len(words) > _MOST_INSERTED:
            self.ordered = sorted({*self.ordered, *words})
            return
        for word in words:
            at = bisect_left(self.ordered, word)
            if self.ordered[at : at + 1] != [word]:
                self.ordered.insert(at, word)

    def _starting(self, prefix: str) -> list[str]:
        return self.ordered[bisect_left(self.ordered, prefix) : bisect_left(self.ordered, prefix + "\uffff")]

    def family(self, stem: str) -> list[str]:
        """Return the words of one family that a stemmer leaves apart: allergi and allerg, photo and photograph."""
        if len(stem) < _SHORTEST_STEM:
            return []
        return [
            word
            for word in self._starting(stem[: max(_SHORTEST_STEM, len(stem) - 3)])
            if word != stem
            and len(word) <= len(stem) + 4
            and (word.startswith(stem) or stem.startswith(word))
        ]

    def corrections(self, word: str, *, any_start: bool) -> list[str]:
        """Return the words that are one slip away, or two for a long word.

        Without `any_start`, they must begin with its first letter, or with its first two swapped.
        """
        choices = self.ordered if any_start else self._starting(word[0]) + self._starting(word[1:2] + word[0])
        if len(word) < _SHORTEST_TYPO or not choices:
            return []
        from rapidfuzz import distance, process  # noqa: PLC0415 (slow to load, and most queries have no typo)

        slips = 1 if len(word) < _TWO_SLIPS_FROM else 2
        found = process.extract(word, choices, scorer=distance.OSA.distance, score_cutoff=slips, limit=None)
        # Another letter in a short word makes another word: rust, rest.
        return [
            near for near, _, _ in found if len(word) > 4 or len(near) > 4 or sorted(near) == sorted(word)
        ]
