"""Reading a plugin's SQLite files without changing them."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agentlife.importers.report import Category
from agentlife.importers.source import Shape, SourceFolder
from agentlife.store.files import stat_of

_JOURNALS = ("-wal", "-journal")
_COPY_ATTEMPTS = 20


class PluginTables:
    """The tables that were loaded. A reader takes out those that it knows, and the rest are reported."""

    def __init__(self, source: SourceFolder) -> None:
        self._source = source
        self.rows: dict[str, list[dict[str, Any]]] = {}
        """By table."""

    def load(self, path: Path) -> None:
        """Load a file's tables. They are read from a copy, since SQLite writes beside a database even to read it."""
        self._source.handled.update(Path(f"{path}{ending}") for ending in (*_JOURNALS, "-shm"))
        with (
            self._source.reading(path),
            TemporaryDirectory() as folder,
            closing(sqlite3.connect(_consistent_copy(path, Path(folder)))) as database,
        ):
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            for name in (name for (name,) in names if "_fts" not in name and not name.startswith("sqlite_")):
                quoted = name.replace('"', '""')
                self.rows[name] = []  # Filled row by row, so that the rows before a damaged page are kept.
                with self._source.reading(path):
                    self.rows[name].extend(map(dict, database.execute(f'SELECT * FROM "{quoted}"')))

    def take(self, table: str, shape: type[Shape], category: Category) -> Iterator[tuple[str, Shape]]:
        """Take a table out, and yield the place and value of each readable row. A missing table is empty."""
        return self._source.convert_each(self.rows.pop(table, []), shape, category, table)

    def leave(self, table: str, why: str) -> None:
        """Take a table out, and report its rows as not imported."""
        for _ in self.rows.pop(table, []):
            self._source.report.count("rows", "left", table, why)

    def leave_rest(self) -> None:
        for table in list(self.rows):
            self.leave(table, "bookkeeping")


def _consistent_copy(path: Path, folder: Path) -> Path:
    """Copy a database with its journal, and again if a checkpoint changed it meanwhile. A WAL may grow meanwhile."""
    copy = folder / "copy"
    for _ in range(_COPY_ATTEMPTS):
        before = stat_of(path)
        shutil.copyfile(path, copy)
        for ending in _JOURNALS:
            try:
                shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")
            except FileNotFoundError:
                Path(f"{copy}{ending}").unlink(missing_ok=True)
        if stat_of(path) == before:
            return copy
    raise sqlite3.OperationalError("database is busy")
