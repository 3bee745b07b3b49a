"""`agent.diary`: the diary and the dreams. A day is a `date` or its ISO text."""

from __future__ import annotations

from datetime import date

from agentlife.engine.engine import Folder
from agentlife.features.diary.diary import Diary
from agentlife.features.diary.files import DiaryFiles, DiaryKind
from agentlife.handles.handle import Handle, require_on
from agentlife.results.features import DiaryParagraph


class DiaryHandle(Handle):
    def days(self, *, private: bool = False, cwd: Folder = None) -> list[str]:
        """Return the days that have an entry, the newest first."""
        with self._engine.within(cwd) as (space, _):
            return DiaryFiles(space.view).days("private" if private else "public")

    def entry(self, day: date | str, *, private: bool = False, cwd: Folder = None) -> list[DiaryParagraph]:
        """Return one day's entry. Ask for the private one only when the user has."""
        return self._read("private" if private else "public", day, cwd)

    def dream(self, day: date | str, *, cwd: Folder = None) -> list[DiaryParagraph]:
        """Return the dream of the night after this day."""
        return self._read("dream", day, cwd)

    def dreams(self, nights: int = 7, *, cwd: Folder = None) -> list[DiaryParagraph]:
        """Return the latest dreams, the newest first."""
        with self._engine.within(cwd) as (space, _):
            files = DiaryFiles(space.view)
            days = map(date.fromisoformat, files.days("dream")[:nights])
            return [paragraph for day in days for paragraph in files.read("dream", day)]

    def unwritten_day(self, *, cwd: Folder = None) -> date:
        """Return the latest day that still waits for its entry, or else today."""
        with self._engine.within(cwd) as (space, _):
            return Diary(space.view, self._engine.models).unwritten_day()

    def write(self, day: date | str, *, cwd: Folder = None) -> bool:
        """Write a day's entry now. Return False if nothing happened on that day, or it has its entry."""
        with self._engine.within(cwd) as (space, _):
            require_on(self._home.settings.diary.enabled, "diary.enabled")
            return bool(Diary(space.view, self._engine.models).write(date.fromisoformat(str(day))))

    def _read(self, kind: DiaryKind, day: date | str, cwd: Folder) -> list[DiaryParagraph]:
        with self._engine.within(cwd) as (space, _):
            return DiaryFiles(space.view).read(kind, date.fromisoformat(str(day)))
