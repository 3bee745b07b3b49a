"""JSON Schemas of the files that people edit, made from the typed models."""

from __future__ import annotations

from typing import Any

import msgspec

from agentlife.features.reading.note_file import ReadingHeader
from agentlife.settings import Settings
from agentlife.store.markdown.header import MemoryHeader
from agentlife.store.state import State


def _schema(model: type, *, is_closed: bool = False) -> dict[str, Any]:
    definitions = msgspec.json.schema(model)["$defs"]
    for definition in definitions.values():
        if is_closed:  # So that an editor marks a misspelt setting.
            definition["additionalProperties"] = False
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **definitions.pop(model.__name__),
        "$defs": definitions,
    }


def schemas() -> dict[str, dict[str, Any]]:
    return {
        "config": _schema(Settings, is_closed=True),
        "state": _schema(State),
        "memory-header": _schema(MemoryHeader),
        "reading-header": _schema(ReadingHeader),
    }
