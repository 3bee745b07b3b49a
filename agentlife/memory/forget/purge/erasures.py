"""Which words a purge erases: the memory, what was made from it, and the sentences that state it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agentlife.memory.forget.facts import Fact, terms_of
from agentlife.memory.forget.sentences import sentence_name, split_clauses, split_sentences
from agentlife.store.records import Record

_SHORT_REPLY = 300
"""Characters. A reply up to this long, to a message that is erased whole, is about nothing else."""


@dataclass(frozen=True)
class Erasure:
    record: Record
    erased: str
    rest: str = ""


def plan_erasures(
    passages: Iterable[Record], gone: Iterable[str], facts: Sequence[Fact] = (), sentences: Iterable[str] = ()
) -> dict[str, Erasure]:
    """Decide what to erase of passages that are hidden with a memory. `gone` has the ids that are erased whole, and
    `sentences` the names of those that were judged to state it. A passage that is not returned keeps its words."""
    whole, stating, found = set(gone), set(sentences), dict[str, Erasure]()
    # Messages first, then replies, then what was made from either.
    for record in sorted(
        passages, key=lambda r: (r.kind != "turn", bool(r.reply_to), r.day, r.kind == "dream")
    ):
        links = [] if record.typed or record.kind == "turn" else record.rests_on
        asked = found.get(record.reply_to)
        answers_nothing_else = record.reply_to in whole and len(record.text) <= _SHORT_REPLY
        if (
            record.id in whole
            or answers_nothing_else
            or any(name in whole or name in found for name in links)
        ):
            found[record.id] = Erasure(record, record.text)
        else:
            is_source = not whole.isdisjoint(record.taught) or any(
                record.id in f.memory.sources for f in facts
            )
            parts = _marked_parts(record, facts, stating, asked, is_source)
            if any(goes for _, goes in parts):
                erased, rest = (
                    "".join(text for text, goes in parts if goes == side).strip() for side in (True, False)
                )
                found[record.id] = Erasure(record, erased, rest if any(map(str.isalnum, rest)) else "")
        if record.id in found and not found[record.id].rest:
            whole.add(record.id)
    return found


def _marked_parts(
    record: Record, facts: Sequence[Fact], stating: set[str], asked: Erasure | None, is_source: bool
) -> list[tuple[str, bool]]:
    """Return the passage in pieces, each with whether it is erased."""
    sentences = split_sentences(record.text)
    numbers = {at for fact in facts for at in fact.stated_in(record)}
    numbers |= {at for at in range(len(sentences)) if sentence_name(record.id, at) in stating}
    if asked:
        numbers |= _repeating(sentences, facts, asked)
    elif is_source and not numbers:
        numbers = _closest(sentences, facts)
    parts: list[tuple[str, bool]] = []
    for at, sentence in enumerate(sentences):
        # Chinese joins whole statements with commas.
        clauses = split_clauses(sentence) if at in numbers and not sentence.isascii() else []
        if any(stated := [any(fact.is_stated_by(clause, record) for fact in facts) for clause in clauses]):
            parts += zip(clauses, stated, strict=True)
        else:
            parts.append((sentence, at in numbers))
    return parts


def _repeating(sentences: list[str], facts: Sequence[Fact], asked: Erasure) -> set[int]:
    """Those of a reply that take up the erased words, and not only ones that stay."""
    return {
        at
        for fact in facts
        for at, sentence in enumerate(sentences)
        if (fact.telling - terms_of(asked.rest, fact.language)) & terms_of(sentence, fact.language)
    }


def _closest(sentences: list[str], facts: Sequence[Fact]) -> set[int]:
    """The sentence that a memory was drawn from, if it is not one that plainly states it."""
    shared = [sum(len(fact.subject & terms_of(text, fact.language)) for fact in facts) for text in sentences]
    return {shared.index(max(shared))} if any(shared) else set()
