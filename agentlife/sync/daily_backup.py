"""The backup that is written by itself."""

from __future__ import annotations

import time
from pathlib import Path

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.local_files import JsonFile
from agentlife.system.folders import backup_folder
from agentlife.text.ids import derived_id

_LIGHT = 1_000_000
_WEIGHT_OF_A_FILE = 10_000
_PAUSE = 3600
_RETRY_AFTER = 600


class _Last(Struct):
    day: str = ""
    """The day last looked at."""
    fingerprint: str = ""
    next_at: float = 0
    """In real time, so that a clock that is set forward day by day does not have a large home packed each time."""


def daily_backups(home: Home) -> list[Path]:
    """Oldest first."""
    return sorted(backup_folder(home.root).glob("daily-*.zip"))


class DailyBackup:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._notebook = JsonFile(home.local / "backup.json", _Last)
        self._failure: tuple[float, AgentlifeError] | None = None

    def write_if_due(self) -> None:
        """After a failure it raises the same error for a while, instead of packing the home at every tick."""
        if self._failure and time.monotonic() < self._failure[0]:
            raise self._failure[1].with_traceback(None)
        last, today = self._notebook.read(), self.home.now().date().isoformat()
        if last.day == today or 0 < last.next_at - time.time() <= _PAUSE:
            return
        try:
            self._write(last, today)
        except (AgentlifeError, OSError) as error:
            if isinstance(error, OSError):
                error = AgentlifeError("backup.failed", path=error.filename or "", cause=error.strerror)
            self._failure = time.monotonic() + _RETRY_AFTER, error
            raise error from None

    def _write(self, last: _Last, today: str) -> None:
        """A home that has not changed, or holds nothing, is skipped, so that it pushes out no better backup."""
        home = self.home
        stamps = [(path, found.st_size, found.st_mtime_ns) for path, found in tree.walk(home.root)]
        if not any(path.lower().endswith(".md") for path, _, _ in stamps):
            return
        last.day, target = today, backup_folder(home.root) / f"daily-{today}.zip"
        if (fingerprint := derived_id(ascii(stamps))) != last.fingerprint and not target.exists():
            from agentlife.sync.backups import write_archive

            write_archive(home, target)
            is_heavy = sum(size + _WEIGHT_OF_A_FILE for _, size, _ in stamps) > _LIGHT
            last = _Last(today, fingerprint, time.time() + _PAUSE if is_heavy else 0)
            others = [path for path in daily_backups(home) if path != target]
            for path in others[: max(0, len(others) + 1 - home.settings.backup.keep)]:
                path.unlink(missing_ok=True)
        self._notebook.write(last)
