"""Finding sentences, and the words of a list, in text of either language."""

from __future__ import annotations

import re
from collections.abc import Set
from functools import lru_cache

from agentlife.search.terms import content_terms
from agentlife.text.language import Language
from agentlife.text.strings import fold

_CHARACTERS_READ = 2000


class WordPattern:
    """A list of words to find in a text.

    English words match whole, or by their start if they end in `*`. Chinese ones match anywhere.
    """

    def __init__(self, words: list[str]) -> None:
        def choice(chosen: list[str]) -> str:
            longest_first = sorted(chosen, key=len, reverse=True)
            return "|".join(re.escape(word).replace(r"\*", "[a-z]*") for word in longest_first) or "(?!)"

        english = choice([word.lower() for word in words if word.isascii()])
        chinese = choice([word for word in words if not word.isascii()])
        self._pattern = re.compile(rf"(?<![a-z])(?:{english})(?![a-z]|'t)|{chinese}")

    def found_in(self, text: str) -> list[str]:
        """Return each of the words that the text has, folded, as often as it occurs."""
        return self._pattern.findall(fold(text).replace("’", "'"))

    def without(self, text: str) -> str:
        """Return the folded text with a space in place of each of the words."""
        return self._pattern.sub(" ", fold(text).replace("’", "'"))


@lru_cache(maxsize=128)
def word_pattern(language: Language, key: str) -> WordPattern:
    """Return the pattern for the word list with this key in the language files."""
    return WordPattern(language.words(key))


@lru_cache(maxsize=4)
def everyday_terms(language: Language) -> frozenset[str]:
    """Return the terms that are too common to tell one fact from another.

    The Chinese words are taken as terms as they stand, which spares an English home the loading of OpenCC.
    """
    words = language.words("forgetting.general_words") + language.words("forgetting.everyday_words")
    english = content_terms(" ".join(filter(str.isascii, words)), language)
    return frozenset(english.union(word for word in words if not word.isascii()))


def unusual_terms(terms: Set[str], language: Language) -> frozenset[str]:
    """Return the terms without everyday words and small numbers."""
    return frozenset(t for t in terms - everyday_terms(language) if len(t) > 3 or not t.isdecimal())


def opening_sentences(text: str) -> list[str]:
    """Return the sentences at the start of a message, without its code blocks and quoted lines."""
    prose = "\n".join(text.split("```")[::2])[:_CHARACTERS_READ]
    lines = (line for line in prose.split("\n") if not line.startswith((">", "    ", "\t")))
    parts = (part.strip() for line in lines for part in re.split(r"(?<=[。！？])|(?<=\w\w\w[.!?])\s", line))
    return [part for part in parts if part]
