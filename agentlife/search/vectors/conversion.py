"""Running the converter, and telling from any process how it is getting on.

It outlives whoever starts it, since a hook or a command ends long before it does. While it works it holds a lock and
keeps an empty note. A note without the lock means that it failed: with the cause in the note, or killed.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agentlife.search.vectors.hub import first_line
from agentlife.system.background import start_module
from agentlife.system.folders import make_private

if TYPE_CHECKING:
    from filelock import BaseFileLock

_RETRY_SECONDS = 3600


class Conversion:
    """The conversion of the model in one folder to a lexicon in another."""

    def __init__(self, model: Path, target: Path) -> None:
        self.model, self.target = model, target
        self._note = target / "unfinished.txt"
        self._last_file = target / "floor.npy"
        self._waiter: threading.Thread | None = None

    @property
    def is_done(self) -> bool:
        return self._last_file.exists()

    def failure(self) -> str | None:
        """Return why the last attempt failed, which is empty if it was killed. None if it did not, or is long ago."""
        with suppress(FileNotFoundError):
            if abs(time.time() - self._note.stat().st_mtime) < _RETRY_SECONDS and not self._is_locked():
                return self._note.read_text("utf-8")
        return None

    def start(self) -> None:
        """Start the converter, unless it is done, is running or has just failed."""
        if self.is_done or (self._waiter and self._waiter.is_alive()):
            return
        if self._is_locked() or self.failure() is not None:
            return
        process = start_module("agentlife.search.vectors.convert", self.model, self.target)

        def note_failure() -> None:
            if process.wait():  # It may have died before it could leave its note.
                with suppress(OSError):
                    self._note.touch()

        self._waiter = threading.Thread(target=note_failure, daemon=True)
        self._waiter.start()

    def wait(self) -> None:
        """Wait until no converter is running, whichever process started it."""
        if self._waiter:
            self._waiter.join()
        while not self.is_done and self._is_locked():
            time.sleep(0.1)

    def forget_failure(self) -> None:
        if self.failure() is not None:
            self._note.unlink(missing_ok=True)

    def discard(self) -> None:
        """Mark the result as unusable, so that the next `start` converts again."""
        self._last_file.unlink(missing_ok=True)
        self.forget_failure()

    def run(self, convert: Callable[[Path, Path], None]) -> None:
        """Do the work in this process, which is the converter's, unless another one was quicker."""
        with self._lock():
            if self.is_done:
                return
            self._note.write_bytes(b"")
            try:
                convert(self.model, self.target)
            except Exception as error:  # A folder can hold anything.
                self._note.write_text("" if isinstance(error, MemoryError) else first_line(error), "utf-8")
                raise
            self._note.unlink()

    def _lock(self) -> BaseFileLock:
        from filelock import FileLock  # noqa: PLC0415 (slow to load)

        return FileLock(make_private(self.target) / "convert.lock")

    def _is_locked(self) -> bool:
        try:
            with self._lock().acquire(timeout=0):
                return False
        except TimeoutError:
            return True
