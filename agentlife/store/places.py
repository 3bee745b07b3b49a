"""Which project and which space a working folder belongs to."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from agentlife.base.settings import Settings
from agentlife.store.config import EVERYWHERE
from agentlife.store.layout import file_name, folded
from agentlife.store.records import IGNORED, Place

UNSORTED = "_unsorted"
"""The space of a folder that a broken setting may have meant to isolate."""
_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE)


def project_name(name: str) -> str:
    return folded(file_name(name))


def _repository_name(root: Path) -> str:
    """Read from the files, because starting git would cost more than the rest of a prompt."""
    git, name = root / ".git", root.name
    with suppress(OSError, ValueError):
        if git.is_file():  # A worktree or a submodule.
            git = root / git.read_text("utf-8").removeprefix("gitdir:").strip()
            if (git / "commondir").exists():
                git = (git / (git / "commondir").read_text("utf-8").strip()).resolve()
                name = git.parent.name
        remotes = dict(_REMOTE.findall((git / "config").read_text("utf-8")))
        if url := remotes.get("origin") or next(iter(remotes.values()), ""):
            name = re.split(r"[/:\\]", url.strip().rstrip("/\\").removesuffix(".git").rstrip("/\\"))[-1]
    return project_name(name)


def _folder(written: str) -> str:
    return folded(os.path.realpath(os.path.expanduser(os.path.expandvars(written))))


def find_place(cwd: str | os.PathLike[str] | None, settings: Settings, doubtful: str = "") -> Place:
    if cwd is None:
        return Place()
    here = Path(os.path.realpath(os.path.expanduser(cwd)))
    named = {_folder(folder): project_name(name) for name, folder in settings.projects.items()}
    spaces = {
        _folder(entry) if re.search(r"[/\\~]", entry) else project_name(entry): file_name(space)
        for space, entries in [*settings.spaces.items(), (IGNORED, settings.ignored)]
        for entry in entries
    }
    project = root = space = ""
    names: list[str] = []
    for folder in (here, *here.parents):
        name = named.get(folded(str(folder)), "")
        if not name and os.path.exists(os.path.join(folder, ".git")):
            name = _repository_name(folder)
        if name and not project:
            project, root = name, str(folder)
        own_name = project_name(folder.name)
        space = space or spaces.get(folded(str(folder))) or spaces.get(name) or spaces.get(own_name, "")
        names += filter(None, (name, folded(folder.name)))
        if project and not (spaces or doubtful):
            break
    if doubtful and not space:
        mentions = (rf"(?<![\w-]){re.escape(name)}[/\\]*(?![\w/\\-])" for name in names)
        if doubtful == EVERYWHERE:
            space = IGNORED
        elif any(re.search(mention, folded(doubtful)) for mention in mentions):
            space = UNSORTED
    return Place(space, project, root, str(here))
