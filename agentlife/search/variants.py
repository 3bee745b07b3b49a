"""The terms of the home that can stand for each term of a query."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agentlife.search.intent import Intent, Term
from agentlife.search.rows.arrays import Array, find
from agentlife.search.rows.table import RecordTable
from agentlife.search.rows.tokens import is_two_letters, word_code, written
from agentlife.search.thesaurus import thesaurus_of
from agentlife.search.vectors.lexicon import RelatedTerms

EXACT, FAMILY, SPELLING, MEANING = range(4)
"""The ways in which a variant can stand for a term, best first."""
_LIKENESS = {FAMILY: 0.7, SPELLING: 0.8, MEANING: 0.6}
_MOST_TERMS = 48
# How many of a query's terms are looked up, and how many words each may bring.
_MOST_CORRECTED, _MOST_RELATED, _RELATED_EACH = 4, 6, 8
SMALL_SAMPLE = 50
"""Added to the size of a home, so that a word is not common for being in two lines of five."""
SURE_LIKENESS = 0.2
"""A variant that is less alike helps to order matches, but makes none."""
_ANY_START_BELOW = 5000
"""With fewer rows than this, a typo may also be in a word's first letter."""
_MEMBER_CLOSENESS, _LEAST_LIKENESS = 0.6, 0.07
_MOST_WITH_VARIANTS = 20
_LEAST_BREVITY = 0.4
_STEEPNESS = 1.3


class Variants(NamedTuple):
    """A query's terms, and the terms of the home that stand for them."""

    terms: list[Term]
    """The query's terms that count."""
    weights: Array
    """Of each of those: the rarer, the more."""
    counts: Array
    """In how many rows each of those is."""
    makes_match: Array
    """How far each makes a row a match: 1 for a word, half for a stray character, 0 for a word of asking."""
    term: Array
    """From here on, one entry for each variant: its number in the postings."""
    stands_for: Array
    """A place in `terms`."""
    likeness: Array
    """From 0 to 1."""
    way: Array
    """EXACT, FAMILY, SPELLING or MEANING."""


def rarity(counts: Array, size: int) -> Array:
    """Return the inverse document frequency of terms that are in `counts` of `size` rows."""
    idf: Array = np.log1p((size - counts + 0.5) / (counts + 0.5)) ** _STEEPNESS
    return idf


def variants(intent: Intent, table: RecordTable, model: RelatedTerms | None) -> Variants:
    """Find the home's terms that equal those of the query, or are close in spelling or in meaning."""
    terms = intent.terms
    numbers = table.postings.terms(np.array([t.code for t in terms], np.int64))
    emphasis, counts = np.array([term.weight for term in terms]), _counts(table, numbers)
    if len(terms) > _MOST_TERMS:
        worth = emphasis * rarity(counts, table.size) * (counts > 0)
        kept = np.sort(np.argsort(-worth, kind="stable")[:_MOST_TERMS])
        terms = [terms[at] for at in kept]
        numbers, emphasis, counts = numbers[kept], emphasis[kept], counts[kept]
    # For each variant: the place of the term that it stands for, its likeness and its way.
    found = {number: (at, 1.0, EXACT) for at, number in enumerate(numbers.tolist()) if number >= 0}
    topics = [at for at in np.lexsort((counts, -emphasis)).tolist() if terms[at].is_topic][
        :_MOST_WITH_VARIANTS
    ]

    words = [at for at in topics if terms[at].is_word]
    codes = np.array([term.code for term in terms], np.int64)
    entries, has_meaning = find(model.lexicon.codes if model else codes[:0], codes)
    unknown = [at for at in words if not (counts[at] or has_meaning[at])][:_MOST_CORRECTED]
    for at in words:
        asked = written(intent.text, terms[at].start, terms[at].code)
        for number, way in _spelled_alike(table, asked, may_be_typo=at in unknown):
            found.setdefault(number, (at, _LIKENESS[way] * min(1, len(asked) / 7), way))
            if numbers[at] < 0:
                counts[at] = max(counts[at], table.postings.counts[number])

    entries = np.where(has_meaning, entries, -1)
    # A long query has words enough of its own, and guesses at more would only blur it.
    guessed = {at: terms[at] for at in topics if intent.brevity > _LEAST_BREVITY}
    for at, related, closeness in _related(table, model, guessed, entries):
        # A common word cannot vouch for a rare one.
        size = table.size + SMALL_SAMPLE
        vouched = np.minimum(1, rarity(table.postings.counts[related], size) / rarity(counts[at], size))
        likenesses = closeness * np.sqrt(vouched) * _LIKENESS[MEANING]
        for number, likeness in zip(related.tolist(), likenesses.tolist(), strict=True):
            owner, before, way = found.get(number, (at, _LEAST_LIKENESS, MEANING))
            # A whole word that was found by its letters stays as it is.
            if likeness > (before if way == MEANING else 1 if terms[owner].is_lone else SURE_LIKENESS):
                found[number] = at, likeness, MEANING
    owners, likenesses, ways = np.array(list(found.values())).reshape(-1, 3).T
    makes_match = np.array([(term.is_topic or not topics) * _proof(term) for term in terms])
    return Variants(
        terms=terms,
        weights=rarity(counts, table.size) * emphasis,
        counts=counts,
        makes_match=makes_match,
        term=np.array(list(found), int),
        stands_for=owners.astype(int),
        likeness=likenesses,
        way=ways.astype(int),
    )


