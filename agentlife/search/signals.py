"""The few signals whose weighted sum orders the candidates of a search."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from agentlife.search.intent import Intent
from agentlife.search.links import Links
from agentlife.search.rows.arrays import Array, distinct, find, firsts
from agentlife.search.rows.table import DAY_SHIFT, EPOCH, RecordTable
from agentlife.search.terms import NAME, TIME
from agentlife.search.variants import MEANING, SMALL_SAMPLE, Variants

WEIGHTS = {
    "words": 3.6,
    "context": 3.6,
    "passage": 2.3,
    "cues": 3.0,
    "answer": 2.1,
    "thread": 0.8,
    "meaning": 4.3,
    "linked": 2.8,
    "speaker": 4.0,
    "date": 2.7,
    "time": 1.5,
    "name": 1.1,
    "detail": 1.6,
    "voice": 1.3,
    "sentence": 4.0,
    "fresh": 0.1,
}
"""Fitted by `tools/fit_weights.py`. `docs/search.md` says what each signal is."""

ITSELF = 2
"""A row's place in its window."""

# Someone who types keywords wants the lines that have them.
_FOR_QUESTIONS, _FOR_KEYWORDS = ("answer", "meaning", "detail"), 0.25
# A long line has a time, a word of like meaning or a matching neighbour by chance.
_FOR_SHORT_LINES, _SHORT_LINE = ("context", "meaning", "time", "name"), 20
# These are guesses at what a few words are after. A long query says it itself.
_FOR_SHORT_QUERIES = ("meaning", "linked", "time", "name", "detail", "voice")
PASSAGE = 48
"""Terms."""
# How much of a neighbour's match counts for a turn: two before, one before, one after, two after.
_REACH = {0: 0.7, 1: 0.8, 3: 0.55, 4: 0.4}
_K1, _B = 0.9, 0.8  # BM25's parameters
_IN_A_HEADING = 0.7
"""How much a term counts in a memory's heading, or in a question of its own."""
_HALF_LIFE_DAYS = 180
_THREAD_STARTS = 8
"""So many of the best turns lend their score to what was said near them."""
_TOLD_LATER = 8
"""Days after which "last week" may still tell of a day."""


class Batch(Struct):
    """Some candidate rows, with their signals, their scores and what is needed to explain them."""

    rows: Array
    signals: dict[str, Array]
    scores: Array
    window: Array
    """The row two before each, the one before, itself, and the two after."""
    places: Array
    """Where each row of `window` is in `matched`. The batch's own rows come first there."""
    matched: Array
    """For each place and each term of the query, how well the one has the other."""
    hits: tuple[Array, Array]
    """Places in ascending order, and a variant found there."""
    passages: Array
    """Which passage of its row each of the `hits` is in."""
    links: Array
    """For each row and each link, whether the one has the other."""


def score(signals: dict[str, Array]) -> Array:
    """Return the weighted sum of these signals for each row."""
    scores: Array = np.array([WEIGHTS[name] for name in signals]) @ np.array(list(signals.values()))
    return scores


def bm25(table: RecordTable, rows: Array, counts: Array | int) -> Array:
    """Return BM25's worth, in each row, of a term that occurs so often there."""
    damping = _K1 * (1 - _B) + _K1 * _B / table.usual_length * table["length"][rows]
    worth: Array = counts * (_K1 + 1) / (counts + damping)
    return worth


