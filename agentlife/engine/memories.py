"""Storing, finding and pinning a memory, for `Agent` and for the tools."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import get_args

from msgspec.structs import asdict, replace

from agentlife.engine.engine import Engine, Folder
from agentlife.errors import AgentlifeError
from agentlife.memory import recall as searching
from agentlife.memory.display import as_memory
from agentlife.memory.off_record.privacy import outside_tags
from agentlife.memory.view import MemoryView
from agentlife.results.memory import Hit, Memory, Remembered
from agentlife.search.query import Query
from agentlife.store.layout import folded
from agentlife.store.records import Kind
from agentlife.system.clock import find_day
from agentlife.text.strings import clip, well_formed

MEMORY_LIMIT = 4000
_DESTINATIONS_IN_CHINESE = {"核心": "core", "收件箱": "inbox", "项目": "project"}


def storable(text: str) -> str:
    """Return the text as a memory would hold it. Raise if it is empty or too long."""
    if len(text) > MEMORY_LIMIT:
        raise AgentlifeError("agent.too_long", length=len(text), limit=MEMORY_LIMIT)
    if not text.strip():
        raise AgentlifeError("agent.empty")
    return well_formed(text.strip())


def _kinds(given: Kind | Iterable[Kind] | None) -> frozenset[Kind] | None:
    kinds = frozenset([given] if given and isinstance(given, str) else given or ())
    if not kinds.issubset(get_args(Kind)):
        raise AgentlifeError("agent.tool.bad_kind", kinds=", ".join(get_args(Kind)))
    return kinds or None


def day_of(given: date | None) -> date | None:
    """Return the day of a date, of a datetime, or of either as ISO text."""
    if (day := find_day(str(given))) is None and given:
        raise AgentlifeError("agent.bad_day", given=given)
    return day


def remember(
    engine: Engine, text: str, to: str, pin: bool, *, cwd: Folder, session: str, author: str
) -> Remembered:
    text = storable(outside_tags(text) if "</private>" in text.lower() else text)
    with engine.within(cwd, writing=True) as (space, place):
        masked = engine.home.mask(text)
        if (to := _DESTINATIONS_IN_CHINESE.get(to.strip(), to)).lower() == "project" and not place.project:
            raise AgentlifeError("agent.no_project")
        filed = space.learner.remember(
            masked.text, to=to, pin=pin, place=place, session=session, author=author
        )
        if filed.memory.project:
            engine.home.share_project(place)
        memory = replace(as_memory(space.view, filed.memory), masked=masked.kinds)
        replaced = [as_memory(space.view, old) for old in filed.replaced]
        return Remembered(**asdict(memory), known=filed.was_known, replaced=replaced)


def recall(
    engine: Engine,
    query: str,
    k: int,
    *,
    cwd: Folder,
    since: date | None = None,
    until: date | None = None,
    kinds: Kind | Iterable[Kind] | None = None,
    all_projects: bool = False,
    project: str = "",
) -> list[Hit]:
    with engine.within(cwd) as (space, place):
        asked = Query(
            well_formed(query),
            engine.home.now(),
            kinds=_kinds(kinds),
            since=day_of(since),
            until=day_of(until),
        )
        if project:
            return searching.recall(space.view, asked, k, _known_project(space.view, project), only=True)
        return searching.recall(space.view, asked, k, None if all_projects else place.project)


def _known_project(view: MemoryView, given: str) -> str:
    """Return the project of this space that a name means, in any letter case. Raise if it has nothing of one."""
    known = view.index.projects()
    if (name := folded(given.strip())) not in known:
        raise AgentlifeError("agent.unknown_project", name=clip(given, 60), known=", ".join(known) or "-")
    return name


def pin(engine: Engine, target: str, pinned: bool, *, cwd: Folder) -> Memory:
    with engine.within(cwd) as (space, place):
        record = searching.resolve(space.view, well_formed(target), place.project)
        return as_memory(space.view, space.reviving.pin(record, pinned))
