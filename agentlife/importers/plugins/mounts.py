"""The settings with which a plugin was mounted in DSH. They are not among its own files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentlife.importers.source import Shape, Source
from agentlife.store.markdown import yaml
from agentlife.system.folders import dsh_folder

_PATCHES = ("profiles/*/cordis.patch.yml", "cordis.patch.yml")


def dsh_of(source: Source) -> Path:
    """The DSH folder that its data lies in, else this machine's."""
    above = source.root.parent
    return above if any(source.files(sign, above) for sign in (*_PATCHES, "sessions/*/*/*")) else dsh_folder()


def config_of(source: Source, plugin: str, shape: type[Shape]) -> Shape:
    """A later row replaces an earlier one's config whole, as in DSH."""
    config, dsh = shape(), dsh_of(source)
    for path, text in (found for pattern in _PATCHES for found in source.texts(pattern, dsh)):
        try:
            for row in _rows(yaml.load(text), plugin):
                if row.get("config"):
                    config = source.shaped(row["config"], shape, "settings", source.name(path)) or config
        except yaml.BadYaml as error:
            source.report.count("settings", "unreadable", source.name(path), "unreadable", cause=error)
    return config


def _rows(patch: object, plugin: str) -> Iterator[dict[str, Any]]:
    for row in patch if isinstance(patch, list) else []:
        if isinstance(row, dict):
            yield from _rows(row.get("insert"), plugin)
            if plugin in f"{row.get('id')} {row.get('name')}":
                yield row