class Signals(Struct):
    """Works out the signals of rows for one query."""

    table: RecordTable
    intent: Intent
    variants: Variants
    cosines: Array | None
    """The closeness of every row to the query, if there is a sentence encoder."""
    links: Links | None = None

    def circumstances(self, rows: Array) -> dict[str, Array]:
        """Return the signals that need no look at a row's terms: speaker, date and sentence."""
        table, intent = self.table, self.intent
        signals = {}
        if intent.speaker:
            speakers = table["speaker"][rows]
            signals["speaker"] = (speakers == intent.speaker) + 0.5 * (speakers == 0)
        elif intent.side:
            speakers = table["speaker"][rows]
            is_memory = (speakers == 0) & (intent.side == "user")
            signals["speaker"] = 0.5 * (is_memory | (speakers == table.numbers.get(intent.side, -1)))
        if intent.days:
            days, tells_time = table["day"][rows], table["marks"][rows] & TIME > 0
            signals["date"] = np.zeros(len(rows))
            for _, last in intent.days:
                signals["date"][(days > last) & (days <= last + _TOLD_LATER) & tells_time] = 0.6
            for first, last in intent.days:
                signals["date"][(days >= first) & (days <= last)] = 1
        if self.cosines is not None:
            signals["sentence"] = self.cosines[rows]
        return signals

    def weigh(self, rows: Array, weights: Array) -> Batch:
        """Return these rows with all their signals and their scores. `weights` are those of the query's terms."""
        table, size = self.table, len(rows)
        window, seen, places = self._windows(rows)
        owners, entries = table.postings.entries(seen)
        hits, variants = table.postings.among(self.variants.term, entries >> 1)
        hit_owners = owners[hits]
        passages = (hits - owners.searchsorted(hit_owners)) // PASSAGE
        own = slice(owners.searchsorted(size))  # The entries of the batch's own rows
        stated, asked, meant = self._term_scores(seen, hit_owners, variants, entries[hits] & 1)
        in_a_heading = np.where(table["speaker"][seen], 1, _IN_A_HEADING)[:, None]
        matched = np.maximum(np.maximum(stated, asked * in_a_heading), meant)
        context = matched[:size].copy()
        for side, reach in _REACH.items():
            np.maximum(context, matched.take(places[side], axis=0) * reach, out=context)
        links, linked = self._link_scores(rows, owners[own], entries[own])
        is_dialogue = (window[ITSELF - 1] | window[ITSELF + 1]) > 0
        signals = self.circumstances(rows) | self._traits(rows)
        signals |= {
            "words": matched[:size] @ weights,
            "context": (context - matched[:size]) @ weights,
            "answer": (asked @ weights)[places[ITSELF - 1]],
            "meaning": meant[:size] @ weights,
            "passage": self._passage(len(seen), hit_owners, passages, variants, weights)[:size],
            # In a dialogue the turns around say what a turn is about; a statement has only its links.
            "linked": np.where(is_dialogue, linked / 2, linked),
            "detail": self._detail(size, owners[own], entries[own]),
        }
        if (is_cues := table.is_cues(rows)).any():
            signals["cues"] = self._cues(rows, is_cues, signals["words"])
        shortness = _SHORT_LINE / np.maximum(_SHORT_LINE, table["length"][rows])
        signals |= {name: signals[name] * shortness for name in _FOR_SHORT_LINES}
        if self.intent.brevity < 1:
            signals |= {name: signals[name] * self.intent.brevity for name in _FOR_SHORT_QUERIES}
        if self.intent.is_question:
            signals["thread"] = self._thread(rows, is_dialogue, score(signals))
        else:
            signals |= {name: signals[name] * _FOR_KEYWORDS for name in _FOR_QUESTIONS}
        scores = np.round(score(signals), 4)
        return Batch(
            rows,
            signals,
            scores,
            window=window,
            places=places,
            matched=matched,
            hits=(hit_owners, variants),
            passages=passages,
            links=links,
        )

    def _windows(self, rows: Array) -> tuple[Array, Array, Array]:
        """Return each row's window, all rows in any window with these first, and each window as places in those."""
        before, after = self.table["before"], self.table["after"]
        window = np.array([before[before[rows]], before[rows], rows, after[rows], after[after[rows]]])
        others = distinct(window.ravel())
        seen = np.concatenate((rows, others[~find(np.sort(rows), others)[1]]))
        return window, seen, seen.argsort()[others.searchsorted(window)]

    def _term_scores(self, rows: Array, owners: Array, hits: Array, is_asked: Array) -> Array:
        """Return the BM25 of the best variant for each row and each term, thrice: stated, asked, and by meaning."""
        variants, width = self.variants, len(self.variants.terms)
        # Row, question and variant are packed into one number, so that sorting counts equal ones.
        keys = np.sort((owners * 2 + is_asked) << 16 | hits)
        counts = keys.searchsorted(keys, "right") - keys.searchsorted(keys)
        row, variant = keys >> 17, keys & 0xFFFF
        values = bm25(self.table, rows[row], counts) * variants.likeness[variant]
        layer = np.where(variants.way[variant] == MEANING, 2, keys >> 16 & 1)
        layers = np.zeros(3 * len(rows) * width)
        np.maximum.at(layers, (layer * len(rows) + row) * width + variants.stands_for[variant], values)
        return layers.reshape(3, len(rows), width)

    def _passage(self, size: int, owners: Array, passages: Array, hits: Array, weights: Array) -> Array:
        """Return, for each row, the weight of the query's terms in its best passage, however long the row is."""
        is_exact = self.variants.way[hits] != MEANING
        keys = distinct((owners << 40 | passages << 16 | self.variants.stands_for[hits])[is_exact])
        starts = firsts(keys >> 16).nonzero()[0]
        best = np.zeros(size)
        np.maximum.at(best, keys[starts] >> 40, np.add.reduceat(weights[keys & 0xFFFF], starts))
        return best

    def _cues(self, rows: Array, is_cues: Array, words: Array) -> Array:
        """Return for a memory how well its cues match, and for cues how well their memory does."""
        memories = self.table["memory"][rows]
        is_pair = (memories[:, None] == memories[is_cues]) & ~is_cues[:, None]
        other: Array = (is_pair * words[is_cues]).max(axis=1)
        other[is_cues] = (is_pair * words[:, None]).max(axis=0)
        return other

    def _link_scores(self, rows: Array, owners: Array, entries: Array) -> tuple[Array, Array]:
        """Return which links each row has, and how firmly it is tied to a seed other than itself."""
        if not self.links:
            return np.zeros((len(rows), 0)), np.zeros(len(rows))
        has = np.zeros((len(rows), len(self.links.terms)))
        found, link = self.table.postings.among(self.links.terms, entries >> 1)
        has[owners[found], link] = 1
        return has, (has @ self.links.weights * (rows[:, None] != self.links.seeds)).max(axis=1)

    def _traits(self, rows: Array) -> dict[str, Array]:
        """Return the signals of what a row is like: time, name, voice and fresh."""
        table, intent, marks = self.table, self.intent, self.table["marks"][rows]
        age = np.maximum(0, intent.today - EPOCH - (table["tie"][rows] >> DAY_SHIFT))
        return {
            "time": (marks & TIME > 0) * (intent.wants_time + 0.5 * bool(intent.days)),
            "name": (marks & NAME > 0) * float(intent.wants_name),
            "voice": np.where(table["speaker"][rows], table["own"][rows] * intent.is_question, 1.0),
            "fresh": 0.5 ** (age / _HALF_LIFE_DAYS),
        }

    def _detail(self, size: int, owners: Array, entries: Array) -> Array:
        """Return how unusual the words are that each row states: "Wow, great!" answers nothing."""
        is_stated = entries & 1 == 0
        owners, counts = owners[is_stated], self.table.postings.counts.take(entries[is_stated] >> 1)
        lengths = np.bincount(owners, minlength=size)
        commonness = np.bincount(owners, np.log(counts, dtype=np.float32), size)
        detail: Array = (lengths - commonness / np.log(self.table.size + SMALL_SAMPLE)) / (lengths + 2)
        return detail

    def _thread(self, rows: Array, is_dialogue: Array, scores: Array) -> Array:
        """Return how close each turn was said to one of the best.

        A subject often outlasts the words that began it.
        """
        best = self.table.best(rows, scores, _THREAD_STARTS)[:, None]
        pages, positions = self.table["page"][rows], self.table["position"][rows]
        apart = np.abs(positions[best] - positions)
        is_beside = (pages[best] == pages) & (apart > 0) & is_dialogue[best] & is_dialogue
        closeness: Array = is_beside * np.exp((scores[best] - scores.max()) / 2 - apart / 6)
        return np.asarray(closeness.max(axis=0))
