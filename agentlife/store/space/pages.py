"""One space's files, parsed into pages of records and kept current."""

from __future__ import annotations

import time
from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from typing import Any

from agentlife.errors import AgentlifeError, Problem
from agentlife.store.cache.page_table import PageTable
from agentlife.store.cache.record_index import by_id, by_source, by_taught
from agentlife.store.changes.edit_tracker import EditTracker
from agentlife.store.changes.scanner import Scanner
from agentlife.store.home import Home
from agentlife.store.layout import is_read, role
from agentlife.store.markdown.equal_lines import suffixed_key, without_suffix
from agentlife.store.markdown.parse import parse
from agentlife.store.records import Page, Record
from agentlife.store.space.files import SpaceFiles
from agentlife.store.tombstones import Tombstones
from agentlife.text.ids import digest
from agentlife.text.strings import well_formed


class SpacePages(SpaceFiles):
    """Looks up the records of one space as of the last `refresh`.

    Nothing here leaves out what is forgotten or outdated. `MemoryView` does that.
    """

    def __init__(self, home: Home, space: str = "") -> None:
        super().__init__(home, space)
        self.version = 0
        """Goes up whenever a page changes. It is 0 until the first `refresh`."""
        self.revision = 0
        """Goes up with every change but a line added to a log."""
        self.arrivals = 0
        """Goes up whenever a forgetting may have arrived, or talk that is older than one."""
        self.changed_at = time.monotonic()
        self.tombstones = Tombstones()
        self.unsaved: frozenset[str] = frozenset()
        """Ids that count as forgotten until the next write gives them their tombstone."""
        self.edits = EditTracker(self.local)
        self.scanner = Scanner(self.root)
        self._table = PageTable(self.cache / "pages", self.pages)
        self._paths_by_areas: dict[tuple[str, ...], list[str]] = {}
        self._derived: dict[bool, tuple[object, dict[Hashable, Any]]] = {}

    # Looking up

    def find(self, record_id: str) -> list[Record]:
        """Return every record with this id, forgotten and archived ones too."""
        return self._table.look_up(by_id, record_id)

    def by_text(self, key: str) -> list[Record]:
        """Return every record with this `text_id`; for a key with a suffix, only those under its heading."""
        equal = self._table.by_text(without_suffix(key))
        return [r for r in equal if key in (r.key, suffixed_key(r))] if "-" in key else equal

    def citing(self, source_id: str) -> list[Record]:
        """Return every record that has this id among its sources."""
        return self._table.look_up(by_source, source_id)

    def turns_for(self, memory_id: str) -> list[Record]:
        """Return every turn that gave rise to this memory or restated it."""
        return self._table.look_up(by_taught, memory_id)

    def records(self, path: str) -> list[Record]:
        """Return the records of a file in `pages`, whatever the letter case of its path."""
        page = self.pages.get(self.path_on_disk(path))
        return page.records if page else []

    def parsed(self, path: str) -> list[Record]:
        """Return the records of any Markdown file, also of one that is kept out of `pages`."""
        if page := self.pages.get(path):
            return page.records
        return parse(path, self.data(path) or b"").records if path.lower().endswith(".md") else []

    def area(self, *areas: str) -> list[Page]:
        """Return the pages of these areas (see `Role.area`), by day and then by path."""
        if areas not in self._paths_by_areas:
            paths = (path for path in self.pages if role(path).area in areas)
            self._paths_by_areas[areas] = sorted(paths, key=lambda path: (role(path).day, path))
        return [self.pages[path] for path in self._paths_by_areas[areas]]

    def day(self, day: str) -> list[Record]:
        """Return one day's log, from `log/` and from the archive."""
        logs = self.area("log")
        pages = logs[bisect_left(logs, day, key=_day_of) : bisect_right(logs, day, key=_day_of)]
        return list({record.id: record for page in pages for record in page.records}.values())

    def derived_values(self, *, reads_log: bool) -> dict[Hashable, Any]:
        """Return where `cached` keeps its values. It is empty again after any change that they may depend on."""
        files = self.version if reads_log else self.revision
        state = files, self.edits.pending, self.home.settings, self.home.language
        if reads_log not in self._derived or self._derived[reads_log][0] != state:
            self._derived[reads_log] = state, {}
        return self._derived[reads_log][1]

    def problems(self) -> list[Problem]:
        misnamed = sorted(well_formed(path) for paths in self.scanner.misnamed.values() for path in paths)
        of_pages = (problem for page in self.pages.values() for problem in page.problems)
        return [*of_pages, *(Problem.of("store.misnamed", path) for path in misnamed)]

    # The cache

    def save(self) -> None:
        """Write the pages to the cache, if enough has changed to be worth it."""
        self._table.save(self.scanner.stats)

    def erase_cache(self) -> None:
        """Delete the cached pages and claims. The next `save` writes the pages as they are by then."""
        self._table.erase()
        (self.cache / "claims").unlink(missing_ok=True)

    def unpack(self) -> None:
        """Unpack all cached pages now, rather than each when it is first needed."""
        self._table.unpack()

    # Keeping current

    def refresh(self, *, thorough: bool = False) -> None:
        """Take in every edit made since the last call. `thorough` surely checks past logs and the archive too."""
        self.home.require()
        is_first = not self.version
        if is_first:
            self.scanner.stats = self._table.load()
            self._paths_by_areas.clear()
            self._read_tombstones()
            self.version = self.revision = self.arrivals = 1
        self.edits.refresh()
        changed = self.scanner.changed(self.home.now().date().isoformat(), thorough=thorough)
        if is_first:
            changed += set(self.edits.missing(self.scanner.stats)) - set(changed)
        if not changed:
            return
        version = self.version
        self.edits.note_displaced(self.root, changed)
        # Tombstones first: they tell a forgotten line that came back from a new one.
        for path in sorted(changed, key=lambda path: (role(path).kind != "tombstone", path)):
            try:
                self._update_page(path, self.data(path))
            except AgentlifeError as error:
                self._note_unreadable(path, error)
        if self.version != version and self.scanner.skipped_old_files:
            self.refresh(thorough=True)  # Whoever changed those files may have written to the archive too.

    def hide_unsaved(self, names: frozenset[str]) -> None:
        """Set the ids that count as forgotten although they have no tombstone yet."""
        if names != self.unsaved:
            self.unsaved = names
            self.version += 1
            self.revision += 1

    def _note_unreadable(self, path: str, error: AgentlifeError) -> None:
        self.scanner.recheck(path)  # A placeholder or a locked file may open next time with the same stat.
        unread = Page(path, "", problems=[Problem.from_error(error)])
        if self.pages.get(path) != unread:
            self._put_page(path, unread)

    def _update_page(self, path: str, data: bytes | None, *, is_own_write: bool = False) -> None:
        """Parse a file's present bytes (None if it is gone), and note what a person has changed in it."""
        folder = path.rpartition("/")[0]
        if not is_read(path) or (folder and not is_read(folder, is_folder=True)):
            return
        known = self.pages.get(path)
        if known and data is not None and known.digest == digest(data):
            return
        page = parse(path, data or b"", known)
        self._put_page(path, None if data is None else page)
        if data is not None and (is_own_write or path not in self.scanner.stats):
            self.scanner.add(path)
        file = role(path)
        if file.kind == "tombstone" or (
            not is_own_write and (file.area == "log" or file.archive_part == "trash")
        ):
            self.arrivals += 1
        is_undecodable = data and not page.size
        if file.kind != "memory" or file.archive_part or is_undecodable:
            return
        if is_own_write:
            self.edits.keep_copy(path, data)
        else:
            self.edits.compare(page, data, known, self.home.now().timestamp(), self.tombstones)

    def _put_page(self, path: str, page: Page | None) -> None:
        """Replace or remove a page, and count the change."""
        if not (page and path in self.pages):
            self._paths_by_areas.clear()
        has_only_grown = self._table.put(path, page)
        file = role(path)
        if not (has_only_grown and file.area == "log"):
            self.revision += 1
        if file.kind == "tombstone":
            self._read_tombstones()
        self.version += 1
        self.changed_at = time.monotonic()

    def _read_tombstones(self) -> None:
        pages = [page for path, page in self.pages.items() if role(path).kind == "tombstone"]
        self.tombstones = Tombstones(record for page in pages for record in page.records)


def _day_of(page: Page) -> str:
    return role(page.path).day
