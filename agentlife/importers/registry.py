"""The table of importers, and where the data of each is found."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.importers.imported_data import ImportedData
from agentlife.importers.plugins import agent_soul, dsh, her_memory, life_innovation, plugin_life
from agentlife.importers.source import SourceFolder
from agentlife.system.folders import dsh_folder


class Importer(Struct, frozen=True, kw_only=True):
    """How to find and read one program's data."""

    read: Callable[[SourceFolder], ImportedData]
    help: str
    """The English help of its command. Other languages have theirs under `help.commands`."""
    patterns: tuple[str, ...]
    """Globs, of which at least one matches in a folder of its data. An error message names the first."""
    base: Callable[[], Path] = dsh_folder
    folder: str = ""
    """Its usual place, below `base`."""

    @property
    def usual_place(self) -> Path:
        return self.base() / self.folder

    def has_data_in(self, folder: Path) -> bool:
        try:
            return any(next(folder.glob(pattern), None) for pattern in self.patterns)
        except OSError:
            return False

    def owns(self, relative: Path) -> bool:
        """Return whether a path below its folder starts as one of its patterns does."""
        return any(Path(relative.parts[0]).match(pattern.partition("/")[0]) for pattern in self.patterns)


IMPORTERS = {
    "her-memory": Importer(
        read=her_memory.read,
        help="Import her-memory's stores, persona and mood. PATH defaults to memory/ in DSH's folder.",
        patterns=("_shared", "_*/*.md", "_*/state.json", "_*/topics", "人设文件.txt"),
        folder="memory",
    ),
    "agent-soul": Importer(
        read=agent_soul.read,
        help="Import agent-soul's cards, diaries, goals, notes and mood. PATH defaults to DSH's folder.",
        patterns=("agents/memory", "agents/diary", "agents/persona.json", "agents/notes"),
    ),
    "life-innovation": Importer(
        read=life_innovation.read,
        help="Import life-innovation's talk, facts, diaries and books. PATH defaults to its usual home.",
        patterns=(*life_innovation.DATABASES, life_innovation.DATABASE_POINTER),
        base=life_innovation.usual_home,
    ),
    "plugin-life": Importer(
        read=plugin_life.read,
        help="Import plugin-life's facts and reading. PATH defaults to dsh-plugin-life/ in DSH's folder.",
        patterns=("life.db", "captain.db", "user_profile.md"),
        folder="dsh-plugin-life",
    ),
    "dsh": Importer(
        read=dsh.read,
        help="Log DSH's past conversations and learn from them. PATH defaults to DSH's folder.",
        patterns=(dsh.LOGS,),
    ),
}


def in_usual_places() -> list[tuple[str, Path]]:
    """Return the name and folder of each program whose data lies in its usual place."""
    return [(name, one.usual_place) for name, one in IMPORTERS.items() if one.has_data_in(one.usual_place)]


def locate(name: str, given: Path | None) -> Path:
    """Return the folder of a program's data. People also name DSH's folder, or a path a little below the right one."""
    importer = IMPORTERS[name]
    path = (given or importer.usual_place).expanduser().absolute()
    above = [folder for folder in path.parents[:2] if importer.owns(path.relative_to(folder))]
    for folder in (path, path / importer.folder, *above):
        if path.exists() and importer.has_data_in(folder):
            return folder
    raise AgentlifeError("imports.not_found", name=name, path=path, sign=importer.patterns[0])
