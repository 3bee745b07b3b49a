"""The model's reading of a turn, and the checks that tie each of its facts to the user's own words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from msgspec import Struct

from agentlife.memory.rules.findings import Finding
from agentlife.memory.rules.grammar import Grammar, Text, grammar_for
from agentlife.memory.rules.notes import with_dates
from agentlife.memory.rules.own_words import own_sentences
from agentlife.memory.rules.sentences import clauses
from agentlife.memory.rules.written import written_claims
from agentlife.search.terms import content_terms
from agentlife.text.language import Language
from agentlife.text.strings import one_line

_LONGEST_EXCERPT = 1200
_LONGEST_FACT = 200
_SUPPORT = 0.7
"""The share of a fact's words that the user must have said."""
_MOST_IMPORTANCE = 85
"""A model's say-so alone never makes a memory permanent."""


class Proposal(Struct):
    """One fact as the model gives it."""

    fact: str
    importance: float = 55
    feeling: float = 0
    work: bool = False


class Proposals(Struct):
    """The facts, for a model that wraps its list in an object."""

    facts: list[Proposal]


def statements(message: str, language: Language) -> list[Text]:
    """Return what the user stated in earnest: no question, supposition, quoted material or request to forget."""
    found = []
    for text, grammar, is_question in own_sentences(message, language):
        parts = clauses(text, grammar)
        if grammar.finds("doubt", text + Text("?" * is_question)):
            continue
        for at, clause in enumerate(parts):
            bare = grammar.after("lead", clause)
            asks = grammar.finds("question", bare) or (is_question and at == len(parts) - 1)
            if asks or grammar.finds("supposed", bare):
                text = text[: max(0, text.plain.rfind(clause.plain))].strip(" ,")
                break
        if text:
            found.append(text)
    return found


def excerpt(message: str, language: Language) -> str:
    """Return what the model is shown of a turn. It is empty if the user says nothing of themselves in it."""
    said = statements(message, language)
    telling = [
        text
        for text in said
        if (g := grammar_for(text, language)).finds("telling", text) and not g.finds("chore", text)
    ]
    if not any(len(content_terms(text.raw, language)) > 1 for text in telling):
        return ""
    return ". ".join(text.raw for text in said)[:_LONGEST_EXCERPT]


def _terms(text: Text, language: Language) -> set[str]:
    return content_terms(text.replace(grammar_for(text, language).pattern("filler"), " ").raw, language)


def _share(terms: set[str], text: Text, language: Language) -> float:
    """Return the share of the terms that the text has.

    A Chinese pair counts if both characters were said, since a rewording cuts the pairs differently.
    """
    said = content_terms(text.raw, language)
    found = sum(term in said or (not term.isascii() and all(c in text.plain for c in term)) for term in terms)
    return found / len(terms) if terms else 0


def is_supported(fact: Text, said: Sequence[Text], language: Language) -> bool:
    """Return whether one statement, or two in a row, has the fact's names, figures, sense and most of its words."""
    terms, grammar = _terms(fact, language), grammar_for(fact, language)
    pairs = (first + Text(", ") + second for first, second in pairwise(said))
    for source in (*said, *pairs):
        names = re.findall(r"(?<=. )[A-Z][\w-]*|\d+", fact.raw)
        exact = all(
            re.search(rf"(?<![a-z\d]){re.escape(Text(name).plain)}(?!\d)", source.plain) for name in names
        )
        if (
            exact
            and _share(terms, source, language) >= _SUPPORT
            and _keeps_sense(fact, terms, source, grammar)
        ):
            return True
    return False


def _keeps_sense(fact: Text, terms: set[str], source: Text, grammar: Grammar) -> bool:
    """Return whether the fact has the sense of its source.

    The words may all be there and the "not", "used to" or "my sister" be missing, or be made up.
    """
    language, parts = grammar.language, clauses(source, grammar)
    shares = [_share(terms, part, language) for part in parts]
    used = [at for at, share in enumerate(shares) if share and share >= max(shares) / 2]
    if not used or any(grammar.finds("negation", parts[at]) for at in used) != grammar.finds(
        "negation", fact
    ):
        return False
    # A clause with no subject of its own goes on from the one before.
    first = used[0]
    while first and not grammar.pattern("subject").match(grammar.after("lead", parts[first]).plain):
        first -= 1
    context = Text(", ".join(part.raw for part in parts[first : used[-1] + 1]))
    if not grammar.finds("telling", context):
        return False
    if any(
        grammar.finds(name, context) and not grammar.finds(name, fact)
        for name in ("bygone", "wish", "hearsay")
    ):
        return False
    other = grammar.pattern("someone_else").search(context.plain)
    return not other or (other[1] in fact.plain if other[1] else grammar.finds("others", fact))


def checked(proposal: Proposal, said: Sequence[Text], at: datetime, language: Language) -> Finding | None:
    """Return the model's proposal as a finding, or None if the user's words do not bear it out."""
    fact = Text(one_line(proposal.fact).lstrip("-* "))
    grammar = grammar_for(fact, language)
    if (
        len(fact) > _LONGEST_FACT
        or grammar.finds("not_a_fact", fact)
        or not is_supported(fact, said, language)
    ):
        return None
    is_one_word = len(_terms(fact, language)) < 2 and " " not in fact.plain
    if is_one_word and not written_claims(fact.raw, language):
        return None
    dated, due = with_dates(fact, grammar, at)
    line = grammar.say("sentence", fact, value=dated.raw.rstrip(".。"))
    claims = written_claims(line, language, in_project=proposal.work)
    # One invented item in a list passes as a share of the words, but must not become a claim.
    everything = Text(" ".join(text.raw for text in said))
    if any(_share(content_terms(claim.value, language), everything, language) < 1 for claim in claims):
        return None
    # Small models answer on a scale of one or of ten, whatever they are asked.
    scale = 100 if 0 < proposal.importance < 1 else 10 if proposal.importance <= 10 else 1
    importance = max(1, int(min(_MOST_IMPORTANCE, proposal.importance * scale)))
    feel = int(min(100, abs(proposal.feeling)))
    return Finding(line, claims, about_work=proposal.work, due=due, importance=importance, feeling=feel)


def adds_to(finding: Finding, known: Sequence[str], language: Language) -> bool:
    """Return whether a finding says more than the memories that its turn has given already."""
    terms = _terms(Text(finding.text), language)
    return not known or _share(terms, Text(" ".join(known)), language) < _SUPPORT
