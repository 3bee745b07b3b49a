"""Masking an edited text without touching what it already held."""

from __future__ import annotations

import re
from collections.abc import Callable
from os.path import commonprefix
from typing import NamedTuple

from agentlife.text.masking import Masked

_MARK = re.compile(r"\[masked (\w+)\]")


class _Mark(NamedTuple):
    """One `[masked …]` in a masked text."""

    before: str
    """The text between the previous mark and this one."""
    shown: str
    secret: str
    """What it stands for. That is the mark itself, if the text had it before it was masked."""


def mask_edit(old: str, new: str, mask: Callable[[str], Masked]) -> Masked:
    """Return `new` with only its new secrets masked. A mark that stood for a secret of `old` is that again."""
    earlier = _marks(old, mask(old).text)
    masked = mask(new).text
    marks = iter(_marks(new, masked))
    kinds: dict[str, None] = {}

    def put_back(found: re.Match[str]) -> str:
        before, shown, secret = next(marks)
        if secret == shown:
            alike = [mark for mark in earlier if mark.shown == shown]
            if same := max(alike, key=lambda mark: _shared_end(mark.before, before), default=None):
                earlier.remove(same)
                return same.secret
        elif secret not in {mark.secret for mark in earlier} and secret not in old.split():
            kinds[found[1]] = None
            return shown
        return secret

    return Masked(_MARK.sub(put_back, masked), list(kinds))


def _marks(text: str, masked: str) -> list[_Mark]:
    """Return the marks of the masked form of a text, each with what it stands for."""
    between = _MARK.split(masked)[::2]
    marks, start = [], len(between[0])
    for at, found in enumerate(_MARK.finditer(masked), 1):
        after = between[at]
        if at == len(between) - 1:
            stop = len(text) - len(after)
        else:
            least_length = len(found[0]) if text.startswith(found[0], start) else 1
            stop = text.find(after, start + least_length)
        marks.append(_Mark(between[at - 1], found[0], text[start:stop]))
        start = stop + len(after)
    return marks


def _shared_end(one: str, other: str) -> int:
    """Return the length of the ending that two texts have in common."""
    return len(commonprefix([one[::-1], other[::-1]]))  # noqa: RUF071 (these are no paths)
