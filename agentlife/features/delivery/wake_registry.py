"""Which processes can wake a conversation."""

from __future__ import annotations

import os
from contextlib import suppress

from filelock import FileLock

from agentlife.store.store import Store
from agentlife.system.folders import make_private


class WakeRegistry:
    """A lock file for each process. It holds the lock for as long as it lives, so a crash leaves no stale entry."""

    def __init__(self, store: Store) -> None:
        self._folder = store.local / "wakers"
        self.name = os.urandom(6).hex()
        self._lock = FileLock(self._folder / self.name, thread_local=False)

    def join(self) -> None:
        if not self._lock.is_locked:
            make_private(self._folder)
            self._lock.acquire()

    def others(self) -> set[str]:
        """Return the names of the other processes, and delete the files of those that have ended."""
        running = set()
        for path in self._folder.glob("*"):
            try:
                FileLock(path).acquire(blocking=False).lock.release()
            except TimeoutError:
                running.add(path.name)
            else:
                with suppress(OSError):
                    path.unlink()
        return running - {self.name}
