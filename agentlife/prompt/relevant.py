"""Which matches for a message are worth a place in the block."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from itertools import islice

from agentlife.memory.recall import only_quotes
from agentlife.memory.view import MemoryView
from agentlife.prompt.cued import cued_memories
from agentlife.prompt.line import Part, PromptLine
from agentlife.prompt.record_line import record_line
from agentlife.prompt.work_talk import work_talk_for
from agentlife.search.query import Match, Query
from agentlife.search.terms import content_terms
from agentlife.store.records import Record
from agentlife.store.stamp import LESSON
from agentlife.text.language import Language
from agentlife.text.strings import clip

_CONSIDERED = 10
_LONGEST_PASSAGE = 600
_LINE_OVERHEAD = 30
_PRICE = 0.03
"""The chance of being the wanted line that a hundred characters must buy, at the start of a conversation."""
_LINES_THAT_DOUBLE_THE_PRICE = 35
_SECOND_CHANCE, _SHORT_LINE = 0.04, 100
# The strength that a match needs. A memory is short and was chosen for keeping; other text is neither.
_FOR_MEMORY, _FOR_TALK, _FOR_A_QUESTION_ABOUT_PEOPLE, _SURE = 0.25, 0.5, 0.25, 0.7
# Goals and reminders are offered by their own features, and a diary repeats what is found elsewhere.
_KINDS = frozenset({"memory", "instruction", "turn", "action", "summary", "reading", "note"})
_ROUTINE_ACTIONS = frozenset({"tools", "room", "leaf", "reread", "scheduled", "failure"})


def relevant(
    view: MemoryView, query: Query, is_held: Callable[[Record], bool], held: int = 0
) -> list[PromptLine]:
    """Return the lines for a message, best first. The more lines a conversation holds, the fewer are added."""
    language = view.home.language
    found = (match for match, _ in view.search(query) if _may_be_offered(match.record))
    matches = list(islice(found, _CONSIDERED))
    # The weights were fitted so that scores are log odds.
    odds = [math.exp(match.score - matches[0].score) for match in matches]
    price, total = _PRICE * (1 + held / _LINES_THAT_DOUBLE_THE_PRICE), sum(odds)
    threshold = _Threshold(query.text, language)
    cued = (memory for memory in cued_memories(view, query) if not is_held(memory))
    lines = {memory.id: record_line(memory, "relevant", "prompt.why.relevant", language) for memory in cued}
    for match, worth in zip(matches, odds, strict=True):
        for record in filter(query.allows, _volunteered(view, match.record)):
            size = min(len(record.text), _LONGEST_PASSAGE) + _LINE_OVERHEAD
            # An answer may take several lines, so a short and sure one is worth having beside a better one.
            chance = max(worth / total, _SECOND_CHANCE * match.strength if size < _SHORT_LINE else 0)
            is_worth_it = match is matches[0] or chance * 100 / size >= price
            if is_worth_it and threshold.admits(match, record) and not is_held(record):
                text = "" if record.is_memory else _excerpt(record.text, query.text, language)
                lines.setdefault(
                    record.id, record_line(record, _part(record), "prompt.why.relevant", language, text)
                )
    return list(lines.values())


class _Threshold:
    """Lets in, best first, the matches that are sure enough for this kind of message."""

    def __init__(self, message: str, language: Language) -> None:
        self._work, self._message, self._language = work_talk_for(language), message, language
        self._is_task = self._work.is_task(message)
        is_about_people = (
            self._work.is_question(message) and not self._is_task and self._work.is_personal(message)
        )
        self._for_talk = _FOR_A_QUESTION_ABOUT_PEOPLE if is_about_people else _FOR_TALK

    def admits(self, match: Match, record: Record) -> bool:
        is_short = record.is_memory and record.form != LESSON
        if match.strength < (_FOR_MEMORY if is_short else self._for_talk):
            return False
        is_off_topic = self._is_task and not self._work.concerns(record, self._message)
        if is_off_topic and not (record.is_memory and match.strength >= _SURE):
            return False
        if record.is_memory and match.strength >= _SURE:
            self._for_talk = _SURE  # The memory has answered it.
        return not self._only_asks_the_same(record)

    def _only_asks_the_same(self, record: Record) -> bool:
        if record.kind != "turn" or len(record.text) > 2 * len(self._message):
            return False
        terms = (
            content_terms(text[:_LONGEST_PASSAGE], self._language) for text in (record.text, self._message)
        )
        return self._work.is_question(record.text) and next(terms) <= next(terms)


def _may_be_offered(record: Record) -> bool:
    is_routine = record.kind == "action" and record.action in _ROUTINE_ACTIONS
    return record.kind in _KINDS and not is_routine and not only_quotes(record)


def _volunteered(view: MemoryView, found: Record) -> list[Record]:
    """Return the record as it now stands or, for a turn that taught something, the memories that it gave.

    A memory that has been corrected leads to the one that holds now.
    """
    records = [found, *view.learned_from(found)] if found.kind == "turn" else [view.get(found.id) or found]
    latest = (view.successor(record) if record.is_memory else record for record in records)
    return [record for record in latest if record and view.is_volunteered(record)]


def _part(record: Record) -> Part:
    return "relevant" if record.is_memory else "reading" if record.kind == "reading" else "talk"


def _excerpt(text: str, message: str, language: Language) -> str:
    """Return, of a long passage, the whole sentences around the one that has most of the message's words."""
    if len(text) <= _LONGEST_PASSAGE:
        return text
    sentences = [part for part in re.split(r"(?<=[。！？\n])|(?<=[.!?] )", text) if part]
    wanted = content_terms(message[:_LONGEST_PASSAGE], language)
    shared = [len(wanted & content_terms(sentence, language)) for sentence in sentences]
    first = last = shared.index(max(shared))
    space_left = _LONGEST_PASSAGE - len(sentences[first])
    while last + 1 < len(sentences) and len(sentences[last + 1]) <= space_left:
        last += 1
        space_left -= len(sentences[last])
    while first and len(sentences[first - 1]) <= space_left:
        first -= 1
        space_left -= len(sentences[first])
    shown = clip("".join(sentences[first : last + 1]), _LONGEST_PASSAGE)
    return f"{'… ' if first else ''}{shown}{' …' if last + 1 < len(sentences) else ''}"
