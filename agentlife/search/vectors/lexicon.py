"""A model2vec model as a vector for each term, in files that open at once and stay on disk."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

import numpy as np

from agentlife.search.rows.arrays import Array, find
from agentlife.search.rows.postings import Postings
from agentlife.search.rows.tokens import Tokenizer
from agentlife.text.language import Language

BITS = 256
SCALE = 127 * 3
"""Unit vectors are kept as bytes, multiplied by this."""
# Sketches of unrelated words differ in 128 ± 8 bits.
_MOST_DIFFERING_BITS = 112
_SPAN = 1.4
"""Models differ in scale. Words that mean the same lie about this many floors above the floor."""


class Lexicon:
    """The files that `convert` wrote.

    Each entry has a term's code, its vector, and that vector's signs as a sketch.
    """

    def __init__(self, folder: Path) -> None:
        """Open the files. Raises OSError or ValueError if they are missing or cut."""
        self.codes, self.sketches, self.vectors, floor = (
            np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            for name in ("codes", "sketches", "vectors", "floor")
        )
        self.floor = float(floor[0])
        """The cosine that unrelated words hardly ever reach."""

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(Language("en"))

    def vector(self, text: str) -> Array | None:
        """Return the unit vector of a text, or None if it has no known term."""
        return self.vector_of(self._tokenizer([text]).code)

    def vector_of(self, codes: Array) -> Array | None:
        """Return the unit vector of these terms together, or None if none is known."""
        entries, is_known = find(self.codes, codes)
        total: Array = self.vectors[entries[is_known]].sum(axis=0, dtype=np.float32)
        return total / np.linalg.norm(total) if total.any() else None


class RelatedTerms:
    """Finds the terms of one home that mean about the same as a term of the query."""

    def __init__(self, lexicon: Lexicon, postings: Postings) -> None:
        self.lexicon, self._postings = lexicon, postings
        self._codes_seen = 0
        self._found: dict[int, tuple[int, Array, Array]] = {}
        """For each entry asked about: how many terms it was compared with, the close ones, and how close."""
        # The home's terms that the lexicon has, and their entries there.
        self._terms, self._entries = np.zeros(0, np.intp), np.zeros(0, np.intp)
        self._sketches = np.zeros((BITS // 64, 0), np.uint64)

    def _add_new_terms(self) -> None:
        entries, is_known = find(self.lexicon.codes, self._postings.codes[self._codes_seen :])
        if is_known.any():
            self._terms = np.concatenate((self._terms, self._codes_seen + is_known.nonzero()[0]))
            self._entries = np.concatenate((self._entries, entries[is_known]))
            self._sketches = np.ascontiguousarray(
                np.hstack((self._sketches, self.lexicon.sketches[entries[is_known]].T))
            )
        self._codes_seen = len(self._postings.codes)

    def related(self, entry: int, most: int) -> tuple[Array, Array]:
        """Return the live terms that are closest to an entry of the lexicon, and their closeness from 0 to 1."""
        if self._codes_seen < len(self._postings.codes):
            self._add_new_terms()
        compared, places, closeness = self._found.get(entry) or (0, self._terms[:0], np.zeros(0))
        if compared < len(self._terms):
            more, their_closeness = self._compare(entry, compared)
            places, closeness = np.concatenate((places, more)), np.concatenate((closeness, their_closeness))
            order = np.lexsort((self._entries[places], -closeness))
            places, closeness = places[order], closeness[order]
            self._found[entry] = len(self._terms), places, closeness
        best = self._postings.counts[self._terms[places]].nonzero()[0][:most]
        return self._terms[places[best]], np.minimum(1, closeness[best])

    def _compare(self, entry: int, first: int) -> tuple[Array, Array]:
        """Return the places and the closeness of the terms from `first` on that are close to an entry."""
        lexicon = self.lexicon
        # Counting differing signs rules out nearly all words, ten times faster than cosines would.
        differing = np.bitwise_count(self._sketches[:, first:] ^ lexicon.sketches[entry][:, None])
        places = first + (differing.sum(axis=0, dtype=np.uint8) <= _MOST_DIFFERING_BITS).nonzero()[0]
        entries = self._entries[places]
        # Sums of whole numbers are exact, so the answer does not depend on the order of the words.
        products = lexicon.vectors.take(entries, axis=0).astype(np.float32) @ lexicon.vectors[entry]
        closeness = (products / SCALE**2 - lexicon.floor) / (_SPAN * lexicon.floor)
        is_kept = (closeness > 0) & (entries != entry)
        return places[is_kept], closeness[is_kept]
