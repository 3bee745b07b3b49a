"""One space's files as bytes and text, straight from the disk."""

from __future__ import annotations

import os
from contextlib import suppress

from agentlife.errors import AgentlifeError
from agentlife.store import files
from agentlife.store.home import Home
from agentlife.store.layout import folded
from agentlife.store.markdown.parse import FILE_LIMIT, decode, undecodable
from agentlife.store.records import Page


class SpaceFiles:
    """Finds and reads the files of one space. Paths are relative to its root, with forward slashes."""

    def __init__(self, home: Home, space: str = "") -> None:
        self.home = home
        self.space = space
        """Its name, which is empty for the main space."""
        self.root = home.root / "spaces" / space if space else home.root
        self.local = home.local / "spaces" / space if space else home.local
        """Its part of this machine's state folder."""
        self.cache = home.cache / "spaces" / space if space else home.cache / "main"
        self.pages: dict[str, Page] = {}
        """The parsed files by path. `SpacePages` fills it and keeps it current."""

    def read(self, path: str) -> str | None:
        """Return the text of any file without its BOM, or None if the file is missing."""
        path = self.path_on_disk(path)
        data = self.data(path)
        return None if data is None else self._decode(path, data).removeprefix("\ufeff")

    def data(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is missing."""
        stat = files.stat_of(self.root / path)
        if stat and stat[2] > FILE_LIMIT:
            raise AgentlifeError("store.too_large", path=path)
        try:
            return files.read_bytes(self.root / path)
        except OSError as error:
            raise AgentlifeError("store.cannot_read", path=path, cause=error.strerror) from error

    def names(self, folder: str) -> list[str]:
        """Return the names of the files in a folder, also of those that hold no records."""
        try:
            with os.scandir(self.root / self.path_on_disk(folder)) as entries:
                return sorted(entry.name for entry in entries if entry.is_file() and entry.name[0] != ".")
        except (FileNotFoundError, NotADirectoryError):
            return []

    def unread_files(self, *folders: str) -> list[str]:
        """Return the paths of the Markdown files below folders that are kept out of `pages`."""
        found = (path for folder in folders for path in (self.root / self.path_on_disk(folder)).rglob("*"))
        return sorted(p.relative_to(self.root).as_posix() for p in found if p.suffix.lower() == ".md")

    def path_on_disk(self, path: str) -> str:
        """Return the path in the letter case that it has on disk. Raise if it could lead out of the space."""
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

    def _decode(self, path: str, data: bytes) -> str:
        try:
            return decode(data)
        except UnicodeDecodeError as error:
            line = undecodable(path, data, error).line
            raise AgentlifeError("store.not_utf8_at", path=path, line=line) from error
