"""Finding where an error came up before in a project, and how that ended."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from agentlife.memory.reflect.stretches import Exchange, conversations_on, time_of
from agentlife.memory.talk.exchange import trace_for
from agentlife.memory.view import MemoryView
from agentlife.search.query import Query
from agentlife.search.terms import content_terms
from agentlife.store.records import Kind, Record
from agentlife.text.error_lines import SIGNS_OF_ERROR, error_lines
from agentlife.text.language import Language

# A path, or a word with a digit in it that is no code such as TS2345.
_CHANGING = re.compile(r"[!-~]*[/\\][!-~]*|\b(?![A-Z]{1,3}\d{3,5}\b)[\w.-]*\d[\w.-]*", re.ASCII)
_SAME_SHARE = 0.8
_CANDIDATES, _MOST_ATTEMPTS = 20, 8


def signatures(lines: list[str], language: Language) -> list[set[str]]:
    """Return the terms of each error line without its paths, numbers and ids, if enough is left to know it by."""
    found = (content_terms(_CHANGING.sub(" ", line), language) for line in lines)
    return [terms for terms in found if len(terms) > 2]


def earlier_cases(view: MemoryView, lines: list[str], project: str) -> list[Record]:
    """Return the project's memories, messages and traces that hold one of these error lines, the latest first."""
    language = view.home.language
    if not (wanted := signatures(lines, language)):
        return []
    words, kinds = _CHANGING.sub(" ", " ".join(lines)), frozenset[Kind](["memory", "turn", "action"])
    query = Query(words, view.home.now(), kinds=kinds, project=project, is_literal=True)

    def holds_it(record: Record) -> bool:
        texts = record.text.splitlines() if record.kind != "turn" else error_lines(record.text)
        own = [content_terms(text, language) for text in texts]
        return any(len(terms & line) >= _SAME_SHARE * len(terms) for terms in wanted for line in own)

    found = (match.record for match, _ in islice(view.search(query), _CANDIDATES))
    cases = [r for r in found if r.project == project and r.speaker != "assistant" and holds_it(r)]
    return sorted(cases, key=time_of, reverse=True)


def attempts_at(view: MemoryView, case: Record, lines: list[str]) -> list[Exchange]:
    """Return the exchange in which an error came up, and those after it for as long as they speak of it."""
    first = case.source if case.kind == "action" else case.id
    language = view.home.language
    terms = {
        term for found in signatures(lines, language) for term in found if not SIGNS_OF_ERROR.fullmatch(term)
    }
    attempts: list[Exchange] = []
    for exchange in islice(_from_exchange(view, case.day, first), _MOST_ATTEMPTS):
        records = filter(None, [*exchange, trace_for(view.store, exchange[0])])
        if attempts and terms.isdisjoint(content_terms(" ".join(r.text for r in records), language)):
            break
        attempts.append(exchange)
    return attempts


def _from_exchange(view: MemoryView, day: str, first: str) -> Iterator[Exchange]:
    """Yield the exchange that begins with this turn, and the rest of its conversation on that day."""
    for conversation in conversations_on(view, day):
        for at, exchange in enumerate(conversation):
            if exchange[0].id == first:
                yield from conversation[at:]
