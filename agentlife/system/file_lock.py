"""Locks between processes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock


def file_lock(path: Path) -> BaseFileLock:
    """Return a lock on this file, not yet taken."""
    from filelock import FileLock  # noqa: PLC0415 - It is slow to load, and reading needs no lock.

    return FileLock(path)