def _proof(term: Term) -> float:
    """Return how far a term makes a row a match. Two letters from within a word are in most lines by chance."""
    return 1 if term.is_lone else 0 if is_two_letters(term.code) else 0.5


def _related(
    table: RecordTable, model: RelatedTerms | None, terms: dict[int, Term], entries: Array
) -> Iterator[tuple[int, Array, Array]]:
    """Yield a term's place, the home's terms that are related to it in meaning, and how close those are.

    They come from the thesaurus and from the model. `entries` are those of the terms in the lexicon, or -1.
    """
    for at, term in terms.items():
        if (members := thesaurus_of(table.language).members.get(term.code)) is not None:
            numbers = table.postings.terms(members)
            numbers = numbers[numbers >= 0]
            yield at, numbers, np.full(len(numbers), _MEMBER_CLOSENESS * (1 if term.is_lone else 0.5))
    if model:
        for at in [at for at, term in terms.items() if term.is_lone and entries[at] >= 0][:_MOST_RELATED]:
            yield at, *model.related(int(entries[at]), _RELATED_EACH)


def _counts(table: RecordTable, numbers: Array) -> Array:
    """Return in how many rows each term is. The number -1 is in none."""
    counts = np.zeros(len(numbers), int)
    counts[numbers >= 0] = table.postings.counts[numbers[numbers >= 0]]
    return counts


def _spelled_alike(table: RecordTable, asked: str, *, may_be_typo: bool) -> Iterator[tuple[int, int]]:
    """Yield the number and the way of each term that is of a word's family, or that corrects it."""
    read = table.tokenizer.words.read
    plain, stem, _ = read(asked)
    if not plain.isalpha():
        return
    alike = [(word, word, FAMILY) for word in table.spellings.family(stem)]
    if may_be_typo:
        corrections = table.spellings.corrections(plain, any_start=table.size < _ANY_START_BELOW)
        alike += [(word, read(word)[1], SPELLING) for word in sorted(corrections)]
    if alike:
        numbers = table.postings.terms(np.array([word_code(stem) for _, stem, _ in alike], np.int64))
        for (word, its_stem, way), number in zip(alike, numbers.tolist(), strict=True):
            if number >= 0 and (word == its_stem or _is_still_written(table, word, number)):
                yield number, way


def _is_still_written(table: RecordTable, spelling: str, number: int) -> bool:
    """Return whether a live row has this spelling.

    A spelling stays in the list after its last line has gone, but must not change an answer then.
    """
    read = table.tokenizer.words.read
    texts = (" ".join(table.texts(table.record(row))) for row in table.rows_with(number))
    likely = (text for text in texts if spelling in text.lower() or not text.isascii())
    return any(read(word)[0] == spelling for text in likely for word in re.findall(r"[^\W_]+", text))
