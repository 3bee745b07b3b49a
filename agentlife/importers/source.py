"""Reading another program's folder without changing it. What cannot be read goes into the report."""

from __future__ import annotations

import json
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from agentlife.importers.report import Report, What
from agentlife.store.files import stat_of
from agentlife.store.home import Home
from agentlife.store.markdown.outline import split_lines
from agentlife.store.markdown.parse import FILE_LIMIT, decode

Shape = TypeVar("Shape")
Milliseconds = Annotated[float, Meta(ge=1e11, le=1e13)]
"""Unix time, from 1973 to 2286."""
Rows = dict[str, list[dict[str, Any]]]
_JOURNALS = ("-wal", "-journal")
_COPIES = 20
_JSON_LIMIT = 8 * FILE_LIMIT


class Source:
    def __init__(self, root: Path, zone: tzinfo, home: Home, report: Report) -> None:
        self.root, self.zone, self.home, self.report = root, zone, home, report
        self._met: set[Path] = set()

    def name(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def time(self, when: float | datetime) -> datetime:
        """Milliseconds, or a time that is local unless it says otherwise."""
        if isinstance(when, datetime):
            return when.astimezone(self.zone) if when.tzinfo else when.replace(tzinfo=self.zone)
        return datetime.fromtimestamp(when // 1000, self.zone)

    def files(self, pattern: str, folder: Path | None = None) -> list[Path]:
        """In any letter case, as on Windows."""
        blind = "".join(f"[{c.lower()}{c.upper()}]" if c.isascii() and c.isalpha() else c for c in pattern)
        return sorted(path for path in (folder or self.root).glob(blind) if path.is_file())

    def leave(self, path: Path, what: What, why: str) -> None:
        self._met.add(path)
        self.report.count(what, "left", self.name(path), why)

    @contextmanager
    def reading(self, path: Path, what: What = "files") -> Iterator[None]:
        """A failure inside ends the work on this one file."""
        self._met.add(path)
        try:
            yield
        except UnicodeDecodeError:
            self.report.count(what, "unreadable", self.name(path), "not_utf8")
        except (OSError, ValueError, RecursionError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else error
            self.report.count(what, "unreadable", self.name(path), "unreadable", cause=cause)

    def contents(
        self, pattern: str, folder: Path | None = None, limit: int = FILE_LIMIT
    ) -> Iterator[tuple[Path, bytes]]:
        for path in self.files(pattern, folder):
            with self.reading(path):
                if path.stat().st_size > limit:
                    raise ValueError(f"> {limit >> 20} MB")
                yield path, path.read_bytes()

    def texts(
        self, pattern: str, folder: Path | None = None, limit: int = FILE_LIMIT
    ) -> Iterator[tuple[Path, str]]:
        for path, data in self.contents(pattern, folder, limit):
            with self.reading(path):
                yield path, "\n".join(split_lines(decode(data).removeprefix("\ufeff").replace("\0", "")))

    def objects(
        self, pattern: str, shape: type[Shape], folder: Path | None = None
    ) -> Iterator[tuple[Path, Shape]]:
        """Each file's JSON."""
        for path, text in self.texts(pattern, folder, _JSON_LIMIT):
            if (found := self.decoded(text, shape, "files", self.name(path))) is not None:
                yield path, found

    def lines(self, pattern: str, shape: type[Shape], what: What) -> Iterator[tuple[str, Shape]]:
        """The JSON on each line of each file, after its place. A torn character costs only its line."""
        for path in self.files(pattern):
            name = self.name(path)
            with self.reading(path), path.open("rb") as file:
                for number, line in enumerate(file, 1):
                    where = f"{name}:{number}"
                    if line.strip() and (found := self.decoded(line, shape, what, where)) is not None:
                        yield where, found

    def decoded(self, text: str | bytes, shape: type[Shape], what: What, where: str) -> Shape | None:
        try:
            # Not msgspec's decoder, which refuses the half emoji that JavaScript leaves at a cut.
            found = json.loads(text)
        except (ValueError, RecursionError):
            self.report.count(what, "unreadable", where, "torn")
            return None
        return self.shaped(found, shape, what, where)

    def shaped(self, found: object, shape: type[Shape], what: What, where: str) -> Shape | None:
        """Null means the default."""
        given = {k: v for k, v in found.items() if v is not None} if isinstance(found, dict) else found
        try:
            return msgspec.convert(given, shape, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            self.report.count(what, "unreadable", where, "unreadable", cause=error)
            return None

    def each(
        self, items: Iterable[object], shape: type[Shape], what: What, name: str
    ) -> Iterator[tuple[str, Shape]]:
        """The rows of a table or the items of a list, each after its place."""
        for number, item in enumerate(items, 1):
            where = f"{name} {item.get('id', number) if isinstance(item, dict) else number}"
            if (found := self.shaped(item, shape, what, where)) is not None:
                yield where, found

    def tables(self, path: Path) -> Rows:
        """Read from a copy, since SQLite writes beside a database even to read it. A missing table is empty."""
        tables: Rows = defaultdict(list)
        self._met.update(Path(f"{path}{ending}") for ending in (*_JOURNALS, "-shm"))
        with self.reading(path), TemporaryDirectory() as folder:
            copy = _copy_at_rest(path, Path(folder))
            with closing(sqlite3.connect(copy)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda data: data.decode(errors="replace")
                names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
                for name in (n for (n,) in names if "_fts" not in n and not n.startswith("sqlite_")):
                    quoted = name.replace('"', '""')
                    with self.reading(path):
                        tables[name].extend(map(dict, database.execute(f'SELECT * FROM "{quoted}"')))
        return tables

    def leave_rows(self, tables: Rows) -> None:
        """Those of the tables that no reader took out."""
        for name, rows in tables.items():
            for _ in rows:
                self.report.count("rows", "left", name, "bookkeeping")

    def leave_rest(self, folder: Path) -> None:
        for path in sorted(folder.rglob("*")):
            if path not in self._met and path.is_file():
                self.leave(path, "files", "not_needed")


def _copy_at_rest(path: Path, folder: Path) -> Path:
    """A database with its journal, again if a checkpoint changed it meanwhile. A WAL that merely grew is whole."""
    copy = folder / "copy"
    for _ in range(_COPIES):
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
