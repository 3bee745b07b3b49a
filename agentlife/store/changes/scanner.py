"""Tells which files may have changed, by asking the file system each time. No watcher's thread is relied on."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Container, Iterable
from pathlib import Path

from agentlife.store.changes.inotify import Journal
from agentlife.store.files import UNSURE, FileStat, stat_of, trusted
from agentlife.store.layout import TOMBSTONES, is_read, role
from agentlife.text.strings import well_formed

Listing = dict[str, os.DirEntry[str]]
_OLD_FOLDERS = ("log/", "archive/")
_OLD_FILES_EVERY = 1.5
"""Seconds between two checks of past logs and the archive, where there is no journal."""
_MANY_FILES = 100
"""A smaller space gains nothing from the journal or from the stats in listings."""
_JOURNAL_FROM_CALL = 5
"""A short command would pay for starting a journal, and end before it gained from it."""
_LISTINGS_HAVE_STATS = sys.platform == "win32"
"""There a folder's listing brings each file's times and size, while `stat` has to open the file."""


class Scanner:
    """Compares each file's stat with the last one seen. With a journal, it only asks about the files named there."""

    def __init__(self, root: Path) -> None:
        self.stats: dict[str, FileStat] = {}
        self.folders: dict[str, FileStat] = {"": UNSURE}
        """By path, each but the root's with a closing slash."""
        self.misnamed: dict[str, set[str]] = {}
        """By folder, the names that are not UTF-8, as from a zip file made on Windows."""
        self.skipped_old_files = False
        """Whether the latest check passed over past logs and the archive."""
        self._root = os.path.join(root, "")
        self._recent: list[str] | None = None
        """The files that every call checks. None once a file has come or gone."""
        self._today = ""
        self._all_checked_at = -_OLD_FILES_EVERY
        self._calls_when_large = 0
        self._journal: Journal | None = None

    def changed(self, today: str, *, thorough: bool = False) -> list[str]:
        """Return the files that are new, gone or different."""
        if len(self.stats) > _MANY_FILES:
            self._calls_when_large += 1
            if self._calls_when_large == _JOURNAL_FROM_CALL and sys.platform == "linux":
                self._journal = Journal(self._root)
                # Listing them makes the journal follow them.
                self.folders = dict.fromkeys(self.folders, UNSURE)
        if self._journal:
            self._list_folders(always=())
            if (suspects := self._journal.suspects()) is not None:
                self.skipped_old_files = False
                suspects = {path for path in suspects if path in self.stats}
                changed = self._compare_stats(list(self.stats) if thorough else suspects, {})
                for path in suspects.union(changed):
                    self._journal.note_checked(path, self.stats)
                return changed
            self._journal = None
        return self._changed_without_journal(today, thorough)

    def add(self, path: str) -> None:
        """Have the next check report this file, which need not be known yet."""
        if path not in self.stats:
            self._recent = None
        self.stats[path] = UNSURE
        if journal := self._journal:
            journal.suspect(path)

    def recheck(self, path: str) -> None:
        """Have a known file read again, whatever its stat says. It is safe to call from any thread."""
        if path in self.stats:
            self.add(path)
            self._all_checked_at = -_OLD_FILES_EVERY

    def _changed_without_journal(self, today: str, thorough: bool) -> list[str]:
        """Check the recent files each time, and past logs and the archive now and then."""
        if today != self._today or time.monotonic() - self._all_checked_at > _OLD_FILES_EVERY:
            thorough = True
        # On FAT, and on the drives that cloud clients make, a new file leaves its folder's stat as it was.
        due = {folder for folder in self.folders if thorough or not folder.lower().startswith(_OLD_FOLDERS)}
        listed = self._list_folders(always=due)
        if self._recent is None or today != self._today:
            thorough = True
            self._today = today
            self._recent = [path for path in self.stats if self._is_recent(path)]
        self.skipped_old_files = not thorough
        if thorough:
            self._all_checked_at = time.monotonic()
            return self._compare_stats(list(self.stats), {})
        # A listing lags while a writer keeps the file open, so a small space does without this short cut.
        return self._compare_stats(
            self._recent, listed if _LISTINGS_HAVE_STATS and self._calls_when_large else {}
        )

    def _is_recent(self, path: str) -> bool:
        file = role(path)
        return path == TOMBSTONES or file.area not in ("log", "archive") or file.day >= self._today

    def _compare_stats(self, paths: Iterable[str], listed: Listing) -> list[str]:
        """Return those of the files whose stat has changed, and keep their new stats."""
        changed = []
        for path in paths:
            stat = stat_of(listed.get(path) or self._root + path)
            if stat == self.stats[path]:
                continue
            changed.append(path)
            if stat:
                self.stats[path] = trusted(stat)
            else:
                del self.stats[path]
                self._recent = None
        return changed

    def _list_folders(self, always: Container[str]) -> Listing:
        """List these folders, and any other whose stat has changed."""
        listed: Listing = {}
        for folder, known in list(self.folders.items()):
            if folder in always or stat_of(self._root + folder) != known:
                listed |= self._list_folder(folder)
        return listed

    def _list_folder(self, folder: str) -> Listing:
        """Return a folder's entries, and add the files and folders that are new in it."""
        stat = stat_of(self._root + folder)
        if self._journal:
            self._journal.follow(folder, self.stats, exists=stat is not None)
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
                    self._list_folder(f"{path}/")
            elif is_read(path) and entries[path].is_file():
                self.add(path)
        return entries
