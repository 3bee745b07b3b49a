"""Removing bytes for good. Nothing else ever edits a log or a diary."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.forget.decisions import Decision, with_derived
from agentlife.memory.forget.proposals import facts_of, unindexed
from agentlife.memory.forget.purge.erasures import Erasure, plan_erasures
from agentlife.memory.forget.sentences import split_sentences
from agentlife.memory.view import MemoryView
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown import splice
from agentlife.store.markdown.cuts import take_out
from agentlife.store.markdown.equal_lines import is_unstamped, without_suffix
from agentlife.store.markdown.parse import parse
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.store.state import BrokenState, note_record, update_state
from agentlife.store.tombstones import FORGOTTEN, SEARCH, subject_of
from agentlife.store.undo import UNDO_FOLDER
from agentlife.text.ids import derived_id, text_id


@dataclass(frozen=True)
class Purge:
    """What a purge is going to do."""

    names: list[str]
    """The ids of the memory, first, of its text, and of the other lines that are erased whole."""
    erasures: dict[str, Erasure]
    spared: list[Record]
    """What was hidden with it but does not state it. That stays in the trash."""


def plan_purge(view: MemoryView, decision: Decision, entries: Sequence[Record]) -> Purge:
    """`entries` are all the tombstone entries about the decision's subject, written or not."""
    subject, others = decision.subject, {record.id: record for record in unindexed(view)}
    listed = {name: entry for entry in reversed(entries) for name in entry.hides}
    records = {name: r for name in listed if (r := view.get(name) or others.get(name))} | {
        subject.id: subject
    }
    own = [entry for entry in entries if entry.chosen_by != SEARCH and not entry.with_subject]
    names = [subject.id, *(n for e in own for n in e.hides if n not in records or records[n].is_memory)]
    # An entry's text id may be that of an equal line that was forgotten by itself, and that goes too.
    names += [r.id for name in names for r in view.store.by_text(name) if r.is_memory and view.is_dead(r.id)]
    hidden = [view.full(record) for record in records.values()]
    hidden += [r for r in others.values() if r.id not in records and not listed.keys().isdisjoint(r.rests_on)]
    sentences = decision.sentences.union(*(entry.stating_sentences for entry in entries))
    erasures = plan_erasures(hidden, names, facts_of(view, decision, to_erase=True), sentences)
    # A memory that says more than the fact is a person's to reword.
    erasures = {name: e for name, e in erasures.items() if not (e.rest and e.record.is_memory)}
    names += [
        n
        for e in entries
        if e.along_subject and subject_of(e) in erasures
        for n in e.hides[:2]
        if n not in records
    ]
    spared = [
        r for r in hidden if r.id not in erasures and (r.is_memory or r.kind == "turn" or not r.sources)
    ]
    return Purge(list(dict.fromkeys(names)), erasures, [r for r in spared if r.path])


def carry_out_purge(view: MemoryView, purge: Purge) -> list[str]:
    """Erase it, once it is forgotten. Return the ids of what stays hidden in the trash."""
    store = view.store
    rests = {name: erasure.rest for name, erasure in purge.erasures.items() if erasure.rest}
    # A reply that states nothing is shown again with the rest of the message that it answers.
    rests |= {r.id: r.text for r in purge.spared if r.kind == "turn" and r.reply_to in rests}
    records = [erasure.record for erasure in purge.erasures.values()] + purge.spared
    gone = {*purge.names, *purge.erasures}
    successors = rewrite_passages(view, [r for r in records if r.id in rests], rests, gone)
    hidden = [r for r in purge.spared if r.id not in rests]
    hidden += [r for r in successors.values() if r.reply_to in gone]
    spared = [record for record in hidden if record.reply_to not in {other.id for other in hidden}]
    now = store.home.now()
    entries = [
        store.tombstones.entry(FORGOTTEN, (r.id for r in with_derived(view, [record])), now, chosen_by=SEARCH)
        for record in spared
        if not record.is_memory
    ]
    names = [*purge.names, *purge.erasures, *successors]
    store.add_tombstones([*entries, store.tombstones.entry(FORGOTTEN, names, now, purged=True)])
    try:
        erase(view, names)
    except AgentlifeError as error:
        if error.key == "store.cannot_write":
            raise AgentlifeError("forgetting.purge_unfinished", **error.values) from error
        raise
    return [record.id for record in spared]


