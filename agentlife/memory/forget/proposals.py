"""Searching for what else may give a fact away."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest

from agentlife.errors import AgentlifeError
from agentlife.memory.forget.decisions import Decision
from agentlife.memory.forget.facts import Fact
from agentlife.memory.talk.sent import ever_sent
from agentlife.memory.view import MemoryView
from agentlife.search.query import Query
from agentlife.store.markdown.cuts import is_below
from agentlife.store.records import Record
from agentlife.store.state import note_record, read_state

_MOST_MISSES = 200
"""The search for plain statements ends after this many hits in a row that state nothing."""
_NEIGHBOURS = 3
"""How many messages on either side of one may belong to its episode."""


def facts_of(view: MemoryView, decision: Decision, *, to_erase: bool = False) -> list[Fact]:
    """Return the facts of a forgotten memory and of those that go with it, as far as their words still exist."""
    subject = decision.subject
    along = filter(None, map(view.get, view.store.tombstones.along_with(subject.id)))
    # A sub-item is no fact without its parent: "allergic to eggs" is not about the user.
    others = [other for other in (*decision.parts, *along) if not is_below(other, subject)]
    memories = {record.id: view.full(record) for record in (subject, *others) if record.is_memory}
    return [Fact(memory, view.home.language, to_erase=to_erase) for memory in memories.values()]


def add_plain_statements(
    view: MemoryView, decision: Decision, facts: list[Fact], among: Iterable[Record]
) -> None:
    """Add those of the records that plainly state one of the facts, and the memories that retell it.

    A passage that is hidden for another reason is added too, or it would show once that is restored.
    """
    for record in among:
        is_statement = any(fact.stated_in(record) for fact in facts)
        goes = is_statement or any(fact.is_title_of(record) for fact in facts)
        if goes and not (record.is_memory and view.status(record) == "forgotten"):
            decision.add(record)
        for memory in view.current(view.learned_from(record)) if is_statement else ():
            if any(fact.is_retold_by(memory) for fact in facts):
                decision.add(memory)


def search_for(view: MemoryView, fact: Fact) -> Iterator[Record]:
    """Yield what search finds for the fact, for as long as statements of it keep coming."""
    misses = 0
    for record in search(view, fact.text, fact.memory.project):
        misses = 0 if fact.stated_in(record) else misses + 1
        if misses > _MOST_MISSES:
            break
        yield record


def add_repeats(view: MemoryView, decision: Decision, fact: Fact, among: Iterable[Record]) -> None:
    """Add the replies that bring the fact up unasked: as the user's own, or in a conversation that had the fact."""
    memory = fact.memory
    said = [*view.store.turns_for(memory.id), *filter(None, map(view.get, memory.sources))]
    said += [record for record in decision.proposed.values() if record.speaker == "user"]
    for reply in among:
        question = view.get(reply.reply_to)
        if reply.speaker == "assistant" and fact.is_repeated_by(
            reply.text, question.text if question else ""
        ):
            had_heard = any(t.session and t.session == reply.session and t.time <= reply.time for t in said)
            if (
                had_heard
                or fact.is_told_to_user_by(reply.text)
                or memory.id in ever_sent(view.home, reply.session)
            ):
                decision.add(reply)


def unindexed(view: MemoryView) -> list[Record]:
    """Return the records that search cannot find: the private diary, and the agent's note on its mood.

    No model is shown them.
    """
    store = view.store
    found = [record for path in store.unread_files("diary/private") for record in store.parsed(path)]
    with suppress(AgentlifeError):
        found.append(note_record(read_state(store)))
    return found


def add_unindexed(view: MemoryView, decision: Decision, facts: list[Fact]) -> None:
    """Add the unindexed records that give a fact away.

    For what the agent wrote for itself without naming a source, it is enough that it brings a fact up.
    """
    records = unindexed(view) if facts else []
    add_plain_statements(view, decision, facts, records)
    for record in records:
        if not (record.typed or record.sources) and any(fact.is_brought_up_by(record.text) for fact in facts):
            decision.add_whole(record)


def search(view: MemoryView, text: str, project: str) -> Iterator[Record]:
    """Yield the records that match a text, best first. Hidden ones are included, but not the trash."""
    query = Query(text, view.home.now(), project=project or None)
    return (match.record for match in view.index.search(query) if match.record.archive_part != "trash")


def search_each(view: MemoryView, texts: Iterable[str], project: str, most: int) -> list[Record]:
    """Search for each text, and return the best hit of each, then the second best of each, and so on."""
    found = (list(islice(search(view, text, project), most)) for text in texts)
    return list(filter(None, chain.from_iterable(zip_longest(*found))))


def neighbours(view: MemoryView, turn: Record) -> list[Record]:
    """Return the messages just before and after this one in its conversation."""
    said = [
        r
        for r in view.store.day(turn.day)
        if r.kind == "turn" and r.session == turn.session and not r.reply_to
    ]
    at = next((at for at, other in enumerate(said) if other.id in (turn.id, turn.reply_to)), None)
    return [] if at is None else said[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]
