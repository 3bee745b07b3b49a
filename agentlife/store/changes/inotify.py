"""Linux's queue of changed names, read at the moment of asking. See inotify(7).

The kernel adds to it before a write returns, so on a local disk it misses nothing and lags nothing, unlike a
watcher's thread. It spares a large home one `stat` for each file in each call.
"""

from __future__ import annotations

import ctypes
import os
import struct
import weakref
from collections import defaultdict
from contextlib import suppress

_CHANGES = 0x3CE  # Modified, attributes set, closed after writing, moved from or to, created, deleted.
_OVERFLOW = 0x4000
_EVENT = struct.Struct("iIII")
# ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs. A network or FUSE folder can change without this kernel.
_LOCAL = (0xEF53, 0x58465342, 0x9123683E, 0xF2F52010, 0x2FC12FC1, 0x01021994, 0x794C7630)


class Journal:
    def __init__(self) -> None:
        self._system = ctypes.CDLL(None)
        self._queue: int = self._system.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._process = os.getpid()
        self._folders: dict[int, set[str]] = defaultdict(set)
        if self._queue >= 0:
            weakref.finalize(self, os.close, self._queue)

    def follow(self, path: str, folder: str) -> bool | None:
        """True if the folder was not followed before, and None if it cannot be."""
        name, about = os.fsencode(path), (ctypes.c_ulong * 32)()
        if self._system.statfs(name, about) or about[0] & 0xFFFFFFFF not in _LOCAL:
            return None
        if (number := self._system.inotify_add_watch(self._queue, name, _CHANGES)) < 0:
            return None
        is_new = folder not in self._folders[number]
        self._folders[number].add(folder)
        return is_new

    def changes(self) -> set[str] | None:
        """The paths touched since the last call. None if some may have been lost."""
        if os.getpid() != self._process:
            return None  # A forked child would take its parent's events.
        paths: set[str] = set()
        with suppress(BlockingIOError):
            while data := os.read(self._queue, 1 << 16):
                at = 0
                while at < len(data):
                    number, what, _, size = _EVENT.unpack_from(data, at)
                    if what & _OVERFLOW:
                        return None
                    at += _EVENT.size + size
                    name = os.fsdecode(data[at - size : at].rstrip(b"\0"))
                    paths.update(folder + name for folder in self._folders[number])
        return paths
