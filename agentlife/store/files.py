"""Reading and writing files so that a crash, a full disk or an editor saving at the same time loses nothing."""

from __future__ import annotations

import errno
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from agentlife.errors import AgentlifeError
from agentlife.system.folders import make_private

Result = TypeVar("Result")
FileStat = tuple[int, int, int, int]
"""A file's modification time, change time, size and inode. A plain tuple, since a scan makes thousands."""
UNSURE: FileStat = (0, 0, 0, 0)
"""Equals no real stat, so a file that is remembered with it is read again."""
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
_ROUND_TIME_NS = 10_000_000
"""Times that are multiples of this come from a file system with a coarse clock, such as FAT."""
_APPEND_LIMIT = 64 * 1024
_BINARY = getattr(os, "O_BINARY", 0)
_WRITE_PAUSES = 0.01, 0.03, 0.1, 0.2, 0.5
_READ_PAUSES = (0.001, 0.005, 0.02) if os.name == "nt" else ()


def stat_of(file: str | Path | os.DirEntry[str]) -> FileStat | None:
    """Return a file's stat, or None if it is missing. The change time shows an edit that kept the other time."""
    try:
        found = file.stat() if isinstance(file, os.DirEntry) else os.stat(file)
    except OSError:
        return None
    # On Windows, the stat from a folder's listing has no inode.
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, 0 if os.name == "nt" else found.st_ino


def trusted(found: FileStat) -> FileStat:
    """Return the stat, or `UNSURE` if it is so fresh that a second write could leave it the same."""
    modified, changed, _, _ = found
    is_coarse = modified % _ROUND_TIME_NS == changed % _ROUND_TIME_NS == 0
    tick = _COARSE_TICK_NS if is_coarse else _FINE_TICK_NS
    return UNSURE if abs(time.time_ns() - max(modified, changed)) < tick else found


@contextmanager
def reporting_write_errors(path: str | Path) -> Iterator[None]:
    """Turn an OSError into the error that tells the user which path could not be written."""
    try:
        yield
    except OSError as error:
        raise AgentlifeError("store.cannot_write", path=path, cause=error.strerror) from error


def _with_retries(action: Callable[[], Result], pauses: tuple[float, ...] = _WRITE_PAUSES) -> Result:
    """Run an action again after each pause for as long as it is refused.

    Windows refuses to touch a file that an editor or a sync client holds open, usually briefly.
    """
    for pause in pauses:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def read_bytes(path: Path) -> bytes | None:
    """Return a file's bytes, or None if it is missing."""
    try:
        return _with_retries(path.read_bytes, _READ_PAUSES)
    except (FileNotFoundError, NotADirectoryError):
        return None


def write(path: Path, data: bytes, *, durable: bool = True, when: Callable[[], bool] = lambda: True) -> bool:
    """Replace a file in one step if `when` still holds at that step, and return whether it did.

    A symlink and the file's mode stay. A file that need not be durable may be missing for an instant.
    """
    target = Path(os.path.realpath(path))
    temporary = make_private(target.parent) / f".agentlife-{os.urandom(6).hex()}.tmp"

    def replace() -> bool:
        if allowed := when():
            if not durable:  # Renaming over a file makes ext4 flush it, which takes milliseconds.
                target.unlink(missing_ok=True)
            os.replace(temporary, target)
        return allowed

    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o600), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
        return _with_retries(replace)
    finally:
        temporary.unlink(missing_ok=True)


def _append(path: Path, old: bytes, more: bytes) -> bool:
    """Append to a file if it still holds `old`, and return whether that worked."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | _BINARY)
    except FileNotFoundError:
        return False
    with open(descriptor, "r+b", buffering=0) as file:
        if file.read() != old:
            return False
        try:
            while more:
                more = more[file.write(more) :]
            os.fsync(descriptor)
        except OSError:
            file.truncate(len(old))
            raise
        # An editor that saves by renaming may have swapped the file under us.
        return path.exists() and os.path.samestat(os.fstat(descriptor), path.stat())


def swap(path: Path, old: bytes | None, new: bytes) -> bool:
    """Turn a file from `old` (None: no file) into `new`. Return False if it no longer holds `old`."""
    if old and new.startswith(old) and len(new) - len(old) <= _APPEND_LIMIT:
        # Appending in place cannot lose what another program appends meanwhile; replacing could.
        return _with_retries(lambda: _append(path, old, new[len(old) :]))
    if old is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return write(path, new, when=lambda: read_bytes(path) == old)
