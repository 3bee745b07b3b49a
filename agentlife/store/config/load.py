"""Loading `config.yaml`. Each machine keeps the last good values, for when the file is broken or missing."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from agentlife.settings import ISOLATING
from agentlife.store.config.fallback import Config, LastGood, still_valid, with_fallbacks
from agentlife.store.local_files import JsonFile
from agentlife.text.ids import digest


def last_good_config(path: Path) -> Config:
    """Return the settings that this machine last read, from its file at `path`."""
    return Config(still_valid(JsonFile(path, LastGood).read().values))


def read_config(data: bytes | None, path: Path) -> Config:
    """Return the settings that the file's bytes put in force, and update the last good values at `path`."""
    file = JsonFile(path, LastGood)
    last = file.read()
    no_digest = None if last.digest is None else ""
    if data:
        config, good = with_fallbacks(data, last)
        latest = LastGood(good, no_digest if config.problems else digest(data))
    else:  # It may be missing or empty for just a moment, as during a save or a sync.
        config = Config({name: last.values[name] for name in ISOLATING if name in last.values})
        latest = LastGood(_without_switches_on(last.values), no_digest)
    if latest != last:
        with suppress(OSError):
            file.write(latest)
    return config


def _without_switches_on(values: dict[str, Any]) -> dict[str, Any]:
    """Drop the switches that are on, lest a bad value bring back what deleting the file has ended."""
    return {
        name: _without_switches_on(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if value is not True
    }
