"""The pages of one space, and their records by name. Only this module knows that some pages are still packed."""

from __future__ import annotations

from pathlib import Path

from msgspec.structs import force_setattr

from agentlife.store.cache.packed_pages import PackedPages, load_pages, save_pages
from agentlife.store.cache.record_index import Naming, RecordIndex, by_id, by_other_key
from agentlife.store.files import FileStat
from agentlife.store.layout import role
from agentlife.store.markdown.equal_lines import is_unstamped, keys_for, without_suffix
from agentlife.store.records import Page, Record

_WORTH_SAVING = 2000
"""The cache is written once it would spare the next start more than parsing this many lines."""
_BYTES_AS_A_LINE = 1000
_HEADER_AS_LINES = 500
"""The YAML library is slow to load and to run."""


class PageTable:
    """Keeps `pages` and the indexes of their records in step. A cached page is unpacked when a name leads to it."""

    def __init__(self, cache_file: Path, pages: dict[str, Page]) -> None:
        self._cache_file = cache_file
        self._pages = pages
        self._packed = PackedPages([], b"")
        self._indexes: dict[Naming, RecordIndex] = {}
        """Each is built on first use, from all pages but those that wait in `_packed`."""
        self._unsaved_cost = 0

    def look_up(self, naming: Naming, name: str) -> list[Record]:
        """Return the records that have this name under this naming, such as `by_id`."""
        if self._packed.waiting:
            for page in self._packed.take_pages_with(name):
                self._reindex([], page.records)
        if naming not in self._indexes:
            self._indexes[naming] = RecordIndex(naming)
            for path, page in self._pages.items():
                if path not in self._packed.waiting:
                    self._indexes[naming].add(page.records)
        return self._indexes[naming].get(name)

    def by_text(self, key: str) -> list[Record]:
        """Return the records with these words, under any heading."""
        same_id = [record for record in self.look_up(by_id, key) if record.key == key]
        return same_id + self.look_up(by_other_key, key)

    def put(self, path: str, page: Page | None) -> bool:
        """Replace or remove a page, and return whether lines were only added at its end."""
        known = self._pages.pop(path, None)
        was_packed = self._packed.waiting.pop(path, None)
        old = known.records if known and not was_packed else []
        new = page.records if page else []
        if page:
            self._pages[path] = page
        has_only_grown = 0 < len(old) < len(new) and new[len(old) - 1] is old[-1]
        if has_only_grown:
            self._reindex([], new[len(old) :])
            self._unsaved_cost += 1 + len(new) - len(old)
        else:
            self._reindex(old, new)
            self._unsaved_cost += 1 + (_parsing_cost(page) if page else 0)
        if role(path).kind == "memory":
            changed = _keys_in_context(known) ^ _keys_in_context(page)
            for key in {without_suffix(key) for key, _, _ in changed}:
                self._tell_apart(key)
        return has_only_grown

    def load(self) -> dict[str, FileStat]:
        """Fill the empty table from the cache, and return the stats that the files had when it was saved."""
        self._packed, stats = load_pages(self._cache_file)
        self._pages.update(self._packed.waiting)
        return stats

    def save(self, stats: dict[str, FileStat]) -> None:
        """Write the cache, if enough has changed to be worth it."""
        if self._unsaved_cost > _WORTH_SAVING:
            self._unsaved_cost = 0
            save_pages(self._cache_file, stats, self._pages)

    def erase(self) -> None:
        """Delete the cache file."""
        self._cache_file.unlink(missing_ok=True)
        self._unsaved_cost = sum(map(_parsing_cost, self._pages.values()))

    def unpack(self) -> None:
        """Unpack and index every page that is still waiting."""
        while self._packed.waiting:
            _, page = self._packed.waiting.popitem()
            self._reindex([], page.records)

    def _tell_apart(self, text_key: str) -> None:
        """Give the lines with these words the keys and ids that `equal_lines` asks for."""
        equal = self.by_text(text_key)
        if len(equal) == 1 and equal[0].key == text_key:
            return
        for record, key in keys_for(equal):
            if record.key != key:
                # In place, since the search index and the pages hold the record itself.
                self._reindex([record], [])
                force_setattr(record, "id", key if is_unstamped(record) else record.id)
                force_setattr(record, "key", key)
                self._reindex([], [record])

    def _reindex(self, old: list[Record], new: list[Record]) -> None:
        for index in self._indexes.values():
            index.remove(old)
            index.add(new)


def _keys_in_context(page: Page | None) -> set[tuple[str, str, bool]]:
    """Return, for each line, all that decides whether it needs telling apart from an equal one."""
    return {(record.key, record.context, record.typed) for record in page.records} if page else set()


def _parsing_cost(page: Page) -> int:
    """Return what parsing the page again would cost, counted in lines."""
    return page.count + page.size // _BYTES_AS_A_LINE + (_HEADER_AS_LINES if page.header else 0)
