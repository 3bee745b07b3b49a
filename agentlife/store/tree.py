"""A home as whole files, for merges and backups."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from agentlife.errors import AgentlifeError
from agentlife.store import files
from agentlife.store.home import Home

Files = Mapping[str, bytes]
"""Contents by path from the home, with forward slashes."""

_LEFT_OUT = re.compile(r"\.git$|\.agentlife-\w+\.tmp$|\.DS_Store$")
# On Windows "git~1" and ".git." are `.git` too, a colon names a drive, and "nul" is a device in any folder.
_UNSAFE = re.compile(r"[. ]*$|(\.git|git~1)[. ]*$|.*[\\\0]|[a-z]:", re.IGNORECASE | re.DOTALL)
_UNSAFE_ON_WINDOWS = re.compile(r".*:|(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE | re.DOTALL)


def in_space(path: str) -> tuple[str, str]:
    """Split a path into the folder of its space ("" or "spaces/NAME/") and the path from there."""
    parts = path.split("/", 2)
    return (f"spaces/{parts[1]}/", parts[2]) if len(parts) == 3 and parts[0] == "spaces" else ("", path)


def is_safe_path(path: str) -> bool:
    """Return whether a path that came from elsewhere stays in the home, and out of its git repository."""
    rules = [_UNSAFE, _UNSAFE_ON_WINDOWS] if os.name == "nt" else [_UNSAFE]
    return not any(rule.match(part) for part in path.split("/") for rule in rules)


def walk(root: Path, folder: str = "", above: tuple[Path, ...] = ()) -> Iterator[tuple[str, os.stat_result]]:
    """Yield every file with its stat, also behind symlinks, except the git repository and unfinished writes."""
    real = (root / folder).resolve()
    if real in above or not real.is_dir():
        return
    with os.scandir(real) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if not _LEFT_OUT.match(entry.name):
            if entry.is_dir():
                yield from walk(root, f"{folder}{entry.name}/", (*above, real))
            elif entry.is_file():
                yield folder + entry.name, entry.stat()


def read(root: Path, paths: Iterable[str] | None = None) -> dict[str, bytes]:
    """Return the contents of these files, or of all. Missing ones are left out."""
    found = {}
    for path in [path for path, _ in walk(root)] if paths is None else paths:
        try:
            found[path] = (root / path).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            continue
        except OSError as error:
            raise AgentlifeError("store.cannot_read", path=root / path, cause=error.strerror) from error
    return found


def swap(home: Home, path: str, old: bytes | None, new: bytes | None) -> bool:
    """Turn a file from `old` into `new` (None: no file). Return False if it no longer holds `old`."""
    if not is_safe_path(path):
        raise AgentlifeError("store.outside", path=path)
    target = home.root / path
    with files.reporting_write_errors(path):
        if new is not None:
            return files.swap(target, old, new)
        if is_unchanged := files.read_bytes(target) == old:
            target.unlink(missing_ok=True)
        return is_unchanged


def links_on(root: Path, path: str) -> list[Path]:
    """Return the symlinks that a write to this path would pass through."""
    steps = [*reversed(Path(path).parents[:-1]), Path(path)]
    return [root / step for step in steps if (root / step).is_symlink()]


def names(folder: Path) -> list[str]:
    """Return the names in a folder, or none if it cannot be listed."""
    try:
        return os.listdir(folder)
    except OSError:
        return []
