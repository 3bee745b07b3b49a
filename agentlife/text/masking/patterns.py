"""What the finders of secrets share.

Every repeat in a pattern is bounded or anchored, so time is linear. Spaces matter in most patterns, so a long one is
not verbose, but joined from strings: one for each alternative, with an example beside it.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache

from agentlife.text.language import Language

Secret = tuple[int, int, str]
"""Start, end and kind of a secret."""


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Return a pattern in ASCII mode, compiled on first use, since most runs need few of them."""
    return re.compile(source, re.ASCII)


@cache
def words(name: str) -> frozenset[str]:
    """Return a list of `masking.toml`, in all languages."""
    return frozenset(Language("en").words(f"masking.{name}"))


def line_before(text: str, position: int) -> str:
    """Return the part of a line before this position, up to 200 characters."""
    return text[max(0, position - 200) : position].rpartition("\n")[2]


@lru_cache(1024)
def name_parts(name: str) -> tuple[str, ...]:
    """Split `dbPassword`, `DB_PASSWORD` or `db password` into lower-case words."""
    return tuple(part.lower() for part in pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall(name))
