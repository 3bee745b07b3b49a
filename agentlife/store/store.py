"""One space's files, read into records and kept current, and every way of changing them."""

from __future__ import annotations

import os
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from agentlife.errors import AgentlifeError, Problem
from agentlife.store import files
from agentlife.store.cache import record_index as lookup
from agentlife.store.cache.packed_pages import Unpacker, load_pages, save_pages
from agentlife.store.cache.page_table import Directory
from agentlife.store.changes.edit_tracker import EditTracker
from agentlife.store.changes.scanner import Scanner, stat_of
from agentlife.store.home import Home
from agentlife.store.layout import TOMBSTONES, folded, is_read, log_path, role
from agentlife.store.markdown import splice
from agentlife.store.markdown.equal_lines import suffixed_key, without_suffix
from agentlife.store.markdown.parse import FILE_LIMIT, decode, parse, undecodable
from agentlife.store.records import IGNORED, Page, Record
from agentlife.store.tombstones import Tombstones
from agentlife.store.undo import Change, note_change
from agentlife.text.ids import digest
from agentlife.text.strings import well_formed

_WORTH_CACHING = 2000
_ATTEMPTS = 50


def _effort(page: Page) -> int:
    """What reading it again would cost, in lines. YAML is slow to load and to read."""
    return page.count + page.size // 1000 + 500 * bool(page.header)


