"""The rarest words of the best matches, which lead to what else was said about the same thing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from agentlife.search.rows.arrays import Array, distinct, find
from agentlife.search.rows.table import Table
from agentlife.search.rows.tokens import FIRST_PAIR
from agentlife.search.thesaurus import kinds_of
from agentlife.search.variants import rarity

_LINKS_EACH = 12
_MOST_POSTINGS = 1000
_RARE_SHARE, _RARE_COUNT = 0.02, 4
_SURE_FROM = 2
"""It takes this many of the rarest words to tie two rows together fully."""


class Links(NamedTuple):
    seeds: Array
    """The rows that they come from."""
    terms: Array
    weights: Array
    """For each term and each seed."""

    def rows(self, table: Table) -> tuple[Array, Array]:
        """The rows that have the rarest of the links, and roughly how much of them."""
        counts = table.postings.counts[self.terms]
        used = counts.argsort(kind="stable")
        used = used[counts[used].cumsum() <= _MOST_POSTINGS]
        return table.postings.sums(self.terms[used], self.weights[used].max(axis=1))


def links_from(table: Table, seeds: Array, scores: Array, asked: Array) -> Links | None:
    """`scores` are the seeds', best first. The terms in `asked` are in the query already."""
    postings = table.postings
    owners, entries = postings.entries(seeds)
    pairs = distinct((owners << 32 | entries >> 1)[entries & 1 == 0])
    owners, terms = pairs >> 32, pairs & 0xFFFFFFFF
    counts, codes = postings.counts[terms], postings.codes[terms]
    is_particular = (codes >= FIRST_PAIR) & ~find(kinds_of(table.language).general, codes)[1]
    is_particular[postings.among(asked, terms)[0]] = False
    kept = (is_particular & (counts > 1) & (counts <= _RARE_SHARE * table.size + _RARE_COUNT)).nonzero()[0]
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
