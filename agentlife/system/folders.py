"""Where things are on this machine."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs

from agentlife.text.ids import derived_id


def dsh_folder() -> Path:
    return Path(os.environ.get("DSH_HOME") or "~/.dsh").expanduser()


def cache_folder(home: Path | None = None) -> Path:
    """Safe to delete. With a home, the part that is that home's alone."""
    return _part(platformdirs.user_cache_path("agentlife", appauthor=False), home)


def state_folder(home: Path | None = None) -> Path:
    """What belongs to this machine and must not be synced. With a home, that home's part."""
    return _part(platformdirs.user_state_path("agentlife", appauthor=False), home)


def backup_folder(home: Path) -> Path:
    return platformdirs.user_data_path("agentlife", appauthor=False) / "backups" / state_folder(home).name


def _part(folder: Path, home: Path | None) -> Path:
    return folder / "homes" / derived_id(os.path.normcase(home.resolve())) if home else folder


def chosen_home_file() -> Path:
    """Holds the folder chosen with `agentlife home DIR`. It lies in DSH's folder, so each DSH has its own."""
    return dsh_folder() / "agentlife-home.txt"


def find_home(given: str | os.PathLike[str] | None = None) -> Path:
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
