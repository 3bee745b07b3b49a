"""What a reader finds, in one shape for every plugin. Nothing here is masked or checked against the home yet."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from msgspec import Struct

from agentlife.features.reading.note_file import ReadingHeader
from agentlife.importers.report import Category
from agentlife.store.records import ArchivePart, Kind, Place, Stage
from agentlife.store.stamp import Stamp
from agentlife.store.state import State
from agentlife.text.ids import derived_id
from agentlife.text.strings import well_formed

SettingValue = str | bool | list[str]

_CATEGORIES: dict[Kind, Category] = {
    "memory": "memories",
    "turn": "turns",
    "action": "actions",
    "summary": "summaries",
    "goal": "goals",
    "reading": "readings",
    "note": "trash",
}


class ImportedLine(Struct, kw_only=True):
    """Something that becomes one line in the home: a memory, a turn, a goal and so on."""

    kind: Kind
    ref: str
    """A name that never changes, so that every run and every machine gives it the same id."""
    where: str
    """Its place in the source, for the report."""
    text: str
    at: datetime | None
    """None for a line that a person typed."""
    path: str = ""
    """Its file, or the one that it would return to from the archive. Empty for the log."""
    heading: str = ""
    space: str = ""
    project: str = ""
    speaker: str = ""
    action: str = ""
    session: str = ""
    stage: Stage = "vivid"
    archive_part: ArchivePart = ""
    pinned: bool = False
    done: bool | None = None
    stamp: Stamp = {}
    about_user: bool = True
    """False keeps a memory out of the profile."""
    header: ReadingHeader | None = None
    """The header of a reading note's file."""

    @property
    def id(self) -> str:
        return derived_id(well_formed(self.ref), self.speaker or self.action)

    @property
    def category(self) -> Category:
        return "archived" if self.stage == "archived" else _CATEGORIES[self.kind]


class ImportedDocument(Struct, kw_only=True):
    """Something that stays running text: a persona, a diary entry, a note or a book."""

    category: Category
    where: str
    path: str
    text: str = ""
    data: bytes = b""
    """A book's bytes, in place of `text`: it may be an EPUB, or text in any encoding."""
    title: str = ""
    """The heading to give the file, if it is new."""
    space: str = ""
    evidence: dict[str, tuple[str, list[str]]] = {}
    """For each line that cites its sources: its words without the citation, and the ids of the sources."""


class ImportedFact(Struct, frozen=True):
    """A fact that a plugin drew from a turn. It counts only if our rules draw it from that turn too."""

    where: str
    label: str
    value: str
    turn: ImportedLine


class ForgottenLine(Struct, frozen=True):
    """A line that the plugin was told to forget."""

    line: ImportedLine
    when: datetime


class ImportedMood(Struct, frozen=True):
    """How the agent of one space felt."""

    where: str
    state: State
    space: str = ""


class ImportedData(Struct):
    """Everything that a reader found."""

    lines: list[ImportedLine] = []
    documents: list[ImportedDocument] = []
    facts: list[ImportedFact] = []
    forgotten: list[ForgottenLine] = []
    moods: list[ImportedMood] = []
    rhythm: dict[str, Any] = {}
    """Keys of the `rhythm` object in `state.json`."""
    settings: dict[str, SettingValue] = {}
    """By dotted name. An empty text or list sets nothing."""
    places: list[Place] = []
    """Where its conversations took place, as far as that is known."""
    user_names: list[str] = []
    """What its memories call the user."""
