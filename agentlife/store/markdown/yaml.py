"""Reading the YAML that people type, within the limits."""

from __future__ import annotations

from typing import Any

from agentlife.text.strings import one_line

LIMIT = 64 * 1024
DEPTH = 32


class BadYaml(Exception):
    """Raised for YAML that cannot be used. `line` counts from the start of the YAML."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


class TooLarge(BadYaml):
    """Raised for YAML that is past the limit on size or depth."""


def load(text: str) -> Any:
    """Parse YAML. Every scalar stays a string, so `no`, `0123` and `12:30` mean what the typed model says."""
    # The library is slow to load, and most homes have no header.
    from ruamel.yaml import YAML  # noqa: PLC0415
    from ruamel.yaml.error import YAMLError  # noqa: PLC0415

    if len(text.encode()) > LIMIT:
        raise TooLarge("over 64 kB")
    reader = YAML(typ="base", pure=True)
    reader.max_depth = DEPTH + 1
    try:
        value = reader.load(text)
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error)
        if "depth" in str(cause).lower():
            raise TooLarge(f"over {DEPTH} levels") from error
        raise BadYaml(one_line(str(cause)), mark.line + 1 if mark else 1) from error
    _check_expanded(value)
    return value


def _check_expanded(value: Any) -> None:
    """Raise if aliases take the value past the limits, or if a key is not text."""
    size = 0
    waiting = [(value, 0)]
    while waiting:
        part, depth = waiting.pop()
        size += len(part) if isinstance(part, str | list | dict) else 1
        if size > LIMIT or depth > DEPTH:
            raise TooLarge(f"over 64 kB or {DEPTH} levels once its aliases are expanded")
        if isinstance(part, dict):
            if not all(isinstance(key, str) for key in part):
                raise BadYaml("a key is not text")
            waiting += [(item, depth + 1) for pair in part.items() for item in pair]
        elif isinstance(part, list):
            waiting += [(item, depth + 1) for item in part]


def as_switch(value: object) -> bool | None:
    """Return what a word for on or off means, or None for any other value."""
    word = str(value).lower()
    if word in ("true", "yes", "on", "1", "是", "开", "开启"):
        return True
    return False if word in ("false", "no", "off", "0", "否", "关", "关闭") else None
