"""The next day on which each file needs a look, so that a tick with nothing due reads no lines."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from agentlife.store.local_files import load_cache, save_cache
from agentlife.store.records import Page, Record
from agentlife.system.fair_lock import FairLock

Item = TypeVar("Item")
CACHE = "agenda"
NEVER = "9999"
_BETWEEN_PAUSES = 0.015
"""Seconds."""
_WORTH_CACHING = 2000
"""Lines read."""


class _DueDay(Struct, array_like=True):
    """The day on which a file with this digest is next due."""

    digest: str
    day: str


class _SavedDueDays(Struct):
    """The cache file: each path's due day, under the rules that it was worked out by."""

    rules: str = ""
    entries: dict[str, _DueDay] = {}


def with_pauses(items: Iterable[Item], thread_lock: FairLock) -> Iterator[Item]:
    """Yield the items, and let other threads in now and then, so that a backlog holds up no prompt.

    Files may change meanwhile.
    """
    since = time.monotonic()
    for item in list(items):
        if time.monotonic() - since > _BETWEEN_PAUSES:
            with thread_lock.released():
                pass
            since = time.monotonic()
        yield item


class DuePages:
    """The day on which each file is next due, kept in the cache folder for as long as the file is unchanged."""

    def __init__(self, cache_folder: Path) -> None:
        self._cache = cache_folder / CACHE
        self._saved: _SavedDueDays | None = None
        self._last_read: dict[str, tuple[int, Record]] = {}
        """For each file, how many records it had and the last of them, so that only added lines are read."""

    def due(
        self, pages: Iterable[Page], today: str, rules: str, day_of: Callable[[Record, Page], str]
    ) -> list[Page]:
        """Return the pages in which something is due today.

        `day_of` gives the ISO day on which a record next changes. `rules` names all else that this depends on.
        """
        saved = self._saved = self._saved or load_cache(self._cache, _SavedDueDays) or _SavedDueDays()
        if saved.rules != rules:
            saved.rules, saved.entries = rules, {}
        found = []
        read = 0
        for page in pages:
            entry = saved.entries.get(page.path)
            if not entry or entry.digest != page.digest:
                count, last = self._last_read.get(page.path, (0, None))
                # The store keeps the very same records when lines were only added.
                only_added = entry and 0 < count < len(page.records) and page.records[count - 1] is last
                start, day = (count, entry.day) if entry and only_added else (0, NEVER)
                day = min([day, *(day_of(record, page) for record in page.records[start:])])
                entry = saved.entries[page.path] = _DueDay(page.digest, day)
                read += len(page.records) - start
                if page.records:
                    self._last_read[page.path] = len(page.records), page.records[-1]
            if entry.day <= today:
                found.append(page)
        if read > _WORTH_CACHING:
            save_cache(self._cache, saved)
        return found

    def postpone(self, page: Page, day: str) -> None:
        """Leave what is due in a page until this day. Any change to the file brings it up again."""
        if self._saved:
            self._saved.entries[page.path] = _DueDay(page.digest, day)
