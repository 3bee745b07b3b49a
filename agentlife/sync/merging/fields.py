"""Merging `state.json` by field."""

from __future__ import annotations

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from agentlife.store.state import state_text

_ABSENT: Any = object()
_ONLY_GROWS = ("closeness", "raised", "bookmarks")


def _moment(value: Any) -> float:
    with suppress(TypeError, ValueError, KeyError, OverflowError, OSError):
        return datetime.fromisoformat(value["at"]).timestamp()
    return 0


def _merged(base: Any, older: Any, newer: Any, *, grows: bool = False) -> Any:
    if older in (newer, base):
        return newer
    if newer == base:
        return older
    if older is _ABSENT or newer is _ABSENT:
        return older if newer is _ABSENT else newer
    if isinstance(older, dict) and isinstance(newer, dict):
        sides = base if isinstance(base, dict) else {}, older, newer
        fields = {
            name: _merged(*(side.get(name, _ABSENT) for side in sides), grows=grows or name in _ONLY_GROWS)
            for name in newer | older
        }
        return {name: value for name, value in fields.items() if value is not _ABSENT}
    if isinstance(older, list) and isinstance(newer, list) and all(map(_moment, older + newer)):
        points = _merged(
            *(
                {_moment(p): p for p in side}
                for side in (base if isinstance(base, list) else [], older, newer)
            )
        )
        return [points[moment] for moment in sorted(points)]
    with suppress(TypeError):
        return max(newer, older) if grows else newer
    return newer


def _loaded(data: bytes) -> dict[str, Any]:
    return msgspec.convert(json.loads(data), dict[str, Any])


def merge_state(base: bytes | None, ours: bytes, theirs: bytes) -> bytes:
    """Where both changed a field, the side with the later `at` wins. Raises ValueError if a side does not parse."""
    was, one, other = {}, _loaded(ours), _loaded(theirs)
    with suppress(ValueError):
        was = _loaded(base or b"")
    older, newer = sorted((other, one), key=_moment)
    merged = _merged(was, older, newer)
    # The note's project must come from the side that the note came from.
    if project := (newer if merged.get("note") == newer.get("note") else older).get("noted_in"):
        merged["noted_in"] = project
    if "written" in newer:
        merged["written"] = newer["written"]
    if merged in (one, other):
        return ours if merged == one else theirs
    return f"{state_text(merged)}\n".encode(errors="backslashreplace")  # Half an emoji stays JSON's escape.
