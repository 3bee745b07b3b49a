"""Reading what a language model answered."""

from __future__ import annotations

import json
import re
from typing import TypeVar

import msgspec

from agentlife.text.strings import well_formed

Shape = TypeVar("Shape")
_THINKING = "(?:think|thinking|thought|reasoning)"
_JSON_START = re.compile(r'\[\s*[\[\]{"\d-]|\{\s*["}]')


def without_thinking(text: str) -> str:
    """Return an answer without the model's thinking.

    Some servers leave out the opening tag, and an answer that ran out of tokens has no closing one.
    """
    after_thinking = re.split(f"(?i)</{_THINKING}>", text)[-1]
    return well_formed(re.split(f"(?i)<{_THINKING}>", after_thinking)[0]).strip()


def decode(answer: str, shape: type[Shape]) -> Shape | None:
    """Return the first JSON value of this shape in an answer, which models like to wrap in fences and chatter."""
    decoder = json.JSONDecoder(strict=False)
    position = 0
    while found := _JSON_START.search(answer, position):
        try:
            value, position = decoder.raw_decode(answer, found.start())
            return msgspec.convert(value, shape, strict=False)
        except msgspec.ValidationError:
            continue
        except (ValueError, RecursionError):
            # What lies inside a broken value is only a part of the answer.
            return None
    return None


def estimated_tokens(text: str) -> int:
    """Return about how many tokens a text is: 0.3 a letter and 0.6 a Chinese character, as DeepSeek reckons."""
    wide = (len(text.encode(errors="replace")) - len(text)) / 2
    return round(0.3 * (len(text) + wide))
