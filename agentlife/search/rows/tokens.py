"""Many texts at once into arrays of terms.

A term is a stem, a Chinese character, or two Chinese characters in a row. Its code is a number that follows
from the term alone, so that the index, its cache and the embedding model agree without a shared dictionary.

In Thai, kana and the other alphabets that are written without spaces, a letter alone means nothing. There, two
letters in a row take the place of a Chinese character.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agentlife.search.rows.arrays import Array, find
from agentlife.search.terms import LIGHT, NAME, STOP, TIME, UNSPACED_ALPHABETS, WORD, word_lists_of
from agentlife.text.language import Language
from agentlife.text.strings import simplified

FIRST_PAIR, FIRST_WORD = 1 << 21, 1 << 50
"""Codes of characters lie below those of pairs, and those below the codes of words."""
LOOSE = 128
"""The mark of a pair with a stop character in it, which is seldom a word."""

# What `_fold` makes of the characters that are no letters.
_END, _QUESTION, _SPACE = 1, 2, 32
_SIGNS = {"?": _QUESTION, "'": ord("'"), "’": ord("'")} | dict.fromkeys(".!。\n", _END)
# From here on letters are written without spaces, or take endings that no stemmer here knows.
_FIRST_IDEOGRAPH = 0x3040
# A letter of an unspaced alphabet is folded to a number beyond Unicode, and then two of them to a private character.
_FIRST_UNSPACED, _FIRST_TWO_LETTERS, _LETTER_BITS = 0x110000, 0xF0000, 7
_LONGEST_WORD = 64
_REMEMBERED_WORDS = 200_000
_folded = np.zeros(0x110000, np.uint32)
"""The folded form of each code point, or 0 until it has first been met."""


class TokenArrays(NamedTuple):
    """One entry for each occurrence of a term, stop words included, in the order of the texts."""

    code: Array
    marks: Array
    text: Array
    """Which text it is in."""
    start: Array
    """Its place in the texts, joined by line breaks."""
    sentence: Array
    asked: Array
    """Whether it stands in a question."""


def word_code(stem: str) -> int:
    """Return the code of a stem."""
    return FIRST_WORD | int.from_bytes(blake2b(stem.encode(), digest_size=6).digest())


def is_two_letters(code: int) -> bool:
    """Return whether a term is two letters of an unspaced alphabet."""
    return _FIRST_TWO_LETTERS <= code < FIRST_PAIR


def span(text: str, start: int, code: int) -> tuple[int, int]:
    """Return the start and end of a term in a text."""
    if code < FIRST_WORD or not (word := WORD.search(text, start)):
        return start, start + 1 + (code >= FIRST_PAIR) + is_two_letters(code % FIRST_PAIR)
    if word[0].isascii():
        return word.span()
    points = _fold(text[word.start() : word.start() + _LONGEST_WORD] + " ")
    return word.start(), word.start() + int(((points <= _SPACE) | (points >= _FIRST_IDEOGRAPH)).argmax())


def written(text: str, start: int, code: int) -> str:
    """Return a term as the text wrote it."""
    return text[slice(*span(text, start, code))]


def _fold_character(point: int) -> int:
    plain = unicodedata.normalize("NFKC", chr(point))
    plain = plain if len(plain) == 1 else chr(point)
    if plain.isalnum() or (unicodedata.category(plain)[0] == "M" and point < _FIRST_IDEOGRAPH):
        for number, (first, last) in enumerate(UNSPACED_ALPHABETS):
            if first <= plain <= last:
                return _FIRST_UNSPACED + (number << _LETTER_BITS) + ord(plain) - ord(first)
        return ord(simplified(plain)[0])
    return _SIGNS.get(plain, _SPACE)


def _fold(text: str) -> Array:
    """Return a text's folded code points, one for each character, so that places stay the same.

    The text must end with something that is no letter.
    """
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    folded = _folded.take(points)
    if not folded.all():
        for point in set(points[folded == 0].tolist()):
            _folded[point] = _fold_character(point)
        folded = _folded.take(points)
    if not text.isascii() and len(at := (folded >= _FIRST_UNSPACED).nonzero()[0]):
        letter, following = folded[at], folded[at + 1]
        both = (letter - _FIRST_UNSPACED) << _LETTER_BITS | following % (1 << _LETTER_BITS)
        is_same_alphabet = letter >> _LETTER_BITS == following >> _LETTER_BITS
        folded[at] = np.where(is_same_alphabet, _FIRST_TWO_LETTERS + both, _SPACE)
    return folded


def _sections(places: Array, ends: Array) -> Array:
    """Return `ends.searchsorted(places)` for ascending places, which are many more than the ends."""
    counts = places.searchsorted(ends)
    counts[1:] -= counts[:-1].copy()
    return np.arange(len(ends)).repeat(counts)


class Tokenizer(dict[str, int]):
    """Turns texts into terms when it is called.

    It is a dict of the words that it has met, each with its code and marks in one number, because a dict's own
    lookup is the quickest way through millions of words.
    """

    def __init__(self, language: Language) -> None:
        self.words = word_lists_of(language)
        self.spellings: set[str] = set()
        """The plain spellings and stems of the words read. The table empties it when it has taken them."""
        listed: dict[int, int] = {}
        for word, marks in self.words.listed.items():
            points = [point for point in map(ord, word) if point >= _FIRST_IDEOGRAPH]
            pairs = [a * FIRST_PAIR + b for a, b in pairwise(points)]
            listed |= dict.fromkeys(pairs or points, marks)
        self._listed = np.array(sorted(listed), np.int64)
        self._marks = np.array([listed[code] for code in sorted(listed)], np.uint8)

    def __missing__(self, word: str) -> int:
        plain, stem, marks = self.words.read(word[:_LONGEST_WORD])
        if not marks & STOP and plain.isalpha() and len(plain) > 2:
            self.spellings.update((plain, stem))
        self[word] = packed = word_code(stem) << 8 | (marks or (NAME if word.istitle() else 0))
        return packed

    def code(self, word: str) -> int:
        """Return the code of a word of the language data. A longer Chinese word has that of its last pair."""
        if ord(word[-1]) < _FIRST_IDEOGRAPH:
            return word_code(self.words.read(word)[1])
        return ord(word[-1]) + (ord(word[-2]) * FIRST_PAIR if len(word) > 1 else 0)

    def __call__(self, texts: Sequence[str]) -> TokenArrays:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        points = _fold("\n".join(texts) + "\n\n")
        is_ideograph = points >= _FIRST_IDEOGRAPH
        is_letter = (points > _SPACE) & ~is_ideograph
        parts = self._words(points, is_letter), *self._ideographs(points, is_ideograph)
        start, code, marks = (np.concatenate(columns) for columns in zip(*parts, strict=True))
        order = start.argsort(kind="stable")
        start = start[order]
        bounds = np.cumsum([len(text) + 1 for text in texts]) - 1
        # The dot in utils.py ends no sentence.
        is_end = (points[:-1] < _SPACE) & ~is_letter[1:]
        is_end[bounds] = True
        ends = is_end.nonzero()[0]
        sentence = _sections(start, ends)
        asked = points[ends][sentence] == _QUESTION
        return TokenArrays(code[order], marks[order], _sections(start, bounds), start, sentence, asked)

    def _words(self, points: Array, is_letter: Array) -> tuple[Array, Array, Array]:
        """Return the starts, codes and marks of the words that are written with spaces between them."""
        words = np.where(is_letter, points, _SPACE).astype("<u4").tobytes().decode("utf-32-le").split()
        packed = np.fromiter(map(self.__getitem__, words), np.int64, len(words))
        is_first = is_letter.copy()
        is_first[1:] &= ~is_letter[:-1]
        start, marks = is_first.nonzero()[0], packed.astype(np.uint8)
        # A capital shows a name only inside a phrase, and "Thanks Ann" tells nothing about Ann.
        is_inside = is_letter[start - 2] & (points[start - 1] == _SPACE)
        is_inside[1:] &= marks[:-1] & LIGHT == 0
        marks[~is_inside] &= 255 - NAME
        return start, packed >> 8, marks

    def _ideographs(self, points: Array, is_ideograph: Array) -> list[tuple[Array, Array, Array]]:
        """Return the starts, codes and marks of the Chinese characters, and then those of their pairs."""
        start = is_ideograph.nonzero()[0]
        if not len(start):
            return []
        left = is_ideograph[start + 1].nonzero()[0]
        singles = points[start].astype(np.int64)
        pairs = singles[left] * FIRST_PAIR + singles[left + 1]
        places, is_listed = find(self._listed, np.concatenate((singles, pairs)))
        marks = self._marks[places] * is_listed
        single_marks, pair_marks = marks[: len(start)], marks[len(start) :]
        inherited = pair_marks & (STOP | LIGHT | TIME)
        single_marks[left] |= inherited
        single_marks[left + 1] |= inherited
        first, second = single_marks[left], single_marks[left + 1]
        pair_marks |= (first & second & (STOP | LIGHT)) | ((first | second) & STOP) * LOOSE
        return [(start, singles, single_marks), (start[left], pairs, pair_marks)]
