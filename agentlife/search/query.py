"""What is asked of the index, and what it answers."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime

from msgspec import Struct

from agentlife.store.records import Kind, Record


class Query(Struct, frozen=True):
    """A text to search for, and which records may be found."""

    text: str
    now: datetime
    previous: str = ""
    """The conversation's earlier message. Only a bare follow-up, such as "and her?", uses it."""
    kinds: frozenset[Kind] | None = None
    since: date | None = None
    until: date | None = None
    project: str | None = None
    """Keeps the records of this project and of none. None keeps all."""
    is_hidden: Callable[[Record], bool] | None = None
    """A hidden record may match, but never leads to another."""
    by_cues: bool = False
    """Whether the cues of memories may match too."""
    is_literal: bool = False
    """Whether to do without the embedding model, and to take a date as mere words."""

    def allows(self, record: Record) -> bool:
        """Return whether a record is of a kind, a project and a day that may be found."""
        is_in_time = str(self.since or "") <= record.day <= str(self.until or date.max)
        is_dated = bool(record.day) or not (self.since or self.until)
        is_in_project = self.project is None or record.project in ("", self.project)
        return is_in_time and is_dated and is_in_project and (self.kinds is None or record.kind in self.kinds)


class Match(Struct):
    """One record that a search found. Its strength and reason are worked out only when asked for."""

    record: Record
    score: float
    """Orders the matches of one query. A point more means about e times the odds of being the wanted one."""
    through: Record | None
    """The record that led to this one, if this one has nothing of the query itself."""
    measure: Callable[[], float]
    explain: Callable[[], str]

    @property
    def strength(self) -> float:
        """From 0 to 1, how surely the record is about the query. It compares across queries and homes."""
        return self.measure()

    @property
    def why(self) -> str:
        return self.explain()
