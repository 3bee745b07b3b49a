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
from collections.abc import Iterable
from contextlib import suppress
from stat import S_ISLNK

from agentlife.store.files import UNSURE, FileStat

_CHANGES = 0x3CE  # Modified, attributes set, closed after writing, moved from or to, created, deleted.
_OVERFLOW = 0x4000
_EVENT = struct.Struct("iIII")
_READ_SIZE = 64 * 1024
# ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs. A network or FUSE folder can change without this kernel.
_LOCAL_FILE_SYSTEMS = (0xEF53, 0x58465342, 0x9123683E, 0xF2F52010, 0x2FC12FC1, 0x01021994, 0x794C7630)


class Journal:
    """Names the files below a root that may have changed. Paths are relative to that root."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._libc = ctypes.CDLL(None)
        self._queue: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._process = os.getpid()
        self._folders_by_watch: dict[int, set[str]] = defaultdict(set)
        self._suspects: set[str] = set()
        self._follows_all = True
        if self._queue >= 0:
            weakref.finalize(self, os.close, self._queue)

    def follow(self, folder: str, known_files: Iterable[str], *, exists: bool) -> None:
        """Follow a folder. If it is gone, or is not the one followed until now, its known files become suspects."""
        if exists:
            path = os.fsencode(self._root + folder)
            watch = self._libc.inotify_add_watch(self._queue, path, _CHANGES) if self._is_local(path) else -1
            if watch < 0:
                self._follows_all = False
                return
            if folder in self._folders_by_watch[watch]:
                return
            self._folders_by_watch[watch].add(folder)
        self._suspects.update(file for file in known_files if file.startswith(folder))

    def suspect(self, path: str) -> None:
        """Name this file until it is checked, whether or not the kernel reports it."""
        self._suspects.add(path)

    def suspects(self) -> set[str] | None:
        """Return the paths that need a check. None means that changes may be missed: stop using this journal."""
        # A forked child would take its parent's events.
        if not self._follows_all or os.getpid() != self._process:
            return None
        touched: set[str] = set()
        with suppress(BlockingIOError):
            while data := os.read(self._queue, _READ_SIZE):
                at = 0
                while at < len(data):
                    watch, flags, _, name_size = _EVENT.unpack_from(data, at)
                    if flags & _OVERFLOW:
                        return None
                    at += _EVENT.size + name_size
                    name = os.fsdecode(data[at - name_size : at].rstrip(b"\0"))
                    touched.update(folder + name for folder in self._folders_by_watch[watch])
        return touched | self._suspects

    def note_checked(self, path: str, stats: dict[str, FileStat]) -> None:
        """Stop naming a file, unless its stat is unsure or it is a link, whose target can change unreported."""
        self._suspects.discard(path)
        if stats.get(path) == UNSURE or _is_link(self._root + path):
            self._suspects.add(path)

    def _is_local(self, path: bytes) -> bool:
        statfs = (ctypes.c_ulong * 32)()  # Larger than `struct statfs`, which starts with the type.
        return self._libc.statfs(path, statfs) == 0 and statfs[0] & 0xFFFFFFFF in _LOCAL_FILE_SYSTEMS


def _is_link(path: str) -> bool:
    with suppress(OSError):
        found = os.lstat(path)
        return S_ISLNK(found.st_mode) or found.st_nlink > 1
    return False
