"""Every way of changing one space's files. The reading half of `Store` is in `space/`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from agentlife.errors import AgentlifeError
from agentlife.store import files
from agentlife.store.layout import TOMBSTONES, log_path, role
from agentlife.store.markdown import splice
from agentlife.store.markdown.equal_lines import section_of
from agentlife.store.markdown.parse import FILE_LIMIT
from agentlife.store.records import IGNORED, Record
from agentlife.store.space.pages import SpacePages
from agentlife.store.undo import FileChange, note_change

_ATTEMPTS = 50
"""How often an edit starts again because someone else has just written to the file."""


class Store(SpacePages):
    """One space's files and records, to read and to change. Every write goes through `edit` or `delete`."""

    # Whole files

    def edit(self, path: str, change: Callable[[str], str]) -> bool:
        """Change a file's text, and return whether there was anything to change.

        `change` gets the text with its BOM, or "" if the file is missing. If someone else writes to the file
        meanwhile, it runs again on the new text. `pages` is current each time.
        """
        if self.space == IGNORED:
            raise AgentlifeError("store.ignored")
        with self.home.locked():
            if not self.version:
                self.refresh()
            path = self.path_on_disk(path)
            for _ in range(_ATTEMPTS):
                old = self.data(path)
                text = self._decode(path, old or b"")
                self._update_page(path, old)
                new_text = change(text)
                if new_text == text:
                    return False
                new = new_text.encode()
                if len(new) > FILE_LIMIT:
                    raise AgentlifeError("store.file_full", path=path)
                with files.reporting_write_errors(path):
                    is_written = files.swap(self.root / path, old, new)
                if is_written:
                    note_change(FileChange(self.space, path, old, new))
                    self._update_page(path, new, is_own_write=True)
                    return True
        raise AgentlifeError("store.restless", path=path)

    def create(self, path: str, text: str) -> bool:
        """Write a new file. If there is one already, change nothing and return False."""
        return not (self.root / self.path_on_disk(path)).exists() and self.edit(path, lambda old: old or text)

    def delete(self, path: str) -> None:
        """Remove a file whose content is safe elsewhere."""
        with self.home.locked():
            path = self.path_on_disk(path)
            note_change(FileChange(self.space, path, self.data(path), None))
            (self.root / path).unlink(missing_ok=True)
            self._update_page(path, None, is_own_write=True)

    # Records

    def add(
        self, path: str, records: Sequence[Record], *, heading: str = "", title: str = ""
    ) -> list[Record]:
        """Add the records whose ids the file does not hold yet, and return all of them as they stand there.

        They go at the end of the file, or of the section under `heading`. `title` heads a new file.
        """
        path = self.path_on_disk(path)

        def stored(record_id: str) -> Record | None:
            return next((record for record in self.find(record_id) if record.path == path), None)

        def with_records(text: str) -> str:
            new = {r.id: splice.line_of(r, path) for r in records if not stored(r.id)}
            start = text or (f"# {title}\n\n" if title else "")
            return splice.add(start, list(new.values()), heading) if new else text

        self.edit(path, with_records)
        return [found for record in records if (found := stored(record.id))]

    def add_latest_first(self, path: str, record: Record, heading: str) -> None:
        """Add a record to a file, above the older lines that a model wrote under this heading.

        Without a heading it goes above the file's sections.
        """
        path = self.path_on_disk(path)

        def with_record(text: str) -> str:
            line = splice.line_of(record, path)
            ours = (r for r in self.records(path) if r.author == "model" and r.line == r.end)
            fellows = (r for r in ours if section_of(r).casefold() == heading.casefold())
            if older := next((r for r in fellows if r.time <= record.time), None):
                return splice.add_above(text, line, older)
            return splice.add(text or f"# {role(path).name}\n\n", [line], heading, above_sections=True)

        self.edit(path, with_record)

    def log(self, records: Sequence[Record]) -> list[Record]:
        """Add records to the logs of their days, unless they were logged before. Return the new ones."""
        days: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            if not self.find(record.id):
                days[record.day].append(record)
        if any(record.at and self.tombstones.has_forgetting_after(record.at) for record in records):
            self.arrivals += 1
        return [found for day, new in days.items() for found in self.add(log_path(day), new, title=day)]

    def add_tombstones(self, entries: Sequence[Record]) -> None:
        self.add(TOMBSTONES, entries)

    def change(self, changes: Iterable[tuple[Record, Record | None]]) -> list[Record]:
        """Rewrite records in place, or remove those paired with None. Return the old ones that were changed.

        A record that a person has edited since it was read is left alone. Make each new record from the old one
        with `structs.replace`.
        """
        by_path: dict[str, list[tuple[Record, Record | None]]] = defaultdict(list)
        for old, new in changes:
            by_path[old.path].append((old, new))
        return [old for path, wanted in by_path.items() for old in self._change_file(path, wanted)]

    def remove(self, records: Iterable[Record]) -> list[Record]:
        """Remove records from their files, and return those that were still there."""
        return self.change((record, None) for record in records)

    def _change_file(self, path: str, wanted: list[tuple[Record, Record | None]]) -> list[Record]:
        by_line: dict[int, tuple[Record, Record | None]] = {}
        # Each change finds all copies of its line, so many equal ones would take quadratic time.
        distinct = {
            (old.id, old.text, old.pinned, old.done, str(old.fields)): (old, new) for old, new in wanted
        }

        def with_changes(text: str) -> str:
            by_line.clear()
            for old, new in distinct.values():
                for current in self.find(old.id):
                    if current.path == path and splice.placed(old, current) == current:
                        by_line[current.line] = current, new and splice.placed(new, current)
            return splice.apply(text, by_line.values())

        self.edit(path, with_changes)
        return [old for old, _ in by_line.values()]
