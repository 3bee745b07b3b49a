"""The lines that a message might call for, each with the signs for and against sending it."""

from __future__ import annotations

import math
from collections import Counter
from itertools import islice
from typing import NamedTuple

from agentlife.memory.recall import only_quotes
from agentlife.memory.related import crowding, related_memories
from agentlife.memory.view import MemoryView
from agentlife.prompt.work_talk import work_talk_for
from agentlife.search.query import Match, Query
from agentlife.store.records import Record
from agentlife.store.stamp import LESSON

_AMONG_ALL, _AMONG_MEMORIES = 10, 8
_SHORT_LINE, _LONG_LINE = 150, 1000
_FULL_MESSAGE = 5
"""Words. A message with fewer seldom needs anything."""
_FOR_LESSON = 0.4
"""A lesson is long and has many words, so one stray match must not bring it."""
# Goals and reminders are offered by their own features, and a diary repeats what is found elsewhere.
_KINDS = frozenset({"memory", "instruction", "turn", "action", "summary", "reading", "note"})
_ROUTINE_ACTIONS = frozenset({"tools", "room", "leaf", "reread", "scheduled", "failure"})


class Candidate(NamedTuple):
    record: Record
    match: Match
    """What the search found, which may be the turn that a memory came from."""
    signs: dict[str, float]
    """`docs/search.md` says what each one is."""


def candidates(view: MemoryView, query: Query) -> list[Candidate]:
    """Return the best matches that may be sent unasked. A line that is found in several ways is there once for each."""
    offered = (match for match, _ in view.search(query) if _may_be_offered(match.record))
    matches = list(islice(offered, _AMONG_ALL))
    found = [(r, match) for match in matches for r in _lines_for(view, match.record) if query.allows(r)]
    reader = _SignReader(view, query.text)
    every = reader.read(found, matches)
    if view.has_cues:
        # Among all the talk, a memory that has one cue of the message would not be seen.
        related = related_memories(view, query)[:_AMONG_MEMORIES]
        found = [(each.memory, each.match) for each in related]
        every += reader.read(found, [each.match for each in related], among_memories=True)
    ways = Counter(candidate.record.id for candidate in every)
    for candidate in every:
        candidate.signs["ways"] = math.log(ways[candidate.record.id])
    return every


def may_be_sent(view: MemoryView, record: Record) -> bool:
    return view.is_volunteered(record) or view.says_more_than_learned(record)


class _SignReader:
    """Works out the signs of candidates for one message."""

    def __init__(self, view: MemoryView, message: str) -> None:
        self._view, self._message, self._work = view, message, work_talk_for(view.home.language)
        self._is_task, self._is_question = self._work.is_task(message), self._work.is_question(message)
        self._is_about_people = self._is_question and self._work.is_personal(message)

    def read(
        self, found: list[tuple[Record, Match]], rivals: list[Match], *, among_memories: bool = False
    ) -> list[Candidate]:
        """Return those that stand a chance, with their signs. `rivals` are the best matches of the same search."""
        best = max((match.score for match in rivals), default=0)
        # The ranking's scores are log odds.
        total = best + math.log(sum(math.exp(match.score - best) for match in rivals) or 1)
        shared = {
            "base": 1.0,
            "best": best,
            "about_people": self._is_about_people,
            "task": self._is_task and not self._is_question,
            "among_memories": among_memories,
        }
        return [
            Candidate(record, match, shared | self._own_signs(record, match, match.score - total))
            for record, match in found
            if may_be_sent(self._view, record) and (record.is_memory or not self._is_off_topic(record))
            if record.form != LESSON or match.overlap.strength >= _FOR_LESSON
        ]

    def _own_signs(self, record: Record, match: Match, share: float) -> dict[str, float]:
        overlap, size = match.overlap, len(record.text)
        is_own_words = record.speaker != "assistant" and overlap.is_first_person
        is_statement = record.is_memory or (is_own_words and not self._work.is_question(record.text))
        return {
            "share": share,
            # The ranking knows what answers such a question. Any other message must show its bearing by words.
            "answer_share": share * self._is_about_people,
            "exact": math.log1p(overlap.exact) * (not self._is_about_people),
            "likeness": overlap.likeness,
            "statement": is_statement * overlap.rarest * _SHORT_LINE / max(_SHORT_LINE, size),
            "substance": math.log1p(min(_FULL_MESSAGE, overlap.query_size)),
            "cue": match.through is not None and match.through.kind == "cues",
            "length": math.log1p(min(size, _LONG_LINE) / _SHORT_LINE),
            "crowding": crowding(self._view, record) if record.is_memory else 0,
            "off_topic": self._is_off_topic(record),
        }

    def _is_off_topic(self, record: Record) -> bool:
        """Return whether the message is about software and the record is not."""
        return self._is_task and not any(
            self._work.concerns(each, self._message) for each in (record, *self._view.cues_of(record))
        )


def _may_be_offered(record: Record) -> bool:
    is_routine = record.kind == "action" and record.action in _ROUTINE_ACTIONS
    return record.kind in _KINDS and not is_routine and not only_quotes(record)


def _lines_for(view: MemoryView, found: Record) -> list[Record]:
    """Return the record as it now stands and, for a turn that taught something, the memories that it gave.

    A memory that has been corrected leads to the one that holds now.
    """
    records = [found, *view.learned_from(found)] if found.kind == "turn" else [view.get(found.id) or found]
    return list(filter(None, (view.successor(record) if record.is_memory else record for record in records)))
