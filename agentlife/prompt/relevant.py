"""Which matches for a message are worth a place in the block."""

from __future__ import annotations

import math
from collections.abc import Callable

from agentlife.memory.view import MemoryView
from agentlife.prompt.candidates import candidates
from agentlife.prompt.context_lines import with_context
from agentlife.prompt.line import Part, PromptLine
from agentlife.prompt.record_line import record_line
from agentlife.prompt.work_talk import work_talk_for
from agentlife.search.excerpt import excerpt, size_sent
from agentlife.search.query import Query
from agentlife.search.terms import content_terms
from agentlife.store.home import Home
from agentlife.store.records import Record
from agentlife.text.language import Language

WEIGHTS = {
    "base": -6.11,
    "share": 0.45,
    "best": 0.18,
    "exact": 1.58,
    "likeness": 2.65,
    "statement": 0.64,
    "ways": 0.75,
    "cue": 0.69,
    "among_memories": -0.58,
    "length": -0.75,
    "crowding": -0.52,
    "substance": 0.87,
    "about_people": 1.74,
    "answer_share": 0.36,
    "task": -0.63,
    "off_topic": -1.55,
}
"""A candidate's signs, summed with these, are the log odds that it is wanted. Fitted by `tools/fit_sending.py`."""

_PRICE = 0.016 / 100
"""The chance of being wanted that a character must buy, at the start of a conversation."""
_LINES_THAT_DOUBLE_THE_PRICE = 35
# What a line and a block cost besides their text, in characters: labels, and the model's attention.
_LINE_COST, _BLOCK_COST = 130, 150


def relevant(
    view: MemoryView, query: Query, is_held: Callable[[Record], bool], held: int = 0
) -> list[PromptLine]:
    """Return the lines for a message, best first. The more lines a conversation holds, the fewer are added."""
    language, price = view.home.language, _PRICE * (1 + (held / _LINES_THAT_DOUBLE_THE_PRICE) ** 2)
    found = candidates(view, query)
    gains: dict[str, tuple[float, Record]] = {}
    for record, _, signs in found:
        gain = _chance(signs) - price * (size_sent(record.text) + _LINE_COST)
        if gain > gains.get(record.id, (0,))[0] and not _only_asks_the_same(record, query.text, language):
            gains[record.id] = gain, record
    best_first = sorted(gains.values(), key=lambda pair: -pair[0])
    if sum(gain for gain, record in best_first if not is_held(record)) <= price * _BLOCK_COST:
        return []
    records = with_context(view, query, [record for _, record in best_first], found)
    return [_as_line(record, query.text, view.home) for record in records if not is_held(record)]


def _chance(signs: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(WEIGHTS[name] * value for name, value in signs.items())))


def _only_asks_the_same(record: Record, message: str, language: Language) -> bool:
    if record.kind != "turn" or len(record.text) > 2 * len(message):
        return False
    is_question = work_talk_for(language).is_question(record.text)
    return is_question and content_terms(record.text, language) <= content_terms(message, language)


def _as_line(record: Record, message: str, home: Home) -> PromptLine:
    part: Part = "relevant" if record.is_memory else "reading" if record.kind == "reading" else "talk"
    # Half an order, or a problem without its fix, would mislead.
    is_whole = record.kind == "instruction" or (record.is_memory and record.author == "model")
    text = "" if is_whole else excerpt(record.text, message, home)
    return record_line(record, part, "prompt.why.relevant", home.language, text)
