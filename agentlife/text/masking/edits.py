"""Masking an edited text without touching what it already held."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import takewhile

from agentlife.text.masking import Masked

_MARK = re.compile(r"\[masked (\w+)\]")


def mask_edit(old: str, new: str, mask: Callable[[str], Masked]) -> Masked:
    """Return `new` with only its new secrets masked. A mark that stood for a secret of `old` is that again."""
    earlier = _secrets(old, mask(old).text)
    masked = mask(new).text
    marks, kinds = iter(_secrets(new, masked)), dict[str, None]()

    def put_back(mark: re.Match[str]) -> str:
        before, shown, secret = next(marks)
        if secret == shown:
            alike = [found for found in earlier if found[1] == shown]
            if same := max(alike, key=lambda found: _shared_end(found[0], before), default=None):
                earlier.remove(same)
                return same[2]
        elif secret not in {found[2] for found in earlier} and secret not in old.split():
            kinds[mark[1]] = None
            return shown
        return secret

    return Masked(_MARK.sub(put_back, masked), list(kinds))


def _secrets(text: str, masked: str) -> list[tuple[str, str, str]]:
    """For each mark in the masked text: the text just before it, the mark, and what it stands for."""
    between, found = _MARK.split(masked)[::2], []
    start = len(between[0])
    for at, mark in enumerate(_MARK.finditer(masked), 1):
        after = between[at]
        if at == len(between) - 1:
            stop = len(text) - len(after)
        else:
            stop = mark.end() - mark.start() + start if text.startswith(mark[0], start) else start + 1
            stop = text.find(after, stop)
        found.append((between[at - 1], mark[0], text[start:stop]))
        start = stop + len(after)
    return found


def _shared_end(one: str, other: str) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
