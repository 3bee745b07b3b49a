"""What holds in place of a setting that cannot be read: its last good value, or else its safe side."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import msgspec

from agentlife.errors import Problem
from agentlife.settings import ISOLATING, Settings
from agentlife.settings.names import TYPES, Name, default_of, flat, nested, safe_side
from agentlife.store.config.check import CheckedConfig, check
from agentlife.store.config.values import typed
from agentlife.store.layout import CONFIG
from agentlife.store.markdown import yaml
from agentlife.store.markdown.parse import undecodable

EVERYWHERE = "*"
_IGNORED = ("ignored",)
_MOST_PROBLEMS = 20


class Config(msgspec.Struct):
    """The settings in force, as nested values, and what is wrong with the file."""

    values: dict[str, Any] = {}
    problems: list[Problem] = []
    doubtful: str = ""
    """Broken text that may name a folder as isolated, or `EVERYWHERE`."""

    @property
    def settings(self) -> Settings:
        return msgspec.convert(self.values, Settings, strict=False)


class LastGood(msgspec.Struct):
    """The values that this machine last read without fault."""

    values: dict[str, Any] = {}
    digest: str | None = None
    """The hash of the flawless file that gave them. Empty if it has changed, and None if there never was one."""


def still_valid(values: dict[str, Any]) -> dict[str, Any]:
    """Return those of the kept values that this release accepts."""
    valid = {}
    for name, value in flat(values).items():
        with suppress(msgspec.ValidationError, AttributeError):
            valid[name] = typed(name, value)
    return nested(valid)


def with_fallbacks(data: bytes, last_good: LastGood) -> tuple[Config, dict[str, Any]]:
    """Return the settings in force, and the values to keep as the last good ones."""
    checked = _check_bytes(data)
    if not checked.problems:
        values = nested(checked.values)
        return Config(values), values
    is_unreadable = () in checked.unclear and bool(checked.malformed_line) and not checked.values
    is_unknown = is_unreadable and last_good.digest is None
    good = _with_last_good(checked, flat(still_valid(last_good.values)), is_unreadable)
    safe = _safe_sides({()} if is_unknown else set(checked.broken), good)
    config = Config(nested(good | safe), checked.problems[:_MOST_PROBLEMS])
    config.doubtful = "".join(text for name, text in checked.broken.items() if name and name[0] in ISOLATING)
    broken = _possible_entries(checked.broken.get(_IGNORED, ""))
    if folders := [*broken, *" ".join(broken).split(), *_possible_entries(checked.stray)]:
        config.values["ignored"] = list(dict.fromkeys(good.get(_IGNORED, []) + folders))
    if is_unknown and not checked.text:
        config.doubtful = EVERYWHERE
        config.problems.append(Problem.of("settings.all_ignored", CONFIG))
    if held := [".".join(name) for name, value in safe.items() if value != good.get(name, default_of(name))]:
        config.problems.append(Problem.of("settings.held_off", CONFIG, names=", ".join(held)))
    return config, nested(good)


def _check_bytes(data: bytes) -> CheckedConfig:
    """Check the file. One that cannot be read at all counts as an empty text that is unclear throughout."""
    try:
        if b"\0" in data:  # UTF-16, or what a crash leaves.
            raise UnicodeDecodeError("utf-8", data, data.index(0), len(data), "zero byte")
        if len(data) <= yaml.LIMIT:
            return check(data.decode())
        problem = Problem.of("settings.too_large", CONFIG)
    except UnicodeDecodeError as error:
        problem = undecodable(CONFIG, data, error)
    checked = CheckedConfig("")
    checked.problems = [problem]
    checked.unclear = {()}
    checked.malformed_line = 1
    return checked


def _with_last_good(checked: CheckedConfig, last: dict[Name, Any], is_unreadable: bool) -> dict[Name, Any]:
    """Return the file's values, and the last good ones of all that was off or that a wrong line may have set."""
    good = dict(checked.values)
    for name, value in last.items():
        # A switch that is gone from a readable file is not left on because of some other line.
        is_unclear = checked.unclear & _name_and_sections(name) and (is_unreadable or value is not True)
        was_off = safe_side(name) == {name: value} or name == _IGNORED
        if was_off or is_unclear or checked.broken.keys() & _name_and_sections(name):
            good.setdefault(name, value)
    if _IGNORED in checked.broken:
        good[_IGNORED] = list(dict.fromkeys(last.get(_IGNORED, []) + good.get(_IGNORED, [])))
    return good


def _name_and_sections(name: Name) -> set[Name]:
    return {name[:length] for length in range(len(name) + 1)}


def _safe_sides(affected: set[Name], good: dict[Name, Any]) -> dict[Name, object]:
    """Return the safe values for broken settings that have no good one. Of a whole section, only its switches."""
    safe: dict[Name, object] = {}
    for name in TYPES:
        is_switch = isinstance(default_of(name), bool) or name == ("search", "embeddings")
        if name and name not in good and affected & (_name_and_sections(name) if is_switch else {name}):
            safe |= safe_side(name)
    return safe


def _possible_entries(broken: str) -> list[str]:
    """Split a broken list at whatever may have been meant to part its entries."""
    parts = re.split(r"""[\r\n\[\]{}【】,，、;；"'“”‘’=：]|:\s|(?<!\S)-""", broken)
    return [part.strip() for part in parts if part.strip()]
