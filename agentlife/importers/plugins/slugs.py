"""Which project one of agent-soul's cards belongs to. It is named by a folder's last part and a hash of the rest."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from agentlife.importers.plugins.dsh import working_folders
from agentlife.importers.source import Source
from agentlife.store.layout import file_name
from agentlife.store.projects.repository import project_name
from agentlife.store.records import Place


def hash_of(folder: str) -> str:
    """32-bit FNV-1a over UTF-16 units."""
    key, value = folder.lower().replace("\\", "/").rstrip("/"), 0x811C9DC5
    for unit in memoryview(key.encode("utf-16", "surrogatepass")).cast("H")[1:]:
        value = (value ^ unit) * 0x01000193 & 0xFFFFFFFF
    return f"{value:08x}"


def _base(slug: str) -> str:
    return project_name(re.sub(r"-[0-9a-f]{8}$", "", slug))


class Projects:
    def __init__(self, source: Source) -> None:
        self._source, self._home = source, source.home
        paths = source.files("agents/projects/*.md") + source.files("agents/memory/projects/*.json")
        self._bases = Counter(map(_base, {path.stem for path in paths}))
        self._places = {"": Place()}

    @cached_property
    def _folders(self) -> dict[str, str]:
        """A hash cannot be undone, but the folders that DSH has worked in can be tried."""
        named = (str(Path(folder).expanduser()) for folder in self._home.settings.projects.values())
        return {hash_of(folder): folder for folder in (*working_folders(self._source.root), *named)}

    def place(self, slug: str) -> Place:
        if slug not in self._places:
            self._places[slug] = self._find(slug)
        return self._places[slug]

    def _find(self, slug: str) -> Place:
        folder = self._folders.get(slug[-8:], "")
        place = self._home.place(folder) if Path(folder).is_absolute() else Place()
        if place.project:
            return place
        # Two folders of one name stay apart.
        name = _base(slug) if self._bases[_base(slug)] == 1 else project_name(slug)
        if name not in map(project_name, self._home.settings.projects):
            self._source.report.advise("project", name=name, folder=folder or "FOLDER")
        spaces = self._home.settings.spaces.items()
        listed = (file_name(space) for space, entries in spaces if name in map(project_name, entries))
        return replace(place, project=name, space=place.space or next(listed, ""))
