"""Dates as people say them."""

from __future__ import annotations

from datetime import datetime
from functools import lru_cache

from agentlife.text.dates.phrases import Phrase, Prefer, Span, grammar
from agentlife.text.dates.words import Words, is_name, opens_text
from agentlife.text.language import Language

__all__ = ["Prefer", "Span", "find_dates", "read_number"]

_words = lru_cache(maxsize=4)(Words)


def read_number(word: str, language: Language) -> int | None:
    """28, 二十八 or "two"; None for anything else."""
    words = _words(language)
    letter, value = words.meanings.get(word.lower(), ("", 0))
    return value if letter == "n" else words.number(word.replace("兩", "两")) if word else None


def find_dates(text: str, now: datetime, language: Language, *, prefer: Prefer) -> list[Span]:
    """Every date in a text, in order. `prefer` settles those that could lie either way ("on Friday")."""
    words = _words(language)
    tokens = list(words.tokens(text))
    letters = "".join(
        "x"
        if (token.word in words.ambiguous and not is_name(tokens, at, text)) or opens_text(tokens, at, text)
        else token.letter
        for at, token in enumerate(tokens)
    )
    if not any(letter in letters for letter in "DWMYZAPQmhy0123456:o"):
        return []
    spans = (Phrase(found, tokens, now, prefer).span() for found in grammar().finditer(letters))
    return [span for span in spans if span]
