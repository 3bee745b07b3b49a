"""`agent.days`: what the agent did, read and wrote by itself."""

from __future__ import annotations

from datetime import date

from agentlife.engine.engine import Folder
from agentlife.features.days.life_line import recent_days
from agentlife.features.days.notes import own_notes
from agentlife.features.reading.books import Books
from agentlife.features.reading.notes import reading_notes
from agentlife.handles.handle import Handle
from agentlife.results.features import Book, Day, DayPhase, Note, ReadingNote


class DaysHandle(Handle):
    def phase(self, *, cwd: Folder = None) -> DayPhase:
        with self._engine.within(cwd) as (space, _):
            return space.context.rhythm.phase()

    def recent(self, count: int = 1, last: date | None = None, *, cwd: Folder = None) -> list[Day]:
        """Return the life line of this many days, the newest first, from today unless `last` is given."""
        with self._engine.within(cwd) as (space, _):
            return recent_days(space.context.rhythm, count, last)

    def notes(self, *, cwd: Folder = None) -> list[Note]:
        with self._engine.within(cwd) as (space, _):
            return own_notes(space.view)

    def reading_notes(self, *, cwd: Folder = None) -> list[ReadingNote]:
        """Return the notes of what it has read on the web, the newest first."""
        with self._engine.within(cwd) as (space, _):
            return reading_notes(space.view)

    def books(self, *, cwd: Folder = None) -> list[Book]:
        with self._engine.within(cwd) as (space, _):
            return Books(space.context).listed()
