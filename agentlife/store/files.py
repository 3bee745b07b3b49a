"""Writing a file so that a crash, a full disk or an editor saving at the same moment loses nothing."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from agentlife.system.folders import make_private

Result = TypeVar("Result")
_APPEND_LIMIT = 64 * 1024
_BINARY = getattr(os, "O_BINARY", 0)
_BEFORE_WRITING = 0.01, 0.03, 0.1, 0.2, 0.5
_BEFORE_READING = (0.001, 0.005, 0.02) if os.name == "nt" else ()


def _patiently(action: Callable[[], Result], pauses: tuple[float, ...] = _BEFORE_WRITING) -> Result:
    """Windows refuses to touch a file that an editor or a sync client holds open, usually briefly."""
    for pause in pauses:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def read_bytes(path: Path) -> bytes | None:
    try:
        return _patiently(path.read_bytes, _BEFORE_READING)
    except (FileNotFoundError, NotADirectoryError):
        return None


def write(path: Path, data: bytes, *, durable: bool = True, when: Callable[[], bool] = lambda: True) -> bool:
    """Replace a file in one step, if `when` still holds at that step. A symlink and the file's mode stay.
    A file that need not be durable may be missing for an instant."""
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
        return _patiently(replace)
    finally:
        temporary.unlink(missing_ok=True)


def _append(path: Path, old: bytes, more: bytes) -> bool:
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
    """Turn `old` (None: no file) into `new`. False if the file no longer holds `old`."""
    if old and new.startswith(old) and len(new) - len(old) <= _APPEND_LIMIT:
        # Appending in place cannot lose what another program appends meanwhile; replacing could.
        return _patiently(lambda: _append(path, old, new[len(old) :]))
    if old is not None and not os.access(path, os.W_OK):
        raise PermissionError(13, os.strerror(13))
    return write(path, new, when=lambda: read_bytes(path) == old)
