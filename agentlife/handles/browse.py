"""`agent.browse`: the memory for a screen. Long lists come a page at a time, and only that page is worded."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from itertools import islice

from msgspec.structs import asdict

from agentlife.engine import health, memories
from agentlife.engine.engine import Folder
from agentlife.engine.forgetting import as_forgotten
from agentlife.engine.space import Space
from agentlife.errors import Problem
from agentlife.handles.handle import Handle
from agentlife.memory.display import as_memory
from agentlife.memory.history import History, HistoryEvent
from agentlife.memory.profile import people
from agentlife.memory.view import MemoryView
from agentlife.results.home import Counts
from agentlife.results.memory import (
    Change,
    Excerpt,
    Forgotten,
    MemoryFile,
    MemoryList,
    MemoryRow,
    Outlook,
    Paged,
    Person,
)
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.layout import role
from agentlife.store.records import Record, Stage

_PAGE = 40
_AREAS = ("core", "inbox", "projects", "topics")
_MOST_FOUND = 120


class BrowseHandle(Handle):
    def counts(self, *, cwd: Folder = None) -> Counts:
        with self._engine.within(cwd) as (space, place):
            return health.counts(space.view, place.project)

    def problems(self, *, cwd: Folder = None) -> list[Problem]:
        """Return the problems of this space that are known without a search. `Agent.problems` gives them all."""
        with self._engine.within(cwd) as (space, place):
            return health.problems(self._engine, [space], place, thorough=False)

    def memories(
        self, *, words: str = "", path: str = "", stage: str = "", page: int = 1, cwd: Folder = None
    ) -> MemoryList:
        """Return the memories of every project, or only those with these words, in this file or at this stage."""
        with self._engine.within(cwd) as (space, _):
            view = space.view
            files, everything, archived = _by_file(view), _in_order(view), _archived(view)
            listed = archived if stage == "archived" else files.get(path, []) if path else everything
            if words:
                listed = [r for r in self._found(view, words, listed, cwd) if path in ("", r.path)]
            if stage:
                listed = [record for record in listed if record.stage == stage and record.is_memory]
            return MemoryList(
                Paged.of(listed, page, _PAGE).map(lambda record: _row(space, record)),
                [(_file(name), len(records)) for name, records in files.items()],
                {**_stages(view), "archived": len(archived)},
                len(everything),
            )

    def row(self, record_id: str, *, cwd: Folder = None) -> MemoryRow | None:
        """Return one record as `memories` would list it. None if there is none, or it is forgotten."""
        with self._engine.within(cwd) as (space, _):
            record = space.view.get(record_id)
            return _row(space, record) if record and space.view.status(record) != "forgotten" else None

    def excerpts(self, ids: Iterable[str], *, cwd: Folder = None) -> dict[str, Excerpt]:
        """Return the records with these ids, but for those that are forgotten."""
        with self._engine.within(cwd) as (space, _):
            found = map(History(space.view, space.fading).excerpt, filter(None, map(space.view.get, ids)))
            return {excerpt.id: excerpt for excerpt in found if excerpt.standing != "forgotten"}

    def people(self, *, cwd: Folder = None) -> list[Person]:
        """Return the people and pets in the user's life."""
        with self._engine.within(cwd) as (space, _):
            mask = self._home.mask
            return [Person(mask(p.name).text, mask(p.relation).text, p.id) for p in people(space.view)]

    def changes(self, since: date, *, page: int = 1, cwd: Folder = None) -> Paged[Change]:
        """Return the changes in every project, the newest first."""
        with self._engine.within(cwd) as (space, _):
            return Paged.of(_events(space, since), page, _PAGE).map(History(space.view, space.fading).change)

    def trash(self, *, page: int = 1, cwd: Folder = None) -> Paged[Forgotten]:
        with self._engine.within(cwd) as (space, _):
            return Paged.of(space.forgetting.trash.contents(), page, _PAGE).map(
                lambda r: as_forgotten(space, r)
            )

    def _found(self, view: MemoryView, words: str, among: list[Record], cwd: Folder) -> list[Record]:
        """Return first the lines with a word that starts so, as it may be half typed, and then what recall finds."""
        lowered = words.lower()
        starts = re.compile(rf"(?<![a-z]){re.escape(lowered)}" if lowered[0].isascii() else "").search
        found = list(
            islice((r for r in among if lowered in (text := r.text.lower()) and starts(text)), _MOST_FOUND)
        )
        hits = memories.recall(self._engine, words, _MOST_FOUND // 3, cwd=cwd, all_projects=True)
        found += filter(None, (view.get(hit.id) for hit in hits))
        return sorted(
            {record.id: record for record in found}.values(), key=lambda record: not record.is_memory
        )


def _file(path: str) -> MemoryFile:
    file = role(path)
    return MemoryFile(path, bool(file.archive_part), file.area, file.name)


def _row(space: Space, record: Record) -> MemoryRow:
    outlook = space.fading.outlook(record) if record.is_memory else Outlook()
    memory = as_memory(space.view, record)
    return MemoryRow(
        **asdict(memory), file=_file(record.path), standing=space.view.status(record), outlook=outlook
    )


@cached_apart_from_log
def _by_file(view: MemoryView) -> dict[str, list[Record]]:
    """Return the current memories by file, the inbox's newest first."""
    files: dict[str, list[Record]] = {}
    for record in view.memories(None):
        files.setdefault(record.path, []).append(record)
    order = sorted(files, key=lambda path: _AREAS.index(role(path).area))
    return {path: files[path][::-1] if role(path).area == "inbox" else files[path] for path in order}


@cached_apart_from_log
def _in_order(view: MemoryView) -> list[Record]:
    return [record for records in _by_file(view).values() for record in records]


@cached_apart_from_log
def _stages(view: MemoryView) -> Counter[Stage]:
    return Counter(record.stage for record in _in_order(view))


@cached_apart_from_log
def _archived(view: MemoryView) -> list[Record]:
    records = (record for page in view.store.area("archive") for record in page.records)
    whole = [r for r in records if r.is_memory and r.stage == "archived" and view.get(r.id) is r]
    return [record for record in reversed(whole) if view.status(record) == "archived"]


@cached_apart_from_log
def _events(space: Space, since: date) -> list[HistoryEvent]:
    return History(space.view, space.fading).events(since, None)[::-1]
