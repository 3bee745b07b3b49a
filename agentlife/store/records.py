"""What the files hold, once read."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any, Literal, Unpack

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.store.stamp import Stamp, StampFields, with_values

Kind = Literal[
    "memory",
    "instruction",
    "turn",
    "action",
    "summary",
    "diary",
    "dream",
    "goal",
    "reminder",
    "reading",
    "note",
    "tombstone",
    "cues",
    "reflected",
]
BOOKKEEPING: tuple[Kind, ...] = ("tombstone", "cues", "reflected")
"""The kinds that only the engine reads. They are shown to nobody."""
Stage = Literal["vivid", "clear", "hazy", "impression", "archived"]
STAGES: tuple[Stage, ...] = ("vivid", "clear", "hazy", "impression", "archived")
ArchivePart = Literal["", "faded", "corrected", "trash"]
"""The part of `archive/` that a memory lies in, if any."""

Status = Literal["current", "archived", "outdated", "forgotten"]
"""Whether a record still holds. `MemoryView.status` works it out."""

IGNORED = "_ignored"
"""The space of the folders that have no memory. Nothing is ever written to it."""


class Record(Struct, StampFields, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One list item, paragraph, table row or code block. `docs/files.md` describes its line."""

    id: str
    kind: Kind
    text: str
    """Without bullet, stage marker, `#pin`, comments or escapes. A turn's is without time and speaker."""
    path: str = ""
    """Relative to the root of its space, with forward slashes. Empty until it is written."""
    line: int = 0
    """Its first line, counted from 1."""
    end: int = 0
    context: str = ""
    """The headings and the items above it, joined by ` > `."""
    key: str = ""
    """The `text_id` of its text, so that two lines that say the same count once. Turns have none."""
    typed: bool = False
    """Whether a person wrote or reworded it."""
    day: str = ""
    """The local day, from its stamp or its file's name, as an ISO date."""
    time: str = ""
    """The ISO time in its stamp, with the offset then in force."""
    project: str = ""
    stage: Stage = "vivid"
    pinned: bool = False
    done: bool | None = None
    """None unless it is a task item."""
    archive_part: ArchivePart = ""
    speaker: str = ""
    """Who said a turn."""
    session: str = ""
    fields: dict[str, str] | None = None
    """The other fields of its stamp as they are on disk, unknown ones included. `StampFields` names them."""
    action: str = ""
    """What the agent did, such as `read` or `tools`. Only a record of the kind `action` has one."""

    def stamped(self, **values: Unpack[Stamp]) -> Record:
        """Return a copy with these fields in its stamp. An empty value takes its field out."""
        return replace(self, fields=with_values(self.fields, values))

    @property
    def label(self) -> str:
        """What its line in the log starts with: a turn's speaker, or the name of an action."""
        return self.speaker or self.action

    @property
    def is_memory(self) -> bool:
        return self.kind in ("memory", "instruction")

    @property
    def is_by_person(self) -> bool:
        """Whether a person wrote it, though the engine may have stamped it since."""
        return self.typed or self.author == "hand"

    @property
    def at(self) -> datetime | None:
        """Its time with an offset, or the start of its day if it has no time."""
        if not self.day:
            return None
        written = datetime.fromisoformat(self.time or self.day)
        return written if written.tzinfo else written.astimezone()


@dataclass
class Page:
    """One Markdown file. It never changes: an edit makes a new one."""

    path: str
    digest: str
    """The hash of its bytes. The same path and digest always give the same records."""
    records: list[Record] = field(default_factory=list)
    """A cached page unpacks them on first use. `count`, `turns` and `last_day` need no unpacking."""
    header: dict[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    marked: list[int] = field(default_factory=list)
    """Positions of its pins, instructions, claims and lines by a model, so that nobody has to scan for them."""
    size: int = 0
    """In bytes. It is 0 for a file that could not be decoded."""

    def __post_init__(self) -> None:
        self.count = len(self.records)

    @cached_property
    def turns(self) -> int:
        """The number of its turns."""
        return sum(record.kind == "turn" for record in self.records)

    @cached_property
    def last_day(self) -> str:
        """The latest date that any of its stamps names, in any field."""
        values = (value for record in self.records if record.fields for value in record.fields.values())
        named = (value[:10] for value in values if value[4:5] == "-" and value[:4].isdecimal())
        return max(chain((record.day for record in self.records), named), default="")

    @cached_property
    def live_turns(self) -> list[Record]:
        """The user's turns that a machine logged as they were said. Imported ones name no machine."""
        return [record for record in self.records if record.speaker == "user" and record.machine]


class Place(Struct, frozen=True):
    """Where the user is working."""

    space: str = ""
    project: str = ""
    root: str = ""
    """The project's folder."""
    cwd: str = ""

    @property
    def is_ignored(self) -> bool:
        return self.space == IGNORED


class LoggedExchange(Struct, frozen=True):
    """A user's turn and its reply, as just logged. Either may be missing."""

    user: Record | None
    reply: Record | None
    learned: list[Record]
    """The memories that the user's turn gave rise to or restated."""
