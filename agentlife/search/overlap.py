"""How far a row is about a query, by measures that hold across queries and homes."""

from __future__ import annotations

import math

import numpy as np

from agentlife.search.query import Overlap
from agentlife.search.ranking import Ranking
from agentlife.search.rows.arrays import Array
from agentlife.search.signals import ITSELF, PASSAGE, Batch
from agentlife.search.variants import MEANING, SMALL_SAMPLE

# The turns around a row say less about it than they do for its rank.
_REACH = 1.4 * np.array([0.15, 0.5, 1.0, 0.2, 0.0])[:, None]
_NAMED = 0.35
"""The strength of being by the speaker, or from the day, that the query names."""
# A row that is linked so firmly to a match gets this share of its strength.
_FIRM_LINK, _LINKED_SHARE = 0.25, 0.8
_TERMS_COMPARED = 60
_COSINE_OF_A_FULL_MATCH = 0.6
"""Without a model, the shared words stand in for the cosine."""
_SENTENCE_SCALE = 1.5
"""A sentence encoder's cosine is counted from the home's median, so it is lower than that of word vectors."""


class Overlaps:
    """Measures the rows of one batch. In its methods, `at` is a row's place in the batch."""

    def __init__(self, ranking: Ranking, batch: Batch) -> None:
        self._ranking, self._batch = ranking, batch
        topic_words, variants = ranking.intent.topic_words, ranking.variants
        self._credit = np.zeros((len(variants.terms), len(topic_words)))
        """How much of each word or character of the query each term stands for."""
        places = {term.code: at for at, term in enumerate(variants.terms)}
        for at, word in enumerate(topic_words):
            shares = {word.code: word.sureness} | dict.fromkeys(word.pairs, 1)
            for code in shares.keys() & places.keys():
                self._credit[places[code], at] = shares[code]
        rarity = 1 - np.log(np.maximum(1, variants.counts)) / math.log(ranking.table.size + SMALL_SAMPLE)
        rarity = ((self._credit > 0) * rarity[:, None]).max(axis=0, initial=0)
        self._sizes = np.array([0.5 if word.pairs and word.sureness < 1 else 1 for word in topic_words])
        self._rarity = self._sizes * np.where(rarity > 0, rarity, 1)
        self._weights = self._rarity * [word.weight for word in topic_words]
        codes = np.array([term.code for term in variants.terms if not term.is_earlier], np.int64)
        self._vector = ranking.lexicon.vector_of(codes) if ranking.lexicon else None

    def of(self, at: int) -> Overlap:
        variants, batch, hits = self._ranking.variants, self._batch, self._hits(at)
        credit = self._credit[variants.stands_for[hits]]
        exact = credit[variants.way[hits] != MEANING].max(axis=0, initial=0) @ self._rarity
        rarest = (credit * variants.likeness[hits][:, None] * (self._rarity / self._sizes)).max(initial=0)
        strength, cosine = self._strength(at), self._cosine(at)
        return Overlap(
            strength=strength,
            exact=float(exact),
            rarest=float(rarest),
            likeness=_COSINE_OF_A_FULL_MATCH * strength if cosine is None else cosine,
            is_first_person=bool(self._ranking.table["own"][batch.rows[at]] > 0),
            query_size=self._ranking.intent.size,
        )

    def _hits(self, at: int) -> Array:
        """Return the variants that a row has, and those of the question that it answers."""
        places, hits = self._batch.hits
        is_found = places == at
        if self._batch.signals["answer"][at]:
            is_found |= places == self._batch.places[ITSELF - 1, at]
        found: Array = hits[is_found]
        return found

    def _best_passage(self, at: int) -> tuple[int, Array]:
        """Return the number of the row's passage that has most of the query, and how well it has each term."""
        variants, (places, hits) = self._ranking.variants, self._batch.hits
        passages, hits = self._batch.passages[places == at], hits[places == at]
        has = np.zeros((passages.max(initial=0) + 1, len(variants.terms)))
        np.maximum.at(has, (passages, variants.stands_for[hits]), variants.likeness[hits])
        best = int((has @ variants.weights).argmax())
        return best, has[best]

    def _cosine(self, at: int) -> float | None:
        """Return the cosine of a row and the query, or None if no model knows the query's words."""
        if "sentence" in self._batch.signals:
            return min(1.0, _SENTENCE_SCALE * float(self._batch.signals["sentence"][at]))
        if self._vector is None or not (lexicon := self._ranking.lexicon):
            return None
        postings = self._ranking.table.postings
        terms = postings.terms_of(self._batch.rows[at])
        start = self._best_passage(at)[0] * PASSAGE if len(terms) > PASSAGE else 0
        vector = lexicon.vector_of(postings.codes[terms[start : start + _TERMS_COMPARED]])
        return None if vector is None else float(vector @ self._vector)

    def _strength(self, at: int) -> float:
        """Return the strength of the row at this place, or part of that of a match that it is firmly linked to."""
        batch, links = self._batch, self._ranking.signals.links
        strength = self._own(at)
        if links and batch.signals["linked"][at] > _FIRM_LINK:
            seed = links.seeds[(batch.links[at] @ links.weights * (links.seeds != batch.rows[at])).argmax()]
            return max(
                [strength, *(_LINKED_SHARE * self._own(place) for place in (batch.rows == seed).nonzero()[0])]
            )
        return strength

    def _own(self, at: int) -> float:
        """Return a row's strength by its words, speaker, day and meaning."""
        intent, signals = self._ranking.intent, self._batch.signals
        is_by_speaker = signals["speaker"][at] == 1 if intent.speaker else intent.names_speaker
        named = _NAMED if is_by_speaker else 0
        if intent.days and intent.is_question and signals["date"][at] == 1:
            named += _NAMED * (1 if intent.topic_words else 2)
        sure = 1 - (1 - min(named, 1)) * (1 - self._by_words(at)) if intent.topic_words else min(named, 1)
        return float(max(sure, 0.8 * signals["sentence"][at]) if "sentence" in signals else sure)

    def _by_words(self, at: int) -> float:
        """Return the share of the query's words that a row has, less what chance explains."""
        batch = self._batch
        has = np.minimum(1, (batch.matched[batch.places[:, at]] * _REACH).max(axis=0))
        if self._ranking.table["length"][batch.rows[at]] > PASSAGE:
            # Only a passage of a long text is sent, so the rest must not water it down.
            has = np.maximum(has, self._best_passage(at)[1])
        held = (has[:, None] * self._credit).max(axis=0, initial=0)
        of_query = held @ self._weights / self._weights.sum()
        # A short memory is relevant to a long message that touches most of it.
        of_row = min(1, held @ self._sizes / max(2, self._ranking.table["substance"][batch.rows[at]]))
        return math.sqrt(of_query * max(of_query, of_row) * min(1, 1.3 * np.sqrt(held) @ self._rarity))
