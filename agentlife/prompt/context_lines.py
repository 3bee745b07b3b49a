"""The lines that go with the chosen ones, since those would mislead, or answer only half, alone."""

from __future__ import annotations

import re
from itertools import islice

from msgspec.structs import replace

from agentlife.memory.view import MemoryView
from agentlife.prompt.candidates import Candidate, may_be_sent
from agentlife.search.excerpt import excerpt
from agentlife.search.query import Query
from agentlife.search.terms import content_terms
from agentlife.store.records import Record

_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*|[一两二三四五六七八九十百千万]{1,6}(?=[点号块元万岁天周月个次])")
_TURNS_COMPARED = 20
_SAME_SUBJECT = 0.4
"""The share that a newer turn must have of the words that the older has in common with the message."""
_FIRMLY_LINKED = 0.6


def with_context(
    view: MemoryView, query: Query, chosen: list[Record], found: list[Candidate]
) -> list[Record]:
    """Return the chosen records, best first, with what must be said beside the best memory and the best turn."""
    records = list(chosen)
    records[1:1] = _latest_on_subject(view, chosen[0])
    records += _linked_memories(chosen[0], found)[:1]
    said = next((r for r in chosen if r.kind == "turn" and r.speaker != "assistant"), None)
    if said and (newer := _newer_figure(view, query, said)):
        records.insert(records.index(said), newer)
    return list({record.id: record for record in records if may_be_sent(view, record)}.values())


def _latest_on_subject(view: MemoryView, memory: Record) -> list[Record]:
    """Return the top line under a memory's heading, which is the latest news of that person or matter."""
    if memory.author != "model" or " > " not in memory.context:
        return []
    return [r for r in view.store.records(memory.path) if r.context == memory.context][:1]


def _linked_memories(best: Record, found: list[Candidate]) -> list[Record]:
    """Return the memories that take a question a step further: "Ida keeps bees" after "The landlady is Ida"."""
    return [
        record
        for record, match, _ in found
        if record.is_memory and match.through == best and match.overlap.strength >= _FIRMLY_LINKED
    ]


def _newer_figure(view: MemoryView, query: Query, old: Record) -> Record | None:
    """Return the later turn that is most like this one, is about the message too, and has a figure of its own."""
    language = view.home.language
    passage = excerpt(old.text, query.text, view.home)
    if not (old.at and (figures := set(_FIGURE.findall(passage)))):
        return None
    subject = content_terms(passage, language) & content_terms(query.text, language)
    both, turns = f"{passage}\n{query.text}\n{query.text}", frozenset({old.kind})
    asked = replace(query, text=both, earlier=(), kinds=turns, since=old.at.date(), is_literal=True)
    for match, _ in islice(view.search(asked), _TURNS_COMPARED):
        new = match.record
        if new.speaker == old.speaker and new.at and new.at > old.at:
            text = excerpt(new.text, query.text, view.home)
            shared = subject & content_terms(text, language)
            if len(shared) >= max(2, _SAME_SUBJECT * len(subject)) and set(_FIGURE.findall(text)) - figures:
                return new
    return None
