"""Finding where an error came up before in a project, and how that ended."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from agentlife.memory.reflect.stretches import Exchange, conversations_on, time_of
from agentlife.memory.talk.exchange import trace_for
from agentlife.memory.view import MemoryView
from agentlife.search.query import Query
from agentlife.search.terms import content_terms, cue_pattern
from agentlife.store.records import Kind, Record
from agentlife.text.error_lines import error_lines
from agentlife.text.language import Language
from agentlife.text.strings import fold

# A path, or a word with a digit in it that is no code such as TS2345.
_CHANGING = re.compile(r"[!-~]*[/\\][!-~]*|\b(?![A-Z]{1,3}\d{3,5}\b)[\w.-]*\d[\w.-]*", re.ASCII)
_SAME_SHARE = 0.8
_CANDIDATES, _MOST_ATTEMPTS, _START_OF_MESSAGE = 20, 8, 60


def signatures(lines: list[str], language: Language) -> list[set[str]]:
    """Return the terms of the error lines without paths, numbers and ids.

    A short line beside a long one, such as "FATAL EXCEPTION: main", is left out: many errors share it.
    """
    found = [content_terms(_CHANGING.sub(" ", line), language) for line in lines]
    most = max(map(len, found), default=0)
    return [terms for terms in found if len(terms) > max(2, most / 2)]


def _holds(record: Record, wanted: list[set[str]], language: Language) -> bool:
    """Return whether one of a record's lines has most of the terms of one of these signatures."""
    lines = error_lines(record.text) if record.kind == "turn" else record.text.splitlines()
    own = [content_terms(line, language) for line in lines]
    return any(len(terms & line) >= _SAME_SHARE * len(terms) for terms in wanted for line in own)


def earlier_cases(view: MemoryView, lines: list[str], project: str) -> list[Record]:
    """Return the project's memories, messages and traces that hold one of these error lines, the latest first."""
    language = view.home.language
    if not (wanted := signatures(lines, language)):
        return []
    words, kinds = _CHANGING.sub(" ", " ".join(lines)), frozenset[Kind](["memory", "turn", "action"])
    query = Query(words, view.home.now(), kinds=kinds, project=project, is_literal=True)
    found = (match.record for match, _ in islice(view.search(query), _CANDIDATES))
    cases = [
        r for r in found if r.project == project and r.speaker != "assistant" and _holds(r, wanted, language)
    ]
    return sorted(cases, key=time_of, reverse=True)


def attempts_at(view: MemoryView, case: Record, lines: list[str]) -> list[Exchange]:
    """Return the exchange in which an error came up, and those after it for as long as it is still there."""
    language, first = view.home.language, case.source if case.kind == "action" else case.id
    wanted, says_still_there = signatures(lines, language), cue_pattern(language, "search.work.still_failing")
    attempts: list[Exchange] = []
    for exchange in islice(_from_exchange(view, case.day, first), _MOST_ATTEMPTS):
        records = filter(None, [exchange[0], trace_for(view.store, exchange[0])])
        is_again = any(_holds(record, wanted, language) for record in records)
        if attempts and not (is_again or says_still_there.search(fold(exchange[0].text[:_START_OF_MESSAGE]))):
            break
        attempts.append(exchange)
    return attempts


def _from_exchange(view: MemoryView, day: str, first: str) -> Iterator[Exchange]:
    """Yield the exchange that begins with this turn, and the rest of its conversation on that day."""
    for conversation in conversations_on(view, day):
        for at, exchange in enumerate(conversation):
            if exchange[0].id == first:
                yield from conversation[at:]
