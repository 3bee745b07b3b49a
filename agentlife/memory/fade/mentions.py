"""Which faded memories a user's turn brings up again."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice

from agentlife.memory.view import MemoryView
from agentlife.search.query import Query
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import opening_sentences, word_pattern
from agentlife.store.records import Kind, Record
from agentlife.text.language import Language

_CANDIDATES = 12
_SENTENCES = 12
_LEAST_STRENGTH = 0.2


def mentioned(view: MemoryView, turn: Record) -> list[Record]:
    """Return the faded memories that a turn brings up."""
    language = view.home.language
    said = opening_sentences(turn.text)[:_SENTENCES]
    # Taking a thing back is not bringing it up. 是不是 and 有没有 only ask.
    stated = re.sub(r"(.)[不没沒]\1", r"\1", " ".join(said))
    if not said or word_pattern(language, "fading.denials").found_in(stated):
        return []
    kinds = frozenset[Kind](("memory", "reading"))
    query = Query(" ".join(said), view.home.now(), kinds=kinds, project=turn.project)
    matches = islice(view.index.search(query), _CANDIDATES)
    faded = (m for m in matches if (record := view.get(m.record.id)) and record.stage != "vivid")
    ids = dict.fromkeys(match.record.id for match in faded if match.overlap.strength >= _LEAST_STRENGTH)
    return [
        record
        for record in filter(None, map(view.get, ids))
        if any(_brings_up(sentence, view.full(record).text, language) for sentence in said)
        and view.status(record) in ("current", "archived")
    ]


def _brings_up(sentence: str, memory: str, language: Language) -> bool:
    """Return whether a sentence has a good part of a memory's subject, or points at one thing in it: "my kayak"."""
    subject = _subject(memory, language)
    shared = subject & content_terms(sentence, language)
    if shared and len(shared) >= max(min(2, len(subject)), min(4, len(subject) / 3)):
        return True
    pointers = "|".join(map(re.escape, language.words("fading.pointers")))
    things = re.findall(rf"(?i)(?<![a-z])(?:{pointers})([a-z]+|[^\W\d]{{2}})", sentence) if shared else []
    return any(shared & content_terms(thing, language) for thing in things)


def _subject(memory: str, language: Language) -> set[str]:
    """Return a memory's terms without figures and general words."""
    terms = content_terms(re.sub(r"\b\d+\b|\d+[年月日号]", " ", memory), language)
    return terms - _general_terms(language) or terms


@lru_cache(maxsize=4)
def _general_terms(language: Language) -> set[str]:
    lists = ("forgetting.general_words", "fading.months", "fading.units")
    return content_terms(" ".join(word for name in lists for word in language.words(name)), language)
