"""How surely a row is about a query, on a scale that holds across queries and homes."""

from __future__ import annotations

import math

import numpy as np

from agentlife.search.ranking import Ranking
from agentlife.search.signals import Batch
from agentlife.search.variants import SMALL_SAMPLE

# The turns around a row say less about it than they do for its rank.
_REACH = 1.4 * np.array([0.15, 0.5, 1.0, 0.2, 0.0])[:, None]
_NAMED = 0.35
_FIRM_LINK, _LENT = 0.25, 0.8


class Strength:
    def __init__(self, ranking: Ranking, batch: Batch) -> None:
        self._ranking, self._batch = ranking, batch
        units, variants = ranking.intent.units, ranking.variants
        self._credit = np.zeros((len(variants.terms), len(units)))
        """How much of each word or character of the query each term stands for."""
        places = {term.code: at for at, term in enumerate(variants.terms)}
        for at, unit in enumerate(units):
            shares = {unit.code: unit.sureness} | dict.fromkeys(unit.pairs, 1)
            for code in shares.keys() & places.keys():
                self._credit[places[code], at] = shares[code]
        surprise = 1 - np.log(np.maximum(1, variants.counts)) / math.log(ranking.table.size + SMALL_SAMPLE)
        surprise = ((self._credit > 0) * surprise[:, None]).max(axis=0, initial=0)
        self._sizes = np.array([0.5 if unit.pairs and unit.sureness < 1 else 1 for unit in units])
        self._surprise = self._sizes * np.where(surprise > 0, surprise, 1)
        self._weights = self._surprise * [unit.weight for unit in units]

    def of(self, at: int) -> float:
        """Its own strength, or part of that of the match that it is firmly linked to."""
        batch, links, strength = self._batch, self._ranking.signals.links, self._own(at)
        if links and batch.signals["linked"][at] > _FIRM_LINK:
            seed = links.seeds[(batch.links[at] @ links.weights * (links.seeds != batch.rows[at])).argmax()]
            return max([strength, *(_LENT * self._own(place) for place in (batch.rows == seed).nonzero()[0])])
        return strength

    def _own(self, at: int) -> float:
        intent, signals = self._ranking.intent, self._batch.signals
        # Being by the speaker or from the day that the query names is evidence by itself.
        named = _NAMED * (signals["speaker"][at] == 1 if intent.speaker else intent.names_speaker)
        if intent.days and intent.is_question and signals["date"][at] == 1:
            named += _NAMED * (1 if intent.units else 2)
        sure = 1 - (1 - min(named, 1)) * (1 - self._said(at)) if intent.units else min(named, 1)
        return float(max(sure, 0.8 * signals["sentence"][at]) if "sentence" in signals else sure)

    def _said(self, at: int) -> float:
        """The share of the query's words that a row has, less what chance explains."""
        batch = self._batch
        has = np.minimum(1, (batch.matched[batch.places[:, at]] * _REACH).max(axis=0))
        held = (has[:, None] * self._credit).max(axis=0, initial=0)
        of_query = held @ self._weights / self._weights.sum()
        # A short memory is relevant to a long message that touches most of it.
        of_row = min(1, held @ self._sizes / max(2, self._ranking.table["substance"][batch.rows[at]]))
        return math.sqrt(of_query * max(of_query, of_row) * min(1, 1.3 * np.sqrt(held) @ self._surprise))
