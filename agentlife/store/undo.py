"""Recording what one thread changes in the home, so that it can be taken back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct

UNDO_FOLDER = "undo"
"""In the state folder. It holds text of the home, so a purge removes it."""


class FileChange(Struct, array_like=True):
    """A file's bytes before and after a write. None stands for no file."""

    space: str
    path: str
    before: bytes | None
    after: bytes | None


_recorded: ContextVar[list[FileChange] | None] = ContextVar("recorded", default=None)


@contextmanager
def recording(changes: list[FileChange]) -> Iterator[None]:
    """Add to this list every change that this thread makes meanwhile."""
    token = _recorded.set(changes)
    try:
        yield
    finally:
        _recorded.reset(token)


def note_change(change: FileChange) -> None:
    """Record a change, if a recording is on. Changes to a file that follow directly on each other count as one."""
    if (changes := _recorded.get()) is not None:
        earlier = next(
            (c for c in reversed(changes) if (c.space, c.path) == (change.space, change.path)), None
        )
        if earlier and earlier.after == change.before:
            earlier.after = change.after
        else:
            changes.append(change)
