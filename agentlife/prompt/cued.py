"""The memories that a message calls for without asking about them.

One telling word can be enough here, since a model chose the cues for just that. So this needs a home that has cues.
"""

from __future__ import annotations

from agentlife.memory.related import related_memories
from agentlife.memory.view import MemoryView
from agentlife.prompt.work_talk import work_talk_for
from agentlife.search.query import Query
from agentlife.store.records import Record
from agentlife.store.stamp import LESSON

_CONSIDERED = 8
_CLOSE_TO_BEST = 3.5
"""Points of score."""
_STRENGTH_PER_CROWDING = 0.12
_FOR_LESSON = 0.4
"""A lesson is long and has many words, so one stray match must not bring it."""


def cued_memories(view: MemoryView, query: Query) -> list[Record]:
    """Return the few memories that a message most likely bears on, best first."""
    if not view.has_cues or not (related := related_memories(view, query)[:_CONSIDERED]):
        return []
    work = work_talk_for(view.home.language)
    # A message about the user may share some words with work on software.
    is_task = work.is_task(query.text) and not work.is_personal(query.text)
    found = [
        memory
        for memory, match, score, crowding in related
        if score > related[0].score - _CLOSE_TO_BEST and match.strength >= _STRENGTH_PER_CROWDING * crowding
        if memory.form != LESSON or match.strength >= _FOR_LESSON
        if not is_task or any(work.concerns(record, query.text) for record in (memory, *view.cues_of(memory)))
    ]
    found[1:1] = _latest_on_subject(view, found[0]) if found else []
    return list(filter(view.is_volunteered, found))


def _latest_on_subject(view: MemoryView, memory: Record) -> list[Record]:
    """Return the top line under a memory's heading, which is the latest news of that person or matter."""
    if memory.author != "model" or " > " not in memory.context:
        return []
    return [r for r in view.store.records(memory.path) if r.context == memory.context][:1]
