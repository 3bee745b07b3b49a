"""The words without which a pattern cannot match. Finding them costs a fraction of compiling it."""

from __future__ import annotations

import re
from functools import lru_cache

from agentlife.text.language import LIST

_OR = "\0"
_OPAQUE = re.compile(r"\\(?:x..|u.{4}|U.{8}|N\{.*?\}|\d+|.)|\[\^?\]?(?:\\.|[^\]])*\]|[\^$]")
_GROUP = re.compile(r"\((?:\?:|\?P<\w+>|(\?<?[=!])|(?!\?))([^()]*)\)([?*]|\{0?,|\{0\})?")
_NOT_LITERAL = re.compile(r"(?:[^.|]?(?:[?*]|\{[\d,]*\})|[.+])+")


@lru_cache(maxsize=1024)
def clues(source: str) -> list[list[str]]:
    """A text that matches holds one word of each of these lists. A word may be a `<list>`."""
    text, count = "(" + LIST.sub(r"(\g<0>)", _OPAQUE.sub(".", source)) + ")", 1
    while count:
        text, count = _GROUP.subn(_reduced, text)
    # What is left of a syntax that is not known here promises nothing.
    return [] if "(" in text or ")" in text else [need.split(_OR) for need in text.split(".") if need]


def _reduced(group: re.Match[str]) -> str:
    """A group as what it needs, with dots between. Of each branch the most telling need is kept."""
    if group[1] or group[3]:
        return f".{group[3] or ''}"
    literal = _NOT_LITERAL.sub(".", group[2])
    if "|" not in literal:
        return f".{literal}."
    best = [max(branch.split("."), key=_shortest) for branch in literal.split("|")]
    return f".{_OR.join(best)}." if all(best) else "."


def _shortest(need: str) -> int:
    return min(map(len, need.split(_OR)))
