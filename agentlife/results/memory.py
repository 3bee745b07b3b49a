"""Memories, where they came from, and what became of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from agentlife.store.records import BOOKKEEPING as BOOKKEEPING
from agentlife.store.records import Kind as Kind
from agentlife.store.records import Stage, Status

Item = TypeVar("Item")
Other = TypeVar("Other")
ChangeKind = Literal[
    "learned", "corrected", "retired", "faded", "archived", "revived", "forgotten", "restored"
]


class Memory(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    stage: Stage
    path: str
    """Relative to the home."""
    line: int
    kind: Kind
    pinned: bool
    day: str
    project: str
    context: str
    speaker: str
    """Who said a turn. For something that the agent did, the name of the action."""
    source_id: str | None
    masked: list[str] = []
    """From `remember`: the kinds of secret that were taken out."""


class Remembered(Memory, frozen=True, kw_only=True):
    known: bool = False
    """It was there already, perhaps in other words, and nothing was added."""
    replaced: list[Memory] = []
    """What no longer holds because of it."""


class Passage(Struct, frozen=True):
    """Some words, and where they stand."""

    path: str
    line: int
    """0 for the file's name."""
    text: str


class Forgotten(Memory, frozen=True, kw_only=True):
    also: list[Memory] = []
    """The other memories, and the passages, that went with it."""
    replaced: list[Memory] = []
    """What it had corrected. If the correction was wrong, `restore` brings that back."""
    judged: bool = False
    """Whether a model has looked for other wordings. If not, it does so at a later tick."""
    purged: bool = False
    erased: list[Passage] = []
    """By a purge. It is what `confirm` is shown."""
    spared: list[str] = []
    """The ids of what a purge left in the trash, since it is hidden with the memory but does not state it."""
    words: list[str] = []
    """What a purge then searched the home for."""
    left: list[Passage] = []
    """Where those words still stand."""


class Hit(Memory, frozen=True, kw_only=True):
    score: float
    why: str
    standing: Status
    passage: str = ""
    """The text if it is short, or else the few sentences of it that match best."""


class Excerpt(Memory, frozen=True, kw_only=True):
    """A record that is shown as evidence. Its text is empty if it is forgotten."""

    time: str
    session: str
    standing: Status


class Erased(Struct, frozen=True):
    """A source that is no longer in the home."""

    id: str


class Change(Struct, frozen=True):
    change: ChangeKind
    id: str
    when: str
    """An ISO time, or only a day."""
    text: str
    before: str
    """The wording that it replaced. Like `text`, it is empty for what is forgotten."""
    path: str
    stage: str
    quote: str = ""
    """The user's words that led a model to make it."""


class NextStage(Struct, frozen=True):
    day: str
    stage: Stage


class Outlook(Struct, frozen=True):
    """How a memory will fade."""

    lasting: str = ""
    """If it never fades, the reason, as a key under `fading.lasting`."""
    next: NextStage | None = None


class Why(Excerpt, frozen=True, kw_only=True):
    """A record with its sources, its history and its `Outlook`."""

    full_text: str
    typed: bool
    by: str
    """What wrote it, such as `rule`, `model` or `tool`."""
    importance: int | None
    sources: list[Excerpt | Erased]
    mentions: list[Excerpt]
    gave_rise_to: list[Excerpt]
    history: list[Change]
    lasting: str
    next: NextStage | None


class Moved(Struct, frozen=True):
    """A line that tidying took out of the inbox."""

    id: str
    text: str
    path: str


class Paged(Struct, Generic[Item], frozen=True):
    """One page of a long list. Pages are counted from 1."""

    items: list[Item]
    number: int
    last: int

    @classmethod
    def of(cls, items: Sequence[Item], number: int, size: int) -> Paged[Item]:
        """Return that page, or the nearest one that exists."""
        last = max(1, -(-len(items) // size))
        number = min(max(1, number), last)
        return cls(list(items[(number - 1) * size : number * size]), number, last)

    def map(self, convert: Callable[[Item], Other]) -> Paged[Other]:
        return Paged(list(map(convert, self.items)), self.number, self.last)


class MemoryFile(Struct, frozen=True):
    path: str
    """Relative to its space."""
    is_archive: bool
    """It holds faded, corrected or forgotten lines."""
    area: str
    """`core`, `inbox`, `projects`, `topics`, `log`..."""
    name: str


class MemoryRow(Memory, frozen=True, kw_only=True):
    file: MemoryFile
    standing: Status
    outlook: Outlook


class MemoryList(Struct, frozen=True):
    rows: Paged[MemoryRow]
    files: list[tuple[MemoryFile, int]]
    """Each file that holds current memories, with their number."""
    stages: dict[Stage, int]
    total: int


class LineChange(Struct, frozen=True):
    """A line that has just entered or left a file."""

    added: bool
    path: str
    line: int
    text: str


class Person(Struct, frozen=True):
    name: str
    """Empty for a pet whose name is not known."""
    relation: str
    id: str
