"""The settings by name: their types, defaults and safe sides."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import Any

from msgspec import inspect

from agentlife.settings import Settings

Name = tuple[str, ...]
"""The parts of a dotted name. An entry of a mapping has one too, such as `("spaces", "work")`."""
_SAFE_SIDES: dict[str, tuple[str, object]] = {
    "model.url": ("model.enabled", False),  # Or talk that was meant for a local model goes to DSH's.
    "search.embeddings": ("search.embeddings", "off"),
    "learning.threshold": ("learning.threshold", 100),
    "fading.pace": ("fading.enabled", False),
    "fading.log_days": ("fading.log_days", 0),
    "fading.inbox_lines": ("fading.inbox_lines", 0),
    "backup.keep": ("backup.enabled", False),  # A backup deletes the older ones.
    "life.notify.from_interest": ("life.notify.from_interest", 101),
    "life.initiative.silence_hours": ("life.initiative.enabled", False),
    "life.initiative.gap_hours": ("life.initiative.enabled", False),
    "life.initiative.unanswered": ("life.initiative.enabled", False),
}


def _without_metadata(kind: inspect.Type) -> inspect.Type:
    return kind.type if isinstance(kind, inspect.Metadata) else kind


def _types(name: Name, kind: inspect.Type) -> Iterator[tuple[Name, inspect.Type]]:
    yield name, kind
    for field in kind.fields if isinstance(kind, inspect.StructType) else ():
        yield from _types((*name, field.name), _without_metadata(field.type))


TYPES = dict(_types((), inspect.type_info(Settings)))
"""The type of every setting and section. The empty name stands for the whole file."""


def type_of(name: Name) -> inspect.Type | None:
    """Return the type of a setting, a section or a mapping's entry, or None for an unknown name."""
    outer = TYPES.get(name[:-1])
    return _without_metadata(outer.value_type) if isinstance(outer, inspect.DictType) else TYPES.get(name)


def default_of(name: Name) -> Any:
    return reduce(getattr, name, Settings()) if name in TYPES else None


def safe_side(name: Name) -> dict[Name, object]:
    """Return what to set so that nothing is sent, recorded or done on a guess at this setting."""
    if isinstance(TYPES.get(name), inspect.BoolType):
        return {name: False}
    if name in TYPES and name[-1].endswith("per_day"):
        return {name: 0}
    other, value = _SAFE_SIDES.get(".".join(name), ("", None))
    return {tuple(other.split(".")): value} if other else {}


def is_within(name: Name, section: Name) -> bool:
    return name[: len(section)] == section


def nested(values: dict[Name, Any]) -> dict[str, Any]:
    """Turn values by name into nested dicts."""
    tree: dict[str, Any] = {}
    for name, value in values.items():
        section = reduce(lambda branch, part: branch.setdefault(part, {}), name[:-1], tree)
        section[name[-1]] = value
    return tree


def flat(tree: dict[str, Any], above: Name = ()) -> dict[Name, Any]:
    """Turn nested dicts into values by name."""
    values: dict[Name, Any] = {}
    for part, value in tree.items():
        values |= flat(value, (*above, part)) if isinstance(value, dict) else {(*above, part): value}
    return values
