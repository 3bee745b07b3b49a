"""The files of the public diary, the private one and the dreams."""

from __future__ import annotations

from contextlib import suppress
from datetime import date
from typing import Literal, Unpack

from agentlife.errors import AgentlifeError
from agentlife.memory.view import MemoryView
from agentlife.results.features import DiaryParagraph
from agentlife.store.layout import role
from agentlife.store.markdown.parse import parse
from agentlife.store.markdown.splice import add, line_of
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp

DiaryKind = Literal["public", "private", "dream"]
_FOLDERS: dict[DiaryKind, str] = {"public": "diary", "private": "diary/private", "dream": "diary/dreams"}


def is_own(paragraph: Record) -> bool:
    """Return whether the agent wrote it inside a conversation."""
    return paragraph.author == "agent"


class DiaryFiles:
    """Reads and writes one file for each day and kind."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home

    def _paths(self, kind: DiaryKind) -> dict[str, str]:
        """Return the files by day, however a person has spelled their names. The shortest wins over a conflict copy."""
        names = sorted(self.store.names(_FOLDERS[kind]), key=len, reverse=True)
        paths = (f"{_FOLDERS[kind]}/{name}" for name in names if name.lower().endswith(".md"))
        return {day: path for path in paths if (day := role(path).day)}

    def days(self, kind: DiaryKind) -> list[str]:
        """Return the days that have a file, the newest first."""
        return sorted(self._paths(kind), reverse=True)

    def records(self, kind: DiaryKind, day: date) -> list[Record] | None:
        """Return a day's paragraphs, or None if there is no file. One that cannot be read has no paragraphs."""
        if not (path := self._paths(kind).get(str(day))):
            return None
        with suppress(AgentlifeError):
            return self._records_in(path)
        return []

    def _records_in(self, path: str) -> list[Record]:
        if path.startswith(_FOLDERS["private"]):  # The store never opens it.
            return parse(path, (self.store.read(path) or "").encode()).records
        return self.store.records(path)

    def read(self, kind: DiaryKind, day: date) -> list[DiaryParagraph]:
        """Return a day's paragraphs for showing, without what was forgotten. What has only changed since then stays."""
        path = self._paths(kind).get(str(day))
        return [
            DiaryParagraph(
                id=record.id,
                day=str(day),
                text=self.home.mask(record.text).text,
                sources=record.rests_on,
                project=record.project,
                own=is_own(record),
                snapshot=record.form == "snapshot",
            )
            for record in (self._records_in(path) if path else [])
            if self.view.status(record) != "forgotten"
        ]

    def save(self, kind: DiaryKind, day: date, records: list[Record], *, append: bool = False) -> bool:
        """Write the paragraphs that still hold, and return whether any were.

        Without `append`, a file that is there stays as it is.
        """
        with self.home.locked():
            self.store.refresh(thorough=True)  # Something may have been forgotten while a model wrote.
            path = self._paths(kind).get(str(day), f"{_FOLDERS[kind]}/{day}.md")
            paragraphs = [line_of(record, path, bullet="") for record in self.view.current(records)]
            if not paragraphs:
                return False
            lines = "\n\n".join(paragraphs).split("\n")
            title = f"# {day}\n"
            if append:
                return self.store.edit(path, lambda text: add(text or title, lines))
            return self.store.create(path, add(title, lines))

    def restamp(self, record: Record, **fields: Unpack[Stamp]) -> None:
        """Write these fields into a paragraph's stamp. One that a person has changed is not found, and stays."""
        old, new = (line_of(r, record.path, bullet="") for r in (record, record.stamped(**fields)))
        self.store.edit(record.path, lambda text: text.replace(old, new))
