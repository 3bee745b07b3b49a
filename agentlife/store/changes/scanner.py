"""Tells which files may have changed, by asking the file system each time. No watcher is relied on."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from stat import S_ISLNK
from typing import TYPE_CHECKING

from agentlife.store.layout import TOMBSTONES, is_read, role
from agentlife.text.strings import well_formed

if TYPE_CHECKING:
    from agentlife.store.changes.inotify import Journal

FileStat = tuple[int, int, int, int]
Listing = dict[str, os.DirEntry[str]]
UNSURE: FileStat = (0, 0, 0, 0)
_OLD_FOLDERS = ("log/", "archive/")
_OLD_FILES_EVERY = 1.5
_JOURNAL_FROM_CALL, _MANY_FILES = 5, 100
"""A short command or a small home gains nothing from a journal."""
_LISTINGS_HAVE_STAMPS = sys.platform == "win32"
"""There a folder's listing brings each file's times and size, though no inode, while `stat` opens the file."""


def stat_of(file: str | Path | os.DirEntry[str]) -> FileStat | None:
    """None if there is no such file. The change time shows even an edit that put back the modification time."""
    try:
        found = file.stat() if isinstance(file, os.DirEntry) else os.stat(file)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, 0 if _LISTINGS_HAVE_STAMPS else found.st_ino


def trusted(stat: FileStat) -> FileStat:
    """A second write within one tick of the file system's clock would leave the same stat."""
    tick = 2_000_000_000 if stat[0] % 10_000_000 == stat[1] % 10_000_000 == 0 else 20_000_000
    return UNSURE if abs(time.time_ns() - max(stat[:2])) < tick else stat


def _is_link(path: str) -> bool:
    with suppress(OSError):
        found = os.lstat(path)
        return S_ISLNK(found.st_mode) or found.st_nlink > 1
    return False


class Scanner:
    def __init__(self, root: Path) -> None:
        self.stats: dict[str, FileStat] = {}
        self.folders: dict[str, FileStat] = {"": UNSURE}
        self.misnamed: dict[str, set[str]] = {}
        """By folder, the names that are not UTF-8, as from a zip file made on Windows."""
        self.left_some_out = False
        """The latest check passed over past logs and the archive."""
        self._root = os.path.join(root, "")
        self._often: list[str] | None = None
        self._today = ""
        self._all_checked = -_OLD_FILES_EVERY
        self._calls = 0
        self._journal: Journal | None = None
        self._unvouched: set[str] = set()
        """What the journal cannot vouch for: links, whose target lies elsewhere, and files in doubt."""

    def doubt(self, path: str) -> None:
        """Have a file read again whatever its stat says. Safe from any thread."""
        if path in self.stats:
            self.note(path)
            self._all_checked = -_OLD_FILES_EVERY

    def note(self, path: str) -> None:
        """The engine wrote this file."""
        if path not in self.stats:
            self._often = None
        self.stats[path] = UNSURE
        self._unvouched.add(path)

    def changed(self, today: str, *, thorough: bool = False) -> list[str]:
        """The files that are new, gone or different."""
        self._calls += len(self.stats) > _MANY_FILES
        if self._calls == _JOURNAL_FROM_CALL and sys.platform == "linux":
            from agentlife.store.changes.inotify import Journal

            self._calls += 1
            self._journal, self.folders = Journal(), dict.fromkeys(self.folders, UNSURE)
        if self._journal:
            self._list_folders(lambda folder: False)
        touched = self._journal.changes() if self._journal else None
        if touched is None:
            self._journal = None
            return self._changed_by_stats(today, thorough)
        self.left_some_out = False
        suspects = [path for path in touched | self._unvouched if path in self.stats]
        changed = self._check(list(self.stats) if thorough else suspects, {})
        for path in {*suspects, *changed}:
            self._unvouched.discard(path)
            if self.stats.get(path) == UNSURE or _is_link(self._root + path):
                self._unvouched.add(path)
        return changed

    def _changed_by_stats(self, today: str, thorough: bool) -> list[str]:
        """Past logs and the archive are checked less often."""
        thorough |= today != self._today or time.monotonic() - self._all_checked > _OLD_FILES_EVERY
        # On FAT, and on the drives that cloud clients make, a new file leaves its folder's stat as it was.
        listed = self._list_folders(lambda folder: thorough or not folder.lower().startswith(_OLD_FOLDERS))
        if self._often is None or today != self._today:
            thorough, self._today = True, today
            self._often = [path for path in self.stats if self._is_recent(path)]
        self.left_some_out = not thorough
        if thorough:
            self._all_checked = time.monotonic()
            return self._check(list(self.stats), {})
        # A listing lags while a writer keeps the file open, so a small home does without this short cut.
        return self._check(self._often, listed if _LISTINGS_HAVE_STAMPS and self._calls else {})

    def _is_recent(self, path: str) -> bool:
        file = role(path)
        return path == TOMBSTONES or file.area not in ("log", "archive") or file.day >= self._today

    def _check(self, paths: list[str], listed: Listing) -> list[str]:
        root, stats = self._root, self.stats
        found = ((path, stat_of(listed.get(path) or root + path)) for path in paths)
        changed = [(path, stat) for path, stat in found if stat != stats[path]]
        for path, stat in changed:
            if stat:
                stats[path] = trusted(stat)
            else:
                del stats[path]
                self._often = None
        return [path for path, _ in changed]

    def _list_folders(self, is_due: Callable[[str], bool]) -> Listing:
        """Those that are due, and those whose stat has changed."""
        listed: Listing = {}
        for folder, known in list(self.folders.items()):
            if is_due(folder) or stat_of(self._root + folder) != known:
                listed |= self._list(folder)
        return listed

    def _list(self, folder: str) -> Listing:
        stat = stat_of(self._root + folder)
        if self._journal:
            is_new = self._journal.follow(self._root + folder, folder) if stat else True
            if is_new is None:
                self._journal = None
            elif is_new:  # It has gone, or been swapped for one of which the journal has seen nothing.
                self._unvouched.update(path for path in self.stats if path.startswith(folder))
        try:
            with os.scandir(self._root + folder) as listing:
                entries = {folder + entry.name: entry for entry in listing}
        except OSError:
            entries = {}
        if stat or not folder:
            self.folders[folder] = trusted(stat or UNSURE)
        else:
            self.folders.pop(folder, None)
        self.misnamed[folder] = {path for path in entries if not path.isascii() and well_formed(path) != path}
        for path in entries.keys() - self.stats.keys() - self.misnamed[folder]:
            if entries[path].is_dir():
                if f"{path}/" not in self.folders and is_read(path, is_folder=True):
                    self._list(f"{path}/")
            elif is_read(path) and entries[path].is_file():
                self.note(path)
        return entries
