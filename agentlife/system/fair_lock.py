"""The lock by which one thread at a time works on a home. It is released while waiting for a model or the web."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class FairLock:
    """A re-entrant lock that goes to a waiting thread before its last holder can have it again."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._next_in_line = threading.Lock()
        self._held = threading.local()

    def __enter__(self) -> None:
        if depth := getattr(self._held, "depth", 0):
            self._lock.acquire()
        else:
            # A waiting thread holds this, so one that has just released the lock cannot retake it first.
            with self._next_in_line:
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
