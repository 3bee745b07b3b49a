"""One thread at a time works on a home, and steps aside while it waits for a model or the network."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class FairLock:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._door = threading.Lock()
        self._held = threading.local()

    def __enter__(self) -> None:
        if depth := getattr(self._held, "depth", 0):
            self._lock.acquire()
        else:
            # Whoever waits holds the door, so a thread that steps aside cannot push back in first.
            with self._door:
                self._lock.acquire()
        self._held.depth = depth + 1

    def __exit__(self, *_: object) -> None:
        self._held.depth -= 1
        self._lock.release()

    @contextmanager
    def released(self) -> Iterator[None]:
        """Let other threads in. Whatever was read before may have changed afterwards."""
        depth = getattr(self._held, "depth", 0)
        for _ in range(depth):
            self.__exit__()
        try:
            yield
        finally:
            for _ in range(depth):
                self.__enter__()
