"""Logging an exchange and learning from it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec.structs import replace

from agentlife.memory.edits import with_fields
from agentlife.memory.talk.log import turn, unlogged
from agentlife.store.records import Exchange, Record
from agentlife.store.store import Store


def with_memories(said: Record, learned: Sequence[Record]) -> Record:
    return (
        with_fields(said, gave=",".join(dict.fromkeys(memory.id for memory in learned))) if learned else said
    )


def log_exchange(
    store: Store, learn: Callable[[Record], list[Record]], user: str, reply: str, *, session: str, project: str,
    source: str | None, at: datetime, tools: Sequence[str],
) -> Exchange | None:  # fmt: skip
    """None if it was logged before. Memories are written first, so that the log never names one that is not there."""
    home, source = store.home, source or os.urandom(12).hex()
    said = turn(home, "user", user, source=source, at=at, session=session, project=project, on=home.machine)
    answers = said.id if said.text else ""
    answer = turn(
        home, "assistant", reply, source=source, at=at, session=session, project=project, re=answers
    )
    ran = turn(
        home, "tools", ", ".join(dict.fromkeys(tools)), source=source, at=at, session=session, project=project
    )
    if not any(unlogged(store, record) for record in (said, answer)) or said.id in store.tombstones.dead:
        return None
    learned = learn(said) if unlogged(store, said) else []
    records = (with_memories(said, learned), replace(ran, kind="action"), answer)
    logged = {record.id: record for record in store.log([r for r in records if unlogged(store, r)])}
    return Exchange(logged.get(said.id), logged.get(answer.id), learned)
