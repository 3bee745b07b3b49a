"""Merging `state.json` by field."""

from __future__ import annotations

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from agentlife.store.state import state_text

_ABSENT: Any = object()
"""Stands for a field that one side does not have."""
_ONLY_GROWS = ("closeness", "raised", "bookmarks")
"""Where both sides changed one of these, the higher value wins."""


def _time_of(value: Any) -> float:
    """Return the Unix time in an object's `at`, or 0 if it has none."""
    with suppress(TypeError, ValueError, KeyError, OverflowError, OSError):
        return datetime.fromisoformat(value["at"]).timestamp()
    return 0


def _merged(base: Any, older: Any, newer: Any, *, grows: bool = False) -> Any:
    """Merge three versions of a JSON value: objects by key, and lists of timed points by time."""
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
    if isinstance(older, list) and isinstance(newer, list) and all(map(_time_of, older + newer)):
        lists = base if isinstance(base, list) else [], older, newer
        points = _merged(*({_time_of(point): point for point in side} for side in lists))
        return [points[time] for time in sorted(points)]
    with suppress(TypeError):
        return max(newer, older) if grows else newer
    return newer


def _parsed(data: bytes) -> dict[str, Any]:
    return msgspec.convert(json.loads(data), dict[str, Any])


def merge_state(base: bytes | None, ours: bytes, theirs: bytes) -> bytes:
    """Return the merged file. Where both sides changed a field, the one with the later `at` wins.

    Raises ValueError if ours or theirs does not parse.
    """
    parsed_ours, parsed_theirs = _parsed(ours), _parsed(theirs)
    parsed_base = {}
    with suppress(ValueError):
        parsed_base = _parsed(base or b"")
    older, newer = sorted((parsed_theirs, parsed_ours), key=_time_of)
    merged = _merged(parsed_base, older, newer)
    # The note's project must come from the side that the note came from.
    if project := (newer if merged.get("note") == newer.get("note") else older).get("noted_in"):
        merged["noted_in"] = project
    if "written" in newer:
        merged["written"] = newer["written"]
    if merged in (parsed_ours, parsed_theirs):
        return ours if merged == parsed_ours else theirs
    return f"{state_text(merged)}\n".encode(errors="backslashreplace")  # Half an emoji stays JSON's escape.
