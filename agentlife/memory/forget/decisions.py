"""What goes with something that is forgotten, and the tombstone entries that say so."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from agentlife.memory.forget.sentences import sentence_name, split_sentences
from agentlife.memory.log import reply_to
from agentlife.memory.view import MemoryView
from agentlife.store.markdown.cuts import sub_items
from agentlife.store.records import Record
from agentlife.store.tombstones import ASKED, FORGOTTEN, PART, SEARCH, conversation_hash


@dataclass
class Decision:
    """What one forgetting covers. It grows as the rules and the model find more."""

    subject: Record
    """What the user named: a memory, a passage, or a line that stands for some talk."""
    parts: list[Record] = field(default_factory=list)
    """The memories that belong to it, such as those that the forgotten talk taught."""
    proposed: dict[str, Record] = field(default_factory=dict)
    """The memories and passages that were judged to give it away."""
    sentences: set[str] = field(default_factory=set)
    """Those of their sentences that state it, and that a purge would erase."""
    session: str = ""
    """The conversation in which it was asked for."""

    def add(self, record: Record, sentences: Iterable[int] = ()) -> None:
        """Propose a record. `sentences` has the numbers of those of its sentences that state the fact."""
        self.proposed[record.id] = record
        self.sentences.update(sentence_name(record.id, number) for number in sentences)

    def add_whole(self, record: Record) -> None:
        """Propose a record, with all its sentences marked as stating the fact."""
        self.add(record, range(len(split_sentences(record.text))))


def with_derived(view: MemoryView, records: Iterable[Record]) -> list[Record]:
    """Return the records, each message's reply, and all passages that were made from any of those."""
    found: dict[str, Record] = {}
    waiting = list(records)[::-1]
    while waiting:
        if (record := waiting.pop()).id not in found:
            found[record.id] = record
            waiting += [made for made in view.store.citing(record.id) if not made.is_memory]
            waiting += filter(None, [reply_to(view.store, record)])
    return list(found.values())


def provenance(view: MemoryView, memory: Record) -> list[str]:
    """Return the ids of a memory and its wordings, of the exchanges that gave or restated it, and of their effects."""
    store = view.store
    sources = [r for record_id in memory.sources for r in store.find(record_id) if not r.is_memory]
    turns = sources + store.turns_for(memory.id)
    derived = [record.id for record in with_derived(view, [memory, *view.earlier_wordings(memory), *turns])]
    # A source that has not arrived on this machine yet is hidden once it does.
    ids = [memory.id, memory.key, view.full(memory).key, *memory.sources, *derived]
    return [
        record_id
        for record_id in dict.fromkeys(ids)
        if record_id == memory.id or not store.tombstones.is_purged(record_id)
    ]


def entries_for(view: MemoryView, decision: Decision, now: datetime) -> list[Record]:
    """Make the entries that a decision adds to those in force. Nothing is written.

    The subject gets one, each other memory gets one, and the proposed passages share one.
    """
    subject, tombstones = decision.subject, view.store.tombstones
    proposed = list(decision.proposed.values())
    passages = [record for record in proposed if not record.is_memory]
    if subject.id in tombstones.asked and view.is_forgotten(subject.id):  # This adds to an earlier decision.
        entries, parts = [], decision.parts
        listed = {record_id for entry in tombstones.by_subject[subject.id] for record_id in entry.hides}
        passages = [r for r in passages if not (r.id in listed and view.is_forgotten(r.id))]
    else:
        entries = [_subject_entry(view, decision, now)]
        parts = _with_sub_items(view, [subject, *_equal_lines(view, subject), *decision.parts])

    memories = {memory.id: (memory, SEARCH) for memory in _with_sub_items(view, proposed)}
    memories |= {memory.id: (memory, PART) for memory in parts}
    entries += [
        tombstones.entry(
            FORGOTTEN,
            provenance(view, memory),
            now,
            chosen_by=chosen_by,
            along_subject=subject.id,
            stating_sentences=_sentences_of(decision, [memory]),
        )
        for memory, chosen_by in memories.values()
        if memory.id != subject.id and not view.is_forgotten(memory.id)
    ]
    if passages:
        conversations = (conversation_hash(r.session, r.day) for r in passages if r.kind == "turn")
        entries.append(
            tombstones.entry(
                FORGOTTEN,
                (record.id for record in with_derived(view, passages)),
                now,
                chosen_by=SEARCH,
                with_subject=subject.id,
                stating_sentences=_sentences_of(decision, passages),
                conversations=dict.fromkeys(conversations),
            )
        )
    return entries


def _subject_entry(view: MemoryView, decision: Decision, now: datetime) -> Record:
    """Make the entry that records the user's request, with the conversations that had the subject."""
    subject = decision.subject
    ids = provenance(view, subject) if subject.is_memory else [r.id for r in with_derived(view, [subject])]
    conversations = [
        conversation_hash(r.session, r.day) for r in map(view.get, ids) if r and r.kind == "turn"
    ]
    conversations.append(conversation_hash(decision.session, str(now.date())))
    return view.store.tombstones.entry(
        FORGOTTEN,
        ids,
        now,
        chosen_by=ASKED,
        machine=view.home.machine,
        conversations=dict.fromkeys(conversations),
    )


def _sentences_of(decision: Decision, records: list[Record]) -> list[str]:
    """Return the names of these records' sentences that state the fact."""
    ids = {record.id for record in records}
    return sorted(name for name in decision.sentences if name.rpartition(".")[0] in ids)


def _equal_lines(view: MemoryView, record: Record) -> list[Record]:
    """Return the lines with the same words under the same heading, which readers already take for one memory."""
    keys = {record.key, view.full(record).key} if record.is_memory else set()
    return [other for key in keys for other in view.store.by_text(key) if other.is_memory]


def _with_sub_items(view: MemoryView, records: list[Record]) -> list[Record]:
    """Return the memories among these records, and the list items that stand under them."""
    store, memories = view.store, [record for record in records if record.is_memory]
    lines = [
        line
        for record_id in {memory.id for memory in memories}
        for line in store.find(record_id)
        if not line.archive_part
    ]
    for path in sorted({line.path for line in lines}):
        parents = [line for line in lines if line.path == path]
        memories += sub_items(store.read(path) or "", store.records(path), parents)
    return memories
