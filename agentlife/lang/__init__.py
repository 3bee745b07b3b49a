"""The wording, prompts and word lists that ship with the package, as `<code>/<subject>.toml`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@cache
def shipped(code: str, subject: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / code / f"{subject}.toml").read_text("utf-8"))


def subjects() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("en/*.toml"))


def value_at(data: Any, names: list[str]) -> Any:
    """Return what nested tables hold under these names."""
    for name in names:
        data = data[name]
    return data


def filled(message: str, values: Mapping[str, object]) -> str:
    """Fill in a message. Braces in the values, and unknown ones in the message, stay text."""

    def fill(found: re.Match[str]) -> str:
        value = str(values.get(found[1], found[0]))
        # Windows ends its causes with a full stop of its own.
        is_stop_next = found[1] == "cause" and found.string.startswith(tuple(".。"), found.end())
        return value.rstrip(".。") if is_stop_next else value

    return _PLACEHOLDER.sub(fill, message)
