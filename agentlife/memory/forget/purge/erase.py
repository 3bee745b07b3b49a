"""Removing bytes for good. Nothing else ever edits a log or a diary."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.forget.decisions import with_derived
from agentlife.memory.forget.purge.plan import PurgePlan, plan_erasures
from agentlife.memory.forget.sentences import split_sentences
from agentlife.memory.view import MemoryView
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown import splice
from agentlife.store.markdown.cuts import take_out
from agentlife.store.markdown.equal_lines import is_unstamped, section_of, without_suffix
from agentlife.store.markdown.parse import parse
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.store.state import BrokenState, note_record, update_state
from agentlife.store.tombstones import FORGOTTEN, SEARCH, subject_of
from agentlife.store.undo import UNDO_FOLDER
from agentlife.text.ids import derived_id, text_id


def carry_out_purge(view: MemoryView, plan: PurgePlan) -> list[str]:
    """Erase what a plan names, once that is forgotten. Return the ids of what stays hidden in the trash."""
    store = view.store
    rests = {record_id: erasure.rest for record_id, erasure in plan.erasures.items() if erasure.rest}
    # A reply that states nothing is shown again with the rest of the message that it answers.
    rests |= {r.id: r.text for r in plan.spared if r.kind == "turn" and r.reply_to in rests}
    records = [erasure.record for erasure in plan.erasures.values()] + plan.spared
    gone = {*plan.whole_ids, *plan.erasures}
    successors = rewrite_passages(view, [r for r in records if r.id in rests], rests, gone)
    hidden = [r for r in plan.spared if r.id not in rests]
    hidden += [r for r in successors.values() if r.reply_to in gone]
    hidden_ids = {record.id for record in hidden}
    # A reply goes with its message.
    spared = [record for record in hidden if record.reply_to not in hidden_ids]
    now = store.home.now()
    entries = [
        store.tombstones.entry(FORGOTTEN, (r.id for r in with_derived(view, [record])), now, chosen_by=SEARCH)
        for record in spared
        if not record.is_memory
    ]
    ids = [*plan.whole_ids, *plan.erasures, *successors]
    store.add_tombstones([*entries, store.tombstones.entry(FORGOTTEN, ids, now, purged=True)])
    try:
        erase(view, ids)
    except AgentlifeError as error:
        if error.key == "store.cannot_write":
            raise AgentlifeError("forgetting.purge_unfinished", **error.values) from error
        raise
    return [record.id for record in spared]


def rewrite_passages(
    view: MemoryView, records: Iterable[Record], texts: Mapping[str, str], gone: set[str]
) -> dict[str, Record]:
    """Give passages new texts, and return them by their old ids. `gone` has the ids that are being erased.

    Each gets a new id too, so that every machine and every merge can drop the old wording by its id alone. One that
    another forgetting hides stays hidden under its new id.
    """
    store = view.store
    old = {record.id: record for record in records}
    keys = {
        old_id: text_id(texts[old_id], record.project) if record.key else "" for old_id, record in old.items()
    }
    new_ids = {
        old_id: keys[old_id] if is_unstamped(old[old_id]) else derived_id(old_id, texts[old_id])
        for old_id in old
    }
    successors, still_hidden = {}, []
    for old_id, record in old.items():
        reply_to = new_ids.get(record.reply_to, record.reply_to)
        sources = [new_ids.get(source, source) for source in record.sources]
        taught = [memory.id for memory in view.learned_from(record) if memory.id not in gone]
        new = replace(record, id=new_ids[old_id], key=keys[old_id], text=texts[old_id])
        successors[old_id] = new.stamped(taught=taught, reply_to=reply_to, sources=sources)
        for other in {subject_of(entry) for entry in store.tombstones.hiding.get(old_id, ())} - gone:
            fields: Stamp = {"chosen_by": SEARCH, "with_subject": "" if other == old_id else other}
            still_hidden.append(store.tombstones.entry(FORGOTTEN, [new.id], store.home.now(), **fields))
    if still_hidden:
        store.add_tombstones(still_hidden)
    for path in {copy.path for old_id, record in old.items() for copy in store.find(old_id) or [record]}:
        store.edit(path, partial(_with_successors, path, successors))
    return successors


def _with_successors(path: str, successors: Mapping[str, Record], text: str) -> str:
    """Return a file's text with each rewritten passage in place of its old one."""
    old = (record for record in parse(path, text.encode()).records if record.id in successors)
    return splice.apply(text, [(r, replace(splice.placed(successors[r.id], r), path=path)) for r in old])


