"""Words as they are compared: folded, stemmed, and marked by the word lists."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

import Stemmer

from agentlife.errors import Problem
from agentlife.text.language import CODES, Language
from agentlife.text.strings import fold, has_chinese, split_scripts

STOP, LIGHT, TIME, FIRST_PERSON, SECOND_PERSON, POINTER, NAME = (1 << bit for bit in range(7))
"""The marks that a word can have, as bits. All but NAME come from a word list."""
_LISTS = {
    "stop_words": STOP,
    "light_words": LIGHT,
    "time_words": TIME,
    "first_person": FIRST_PERSON,
    "second_person": SECOND_PERSON,
    "pointers": POINTER,
}
_CONTRACTION = re.compile(r"'(s|m|d|ll|re|ve)$")
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
UNSPACED_ALPHABETS = (
    ("\u0e00", "\u0e7f"),  # Thai
    ("\u0e80", "\u0eff"),  # Lao
    ("\u1000", "\u107f"),  # Burmese
    ("\u1780", "\u17ff"),  # Khmer
    ("\u3040", "\u309f"),  # Hiragana
    ("\u30a0", "\u30ff"),  # Katakana
)
_ACCENT = re.compile("[\u0300-\u036f]")


class WordLists:
    """The word lists of every language."""

    def __init__(self, language: Language) -> None:
        self._stem = Stemmer.Stemmer("english", 0).stemWord
        groups = filter(None, (str(group).split() for group in language.words("search.forms")))
        self._forms = {form: word for word, *forms in groups for form in forms}
        self.listed: dict[str, int] = {}
        """The marks of each word in a list."""
        for name, mark in _LISTS.items():
            for word in " ".join(language.get(f"search.{name}", code) for code in CODES).split():
                self.listed[word] = self.listed.get(word, 0) | mark
        self._by_stem = {self._stem(word): marks for word, marks in self.listed.items() if not marks & STOP}
        self.content_stem = lru_cache(maxsize=1 << 14)(self._content_stem)

    def _content_stem(self, word: str) -> str:
        """Return a word's stem, or nothing for a stop word."""
        _, stem, marks = self.read(word)
        return "" if marks & STOP else stem

    def marks_of(self, term: str) -> int:
        """Return the marks of a stem, or of a Chinese word."""
        return self.listed.get(term) or self._by_stem.get(term, 0)

    def read(self, word: str) -> tuple[str, str, int]:
        """Return the plain spelling, the stem and the marks of a word that is not Chinese."""
        plain = word.strip("'").casefold()
        if not plain.isascii():
            plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", plain)))
        if not plain or plain.endswith("n't"):
            return plain, plain, STOP
        if "'" in plain:
            plain = _CONTRACTION.sub("", plain).replace("'", "")
        stem = self._stem(self._forms.get(plain, plain))
        return plain, stem, self.listed.get(plain) or self._by_stem.get(stem, 0)


word_lists_of = lru_cache(maxsize=4)(WordLists)


@lru_cache(maxsize=4)
def _chinese_stops(language: Language) -> re.Pattern[str]:
    stops = [
        word for word, marks in word_lists_of(language).listed.items() if marks & STOP and has_chinese(word)
    ]
    return re.compile("|".join(map(re.escape, sorted(stops, key=len, reverse=True))) or "$")


@lru_cache(maxsize=32)
def cue_pattern(language: Language, key: str) -> re.Pattern[str]:
    """Return a regular expression of the language data, in every language at once, for folded text.

    An override that does not compile is reported, and the shipped one is used.
    """
    parts = []
    for code in CODES:
        own, usual = language.get(key, code), Language(code).get(key)
        try:
            parts.append(f"(?:{usual})" if own == usual else re.compile(f"(?:{own})").pattern)
        except re.error as error:
            language.problems.append(
                Problem.of("store.bad_override", f"lang/{code}/{key.partition('.')[0]}.toml", cause=error)
            )
            parts.append(usual)
    return re.compile("|".join(parts))


def content_terms(text: str, language: Language) -> set[str]:
    """Return a text's folded stems, and its Chinese pairs or lone characters, without stop words."""
    parts = split_scripts(fold(text).replace("’", "'"))
    terms = set(map(word_lists_of(language).content_stem, WORD.findall(" ".join(parts[::2])))) - {""}
    for run in parts[1::2]:
        for part in filter(None, _chinese_stops(language).split(run)):
            terms.update(part[at : at + 2] for at in range(max(1, len(part) - 1)))
    return terms
