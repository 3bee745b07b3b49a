"""Reading what a language model answered."""

from __future__ import annotations

import json
import re
from typing import TypeVar

import msgspec

from agentlife.text.strings import well_formed

Shape = TypeVar("Shape")
_THINKING = "(?:think|thinking|thought|reasoning)"


def without_thinking(text: str) -> str:
    """Some servers leave out the opening tag, and an answer that ran out of tokens has no closing one."""
    return well_formed(re.split(f"(?i)<{_THINKING}>", re.split(f"(?i)</{_THINKING}>", text)[-1])[0]).strip()


def decode(answer: str, shape: type[Shape]) -> Shape | None:
    """The first JSON value of this shape in an answer, which models like to wrap in fences and chatter."""
    position, decoder = 0, json.JSONDecoder(strict=False)
    while found := re.compile(r'\[\s*[\[\]{"\d-]|\{\s*["}]').search(answer, position):
        try:
            value, position = decoder.raw_decode(answer, found.start())
            return msgspec.convert(value, shape, strict=False)
        except msgspec.ValidationError:
            continue
        except (ValueError, RecursionError):
            # What lies inside a broken value is only a part of the answer.
            return None
    return None
