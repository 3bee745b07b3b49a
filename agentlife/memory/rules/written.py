"""The claims in a line that a person typed into a file, or that was given to `remember`."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from functools import lru_cache

from agentlife.memory.rules import values
from agentlife.memory.rules.facts import FactReader
from agentlife.memory.rules.findings import Claim
from agentlife.memory.rules.grammar import Text, grammar, grammar_for
from agentlife.memory.rules.instructions import convention_of
from agentlife.memory.rules.sentences import LONGEST_SENTENCE, sentences
from agentlife.text.language import CODES, Language, phrases
from agentlife.text.strings import has_chinese

_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)
"""A written line means the same whenever it is read."""
# "**City:** Leeds"
_LABELLED = re.compile(r"[*_]*([^:*]{2,16}?)[*_]* ?:[*_]* *(.+?)[.。]?")


def written_claims(
    line: str, language: Language, context: str = "", *, in_project: bool = False
) -> tuple[Claim, ...]:
    """Return the claims of a line. `context` is the headings and items above it.

    A project's file holds conventions, but no profile.
    """
    rules = grammar(language, "zh" if has_chinese(line) else "en")
    if len(line) > LONGEST_SENTENCE or not rules.finds("clue", text := Text(line)):
        return ()
    rules = grammar_for(text, language)
    if rules.finds("about_tools", text) and (claim := convention_of(rules.rewrite("expand", text), rules)):
        return (claim,)
    if in_project:
        return ()
    if is_about_user(context, language):
        return _stated_claims(text, language)
    heading = Text(context.rpartition(" > ")[2])
    if grammar_for(heading, language).fits("household", heading):
        return tuple(claim for claim in _stated_claims(text, language) if claim.key in ("pet", "person"))
    return ()


def _stated_claims(text: Text, language: Language) -> tuple[Claim, ...]:
    if labelled := _LABELLED.fullmatch(text.plain):
        return _labelled_claims(labelled[1], text.group(labelled, 2), language)
    facts = FactReader(_ANY_TIME, written=True)
    for sentence in sentences(grammar_for(text, language).rewrite("as_spoken", text).raw, language):
        facts.read(sentence)
    return tuple(claim for finding in facts.found for claim in finding.claims)


def _labelled_claims(label: str, value: Text, language: Language) -> tuple[Claim, ...]:
    """Return the claims of a line such as "City: Leeds"."""
    rules = grammar_for(value, language)
    for code in CODES:
        for key, labels in grammar(language, code).data["labels"].items():
            if label not in phrases(labels) or rules.mentions("vague", value):
                continue
            if key in ("likes", "dislikes", "allergy", "pet"):
                return tuple(Claim(key, item.raw) for item in values.items(value, rules))
            return (Claim(key.replace("__", "."), value.raw),)
    return ()


def labelled_line(claim: Claim, language: Language) -> str:
    """Return a claim as a line such as "City: Leeds"."""
    labels = language.get("rules.labels").get(claim.key.replace(".", "__"), claim.key)
    return f"{phrases(labels)[0].capitalize()}: {claim.value}"


@lru_cache(maxsize=4096)
def is_about_user(context: str, language: Language) -> bool:
    """Return whether the headings and items above a line leave it to be about the user. "## Anna" does not."""
    for heading in map(Text, filter(None, context.split(" > "))):
        rules = grammar_for(heading, language)
        if rules.finds("own_heading", heading) and not rules.finds("whose", heading):
            continue
        if rules.finds("whose", heading) or rules.finds("others", heading) or rules.finds("past", heading):
            return False
        if values.name(heading.strip(" :"), rules, known=True):
            return False
    return True