def erase(view: MemoryView, wanted: Iterable[str]) -> None:
    """Remove the forgotten records with these ids from the home, and all copies of their words from this machine."""
    store = view.store
    ids = set(filter(view.is_forgotten, wanted))
    copies = [record for record_id in ids for record in store.find(record_id)]
    for copy in copies:
        if copy.author == "model" and copy.archived_from in store.pages:  # It wrote the heading too.
            store.edit(copy.archived_from, partial(splice.without_empty_section, heading=section_of(copy)))
    for path in sorted({record.path for record in copies}):
        store.edit(path, partial(_without, view, path, ids))
        if role(path).kind == "reading" and not store.records(path):
            store.delete(path)  # Its name and header still tell the subject.
    with suppress(BrokenState):
        update_state(store, lambda state: replace(state, note="") if note_record(state).id in ids else state)
    erase_local_copies(view, ids)
    # Last, since one of these may not be readable.
    for path in store.unread_files("diary/private", "archive/conflicts"):
        store.edit(path, partial(_without, view, path, ids))


def _without(view: MemoryView, path: str, ids: set[str], text: str) -> str:
    """Return a file's text without the records that have these ids."""
    if path in view.store.pages:
        erased = [record for record in view.store.records(path) if record.id in ids]
    else:  # A version that was set aside may hold the same words under another id.
        plain = set(map(without_suffix, ids))
        erased = [r for r in parse(path, text.encode()).records if r.id in plain or r.key in ids]
    return take_out(path, text, erased)[0] if erased else text


def erase_local_copies(view: MemoryView, ids: set[str]) -> None:
    """Drop what the cache and the state folder hold of the home's text."""
    store = view.store
    store.edits.dismiss(ids)
    for copy in chain(*map(store.home.local.glob, ("conversations/*.block", f"{UNDO_FOLDER}/*"))):
        copy.unlink(missing_ok=True)
    store.erase_cache()
    view.live_index.erase()


def finish_purges(view: MemoryView) -> None:
    """Erase what another machine purged from this one's files and caches too, and finish what was cut short here."""
    store = view.store
    purged = {entry.id: entry for entry in store.tombstones.entries if entry.purged}
    followed = JsonFile(store.local / "purges.json", set[str])
    if not (new := sorted(purged.keys() - followed.read())):
        return
    with store.home.locked():
        ids = [
            record_id
            for entry in new
            for record_id in purged[entry].hides
            if store.tombstones.is_purged(record_id)
        ]
        erase(view, ids + _purge_local_talk(view, ids))
        followed.write(set(purged))


def _purge_local_talk(view: MemoryView, ids: list[str]) -> list[str]:
    """Mark as purged what this machine made of a memory before it heard of the purge, and return those ids.

    With the memory's words gone, only a message of one sentence is known to say nothing else.
    """
    store = view.store
    said = [
        turn
        for record_id in ids
        for turn in store.turns_for(record_id)
        if len(split_sentences(turn.text)) == 1
    ]
    made = [record for record_id in ids for record in store.citing(record_id) if not record.is_memory]
    erasures = plan_erasures(with_derived(view, said + made), [*ids, *(turn.id for turn in said)])
    if more := [record_id for record_id in erasures if not store.tombstones.is_purged(record_id)]:
        store.add_tombstones([store.tombstones.entry(FORGOTTEN, more, store.home.now(), purged=True)])
    return more
