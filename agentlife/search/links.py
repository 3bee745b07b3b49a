"""The rarest words of the best matches, which lead to what else was said about the same thing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from agentlife.search.rows.arrays import Array, distinct, find
from agentlife.search.rows.table import RecordTable
from agentlife.search.rows.tokens import FIRST_PAIR
from agentlife.search.thesaurus import thesaurus_of
from agentlife.search.variants import rarity

_LINKS_EACH = 12
_MOST_POSTINGS = 1000
# A term is rare if it is in at most this share of the rows, and this many more.
_RARE_SHARE, _RARE_COUNT = 0.02, 4
_SURE_FROM = 2
"""It takes this many of the rarest words to tie two rows together fully."""


class Links(NamedTuple):
    """The rare terms of a query's best matches."""

    seeds: Array
    """The best matches, from which the terms come."""
    terms: Array
    weights: Array
    """For each term and each seed, how firmly the term ties a row to the seed."""

    def rows(self, table: RecordTable) -> tuple[Array, Array]:
        """Return the rows that have the rarest of these terms, and roughly how much of them."""
        counts = table.postings.counts[self.terms]
        used = counts.argsort(kind="stable")
        used = used[counts[used].cumsum() <= _MOST_POSTINGS]
        return table.postings.sums(self.terms[used], self.weights[used].max(axis=1))


def links_from(table: RecordTable, seeds: Array, scores: Array, asked: Array) -> Links | None:
    """Return the rare terms of these rows, or None if they have none.

    `scores` are those of the seeds, best first. The terms in `asked` are left out, being in the query already.
    """
    postings = table.postings
    owners, entries = postings.entries(seeds)
    # Each seed with each term that it states, once.
    pairs = distinct((owners << 32 | entries >> 1)[entries & 1 == 0])
    owners, terms = pairs >> 32, pairs & 0xFFFFFFFF
    counts, codes = postings.counts[terms], postings.codes[terms]
    is_particular = (codes >= FIRST_PAIR) & ~find(thesaurus_of(table.language).general, codes)[1]
    is_particular[postings.among(asked, terms)[0]] = False
    kept = (is_particular & (counts > 1) & (counts <= _RARE_SHARE * table.size + _RARE_COUNT)).nonzero()[0]
    # The rarest few of each seed.
    kept = kept[np.lexsort((codes[kept], counts[kept], owners[kept]))]
    kept = kept[np.arange(len(kept)) - owners[kept].searchsorted(owners[kept]) < _LINKS_EACH]
    if not len(kept):
        return None
    owners, rarities = owners[kept], rarity(counts[kept], table.size)
    totals = np.maximum(np.bincount(owners, rarities), _SURE_FROM * rarity(np.array(2), table.size))
    _, first, places = np.unique(codes[kept], return_index=True, return_inverse=True)
    weights = np.zeros((len(first), len(seeds)))
    weights[places, owners] = rarities / totals[owners] * np.exp((scores - scores[0]) / 2)[owners]
    return Links(seeds, terms[kept[first]], weights)
