"""From a batch of scored rows to matches: which are real, how sure each is, and why it matched."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from agentlife.search.overlap import Overlaps
from agentlife.search.query import Match, Overlap
from agentlife.search.ranking import LEAST_COSINE, Ranking
from agentlife.search.rows.table import NOTHING
from agentlife.search.rows.tokens import span
from agentlife.search.signals import ITSELF, Batch
from agentlife.search.variants import EXACT, FAMILY, MEANING, SPELLING, SURE_LIKENESS
from agentlife.store.records import Record

_WAYS = {EXACT: "words", FAMILY: "words", SPELLING: "spelling", MEANING: "meaning"}
_MOST_WORDS_SHOWN = 8
# Below these a row is filler: through a shared term, and as a neighbour with little to say.
_LEAST_LINK, _LEAST_SUBSTANCE = 0.05, 2


def matches(ranking: Ranking) -> Iterator[Match]:
    """Yield the matches, best first. No score is above the one before, even in a later batch."""
    ceiling = np.inf
    for batch in ranking.batches():
        for match in _BatchMatches(ranking, batch):
            ceiling = match.score = min(ceiling, match.score)
            yield match


class _BatchMatches:
    """The rows of one batch that are real matches. In its methods, `at` is a row's place in the batch."""

    def __init__(self, ranking: Ranking, batch: Batch) -> None:
        self._ranking, self._batch = ranking, batch
        self._table, self._intent, self._variants = ranking.table, ranking.intent, ranking.variants
        is_sure = self._variants.likeness[batch.hits[1]] > SURE_LIKENESS
        self._sure_hits = batch.hits[0][is_sure], batch.hits[1][is_sure]
        self._has = np.zeros_like(batch.matched)
        self._has[self._sure_hits[0], self._variants.stands_for[self._sure_hits[1]]] = 1
        """For each place and each term of the query, 1 if the row surely has the term."""
        self._language = self._table.language
        self._wording = self._language.get("search.why")
        self._reasons: dict[tuple[object, ...], str] = {}
        """Those already worded. Most rows match for the same few reasons."""

    def __iter__(self) -> Iterator[Match]:
        batch, signals, intent = self._batch, self._batch.signals, self._intent
        has_term = (self._has @ self._variants.makes_match >= 1)[batch.places]
        is_direct = np.any([has_term[ITSELF], *self._ranking.matches_without_words(batch.rows)], axis=0)
        substance = self._table["substance"][batch.rows]
        is_near = (signals["answer"] > 0) & has_term[ITSELF - 1] & (substance > 0)
        is_near |= has_term.any(axis=0) & (substance >= _LEAST_SUBSTANCE) & intent.is_question
        is_linked = signals["linked"] > _LEAST_LINK
        real = (is_direct | is_near | is_linked).nonzero()[0]
        for at in real[np.lexsort((-self._table["tie"][batch.rows[real]], -batch.scores[real]))].tolist():
            through = None
            if not is_direct[at]:
                row = self._neighbour(at) if is_near[at] else self._seed(at)
                if row == NOTHING:
                    continue
                through = self._table.record(row)
            record, score = self._table.record(batch.rows[at]), float(batch.scores[at])
            yield Match(record, score, through, partial(self._overlap, at), partial(self._why, at, record))

    @cached_property
    def _best_around(self) -> list[int]:
        """For each row, where in its window the neighbour is that matches best. Itself, if none does."""
        weights = self._variants.weights * self._variants.makes_match
        around = (self._has * self._batch.matched @ weights)[self._batch.places]
        around[ITSELF] = 1e-9
        around[ITSELF - 1] *= 1 + (self._batch.signals["answer"] > 0)
        best: list[int] = around.argmax(axis=0).tolist()
        return best

    def _neighbour(self, at: int) -> int:
        """Return the row beside this one that matches best, or NOTHING if none does or it is hidden."""
        side = self._best_around[at]
        row = int(self._batch.window[side, at])
        return NOTHING if side == ITSELF or self._ranking.is_hidden(row) else row

    def _overlap(self, at: int) -> Overlap:
        return self._overlaps.of(at)

    @cached_property
    def _overlaps(self) -> Overlaps:
        return Overlaps(self._ranking, self._batch)

    def _seed(self, at: int) -> int:
        """Return the best match that this row is most firmly linked to."""
        links = self._ranking.signals.links
        return int(links.seeds[(self._batch.links[at] @ links.weights).argmax()]) if links else NOTHING

    def _why(self, at: int, record: Record) -> str:
        """Return why a row matched, in the user's language."""
        batch, signals = self._batch, self._batch.signals
        side = self._best_around[at]
        own = self._terms_found(at)
        by_way: dict[str, list[int]] = {}
        for term, way in own.items():
            by_way.setdefault(_WAYS[way], []).append(term)
        more = [term for term in self._terms_found(batch.places[side, at]) if term not in own]
        if more and self._neighbour(at):
            by_way["answer" if side == ITSELF - 1 and signals["answer"][at] else "near"] = more
        reasons = [self._name_terms(reason, terms) for reason, terms in by_way.items()]
        if not reasons and (links := self._ranking.signals.links) and signals["linked"][at] > 0:
            codes = self._table.postings.codes[links.terms[batch.links[at] > 0]]
            reasons.append(self._say("linked", self._as_written(record, set(codes.tolist()))))
        for name, least in (("sentence", LEAST_COSINE), ("speaker", 0.5), ("date", 0)):
            if name in signals and signals[name][at] > least:
                reasons.append(self._language.say(f"search.why.{name}", speaker=record.label, day=record.day))
        return str(self._wording["separator"]).join(reasons)

    def _terms_found(self, place: int) -> dict[int, int]:
        """Return the query's terms that a row has, each with the best way in which it has it, best ways first."""
        starts, hits = self._hits
        ways: dict[int, int] = {}
        for way, term in sorted(hits[starts[place] : starts[place + 1]]):
            ways.setdefault(term, way)
        return ways

    @cached_property
    def _hits(self) -> tuple[list[int], list[tuple[int, int]]]:
        """Where each place's hits start, and the way and the term of each hit that can make a match."""
        places, variants = self._sure_hits
        terms = self._variants.stands_for[variants]
        counts = self._variants.makes_match[terms] > 0
        starts = places[counts].searchsorted(np.arange(len(self._batch.matched) + 1))
        ways = self._variants.way[variants[counts]]
        return starts.tolist(), list(zip(ways.tolist(), terms[counts].tolist(), strict=True))

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return [span(self._intent.text, term.start, term.code) for term in self._variants.terms]

    def _name_terms(self, reason: str, terms: list[int]) -> str:
        """Return a reason that lists these terms, as the query wrote them."""
        if (key := (reason, *terms)) not in self._reasons:
            words = _words_at(self._intent.text, [self._spans[term] for term in terms])
            self._reasons[key] = self._say(reason, words)
        return self._reasons[key]

    def _say(self, reason: str, words: list[str]) -> str:
        listed = self._wording["comma"].join(words[:_MOST_WORDS_SHOWN])
        return str(self._wording[reason]).replace("{words}", listed)

    def _as_written(self, record: Record, codes: set[int]) -> list[str]:
        """Return the words of a record that have these codes."""
        texts = self._table.texts(record)
        text, tokens = "\n".join(texts), self._table.tokenizer(texts)
        places = zip(tokens.start.tolist(), tokens.code.tolist(), strict=True)
        return _words_at(text, [span(text, start, code) for start, code in places if code in codes])


def _words_at(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """Return the distinct words at these spans. Overlapping pairs of Chinese characters make one word."""
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(end, merged[-1][1])
        else:
            merged.append([start, end])
    return list(dict.fromkeys(text[start:end] for start, end in merged))
