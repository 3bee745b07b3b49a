"""Where things are on this machine."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs

from agentlife.text.ids import derived_id


def dsh_folder() -> Path:
    return Path(os.environ.get("DSH_HOME") or "~/.dsh").expanduser()


def cache_folder(home: Path | None = None) -> Path:
    """Return the folder of files that are safe to delete. With a home, return that home's part."""
    return _part_for_home(platformdirs.user_cache_path("agentlife", appauthor=False), home)


def state_folder(home: Path | None = None) -> Path:
    """Return the folder of what belongs to this machine and must not be synced. With a home, return its part."""
    return _part_for_home(platformdirs.user_state_path("agentlife", appauthor=False), home)


def backup_folder(home: Path) -> Path:
    return platformdirs.user_data_path("agentlife", appauthor=False) / "backups" / state_folder(home).name


def _part_for_home(folder: Path, home: Path | None) -> Path:
    return folder / "homes" / derived_id(os.path.normcase(home.resolve())) if home else folder


def chosen_home_file() -> Path:
    """Return the file that names the folder chosen with `agentlife home DIR`. Each DSH has its own."""
    return dsh_folder() / "agentlife-home.txt"


def find_home(given: str | os.PathLike[str] | None = None) -> Path:
    """Return the home: the given folder, `$AGENTLIFE_HOME`, the chosen one, or else the one in DSH's folder."""
    named = given or os.environ.get("AGENTLIFE_HOME")
    if not named and chosen_home_file().exists():
        named = chosen_home_file().read_text("utf-8-sig").strip()
    return Path(named or dsh_folder() / "agentlife").expanduser().absolute()


def make_private(folder: Path) -> Path:
    """Create a folder, and any missing ones above it, for the owner alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
