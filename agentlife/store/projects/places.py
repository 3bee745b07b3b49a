"""Which project and which space a working folder belongs to."""

from __future__ import annotations

import os
import re
from pathlib import Path

from agentlife.settings import Settings
from agentlife.store.config.fallback import EVERYWHERE
from agentlife.store.layout import file_name, folded
from agentlife.store.projects.names import ProjectNames
from agentlife.store.projects.repository import project_name, read_repository
from agentlife.store.records import IGNORED, Place

UNSORTED = "_unsorted"
"""The space of a folder that a broken setting may have meant to isolate."""


def _normal_folder(written: str) -> str:
    return folded(os.path.realpath(os.path.expanduser(os.path.expandvars(written))))


class Places:
    """Finds the place of a working folder under one state of the settings."""

    def __init__(self, projects: ProjectNames, settings: Settings, doubtful: str) -> None:
        self._projects, self._doubtful = projects, doubtful
        self._project_by_folder = {
            _normal_folder(folder): project_name(name) for name, folder in settings.projects.items()
        }
        self._space_by_entry = {
            _normal_folder(entry) if re.search(r"[/\\~]", entry) else project_name(entry): file_name(space)
            for space, entries in [*settings.spaces.items(), (IGNORED, settings.ignored)]
            for entry in entries
        }

    def find(self, cwd: str | os.PathLike[str]) -> Place:
        here = Path(os.path.realpath(os.path.expanduser(cwd)))
        for folder in (here, *here.parents):
            if names := self._project_at(folder):
                return Place(self._space(here), project=names[0], root=str(folder), cwd=str(here))
        return Place(self._space(here), cwd=str(here))

    def _project_at(self, folder: Path) -> list[str]:
        """Return the names of the project that begins in this folder, if one does."""
        name = self._project_by_folder.get(folded(str(folder)))
        if not os.path.exists(os.path.join(folder, ".git")):
            return [name] if name else []
        repository = read_repository(folder)
        name = name or self._project_by_folder.get(folded(str(repository.folder)))
        return [name] if name else self._projects.names(repository)

    def _space(self, here: Path) -> str:
        """Return a folder's space. A worktree is in its repository's, wherever it lies, unless it is ignored."""
        if not (self._space_by_entry or self._doubtful):
            return ""
        space = self._listed_space(here)
        for folder in (here, *here.parents) if space != IGNORED else ():
            if os.path.isfile(folder / ".git") and (main := read_repository(folder).folder) != folder:
                return self._listed_space(main / here.relative_to(folder)) or space
        return space

    def _listed_space(self, here: Path) -> str:
        """Return the space of the nearest folder or project that the settings list."""
        names: list[str] = []
        for folder in (here, *here.parents):
            own = self._project_at(folder)
            for key in (folded(str(folder)), *own, project_name(folder.name)):
                if key in self._space_by_entry:
                    return self._space_by_entry[key]
            names += filter(None, (*own, folded(folder.name)))
        mentions = (rf"(?<![\w-]){re.escape(name)}[/\\]*(?![\w/\\-])" for name in names)
        if self._doubtful == EVERYWHERE:
            return IGNORED
        return UNSORTED if any(re.search(mention, folded(self._doubtful)) for mention in mentions) else ""
