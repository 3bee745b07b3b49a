"""One search: a rough pass over the lists of terms finds candidates, and the signals order them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

import numpy as np

from agentlife.search.links import links_from
from agentlife.search.query import Query
from agentlife.search.rows.arrays import Array, distinct, find
from agentlife.search.signals import Batch, Signals, bm25, score
from agentlife.search.variants import SURE_LIKENESS
from agentlife.search.vectors.lexicon import Lexicon

LEAST_COSINE = 0.2
"""From here on, the sentence encoder alone makes a row a match."""

_FIRST_BATCH, _LATER_BATCH = 40, 300
_SEEDS, _LINKED_ROWS = 3, 20
_QUICK_POSTINGS = 8000
"""The first pass reads the lists of the rarest terms up to this many entries, or a twelfth of the rows."""
_RELATIVE = 0.6
"""How far scores are set against the best match, rather than against a match of the whole query."""


class Ranking:
    """The candidates of one query, scored a batch at a time."""

    def __init__(self, query: Query, signals: Signals, lexicon: Lexicon | None) -> None:
        self.query, self.signals, self.lexicon = query, signals, lexicon
        self.table, self.intent, self.variants = signals.table, signals.intent, signals.variants

    def batches(self) -> Iterator[Batch]:
        """Yield the scored candidates. Each batch holds worse ones than the batch before."""
        if not self.intent.terms:
            return
        table, variants = self.table, self.variants
        counts = table.postings.counts[variants.term]
        every = np.argsort(
            -variants.weights[variants.stands_for] * variants.likeness / counts**0.5, kind="stable"
        )
        # The commonest terms find no better candidates than the others, and still count when these are weighed.
        quick = every[: max(1, counts[every].cumsum().searchsorted(max(_QUICK_POSTINGS, table.size // 12)))]
        is_sure = (variants.makes_match[variants.stands_for] == 1) & (variants.likeness > SURE_LIKENESS)
        sure = every[is_sure[every]]
        rows, words = self._candidates(quick)
        if len(rows) < _FIRST_BATCH and len(quick) < len(every):
            rows, words = self._candidates(sure)
        if not len(rows):
            return
        whole = variants.weights.sum()
        scale = (words.max() or whole) ** _RELATIVE * whole ** (1 - _RELATIVE)
        first = self._first_rows(rows, self._rough_scores(rows, words / scale))
        yield self.signals.weigh(first, variants.weights / scale)

        rows, words = self._candidates(sure)
        rows = rows[table.best(rows, self._rough_scores(rows, words / scale), len(rows))]
        rows = rows[~find(first, rows)[1]]
        for at in range(0, len(rows), _LATER_BATCH):
            yield self.signals.weigh(rows[at : at + _LATER_BATCH], variants.weights / scale)

    def is_hidden(self, row: int) -> bool:
        return self.query.is_hidden is not None and self.query.is_hidden(self.table.record(row))

    def matches_without_words(self, rows: Array | slice) -> list[Array]:
        """Return masks of the rows that match even with no term of the query: by day, speaker or meaning."""
        table, intent = self.table, self.intent
        masks = []
        if intent.days and (intent.is_question or not intent.topic_words):
            days = table["day"][rows]
            masks += [(days >= first) & (days <= last) for first, last in intent.days]
        if intent.speaker and not intent.topic_words:
            masks.append(table["speaker"][rows] == intent.speaker)
        if self.signals.cosines is not None:
            masks.append(self.signals.cosines[rows] > LEAST_COSINE)
        return masks

    def _candidates(self, used: Array) -> tuple[Array, Array]:
        """Return the rows that match, and their BM25 by these variants."""
        table, variants = self.table, self.variants
        weights = variants.weights[variants.stands_for[used]] * variants.likeness[used]
        rows, sums = table.postings.sums(variants.term[used], weights)
        if masks := self.matches_without_words(slice(None)):
            every = np.zeros(len(table["live"]))
            every[rows] = sums
            rows = np.any([every > 0, *masks], axis=0).nonzero()[0]
            sums = every[rows]
        is_wanted = self._is_wanted(rows)
        return rows[is_wanted], sums[is_wanted] * bm25(table, rows[is_wanted], 1)

    def _rough_scores(self, rows: Array, words: Array) -> Array:
        return score({"words": words, "passage": words} | self.signals.circumstances(rows))

    def _first_rows(self, rows: Array, scores: Array) -> Array:
        """Return the best rows, those that they link to, and the turns around them, in ascending order."""
        table = self.table
        best = table.best(rows, scores, _FIRST_BATCH)
        before, after = table["before"][rows[best]], table["after"][rows[best]]
        found = [rows[best], before, after, table["after"][after]]
        if self.intent.is_question:
            seeds = [at for at in best[:_SEEDS] if not self.is_hidden(rows[at])]
            self.signals.links = links_from(table, rows[seeds], scores[seeds], self.variants.term)
        if self.signals.links:
            linked, sums = self.signals.links.rows(table)
            is_wanted = self._is_wanted(linked)
            found.append(linked[is_wanted][table.best(linked[is_wanted], sums[is_wanted], _LINKED_ROWS)])
        rows = distinct(np.concatenate(found))
        return rows.compress(self._is_wanted(rows))

    def _is_wanted(self, rows: Array) -> Array:
        """Return which rows are live, and of the kinds, project and days that the query allows."""
        table, query = self.table, self.query
        is_wanted: Array = table["live"][rows]
        # Cues are let through whatever their kind and day, since those of their memory count.
        is_cues = table.is_cues(rows)
        projects = None if query.project is None else ("", query.project)
        kinds = query.kinds and query.kinds | {"cues"}
        for column, names in (("kind", kinds), ("project", projects)):
            if names is not None:
                is_named = np.zeros(len(table.names), bool)
                is_named[[table.numbers[name] for name in names if name in table.numbers]] = True
                is_wanted &= is_named.take(table[column][rows])
        if query.since or query.until:
            days = table["day"][rows]
            first, last = query.since or date.min, query.until or date.max
            is_wanted &= is_cues | ((days >= first.toordinal()) & (days <= last.toordinal()))
        return is_wanted if query.by_cues else is_wanted & ~is_cues
