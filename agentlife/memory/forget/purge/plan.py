"""Which words a purge erases: the memory, what was made from it, and the sentences that state it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agentlife.memory.forget.decisions import Decision
from agentlife.memory.forget.facts import Fact, terms_of
from agentlife.memory.forget.proposals import facts_of, unindexed
from agentlife.memory.forget.sentences import sentence_name, split_clauses, split_sentences
from agentlife.memory.view import MemoryView
from agentlife.store.records import Record
from agentlife.store.tombstones import SEARCH, subject_of

_SHORT_REPLY = 300
"""Characters. A reply up to this long, to a message that is erased whole, is about nothing else."""


@dataclass(frozen=True)
class Erasure:
    """The words of one record that are erased, and those that stay."""

    record: Record
    erased: str
    rest: str = ""


@dataclass(frozen=True)
class PurgePlan:
    """What a purge is going to do."""

    whole_ids: list[str]
    """The ids of the memory, first, of its text, and of the other lines that are erased whole."""
    erasures: dict[str, Erasure]
    spared: list[Record]
    """What was hidden with it but does not state it. That stays in the trash."""


def plan_purge(view: MemoryView, decision: Decision, entries: Sequence[Record]) -> PurgePlan:
    """Decide what a purge erases. `entries` are all the tombstone entries about its subject, written or not."""
    subject = decision.subject
    private = {record.id: record for record in unindexed(view)}
    listed = dict.fromkeys(record_id for entry in reversed(entries) for record_id in entry.hides)
    records = {
        record_id: record for record_id in listed if (record := view.get(record_id) or private.get(record_id))
    }
    records[subject.id] = subject

    # The subject and its own parts are erased whole. What search added loses only the sentences that state it.
    own = [entry for entry in entries if entry.chosen_by != SEARCH and not entry.with_subject]
    passages = {record_id for record_id, record in records.items() if not record.is_memory}
    whole = [subject.id, *(record_id for e in own for record_id in e.hides if record_id not in passages)]
    # An entry's text id may be that of an equal line that was forgotten by itself, and that goes too.
    whole += [
        r.id
        for record_id in whole
        for r in view.store.by_text(record_id)
        if r.is_memory and view.is_forgotten(r.id)
    ]

    hidden = [view.full(record) for record in records.values()]
    hidden += [
        r for r in private.values() if r.id not in records and not listed.keys().isdisjoint(r.rests_on)
    ]
    sentences = decision.sentences.union(*(entry.stating_sentences for entry in entries))
    erasures = plan_erasures(hidden, whole, facts_of(view, decision, to_erase=True), sentences)
    # A memory that says more than the fact is a person's to reword.
    erasures = {record_id: e for record_id, e in erasures.items() if not (e.rest and e.record.is_memory)}
    # Another memory that is erased takes the id of its text along.
    erased_along = [entry for entry in entries if entry.along_subject and subject_of(entry) in erasures]
    whole += [
        record_id for entry in erased_along for record_id in entry.hides[:2] if record_id not in records
    ]

    kept = (record for record in hidden if record.id not in erasures and record.path)
    spared = [record for record in kept if record.is_memory or record.kind == "turn" or not record.sources]
    return PurgePlan(list(dict.fromkeys(whole)), erasures, spared)


def plan_erasures(
    passages: Iterable[Record], gone: Iterable[str], facts: Sequence[Fact] = (), sentences: Iterable[str] = ()
) -> dict[str, Erasure]:
    """Decide what to erase of passages that are hidden with a memory. One that is not returned keeps its words.

    `gone` has the ids that are erased whole, and `sentences` the names of those that were judged to state it.
    """
    whole, stating = set(gone), set(sentences)
    found: dict[str, Erasure] = {}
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
            or any(record_id in whole or record_id in found for record_id in links)
        ):
            found[record.id] = Erasure(record, record.text)
        else:
            is_source = not whole.isdisjoint(record.taught) or any(
                record.id in f.memory.sources for f in facts
            )
            parts = _marked_parts(record, facts, stating, asked, is_source)
            if any(goes for _, goes in parts):
                erased = "".join(text for text, goes in parts if goes).strip()
                rest = "".join(text for text, goes in parts if not goes).strip()
                found[record.id] = Erasure(record, erased, rest if any(map(str.isalnum, rest)) else "")
        if record.id in found and not found[record.id].rest:
            whole.add(record.id)
    return found


def _marked_parts(
    record: Record, facts: Sequence[Fact], stating: set[str], asked: Erasure | None, is_source: bool
) -> list[tuple[str, bool]]:
    """Return the passage in pieces, each with whether it is erased.

    `asked` is what is erased of the message that it answers. `is_source` says that the memory was learned from it.
    """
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
        stated = [any(fact.is_stated_by(clause, record) for fact in facts) for clause in clauses]
        if any(stated):
            parts += zip(clauses, stated, strict=True)
        else:
            parts.append((sentence, at in numbers))
    return parts


def _repeating(sentences: list[str], facts: Sequence[Fact], asked: Erasure) -> set[int]:
    """Return the numbers of a reply's sentences that take up the erased words, and not only words that stay."""
    return {
        at
        for fact in facts
        for at, sentence in enumerate(sentences)
        if (fact.rare_terms - terms_of(asked.rest, fact.language)) & terms_of(sentence, fact.language)
    }


def _closest(sentences: list[str], facts: Sequence[Fact]) -> set[int]:
    """Return the number of the sentence that has most of the facts' terms, if any has some.

    That is the one that the memory was drawn from, if none plainly states it.
    """
    shared = [sum(len(fact.terms & terms_of(text, fact.language)) for fact in facts) for text in sentences]
    return {shared.index(max(shared))} if any(shared) else set()
