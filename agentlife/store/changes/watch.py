"""Hints from the operating system that a file changed, so that it is indexed before a prompt asks."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

# Without this filter, reading a file would count as a change and trigger itself.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]
_DEBOUNCE_SECONDS = 0.05
_RESCAN_SECONDS = 10.0
_RETRY_SECONDS = 1.0


class Watcher(events.FileSystemEventHandler):
    """Calls `hint` for each path at once, and `changed` after a burst and on a timer, since hints can be lost."""

    def __init__(self, root: Path, hint: Callable[[Path], None], changed: Callable[[], None]) -> None:
        self._root = root
        self._hint = hint
        self._changed = changed
        self._has_news = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True, name="agentlife-watcher")
        self._thread.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        path = Path(str(event.dest_path or event.src_path))
        if ".git" not in path.parts:
            self._hint(path)
            self._has_news.set()

    def stop(self) -> None:
        self._stopped.set()
        self._has_news.set()
        self._thread.join()

    def _run(self) -> None:
        observer = Observer()
        observer.start()
        while not self._stopped.is_set():
            # An emitter dies for good with its folder, and none starts when the system has no watches left.
            if not any(emitter.is_alive() for emitter in observer.emitters):
                observer.unschedule_all()
                with suppress(OSError):
                    observer.schedule(self, str(self._root), recursive=True, event_filter=_WRITES)
            self._changed()
            self._has_news.wait(
                _RESCAN_SECONDS if any(e.is_alive() for e in observer.emitters) else _RETRY_SECONDS
            )
            self._stopped.wait(_DEBOUNCE_SECONDS)
            self._has_news.clear()
        observer.stop()
        observer.join()
