"""What one message of the user's teaches."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from agentlife.memory.rules.clause import Clause
from agentlife.memory.rules.facts import FactReader
from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.rules.grammar import Text, grammar_for
from agentlife.memory.rules.instructions import find_instruction
from agentlife.memory.rules.notes import in_third_person, with_dates
from agentlife.memory.rules.own_words import own_sentences
from agentlife.memory.rules.sentences import Sentence, clauses
from agentlife.memory.rules.written import written_claims
from agentlife.text.language import Language

_SHORT = 400
"""Bytes of UTF-8, in which a Chinese character counts for about as much as it says."""
_MOST_ASIDES = 2
"""A message with more sentences that teach nothing is a text rather than a remark."""
ASKED_FOR = 80
"""The importance of what the user asks to have remembered."""


def read(
    message: str, now: datetime, language: Language, *, at_work: bool = False, before: Sequence[Finding] = ()
) -> list[Finding]:
    """Return what a message teaches, if it is short and begins with the user speaking of themselves.

    `before` is what the previous turn taught, which this one may mend.
    """
    if len(message.partition("```")[0].encode()) > _SHORT:
        return []
    said = own_sentences(message, language)
    if not (before or any(sentence.grammar.may_teach(sentence.text) for sentence in said)):
        return []
    facts = FactReader(now, at_work=at_work)
    asides, is_reading = 0, True
    for sentence in said:
        text, grammar, _ = sentence
        earlier = list(facts.found)
        if is_reading:
            _read_sentence(sentence, facts, before)
        bare = grammar.after("lead", text.replace(grammar.compile(", ?"), " "))
        if facts.found != earlier or not bare:
            continue
        asides += 1
        points_at_text = grammar.finds("points", text)
        if asides > _MOST_ASIDES or (facts.found and points_at_text):
            return []
        if points_at_text or not grammar.pattern("subject").match(bare.plain):
            is_reading = False  # What follows could be what this sentence introduces.
    if any(grammar.finds("for_now", text) for text, grammar, _ in said):
        return [finding for finding in facts.found if not _is_order(finding)]
    return facts.found


def claims_in(sentence: str, now: datetime, language: Language, *, at_work: bool) -> list[Claim]:
    """Return what a sentence states, however it begins. Forgetting must find more than may be learned."""
    facts = FactReader(now, at_work=at_work)
    facts.is_speaker_known = True
    for said in own_sentences(sentence, language):
        _read_sentence(said, facts, ())
    return [claim for finding in facts.found for claim in finding.claims]


def _is_order(finding: Finding) -> bool:
    return finding.kind == "instruction" or any(claim.key == "name.called" for claim in finding.claims)


def _read_sentence(sentence: Sentence, facts: FactReader, before: Sequence[Finding]) -> None:
    """Add what a sentence teaches to `facts.found`."""
    start = len(facts.found)
    facts.read(sentence)
    stated = facts.found[start:]
    if instruction := find_instruction(sentence, at_work=facts.at_work):
        # "From now on call me Al" is said well enough by the name.
        if not any(finding.holds for finding in stated):
            facts.found.append(instruction)
    elif note := _note(sentence, facts.now, len(stated)):
        facts.found.append(note)
    elif not stated and (corrected := _corrected(sentence, [*before, *facts.found], facts.now)):
        facts.found.append(corrected)
    elif stated and _is_slip(sentence):
        facts.found[start] = _in_place_of(stated[0], before)


def _note(sentence: Sentence, now: datetime, facts: int) -> Finding | None:
    """Return what follows "remember that", unless the facts that were found in it already say it all.

    `facts` is how many those are.
    """
    text, grammar, is_question = sentence
    starts = (0, *(at + 1 for at, character in enumerate(text.plain[:20]) if character in ", "))
    candidates = (text[at:].strip() for at in starts if not grammar.after("lead", text[:at].strip(" ,")))
    for said in candidates:
        if (found := grammar.fits("note", said)) and (not is_question or grammar.finds("request", said)):
            note = said.group(found, "note")
            if facts >= len(clauses(note, grammar)) or grammar.finds("question", note):
                return None
            if grammar.finds("saying", said) and not (
                grammar.finds("telling", note) or grammar.mentions("work", note)
            ):
                return None
            dated, due = with_dates(in_third_person(note, grammar), grammar, now)
            line = grammar.say("sentence", note, value=dated.raw)
            is_life = (due or grammar.finds("others", note)) and not grammar.mentions("work", note)
            is_work = not (is_life or grammar.finds("personal", note))
            claims = () if facts or due else written_claims(line, grammar.language)
            if due:
                claims = (Claim("plan", in_third_person(note, grammar).raw),)
            return Finding(line, claims, about_work=is_work, due=due, importance=ASKED_FOR)
    return None


def _is_slip(sentence: Sentence) -> bool:
    """Return whether a sentence says that the one before was a mistake."""
    text, grammar, _ = sentence
    return grammar.finds("mistake", text) and not grammar.finds("besides", text)


def _in_place_of(finding: Finding, before: Sequence[Finding]) -> Finding:
    """Return the finding, made to end the one just stated. After "sorry, typo", even facts that add up do so."""
    slips = [old.claims[0] for old in before if old.holds and old.family == finding.family]
    return replace(finding, ends=(replace(slips[0], holds=False),)) if len(slips) == 1 else finding


def _corrected(sentence: Sentence, before: Sequence[Finding], now: datetime) -> Finding | None:
    """Return the earlier finding with its new value, after "Denver, not Austin" or "I meant Denver"."""
    text, grammar, is_question = sentence
    facts = [old for old in before if old.holds and old.kind == "memory" and not old.due]
    for rule in grammar.data["lists"]["mends"] if facts and not is_question else ():
        if not (found := grammar.compile(rule).fullmatch(text.plain)):
            continue
        is_sure = bool(found["old"]) or _is_slip(sentence)
        if is_sure or grammar.finds("second_thought", text):
            new = Clause(text.group(found, "new").replace(grammar.pattern("tail")), text, grammar, now)
            wrong = text.group(found, "old").plain if found["old"] else ""
            options = [corrected for old in facts if (corrected := _with_value(old, wrong, new, is_sure))]
            if len(options) == 1:
                return options[0]
    return None


def _with_value(old: Finding, wrong: str, new: Clause, is_sure: bool) -> Finding | None:
    """Return a finding with `new` in place of the `wrong` part of its value, or of all of it if that is empty.

    Return None if the finding lacks that part, or the new value cannot be right.
    """
    claim = old.claims[0]
    value = Text(claim.value.partition(" (")[0])
    is_thing = claim.family in ("likes", "dislikes", "allergy", "diet", "rule")
    if (at := value.plain.find(wrong)) < 0 or value.raw not in old.text or (is_thing and not is_sure):
        return None
    group = claim.family if is_thing else claim.key.replace(".", "__")
    proposed = value[:at] + new.text + value[at + len(wrong) :] if wrong else new.text
    for right in new.check(group if is_sure else f"known_{group}", proposed):
        corrected = replace(claim, value=claim.value.replace(value.raw, right.raw, 1))
        text = right.raw.join(old.text.rsplit(value.raw, 1))
        return Finding(text, (corrected,), ends=(replace(claim, holds=False),))
    return None


def is_correction(message: str, language: Language) -> bool:
    """Return whether a message says that something was wrong or has changed, or is one bare statement."""
    said = own_sentences(message, language)
    if any(grammar.finds(name, text) for text, grammar, _ in said for name in ("mistake", "change")):
        return True
    statements = [
        part for text, grammar, _ in said for part in clauses(text, grammar) if grammar.after("lead", part)
    ]
    return len(statements) == 1


def is_play(message: str, language: Language, *, was: bool) -> bool:
    """Return whether the conversation is in a role play after this message."""
    text = Text(message[:_SHORT])
    grammar = grammar_for(text, language)
    return (was or grammar.finds("play", text)) and not grammar.finds("play_over", text)
