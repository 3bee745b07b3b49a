"""The backup that is written once a day without being asked for."""

from __future__ import annotations

import time
from pathlib import Path

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.local_files import JsonFile
from agentlife.sync.backups import write_archive
from agentlife.system.folders import backup_folder
from agentlife.text.ids import derived_id

_LARGE_HOME = 1_000_000
"""Bytes, with each file counted as `_COST_OF_A_FILE` more than its size."""
_COST_OF_A_FILE = 10_000
_PAUSE_IF_LARGE = 3600
_RETRY_AFTER = 600
"""Both in seconds."""


class _LastBackup(Struct):
    day: str = ""
    """The day last looked at."""
    fingerprint: str = ""
    """A hash of the names and stats of the files in the last backup."""
    next_at: float = 0
    """In real time, so that a clock that is set forward day by day does not have a large home packed each time."""


def daily_backups(home: Home) -> list[Path]:
    """Return the daily backups, oldest first."""
    return sorted(backup_folder(home.root).glob("daily-*.zip"))


class DailyBackup:
    """Writes the daily backup, and deletes the oldest ones."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._last_backup = JsonFile(home.local / "backup.json", _LastBackup)
        self._failure: tuple[float, AgentlifeError] | None = None

    def write_if_due(self) -> None:
        """Write today's backup, unless that is done.

        After a failure it raises the same error for a while, instead of packing the home at every tick.
        """
        if self._failure and time.monotonic() < self._failure[0]:
            raise self._failure[1].with_traceback(None)
        last = self._last_backup.read()
        today = self.home.now().date().isoformat()
        if last.day == today or 0 < last.next_at - time.time() <= _PAUSE_IF_LARGE:
            return
        try:
            self._write(last, today)
        except (AgentlifeError, OSError) as error:
            if isinstance(error, OSError):
                error = AgentlifeError("backup.failed", path=error.filename or "", cause=error.strerror)
            self._failure = time.monotonic() + _RETRY_AFTER, error
            raise error from None

    def _write(self, last: _LastBackup, today: str) -> None:
        """Write a backup. Skip a home that is unchanged or holds nothing, so that it pushes out no better one."""
        home = self.home
        stats = [(path, found.st_size, found.st_mtime_ns) for path, found in tree.walk(home.root)]
        if not any(path.lower().endswith(".md") for path, _, _ in stats):
            return
        last.day = today
        target = backup_folder(home.root) / f"daily-{today}.zip"
        if (fingerprint := derived_id(ascii(stats))) != last.fingerprint and not target.exists():
            write_archive(home, target)
            is_large = sum(size + _COST_OF_A_FILE for _, size, _ in stats) > _LARGE_HOME
            last = _LastBackup(today, fingerprint, time.time() + _PAUSE_IF_LARGE if is_large else 0)
            others = [path for path in daily_backups(home) if path != target]
            for path in others[: max(0, len(others) + 1 - home.settings.backup.keep)]:
                path.unlink(missing_ok=True)
        self._last_backup.write(last)
