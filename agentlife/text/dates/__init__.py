"""Dates as people say them.

`words` turns each word of a text into one letter, and `phrases` matches a grammar against those letters:
"next Friday at 3pm" becomes `SW@nA`.
"""

from __future__ import annotations

from datetime import datetime
from functools import lru_cache

from agentlife.text.dates.phrases import Phrase, Prefer, Span, grammar
from agentlife.text.dates.words import DateWords, is_name, starts_other_words
from agentlife.text.language import Language

__all__ = ["Prefer", "Span", "find_dates", "read_number"]

_date_words = lru_cache(maxsize=4)(DateWords)


def read_number(word: str, language: Language) -> int | None:
    """Return the value of 28, 二十八 or "two", and None for anything else."""
    words = _date_words(language)
    letter, value = words.meanings.get(word.lower(), ("", 0))
    return value if letter == "n" else words.number(word.replace("兩", "两")) if word else None


def find_dates(text: str, now: datetime, language: Language, *, prefer: Prefer) -> list[Span]:
    """Return every date in a text, in order. `prefer` settles those that could lie either way ("on Friday")."""
    words = _date_words(language)
    tokens = list(words.tokens(text))
    letters = "".join(
        "x"
        if (token.word in words.ambiguous and not is_name(tokens, at, text))
        or starts_other_words(tokens, at, text)
        else token.letter
        for at, token in enumerate(tokens)
    )
    spans = (Phrase(found, tokens, now, prefer).span() for found in grammar().finditer(letters))
    return [span for span in spans if span]
