"""Words of the home that are spelled almost like a word of the query."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection

_FAMILY = 5
_FEW = 1000


class Spellings:
    """Every spelling and stem that has been indexed. Callers check that it is still there."""

    def __init__(self, ordered: list[str]) -> None:
        self.ordered = ordered

    def add(self, words: Collection[str]) -> None:
        if len(words) > 500:
            self.ordered = sorted({*self.ordered, *words})
            return
        for word in words:
            at = bisect_left(self.ordered, word)
            if self.ordered[at : at + 1] != [word]:
                self.ordered.insert(at, word)

    def _starting(self, prefix: str) -> list[str]:
        return self.ordered[bisect_left(self.ordered, prefix) : bisect_left(self.ordered, prefix + "\uffff")]

    def family(self, stem: str) -> list[str]:
        """What a stemmer leaves apart: allergi and allerg, photo and photograph."""
        if len(stem) < _FAMILY:
            return []
        return [
            word
            for word in self._starting(stem[: max(_FAMILY, len(stem) - 3)])
            if word != stem
            and len(word) <= len(stem) + 4
            and (word.startswith(stem) or stem.startswith(word))
        ]

    def corrections(self, word: str, *, any_start: bool) -> list[str]:
        """One slip away, or two in a long word. Without `any_start`, one of the first two letters must lead."""
        choices = self.ordered if any_start else self._starting(word[0]) + self._starting(word[1:2] + word[0])
        size, letters = len(word), set(word)
        slips = 1 if size < 9 else 2
        if len(self.ordered) < _FEW:  # Then mostly none is left, and a command is spared loading rapidfuzz.
            choices = [c for c in choices if abs(len(c) - size) <= slips and len(letters - set(c)) <= slips]
        if size < 4 or not choices:
            return []
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        found = process.extract(word, choices, scorer=OSA.distance, score_cutoff=slips, limit=None)
        # Another letter in a short word makes another word: rust, rest.
        return [
            near for near, _, _ in found if len(word) > 4 or len(near) > 4 or sorted(near) == sorted(word)
        ]
