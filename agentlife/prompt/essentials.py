"""The lines that every conversation gets unasked: pins, instructions, core, the project, and so on."""

from __future__ import annotations

from msgspec import Struct

from agentlife.memory.view import MemoryView
from agentlife.prompt.draft import Draft
from agentlife.prompt.line import TurnContext
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.layout import CORE, INBOX, project_path
from agentlife.store.records import Record
from agentlife.store.stamp import HANDOFF, LESSON

_VITAL, _WORTH_KNOWING = 90, 80
"""The importance of what would do harm if it were missed, and of what fills the rest of a first block."""
_MOST_KNOWN = 60


class _Essentials(Struct, frozen=True):
    """Each line has a name that changes with its words."""

    groups: dict[str, list[tuple[str, Record]]]
    """Such as `marked`, `vital` and `core`, each with the line that it wants most first."""
    names: set[str]


@cached_apart_from_log
def _essentials(view: MemoryView, project: str) -> _Essentials:
    marked = (r for r in view.marked if r.pinned or r.kind == "instruction")
    reflected = [r for r in view.marked if r.author == "model" and r.kind == "memory" and not r.project]
    reflected.sort(key=lambda r: (r.importance, r.time))
    in_project = view.store.records(project_path(project)) if project else []
    groups = {
        "marked": sorted(marked, key=lambda r: (r.importance, r.day)),
        "vital": [r for r in reflected if r.importance >= _VITAL],
        "known": [r for r in reflected if _WORTH_KNOWING <= r.importance < _VITAL][-_MOST_KNOWN:],
        "core": view.store.records(CORE),
        "handoff": [r for r in in_project if r.form == HANDOFF][::-1],
        # A lesson is long, and of use only when its error comes again.
        "project": [r for r in in_project if r.form not in (HANDOFF, LESSON)],
        "inbox": view.store.records(INBOX),
    }
    named = {
        group: [(group[0] + r.key, r) for r in reversed(records) if r.project in ("", project)]
        for group, records in groups.items()
    }
    return _Essentials(named, {name for pairs in named.values() for name, _ in pairs})


def essential_lines(draft: Draft, turn: TurnContext) -> dict[str, list[Record]]:
    """Return the essentials by group. After a conversation's first block, only new ones."""
    essentials = _essentials(draft.view, turn.place.project)
    groups, names = essentials.groups, essentials.names
    draft.after.essentials = names
    if turn.opening:
        return {group: [record for _, record in pairs] for group, pairs in groups.items()}
    new = names - draft.before.essentials
    return {
        group: [record for name, record in pairs if name in new and _is_news(draft, record)]
        if new and group != "known"
        else []
        for group, pairs in groups.items()
    }


def _is_news(draft: Draft, record: Record) -> bool:
    return record.stage == "vivid" and not draft.was_heard(record)
