"""Reading the operations in a model's answer, however untidy it is."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import fields

from agentlife.text.strings import one_line, well_formed

_OBJECT_START = re.compile(r'\{\s*"')
_OTHER_NAMES = {"id": "ids", "turn": "turns", "operation": "op"}


class Operation(Struct):
    """One thing that the model asks for. `reflection.prompt` in the language data describes the fields."""

    op: str
    kind: str = ""
    text: str = ""
    turns: list[int] = []
    quote: str = ""
    ids: list[str] = []
    topic: str = ""
    subject: str = ""
    scope: str = ""
    importance: float = 0
    until: str = ""
    cues: list[str] = []
    profile: dict[str, str] = {}
    feeling: float = 0
    emotion: str = ""


def read_operations(answer: str) -> list[Operation]:
    """Return every whole operation in an answer. Fences, prose, a wrapper and a broken neighbour do not matter."""
    return [_operation(found) for found in _objects(answer)]


def is_cut_off(answer: str) -> bool:
    """Return whether an answer stops inside an operation."""
    return answer.rfind("{") > answer.rfind("}")


def says_nothing_to_do(answer: str) -> bool:
    """Return whether an answer without operations is an empty list, rather than something else."""
    return re.search(r"\[\s*\]", answer) is not None and answer.count("{") <= 1


def _objects(answer: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects that name an operation, at any depth, without their empty fields."""
    decoder = json.JSONDecoder(strict=False)
    for start in _OBJECT_START.finditer(answer):
        with suppress(ValueError, RecursionError):
            found = decoder.raw_decode(answer, start.start())[0]
            named = {_OTHER_NAMES.get(key.lower(), key.lower()): v for key, v in found.items() if v}
            if isinstance(named.get("op"), str):
                yield named


def _operation(given: dict[str, Any]) -> Operation:
    """Make an operation of the fields that can be read. One of the wrong type counts as missing."""
    operation = Operation("")
    given["turns"] = re.findall(r"\d{1,4}", str(given.get("turns", "")))
    given["ids"] = re.findall(r"[\w-]+", str(given.get("ids", "")))
    if isinstance(cues := given.get("cues"), str):
        given["cues"] = re.split("[,;，、；]", cues)
    for field in fields(Operation):
        with suppress(KeyError, ValueError):
            value = msgspec.convert(given[field.name], field.type, strict=False)
            setattr(operation, field.name, one_line(well_formed(value)) if isinstance(value, str) else value)
    operation.op, operation.kind = operation.op.lower().replace("-", "_"), operation.kind.lower()
    return operation
