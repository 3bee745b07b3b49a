"""Which project one of agent-soul's cards belongs to.

A card's file is named by a slug: the last part of the project's folder, and a hash of the whole path.
"""

from __future__ import annotations

import re
from collections import Counter
from functools import cache, cached_property
from pathlib import Path

from msgspec.structs import replace

from agentlife.importers.plugins.dsh import working_folders
from agentlife.importers.source import SourceFolder
from agentlife.store.layout import file_name
from agentlife.store.projects.repository import project_name
from agentlife.store.records import Place


def hash_of(folder: str) -> str:
    """Return agent-soul's hash of a folder: 32-bit FNV-1a over UTF-16 units."""
    key = folder.lower().replace("\\", "/").rstrip("/")
    value = 0x811C9DC5
    for unit in memoryview(key.encode("utf-16", "surrogatepass")).cast("H")[1:]:
        value = (value ^ unit) * 0x01000193 & 0xFFFFFFFF
    return f"{value:08x}"


def _name_in(slug: str) -> str:
    """Return the project name of a slug without its hash."""
    return project_name(re.sub(r"-[0-9a-f]{8}$", "", slug))


class CardProjects:
    """`place(slug)` returns the project and space of a card. The empty slug stands for the global card."""

    def __init__(self, source: SourceFolder) -> None:
        self._source = source
        self._home = source.home
        paths = source.files("agents/projects/*.md") + source.files("agents/memory/projects/*.json")
        self._name_counts = Counter(map(_name_in, {path.stem for path in paths}))
        self.place = cache(lambda slug: self._find(slug) if slug else Place())

    @cached_property
    def _folders(self) -> dict[str, str]:
        """The known folders by hash. A hash cannot be undone, but the folders that DSH has worked in can be tried."""
        named = (str(Path(folder).expanduser()) for folder in self._home.settings.projects.values())
        return {hash_of(folder): folder for folder in (*working_folders(self._source.root), *named)}

    def _find(self, slug: str) -> Place:
        folder = self._folders.get(slug[-8:], "")
        place = self._home.place(folder) if Path(folder).is_absolute() else Place()
        if place.project:
            return place
        # Two folders of one name stay apart.
        name = _name_in(slug) if self._name_counts[_name_in(slug)] == 1 else project_name(slug)
        if name not in map(project_name, self._home.settings.projects):
            self._source.report.advise("project", name=name, folder=folder or "FOLDER")
        spaces = self._home.settings.spaces.items()
        listed = (file_name(space) for space, entries in spaces if name in map(project_name, entries))
        return replace(place, project=name, space=place.space or next(listed, ""))
