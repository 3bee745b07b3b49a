"""Logging an exchange and learning from it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from datetime import datetime

from agentlife.memory.talk.log import new_action, new_turn, unlogged
from agentlife.store.records import Exchange, Record
from agentlife.store.store import Store


def with_memories(said: Record, learned: Sequence[Record]) -> Record:
    return said.stamped(taught=dict.fromkeys(memory.id for memory in learned)) if learned else said


def log_exchange(
    store: Store,
    learn: Callable[[Record], list[Record]],
    user: str,
    reply: str,
    *,
    session: str,
    project: str,
    source: str | None,
    at: datetime,
    tools: Sequence[str],
) -> Exchange | None:
    """None if it was logged before. Memories are written first, so that the log never names one that is not there."""
    home, source = store.home, source or os.urandom(12).hex()
    said = new_turn(home, "user", user, source=source, at=at, session=session, project=project).stamped(
        machine=home.machine
    )
    answers = said.id if said.text else ""
    answer = new_turn(
        home, "assistant", reply, source=source, at=at, session=session, project=project
    ).stamped(reply_to=answers)
    ran = new_action(
        home, "tools", ", ".join(dict.fromkeys(tools)), source=source, at=at, session=session, project=project
    )
    if not any(unlogged(store, record) for record in (said, answer)) or said.id in store.tombstones.dead:
        return None
    learned = learn(said) if unlogged(store, said) else []
    records = (with_memories(said, learned), ran, answer)
    logged = {record.id: record for record in store.log([r for r in records if unlogged(store, r)])}
    return Exchange(logged.get(said.id), logged.get(answer.id), learned)