def rewrite_passages(
    view: MemoryView, records: Iterable[Record], texts: Mapping[str, str], gone: set[str]
) -> dict[str, Record]:
    """Give passages new texts, and return them by their old ids. Each gets a new id too, so that every machine and
    every merge can drop the old wording by its id alone."""
    store, old = view.store, {record.id: record for record in records}
    keys = {name: text_id(texts[name], record.project) if record.key else "" for name, record in old.items()}
    ids = {name: keys[name] if is_unstamped(old[name]) else derived_id(name, texts[name]) for name in old}
    successors, still_hidden = {}, []
    for name, record in old.items():
        reply_to, sources = ids.get(record.reply_to, record.reply_to), [ids.get(n, n) for n in record.sources]
        taught = [memory.id for memory in view.learned_from(record) if memory.id not in gone]
        new = replace(record, id=ids[name], key=keys[name], text=texts[name])
        successors[name] = new.stamped(taught=taught, reply_to=reply_to, sources=sources)
        for other in {subject_of(entry) for entry in store.tombstones.hiding.get(name, ())} - gone:
            fields: Stamp = {"chosen_by": SEARCH, "with_subject": "" if other == name else other}
            still_hidden.append(store.tombstones.entry(FORGOTTEN, [new.id], store.home.now(), **fields))
    if still_hidden:
        store.add_tombstones(still_hidden)
    for path in {copy.path for name, record in old.items() for copy in store.find(name) or [record]}:
        store.edit(path, partial(_with_successors, path, successors))
    return successors


def _with_successors(path: str, successors: Mapping[str, Record], text: str) -> str:
    old = (record for record in parse(path, text.encode()).records if record.id in successors)
    return splice.apply(text, [(r, replace(splice.placed(successors[r.id], r), path=path)) for r in old])


def erase(view: MemoryView, ids: Iterable[str]) -> None:
    """Remove the records with these ids from the home, and all copies of their words from this machine."""
    store, names = view.store, {name for name in ids if view.is_dead(name)}
    doomed = [record for name in names for record in store.find(name)]
    for path in sorted({record.path for record in doomed}):
        store.edit(path, partial(_without, view, path, names))
        if role(path).kind == "reading" and not store.records(
            path
        ):  # Its name and header still tell the subject.
            store.delete(path)
    with suppress(BrokenState):
        update_state(
            store, lambda state: replace(state, note="") if note_record(state).id in names else state
        )
    erase_copies(view, names)
    # Last, since one of these may not be readable.
    for path in store.unread_files("diary/private", "archive/conflicts"):
        store.edit(path, partial(_without, view, path, names))


def _without(view: MemoryView, path: str, names: set[str], text: str) -> str:
    if path in view.store.pages:
        doomed = [record for record in view.store.records(path) if record.id in names]
    else:  # A version that was set aside may hold the same words under another id.
        plain = set(map(without_suffix, names))
        doomed = [r for r in parse(path, text.encode()).records if r.id in plain or r.key in names]
    return take_out(path, text, doomed)[0] if doomed else text


def erase_copies(view: MemoryView, names: set[str]) -> None:
    """Drop what the cache and the state folder hold of the home's text."""
    store = view.store
    store.edits.dismiss(names)
    for copy in chain(*map(store.home.local.glob, ("conversations/*.block", f"{UNDO_FOLDER}/*"))):
        copy.unlink(missing_ok=True)
    store.erase_cache()
    view.live_index.erase()


def follow_purges(view: MemoryView) -> None:
    """Erase what another machine purged from this one's files and caches too, and finish what was cut short here."""
    store = view.store
    purged = {entry.id: entry for entry in store.tombstones.entries if entry.purged}
    followed = JsonFile(store.local / "purges.json", set[str])
    if not (new := sorted(purged.keys() - followed.read())):
        return
    with store.home.locked():
        names = [name for entry in new for name in purged[entry].hides if store.tombstones.is_purged(name)]
        erase(view, names + _said_here(view, names))
        followed.write(set(purged))


def _said_here(view: MemoryView, names: list[str]) -> list[str]:
    """Give tombstones to what this machine made of the memory before it heard of the purge, and return their ids.
    With the memory's words gone, only a message of one sentence is known to say nothing else."""
    store = view.store
    said = [turn for name in names for turn in store.turns_for(name) if len(split_sentences(turn.text)) == 1]
    made = [record for name in names for record in store.citing(name) if not record.is_memory]
    erasures = plan_erasures(with_derived(view, said + made), [*names, *(turn.id for turn in said)])
    if more := [name for name in erasures if not store.tombstones.is_purged(name)]:
        store.add_tombstones([store.tombstones.entry(FORGOTTEN, more, store.home.now(), purged=True)])
    return more
