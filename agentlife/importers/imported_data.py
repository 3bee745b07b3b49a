"""What a reader finds, in one shape for every plugin. Nothing here is masked or checked against the home yet."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from msgspec import Struct

from agentlife.features.reading.note_file import ReadingHeader
from agentlife.importers.report import What
from agentlife.store.records import Kind, Place, Shelf, Stage
from agentlife.store.stamp import Stamp
from agentlife.store.state import State
from agentlife.text.ids import derived_id
from agentlife.text.strings import well_formed

Setting = str | bool | list[str]


class Entry(Struct, kw_only=True):
    """Something that becomes one line."""

    kind: Kind
    ref: str
    """Names it for good, so that every run and every machine gives it the same id."""
    where: str
    """Its place in the source, for the report."""
    text: str
    at: datetime | None
    """None for a line that a person typed."""
    path: str = ""
    """Its file, or the one that it would return to from a shelf. Empty for the log."""
    heading: str = ""
    space: str = ""
    project: str = ""
    speaker: str = ""
    action: str = ""
    session: str = ""
    stage: Stage = "vivid"
    shelf: Shelf = ""
    pinned: bool = False
    done: bool | None = None
    fields: Stamp = {}
    about_user: bool = True
    """False keeps a memory out of the profile."""
    header: ReadingHeader | None = None

    @property
    def id(self) -> str:
        return derived_id(well_formed(self.ref), self.speaker or self.action)


class Document(Struct, kw_only=True):
    """Something that stays running text."""

    what: What
    where: str
    path: str
    text: str = ""
    data: bytes = b""
    """A book has these instead: it may be an EPUB, or text in any encoding."""
    title: str = ""
    """Heads the file, if it is new."""
    space: str = ""
    evidence: dict[str, tuple[str, list[str]]] = {}
    """For a line that cites its sources: its words without the citation, and their ids."""


class Assertion(Struct, frozen=True):
    """A fact that a plugin drew from a turn. It counts only if today's rules draw it too."""

    where: str
    label: str
    value: str
    turn: Entry


class Forgotten(Struct, frozen=True):
    entry: Entry
    when: datetime


class Feelings(Struct, frozen=True):
    where: str
    state: State
    space: str = ""


class ImportedData(Struct):
    entries: list[Entry] = []
    documents: list[Document] = []
    assertions: list[Assertion] = []
    forgotten: list[Forgotten] = []
    feelings: list[Feelings] = []
    rhythm: dict[str, Any] = {}
    """Keys of the `rhythm` object in `state.json`."""
    settings: dict[str, Setting] = {}
    """By dotted name. An empty text or list sets nothing."""
    places: list[Place] = []
    """Where its talk took place, as far as that is known."""
    user_names: list[str] = []
    """What its memories call the user."""
