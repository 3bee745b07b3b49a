"""Moving the home, or joining one that is already there."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agentlife.errors import AgentlifeError
from agentlife.store import files
from agentlife.store.home import Home
from agentlife.store.layout import is_empty
from agentlife.system.folders import backup_folder, chosen_home_file, make_private, state_folder


def choose_home(home: Home, target: Path) -> bool:
    """Use this folder as the home from now on, and return whether the present home was moved there.

    Nothing moves if a home is there already, or if there is nothing to move.
    """
    target = target.expanduser().resolve()
    source = home.root.resolve()
    if target != source and target.is_relative_to(source):
        raise AgentlifeError("setup.inside_itself", path=target)
    is_taken = target.exists() and not is_empty(target)
    if is_taken and not any((target / name).exists() for name in ("format.json", "core.md", "inbox.md")):
        raise AgentlifeError("setup.not_a_home", path=target, example=target / "agentlife")
    if is_taken or home.is_missing or not source.exists():
        files.write(chosen_home_file(), f"{target}\n".encode())
        return False
    with home.locked():
        # Copied, chosen and only then removed, so that an interruption leaves a whole home in use.
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
        _keep_outward_links(source, target)
        shutil.copytree(
            home.local, state_folder(target), dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.lock")
        )
        files.write(chosen_home_file(), f"{target}\n".encode())
        shutil.rmtree(source, onerror=_remove_read_only)
    for backup in backup_folder(source).glob("*"):
        shutil.move(backup, make_private(backup_folder(target)) / backup.name)
    for folder in (home.local, home.cache):
        shutil.rmtree(folder, ignore_errors=True)
    return True


def _keep_outward_links(source: Path, target: Path) -> None:
    """Make the copied links that lead out of the home absolute. Relative ones would lead nowhere from there."""
    for link in filter(Path.is_symlink, source.rglob("*")):
        destination = Path(os.path.normpath(link.parent / link.readlink()))
        if not destination.is_relative_to(source):
            copy = target / link.relative_to(source)
            copy.unlink()
            copy.symlink_to(destination, destination.is_dir())


def _remove_read_only(_: Callable[..., object], path: str, __: object) -> None:
    """Remove a file that `rmtree` could not. Git's objects are read-only, and Windows does not remove those."""
    with suppress(OSError):
        if not os.path.islink(path):
            os.chmod(path, 0o700)
        os.unlink(path)
