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
    earlier: tuple[str, ...] = ()
    """The conversation's messages before this one, the latest first. They help to choose among its matches."""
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


class Overlap(Struct, frozen=True):
    """How far a record is about a query. Unlike a score, these compare across queries and homes."""

    strength: float
    """From 0 to 1, how much of the query the record has, or the query of the record."""
    exact: float
    """The rarities, each from 0 to 1, of all the query's words that it has as they are."""
    rarest: float
    """The rarity of the one best word, which may be there only by its meaning."""
    likeness: float
    """The cosine of the two texts."""
    is_first_person: bool
    query_size: float
    """How many words say what the query is about."""


class Match(Struct):
    """One record that a search found. Its overlap and reason are worked out only when asked for."""

    record: Record
    score: float
    """Orders the matches of one query. A point more means about e times the odds of being the wanted one."""
    through: Record | None
    """The record that led to this one, if this one has nothing of the query itself."""
    measure: Callable[[], Overlap]
    explain: Callable[[], str]

    @property
    def overlap(self) -> Overlap:
        return self.measure()

    @property
    def why(self) -> str:
        return self.explain()
