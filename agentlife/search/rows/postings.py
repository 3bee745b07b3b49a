"""Which terms each row has, and which rows each term is in. Terms are known by number here."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from agentlife.search.rows.arrays import Array, distinct, extended, find, firsts, ranges

_SMALL_TAIL = 50_000


class Postings:
    """The terms of each row, and the rows of each term.

    Rows are only ever added. Those added since the last `invert` form a tail, which a search reads through.
    """

    def __init__(self, saved: Mapping[str, Array] | None = None) -> None:
        def restore(name: str, dtype: type, size: int = 0) -> Array:
            return saved[name] if saved else np.zeros(size, dtype)

        # All codes in ascending order, and the number of each one's term.
        self._ordered, self._numbers = restore("ordered", np.int64), restore("numbers", np.int32)
        self.codes = restore("codes", np.int64)
        """The code of each term."""
        self.counts = restore("counts", np.int32)
        """In how many live rows each term is."""
        # Each row's terms in order, doubled, plus one for a term in a question or heading.
        self._entries, self._offsets = restore("entries", np.int32), restore("offsets", np.int64, 1)
        # Each term's rows in order. It covers the first `_inverted` rows.
        self._rows, self._starts = restore("rows", np.int32), restore("starts", np.int64, 1)
        self._inverted = len(self._offsets) - 1
        self._scratch = np.zeros(0, np.uint16)

    def saved(self) -> dict[str, Array]:
        """Return the arrays from which the constructor restores it."""
        self.invert()
        return {
            "ordered": self._ordered,
            "numbers": self._numbers,
            "codes": self.codes,
            "counts": self.counts,
            "entries": self._entries,
            "offsets": self._offsets,
            "rows": self._rows,
            "starts": self._starts,
        }

    def terms(self, codes: Array) -> Array:
        """Return the number of each code, or -1 if no live row has it."""
        places, is_known = find(self._ordered, codes)
        terms = np.full(len(codes), -1)
        terms[is_known] = self._numbers[places[is_known]]
        terms[is_known] = np.where(self.counts[terms[is_known]] > 0, terms[is_known], -1)
        return terms

    def _number_codes(self, codes: Array) -> Array:
        """Return the number of each code, and give numbers to those that are new."""
        codes, inverse = np.unique(codes, return_inverse=True)
        places, is_known = find(self._ordered, codes)
        terms = np.empty(len(codes), np.int32)
        terms[is_known] = self._numbers[places[is_known]]
        if len(new := codes[~is_known]):
            terms[~is_known] = np.arange(len(new)) + len(self.codes)
            places = self._ordered.searchsorted(new)
            self._numbers = np.insert(self._numbers, places, terms[~is_known])
            self._ordered = np.insert(self._ordered, places, new)
            self.codes = extended(self.codes, new)
            self.counts = extended(self.counts, np.zeros(len(new)))
        return terms[inverse]

    def add(self, codes: Array, is_unstated: Array, lengths: Array) -> None:
        """Add rows of these lengths, whose terms are `codes`, one row after another."""
        first = len(self._offsets) - 1
        self._entries = extended(self._entries, self._number_codes(codes) * 2 + is_unstated)
        self._offsets = extended(self._offsets, self._offsets[-1] + lengths.cumsum())
        self._count(np.arange(first, first + len(lengths)), 1)

    def drop(self, rows: Array) -> None:
        """Stop counting these rows. `sums` still names them."""
        self._count(rows, -1)

    def _count(self, rows: Array, step: int) -> None:
        """Add `step` to the count of each term, once for each of these rows that has it."""
        owners, entries = self.entries(rows)
        np.add.at(self.counts, distinct(owners << 32 | entries >> 1) & 0xFFFFFFFF, np.int32(step))

    def entries(self, rows: Array) -> tuple[Array, Array]:
        """Return, for all entries of these rows, the place of the entry's row in `rows`, and the entry."""
        starts = self._offsets[rows]
        lengths = self._offsets[rows + 1] - starts
        entries = self._entries.take(ranges(starts, lengths)).astype(np.intp)
        return np.arange(len(rows)).repeat(lengths), entries

    def terms_of(self, row: int) -> Array:
        start, end = self._offsets[row : row + 2]
        return self._entries[start:end] >> 1

    def sums(self, terms: Array, weights: Array) -> tuple[Array, Array]:
        """Return the rows that have one of these distinct terms, in order, and each one's sum of their weights."""
        last = len(self._starts) - 1
        starts, ends = self._starts[np.minimum(terms, last)], self._starts[np.minimum(terms + 1, last)]
        found = (self._rows[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
        # A key is a row, with the place of its term in the low 16 bits.
        keys = np.concatenate([terms[:0], *found]) << 16 | np.arange(len(terms)).repeat(ends - starts)
        first = self._offsets[self._inverted]
        hits, places = self.among(terms, self._entries[first:] >> 1)
        if len(hits):
            rows = self._inverted + self._offsets[self._inverted :].searchsorted(first + hits, "right") - 1
            keys = np.concatenate((keys, distinct(rows << 16 | places)))
        keys.sort()
        starts = firsts(keys >> 16).nonzero()[0]
        return keys[starts] >> 16, np.add.reduceat(weights.take(keys & 0xFFFF), starts)

    def among(self, wanted: Array, terms: Array) -> tuple[Array, Array]:
        """Return where in `terms` a wanted one is, and its place in `wanted`."""
        if len(self._scratch) < len(self.codes):
            self._scratch = np.zeros(2 * len(self.codes), np.uint16)
        self._scratch[wanted] = np.arange(1, len(wanted) + 1)
        places = self._scratch.take(terms)
        self._scratch[wanted] = 0
        hits = (places > 0).nonzero()[0]
        return hits, places[hits].astype(np.intp) - 1

    @property
    def tail(self) -> float:
        """How long the tail is, where 1 begins to slow a search."""
        return float(self._offsets[-1] - self._offsets[self._inverted]) / _SMALL_TAIL

    def invert(self) -> None:
        """Move the tail's rows into the lists by term."""
        rows = np.arange(self._inverted, len(self._offsets) - 1)
        # A pair is a term, with a row in the low 32 bits. It is built in place, to spare memory.
        pairs = self._entries[self._offsets[self._inverted] :].astype(np.int64)
        pairs >>= 1
        pairs <<= 32
        pairs |= rows.astype(np.int32).repeat(np.diff(self._offsets[self._inverted :]))
        pairs.sort()
        pairs = pairs[firsts(pairs)]
        starts = np.pad(self._starts, (0, len(self.codes) + 1 - len(self._starts)), "edge")
        added = pairs.astype(np.int32)
        self._rows = np.insert(self._rows, starts[(pairs >> 32) + 1], added) if len(self._rows) else added
        self._starts = starts + pairs.searchsorted(np.arange(len(starts)) << 32)
        self._inverted += len(rows)
