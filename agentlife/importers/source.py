"""Reading another program's folder without changing it. What cannot be read goes into the report."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from agentlife.importers.report import Category, ReportBuilder
from agentlife.store.home import Home
from agentlife.store.markdown.outline import split_lines
from agentlife.store.markdown.parse import FILE_LIMIT, decode

Shape = TypeVar("Shape")
"""The struct that a piece of foreign data is checked against."""
Milliseconds = Annotated[float, Meta(ge=1e11, le=1e13)]
"""Unix time, from 1973 to 2286."""
_JSON_LIMIT = 8 * FILE_LIMIT


class SourceFolder:
    """The folder that a reader is given. A `where` is an item's place in it, as the report shows it."""

    def __init__(self, root: Path, zone: tzinfo, home: Home, report: ReportBuilder) -> None:
        self.root = root
        self.zone = zone
        self.home = home
        self.report = report
        self.handled: set[Path] = set()
        """The files that were read or reported. `leave_rest` reports all others."""

    def where(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def time(self, when: float | datetime) -> datetime:
        """Return Unix milliseconds or a datetime in the plugin's zone. A datetime without a zone is local to it."""
        if isinstance(when, datetime):
            return when.astimezone(self.zone) if when.tzinfo else when.replace(tzinfo=self.zone)
        return datetime.fromtimestamp(when // 1000, self.zone)

    def files(self, pattern: str, folder: Path | None = None) -> list[Path]:
        """Return the files that match a glob in any letter case, as on Windows."""
        any_case = "".join(f"[{c.lower()}{c.upper()}]" if c.isascii() and c.isalpha() else c for c in pattern)
        return sorted(path for path in (folder or self.root).glob(any_case) if path.is_file())

    def leave(self, path: Path, category: Category, why: str) -> None:
        """Report a file as not imported. `why` is a key under `imports.why`."""
        self.handled.add(path)
        self.report.count(category, "left", self.where(path), why)

    def leave_rest(self, folder: Path) -> None:
        """Report the files below a folder that the reader had no use for."""
        for path in sorted(folder.rglob("*")):
            if path not in self.handled and path.is_file():
                self.leave(path, "files", "not_needed")

    @contextmanager
    def reading(self, path: Path, category: Category = "files") -> Iterator[None]:
        """Report a failure inside as an unreadable file, and end the work on only that file."""
        self.handled.add(path)
        try:
            yield
        except UnicodeDecodeError:
            self.report.count(category, "unreadable", self.where(path), "not_utf8")
        except (OSError, ValueError, RecursionError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else error
            self.report.count(category, "unreadable", self.where(path), "unreadable", cause=cause)

    def contents(
        self, pattern: str, folder: Path | None = None, limit: int = FILE_LIMIT
    ) -> Iterator[tuple[Path, bytes]]:
        """Yield each matching file with its bytes."""
        for path in self.files(pattern, folder):
            with self.reading(path):
                if path.stat().st_size > limit:
                    raise ValueError(f"> {limit // 1024**2} MB")
                yield path, path.read_bytes()

    def texts(
        self, pattern: str, folder: Path | None = None, limit: int = FILE_LIMIT
    ) -> Iterator[tuple[Path, str]]:
        """Yield each matching file with its text, with plain line ends and without BOM or zero bytes."""
        for path, data in self.contents(pattern, folder, limit):
            with self.reading(path):
                yield path, "\n".join(split_lines(decode(data).removeprefix("\ufeff").replace("\0", "")))

    def json_files(
        self, pattern: str, shape: type[Shape], folder: Path | None = None
    ) -> Iterator[tuple[Path, Shape]]:
        """Yield each matching file with its JSON."""
        for path, text in self.texts(pattern, folder, _JSON_LIMIT):
            if (found := self.decode(text, shape, "files", self.where(path))) is not None:
                yield path, found

    def json_lines(self, pattern: str, shape: type[Shape], category: Category) -> Iterator[tuple[str, Shape]]:
        """Yield the place and the JSON of each line of each matching file. A broken character costs only its line."""
        for path in self.files(pattern):
            name = self.where(path)
            with self.reading(path), path.open("rb") as file:
                for number, line in enumerate(file, 1):
                    where = f"{name}:{number}"
                    if line.strip() and (found := self.decode(line, shape, category, where)) is not None:
                        yield where, found

    def decode(self, text: str | bytes, shape: type[Shape], category: Category, where: str) -> Shape | None:
        """Return JSON as `shape`, or report it as unreadable and return None."""
        try:
            # Not msgspec's decoder, which refuses the half emoji that JavaScript leaves at a cut.
            found = json.loads(text)
        except (ValueError, RecursionError):
            self.report.count(category, "unreadable", where, "torn")
            return None
        return self.convert(found, shape, category, where)

    def convert(self, found: object, shape: type[Shape], category: Category, where: str) -> Shape | None:
        """Return parsed data as `shape`, or report it as unreadable and return None. Null means the default."""
        given = {k: v for k, v in found.items() if v is not None} if isinstance(found, dict) else found
        try:
            return msgspec.convert(given, shape, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            self.report.count(category, "unreadable", where, "unreadable", cause=error)
            return None

    def convert_each(
        self, items: Iterable[object], shape: type[Shape], category: Category, name: str
    ) -> Iterator[tuple[str, Shape]]:
        """Yield the place and the value of each readable item of the list or table called `name`."""
        for number, item in enumerate(items, 1):
            where = f"{name} {item.get('id', number) if isinstance(item, dict) else number}"
            if (found := self.convert(item, shape, category, where)) is not None:
                yield where, found
