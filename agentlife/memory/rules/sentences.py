"""Cutting text into sentences and clauses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentlife.memory.rules.grammar import Grammar, Text, grammar_for
from agentlife.text.language import Language

LONGEST_SENTENCE = 400
COLON = re.compile(r"(?<!\d):(?![/\\)(])|:(?!\d|[/\\)(])")
"""A colon that is no part of a time, a path or a smiley."""

_QUOTED = re.compile(
    r"""
      “[^“”]*”? | 「[^「」]*」? | 『[^『』]*』?     # A quotation that is never closed runs to the end.
    | 《[^《》\n]*》 | `[^`\n]*`
    | (?<!\d) "[^"]*"?                              # But 27" is inches.
    | (?<![a-z0-9]) ' (?: [^'\n] | (?<=[a-z])'(?=[a-z]) ){1,400} ' (?![a-z0-9])     # It may hold "don't".
    """,
    re.VERBOSE,
)
_BREAKS = re.compile(r"[\s,.;:!?。、()]")
# The full stops of Dr., Mr., St., Mt., Ms., Mrs. and e.g. end no sentence.
_SENTENCE_END = re.compile(r"(?:[!?。\n]|(?<!\b[dm]r)(?<!\b[sm]t)(?<!\bms)(?<!\bmrs)(?<!\.[a-z])\.(?!\S))+")
_DECORATION = (
    r"^ *(?:[-*•+]|\d\d?[.)、]) +"  # A bullet or an item's number
    r"|\*\*"
    r"|:-?[)(d]$"  # A smiley
    r"|[\u2600-\u27bf\ufe0f\u200d\U0001f000-\U0001faff]"  # An emoji
)


class Sentence(NamedTuple):
    """A sentence without its final mark, with the grammar of its language."""

    text: Text
    grammar: Grammar
    is_question: bool


def sentences(prose: str, language: Language) -> Iterator[Sentence]:
    """Yield the sentences of a text, apart from very long ones. A quotation is kept as one word."""
    whole = Text(prose.lstrip("\ufeff") + "\n")
    whole.plain = _QUOTED.sub(lambda found: _BREAKS.sub("_", found[0]), whole.plain[:-1]) + "\n"
    start = 0
    for end in _SENTENCE_END.finditer(whole.plain):
        text = whole[start : end.start()].replace(re.compile(_DECORATION), " ").strip(" .…")
        start = end.end()
        if 0 < len(text) <= LONGEST_SENTENCE:
            grammar = grammar_for(text, language)
            text = grammar.rewrite("expand", text.replace(grammar.compile(" {2,}"), " "))
            yield Sentence(text, grammar, "?" in end[0])


def clauses(text: Text, grammar: Grammar) -> list[Text]:
    """Return the clauses of a sentence. The commas of a list do not divide it."""
    text = text.replace(COLON, ",")
    parts = []
    start = list_end = 0
    for found in grammar.pattern("clause_break").finditer(text.plain):
        if found[0] == "," and grammar.finds("takes_list", text[start : found.start()]):
            rest = grammar.pattern("list_goes_on").match(text.plain, found.end())
            list_end = rest.end() if rest else list_end
        if found.start() >= list_end:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [part for part in (*parts, text[start:].strip()) if part]