class Store:
    def __init__(self, home: Home, space: str = "") -> None:
        self.home = home
        self.space = space
        self.root = home.root / "spaces" / space if space else home.root
        self.local = home.local / "spaces" / space if space else home.local
        self.cache = home.cache / "spaces" / space if space else home.cache / "main"
        self._directory = Directory(Unpacker())
        self.pages = self._directory.pages
        self.version = 0
        """Goes up whenever a page changes. It is 0 until the first `refresh`."""
        self.revision = 0
        """Goes up with every change but a line added to a log."""
        self.arrivals = 0
        """Goes up whenever talk may have arrived that is older than a forgetting, or a forgetting has."""
        self.changed_at = time.monotonic()
        self.tombstones = Tombstones()
        self.unsaved: frozenset[str] = frozenset()
        """Ids that count as forgotten until the next write gives them their tombstone."""
        self.edits = EditTracker(self.local)
        self.scanner = Scanner(self.root)
        self._areas: dict[tuple[str, ...], list[str]] = {}
        self._uncached = 0
        self._derived: dict[bool, tuple[object, dict[Hashable, Any]]] = {}

    # Reading

    def refresh(self, *, thorough: bool = False) -> None:
        """Take in every edit made since the last call."""
        self.home.require()
        if starting := not self.version:
            self._start()
        self.edits.refresh()
        changed = self.scanner.changed(self.home.now().date().isoformat(), thorough=thorough)
        if starting:
            changed += set(self.edits.missing(self.scanner.stats)) - set(changed)
        version = self.version
        self.edits.note_displaced(self.root, changed)
        # Tombstones first: they tell a forgotten line that came back from a new one.
        for path in sorted(changed, key=lambda path: (role(path).kind != "tombstone", path)):
            self._read_in(path)
        if self.version != version and self.scanner.left_some_out:
            self.refresh(thorough=True)  # Whoever changed those files may have written to the archive too.

    def derived_values(self, *, reads_log: bool) -> dict[Hashable, Any]:
        """Return where `cached` keeps its values. It is empty again after any change that they may depend on."""
        files = self.version if reads_log else self.revision
        state = files, self.edits.pending, self.home.settings, self.home.language
        if reads_log not in self._derived or self._derived[reads_log][0] != state:
            self._derived[reads_log] = state, {}
        return self._derived[reads_log][1]

    def find(self, record_id: str) -> list[Record]:
        """Every record with this id, forgotten and archived ones too."""
        return self._directory.look_up(lookup.by_id, record_id)

    def by_text(self, key: str) -> list[Record]:
        """Every record whose text has this `text_id`; for a key with a suffix, only those under its heading."""
        equal = self._directory.by_text(without_suffix(key))
        return [r for r in equal if key in (r.key, suffixed_key(r))] if "-" in key else equal

    def citing(self, source_id: str) -> list[Record]:
        """Every record that names this id in `from`."""
        return self._directory.look_up(lookup.by_source, source_id)

    def turns_for(self, memory_id: str) -> list[Record]:
        """Every turn that names this id in `gave`."""
        return self._directory.look_up(lookup.by_gift, memory_id)

    def records(self, path: str) -> list[Record]:
        page = self.pages.get(self.spelled(path))
        return page.records if page else []

    def parsed(self, path: str) -> list[Record]:
        """The records of any Markdown file, also of one that is kept out of `pages`."""
        if page := self.pages.get(path):
            return page.records
        return parse(path, self.data(path) or b"").records if path.lower().endswith(".md") else []

    def area(self, *areas: str) -> list[Page]:
        """The pages of these areas (see `Role.area`), by day and then by path."""
        if areas not in self._areas:
            paths = (path for path in self.pages if role(path).area in areas)
            self._areas[areas] = sorted(paths, key=lambda path: (role(path).day, path))
        return [self.pages[path] for path in self._areas[areas]]

    def day(self, day: str) -> list[Record]:
        """One day's log, wherever it lies. Unfiltered: see `MemoryView.standing`."""
        pages = self.area("log")
        first, after = (
            find(pages, day, key=lambda page: role(page.path).day) for find in (bisect_left, bisect_right)
        )
        return list({record.id: record for page in pages[first:after] for record in page.records}.values())

    def read(self, path: str) -> str | None:
        """The text of any file of the space, without its BOM. None if it is missing."""
        data = self.data(path := self.spelled(path))
        return None if data is None else self._decode(path, data).removeprefix("\ufeff")

    def data(self, path: str) -> bytes | None:
        """None if the file is missing."""
        if (stamp := stat_of(self.root / path)) and stamp[2] > FILE_LIMIT:
            raise AgentlifeError("store.too_large", path=path)
        try:
            return files.read_bytes(self.root / path)
        except OSError as error:
            raise AgentlifeError("store.cannot_read", path=path, cause=error.strerror) from error

    def names(self, folder: str) -> list[str]:
        """The files in a folder, also those that hold no records."""
        try:
            with os.scandir(self.root / self.spelled(folder)) as entries:
                return sorted(entry.name for entry in entries if entry.is_file() and entry.name[0] != ".")
        except (FileNotFoundError, NotADirectoryError):
            return []

    def unread_files(self, *folders: str) -> list[str]:
        """The Markdown files below folders that are kept out of `pages`."""
        found = (path for folder in folders for path in (self.root / self.spelled(folder)).rglob("*"))
        return sorted(p.relative_to(self.root).as_posix() for p in found if p.suffix.lower() == ".md")

    def spelled(self, path: str) -> str:
        """The path in the letter case that it has on disk: `Core.MD` is `core.md`."""
        if path in self.pages:
            return path
        found = ""
        for part in path.split("/"):
            if part in ("", ".", "..") or "\\" in part or ":" in part or "\0" in part:
                raise AgentlifeError("store.outside", path=path)
            with suppress(OSError):
                names = os.listdir(self.root / found)
                if part not in names:
                    part = next((name for name in names if folded(name) == folded(part)), part)
            found = f"{found}/{part}" if found else part
        return found

    def problems(self) -> list[Problem]:
        misnamed = sorted(well_formed(path) for paths in self.scanner.misnamed.values() for path in paths)
        of_pages = (problem for page in self.pages.values() for problem in page.problems)
        return [*of_pages, *(Problem.of("store.misnamed", path) for path in misnamed)]

    # Writing

    def edit(self, path: str, change: Callable[[str], str]) -> bool:
        """Change a file's text ("" if it is missing; with its BOM). If the file changes meanwhile, `change` runs
        again on the new text, and `pages` is current each time. False if there was nothing to change."""
        if self.space == IGNORED:
            raise AgentlifeError("store.ignored")
        with self.home.locked():
            if not self.version:
                self.refresh()
            path = self.spelled(path)
            for _ in range(_ATTEMPTS):
                old = self.data(path)
                text = self._decode(path, old or b"")
                self._take(path, old)
                if (new_text := change(text)) == text:
                    return False
                if len(new := new_text.encode()) > FILE_LIMIT:
                    raise AgentlifeError("store.file_full", path=path)
                try:
                    if not files.swap(self.root / path, old, new):
                        continue
                except OSError as error:
                    raise AgentlifeError("store.cannot_write", path=path, cause=error.strerror) from error
                note_change(Change(self.space, path, old, new))
                self._take(path, new, own=True)
                return True
        raise AgentlifeError("store.restless", path=path)

    def create(self, path: str, text: str) -> bool:
        """Write a new file. False, and nothing changes, if there is one."""
        return not (self.root / self.spelled(path)).exists() and self.edit(path, lambda old: old or text)

    def delete(self, path: str) -> None:
        """Remove a file whose content is safe elsewhere."""
        with self.home.locked():
            note_change(Change(self.space, path := self.spelled(path), self.data(path), None))
            (self.root / path).unlink(missing_ok=True)
            self._take(path, None, own=True)

    def add(
        self, path: str, records: Sequence[Record], *, heading: str = "", title: str = ""
    ) -> list[Record]:
        """Add the records whose ids the file does not hold yet, and give all of them as they stand there.
        `title` heads a new file."""
        path = self.spelled(path)

        def stored(record_id: str) -> Record | None:
            return next((record for record in self.find(record_id) if record.path == path), None)

        def change(text: str) -> str:
            new = {r.id: splice.line_of(r, path) for r in records if not stored(r.id)}
            start = text or (f"# {title}\n\n" if title else "")
            return splice.add(start, list(new.values()), heading) if new else text

        self.edit(path, change)
        return [found for record in records if (found := stored(record.id))]

    def log(self, records: Sequence[Record]) -> list[Record]:
        """Add records to the logs of their days, unless they were logged before."""
        days: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            if not self.find(record.id):
                days[record.day].append(record)
        self.arrivals += any(r.at and self.tombstones.is_later_than(r.at) for r in records)
        return [found for day, new in days.items() for found in self.add(log_path(day), new, title=day)]

    def add_tombstones(self, entries: Sequence[Record]) -> None:
        self.add(TOMBSTONES, entries)

    def hide_unsaved(self, names: frozenset[str]) -> None:
        if names != self.unsaved:
            self.unsaved = names
            self.version += 1
            self.revision += 1

    def change(self, changes: Iterable[tuple[Record, Record | None]]) -> list[Record]:
        """Rewrite or (None) remove records in place, and give the old ones that were. One that a person has
        changed since it was read is left alone. Make the new record from the old with `structs.replace`."""
        by_path: dict[str, list[tuple[Record, Record | None]]] = defaultdict(list)
        for old, new in changes:
            by_path[old.path].append((old, new))
        return [old for path, wanted in by_path.items() for old in self._change_file(path, wanted)]

    def remove(self, records: Iterable[Record]) -> list[Record]:
        return self.change((record, None) for record in records)

    def _change_file(self, path: str, wanted: list[tuple[Record, Record | None]]) -> list[Record]:
        found: dict[int, tuple[Record, Record | None]] = {}
        distinct = {
            (old.id, old.text, old.pinned, old.done, str(old.fields)): (old, new) for old, new in wanted
        }

        def change(text: str) -> str:
            found.clear()
            for old, new in distinct.values():
                for now in self.find(old.id):
                    if now.path == path and splice.placed(old, now) == now:
                        found[now.line] = now, new and splice.placed(new, now)
            return splice.apply(text, found.values())

        self.edit(path, change)
        return [old for old, _ in found.values()]

    # The cache

    def save(self) -> None:
        if self._uncached > _WORTH_CACHING:
            self._uncached = 0
            save_pages(self.cache / "pages", self.scanner.stats, self.pages)

    def erase_cache(self) -> None:
        """The next `save` writes it anew, from the pages as they are by then."""
        for name in ("pages", "claims"):
            (self.cache / name).unlink(missing_ok=True)
        self._uncached = sum(map(_effort, self.pages.values()))

    def unpack(self) -> None:
        """Do now what would otherwise be done page by page, as each is first needed."""
        self._directory.unpack()

    def _start(self) -> None:
        packed = load_pages(self.cache / "pages")
        self._directory, self.scanner.stats = Directory(packed), packed.stats
        self.pages = self._directory.pages
        self._areas.clear()
        self._read_tombstones()
        self.version = self.revision = self.arrivals = 1

    # Keeping up

    def _decode(self, path: str, data: bytes) -> str:
        try:
            return decode(data)
        except UnicodeDecodeError as error:
            raise AgentlifeError(
                "store.not_utf8_at", path=path, line=undecodable(path, data, error).line
            ) from error

    def _read_in(self, path: str) -> None:
        try:
            self._take(path, self.data(path))
        except AgentlifeError as error:
            self.scanner.doubt(path)  # A placeholder or a locked file may open next time with the same stamp.
            unread = Page(path, "", problems=[Problem.from_error(error)])
            if self.pages.get(path) != unread:
                self._put(path, unread)

    def _take(self, path: str, data: bytes | None, *, own: bool = False) -> None:
        folder = path.rpartition("/")[0]
        if not is_read(path) or (folder and not is_read(folder, is_folder=True)):
            return
        known = self.pages.get(path)
        if known and data is not None and known.digest == digest(data):
            return
        page = parse(path, data or b"", known)
        self._put(path, None if data is None else page)
        if data is not None and (own or path not in self.scanner.stats):
            self.scanner.note(path)
        file = role(path)
        self.arrivals += file.kind == "tombstone" or (
            not own and (file.area == "log" or file.shelf == "trash")
        )
        if file.kind != "memory" or file.shelf or (data and not page.size):
            return
        if own:
            self.edits.copy(path, data)
        else:
            self.edits.compare(page, data, known, self.home.now().timestamp(), self._tombstone_id)

    def _tombstone_id(self, record_id: str) -> str:
        return entry.id if (entry := self.tombstones.dead.get(record_id)) else ""

    def _put(self, path: str, page: Page | None) -> None:
        if not (page and path in self.pages):
            self._areas.clear()
        known = self.pages.get(path)
        added = self._directory.put(path, page)
        if role(path).kind == "memory":
            old, new = (
                {(r.key, r.context, r.typed) for r in p.records} if p else set() for p in (known, page)
            )
            self._directory.tell_apart({without_suffix(key) for key, *_ in old ^ new})
        self.revision += not added or role(path).area != "log"
        if role(path).kind == "tombstone":
            self._read_tombstones()
        self._uncached += 1 + (added or (_effort(page) if page else 0))
        self.version += 1
        self.changed_at = time.monotonic()

    def _read_tombstones(self) -> None:
        pages = [page for path, page in self.pages.items() if role(path).kind == "tombstone"]
        self.tombstones = Tombstones(record for page in pages for record in page.records)
