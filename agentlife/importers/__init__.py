"""Moving in. A reader describes what a plugin kept, and one writer files that description into the home."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import UTC, tzinfo
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.system.clock import is_system_time
from agentlife.system.folders import dsh_folder

if TYPE_CHECKING:
    from agentlife.importers.chat import Progress
    from agentlife.importers.report import Report
    from agentlife.memory.learn.learner import Learner
    from agentlife.store.home import Home


class _Plugin(Struct, frozen=True):
    folder: str
    """Its usual place in DSH's folder."""
    signs: tuple[str, ...]
    """Patterns, of which one matches in a folder of its data."""


PLUGINS = {
    "her-memory": _Plugin("memory", ("_shared", "_*/*.md", "_*/state.json", "_*/topics", "人设文件.txt")),
    "agent-soul": _Plugin("", ("agents/memory", "agents/diary", "agents/persona.json", "agents/notes")),
    "life-innovation": _Plugin(
        "", ("state/life-innovation.sqlite", "state/jingjing.sqlite", "state/home-db.txt")
    ),
    "plugin-life": _Plugin("dsh-plugin-life", ("life.db", "captain.db", "user_profile.md")),
    "dsh": _Plugin("", ("sessions/*/*/session*.jsonl*",)),
}


def usual_place(name: str) -> Path:
    if name != "life-innovation":
        return dsh_folder() / PLUGINS[name].folder
    named = os.environ.get("LIFE_INNOVATION_HOME") or os.environ.get("JINGJING_HOME")
    return Path(named or "D:/life-innovation-home").expanduser()


def _holds(name: str, folder: Path) -> bool:
    try:
        return any(next(folder.glob(sign), None) for sign in PLUGINS[name].signs)
    except OSError:
        return False


def noticed() -> list[tuple[str, Path]]:
    """What `agentlife import NAME PATH` would find in the usual places."""
    return [(name, usual_place(name)) for name in PLUGINS if _holds(name, usual_place(name))]


def locate(name: str, given: Path | None) -> Path:
    """People also name DSH's folder, or something a little below the right one."""
    path = (given or usual_place(name)).expanduser().absolute()
    near = (path, path / PLUGINS[name].folder, *path.parents[:2]) if path.exists() else ()
    for folder in near:
        is_inside = folder not in path.parents or _is_part(name, path.relative_to(folder))
        if is_inside and _holds(name, folder):
            return folder
    raise AgentlifeError("imports.not_found", name=name, path=path, sign=PLUGINS[name].signs[0])


def _is_part(name: str, below: Path) -> bool:
    return any(Path(below.parts[0]).match(sign.partition("/")[0]) for sign in PLUGINS[name].signs)


def _local_zone(home: Home) -> tzinfo:
    """The system clock carries only today's offset, and old data needs the zone's rules."""
    now = home.now()
    if is_system_time(now):
        from tzlocal import get_localzone

        try:
            return get_localzone()
        except (LookupError, ValueError) as error:
            raise AgentlifeError("imports.no_zone") from error
    return now.tzinfo or UTC


def move_in(
    name: str,
    folder: Path,
    home: Home,
    learner_of: Callable[[str], Learner],
    *,
    zone: tzinfo | None = None,
    dry_run: bool = False,
    progress: Progress = iter,
) -> Report:
    """`folder` is what `locate` gave, and `learner_of` gives a space's learner by the space's name."""
    from agentlife.importers.destination import Destination
    from agentlife.importers.report import Report
    from agentlife.importers.source import Source
    from agentlife.importers.writer import write

    report = Report(home.language)
    reader = import_module(f"{__name__}.plugins.{name.replace('-', '_')}")
    found = reader.read(Source(folder, zone or _local_zone(home), home, report))
    with home.thread_lock:
        if not dry_run:
            home.create()
        write(found, Destination(home, learner_of, dry_run=dry_run), report, progress)
    return report
