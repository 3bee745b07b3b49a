"""Lasting instructions and a project's conventions, told apart from one-off orders."""

from __future__ import annotations

import re

from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.rules.grammar import Grammar, Text
from agentlife.memory.rules.sentences import Sentence, clauses
from agentlife.text.ids import derived_id
from agentlife.text.strings import words_and_signs

_LONGEST_GIST = 32
"""A longer claim is stored as a hash, to keep the stamp short."""
_NOT_LETTERS = re.compile(r"[\W_]+")


def find_instruction(sentence: Sentence, *, at_work: bool) -> Finding | None:
    """Return the lasting instruction or convention that a sentence gives, if any.

    With `at_work` it was said in a project, where "we use…" needs no technical word to be about the work.
    """
    text, grammar, is_question = sentence
    # It may follow a remark: "That was too long, always keep it short."
    start = 0
    for clause in clauses(text, grammar):
        start = text.plain.find(clause.plain[:3], start)
        for whole in (text[start:], grammar.after("lead", text[start:]).strip(" ,:")):
            # "We use pnpm, so can you add lodash?" is a convention and an order.
            step = grammar.search("next_step", whole)
            said = whole[: step.start()] if step else whole
            is_asked = is_question and not step and not grammar.finds("request", text)
            if not is_asked and _is_lasting(said, grammar, at_work):
                return as_instruction(said, grammar)
        if any(grammar.finds(name, clause) for name in ("unreal", "others", "past")):
            return None
        start += len(clause)
    return None


def _is_lasting(text: Text, grammar: Grammar, at_work: bool) -> bool:
    """Return whether a text is an order or a convention that holds beyond the task at hand."""
    is_order = grammar.fits("instruction", text)
    if not (is_order or grammar.fits("convention", text)):
        return False
    if grammar.finds("one_off", text) or grammar.finds("question", text):
        return False
    if is_order and grammar.finds("may_be_task", text):
        return grammar.mentions("talk", text)
    if is_order and not grammar.finds("plural", text[:3]):
        return True
    if grammar.finds("remark", text):
        return False
    if is_order:
        return at_work or grammar.mentions("work", text)
    if _tools(text, grammar):
        return True
    is_named = re.search(r"[ \W][A-Z`]" if grammar.code == "en" else "[A-Za-z]", text.raw)
    if not is_named and grammar.finds("at_hand", text):
        return False
    return grammar.mentions("work", text) or (bool(at_work or is_named) and not grammar.finds("moved", text))


def as_instruction(text: Text, grammar: Grammar) -> Finding:
    """Return a text as an instruction to store, without words such as "please"."""
    claim = _claim_of(text, grammar)
    line = grammar.say("sentence", text, value=text.replace(grammar.pattern("courtesy")).strip(" ,").raw)
    return Finding(line, (claim,), "instruction", about_work=is_about_work(text, grammar))


def is_about_work(text: Text, grammar: Grammar) -> bool:
    """Return whether an instruction belongs to its project.

    It does, unless it is about how to talk to the user, or is meant for every project.
    """
    if grammar.finds("everywhere", text):
        return False
    return grammar.finds("here", text) or grammar.mentions("work", text) or not grammar.mentions("talk", text)


def _tools(text: Text, grammar: Grammar) -> list[re.Match[str]]:
    """Return each place where a text names a known tool."""
    names = "|".join(map(re.escape, sorted(grammar.choices, key=len, reverse=True)))
    return list(grammar.compile(f"(?<![a-z-])(?:{names})(?![a-z-])").finditer(text.plain))


def convention_of(text: Text, grammar: Grammar) -> Claim | None:
    """Return the claim of a line that only says which tool to use.

    A line that says more has none, since it may hold beside its opposite.
    """
    tools = _tools(text, grammar)
    if len({grammar.choices[tool[0]][0] for tool in tools}) != 1:
        return None
    rest = text.replace(tools[0].re, " ").plain
    if grammar.code == "zh":
        rest = grammar.compile("<usage>").sub(" ", rest)
    if not all(
        word.isdecimal() or word in grammar.words("usage") for word in _NOT_LETTERS.sub(" ", rest).split()
    ):
        return None
    claims, start = [], 0
    for tool in tools:
        category, name = grammar.choices[tool[0]]
        before = Text(text.plain[start : tool.start()].rpartition(",")[2])
        claims.append(Claim(f"uses.{category}", name, not grammar.finds("denial", before)))
        start = tool.end()
    chosen = {claim for claim in claims if claim.holds}
    if len(chosen) > 1:
        return None
    return chosen.pop() if chosen else claims[0]


def _claim_of(text: Text, grammar: Grammar) -> Claim:
    """Return what an instruction asks for, in a form in which "always X" and "never X" contradict each other."""
    if convention := convention_of(text, grammar):
        return convention
    subject = text.replace(grammar.pattern("emphasis")).plain
    gist = grammar.space.join(words_and_signs(re.sub(r"[_/\\]", " ", subject)))
    opening = Text(text.plain.partition(subject.strip(" ,")[:4])[0])
    return Claim(
        "rule", gist if len(gist) <= _LONGEST_GIST else derived_id(gist), not grammar.finds("denial", opening)
    )
