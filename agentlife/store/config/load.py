"""Loading `config.yaml`. Each machine keeps the last good values, which also spares it reading the file twice."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from agentlife.errors import Problem
from agentlife.settings import ISOLATING, Settings
from agentlife.store.local_files import JsonFile
from agentlife.text.ids import digest

CONFIG = "config.yaml"
EVERYWHERE = "*"
_READER = b"2"
"""Part of the digest. Change it when the same file is to be read in another way."""


class Config(msgspec.Struct):
    values: dict[str, Any] = {}
    problems: list[Problem] = []
    doubtful: str = ""
    """Broken text that may name a folder as isolated, or `EVERYWHERE`."""

    @property
    def settings(self) -> Settings:
        return msgspec.convert(self.values, Settings, strict=False)


class LastGood(msgspec.Struct):
    values: dict[str, Any] = {}
    digest: str | None = None
    """Of the flawless file that gave these values. Empty if it has changed, and None if there never was one."""


def last_good_config(path: Path) -> Config:
    from agentlife.store.config.fallback import still_valid

    return Config(still_valid(JsonFile(path, LastGood).read().values))


def read_config(data: bytes | None, path: Path) -> Config:
    notebook = JsonFile(path, LastGood)
    last = notebook.read()
    if data:
        mark = digest(_READER + data)
        with suppress(msgspec.ValidationError):
            if last.digest == mark and (config := Config(last.values)).settings:
                return config
        from agentlife.store.config.fallback import with_fallbacks

        config, good = with_fallbacks(data, last)
        latest = LastGood(good, (last.digest and "") if config.problems else mark)
    else:  # It may be missing or empty for just a moment, as during a save or a sync.
        config = Config({name: last.values[name] for name in ISOLATING if name in last.values})
        latest = LastGood(_without_switches_on(last.values), last.digest and "")
    if latest != last:
        with suppress(OSError):
            notebook.write(latest)
    return config


def _without_switches_on(values: dict[str, Any]) -> dict[str, Any]:
    """Drop the switches that are on, lest a bad value bring back what deleting the file has ended."""
    return {
        name: _without_switches_on(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if value is not True
    }
