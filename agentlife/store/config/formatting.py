"""Writing values as the YAML that a person would type."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from agentlife.store.markdown import yaml


def inline_yaml(value: object) -> str:
    """Return a value as YAML on one line, quoted only where it has to be."""
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{inline_yaml(key)}: {inline_yaml(item)}" for key, item in value.items()) + "}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(inline_yaml, value))}]"
    if isinstance(value, str) and value.isprintable():
        if (
            re.fullmatch(r"(?:[^\W\d]|~?/)[\w./-]*", value)
            and yaml.as_switch(value) is None
            and value != "null"
        ):
            return value
        if "\\" in value:  # So that a Windows path reads as it was typed.
            return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def block_yaml(value: dict[str, Any] | list[str]) -> Iterator[str]:
    """Yield the lines of a list or a mapping as indented YAML."""
    if isinstance(value, list):
        yield from (f"- {inline_yaml(item)}" for item in value)
        return
    for key, item in value.items():
        if item and isinstance(item, dict | list):
            yield f"{inline_yaml(key)}:"
            yield from (f"  {line}" for line in block_yaml(item))
        else:
            yield f"{inline_yaml(key)}: {inline_yaml(item)}"
