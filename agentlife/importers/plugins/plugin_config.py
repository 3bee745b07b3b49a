"""The settings that DSH gave a plugin. They stand in DSH's patch files, not among the plugin's own."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentlife.importers.source import Shape, SourceFolder
from agentlife.store.markdown import yaml
from agentlife.system.folders import dsh_folder

_PATCHES = ("profiles/*/cordis.patch.yml", "cordis.patch.yml")


def dsh_folder_of(source: SourceFolder) -> Path:
    """Return the DSH folder that the plugin's data lies in, else this machine's."""
    above = source.root.parent
    return (
        above
        if any(source.files(pattern, above) for pattern in (*_PATCHES, "sessions/*/*/*"))
        else dsh_folder()
    )


def config_of(source: SourceFolder, plugin: str, shape: type[Shape]) -> Shape:
    """Return a plugin's settings. A later row replaces an earlier one's config whole, as in DSH."""
    config = shape()
    dsh = dsh_folder_of(source)
    for path, text in (found for pattern in _PATCHES for found in source.texts(pattern, dsh)):
        try:
            for row in _rows(yaml.load(text), plugin):
                if row.get("config"):
                    config = source.convert(row["config"], shape, "settings", source.where(path)) or config
        except yaml.BadYaml as error:
            source.report.count("settings", "unreadable", source.where(path), "unreadable", cause=error)
    return config


def _rows(patch: object, plugin: str) -> Iterator[dict[str, Any]]:
    """Yield the rows of a patch file that name the plugin, also nested ones."""
    for row in patch if isinstance(patch, list) else []:
        if isinstance(row, dict):
            yield from _rows(row.get("insert"), plugin)
            if plugin in f"{row.get('id')} {row.get('name')}":
                yield row
