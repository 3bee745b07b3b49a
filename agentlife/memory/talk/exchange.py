"""Logging one exchange between the user and the agent."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from agentlife.memory.log import is_new_to_log, new_action, new_turn
from agentlife.memory.talk.steps import Step, trace_of
from agentlife.store.records import LoggedExchange, Record
from agentlife.store.store import Store


def with_memories(said: Record, learned: Sequence[Record]) -> Record:
    """Return a turn that names the memories which it gave."""
    return said.stamped(taught=dict.fromkeys(memory.id for memory in learned)) if learned else said


class NewExchange(Struct, frozen=True):
    """The records of an exchange that is not yet in the log. None stands for one that is empty or logged already."""

    user: Record | None
    tools: Record | None
    reply: Record | None


def new_exchange(
    store: Store,
    user: str,
    reply: str,
    steps: Sequence[Step],
    *,
    session: str,
    project: str,
    source: str | None,
    at: datetime,
) -> NewExchange | None:
    """Make the masked records of an exchange. Return None if it was logged before, or has been forgotten."""
    home = store.home
    source = source or os.urandom(12).hex()
    said = new_turn(home, "user", user, source=source, at=at, session=session, project=project)
    answer = new_turn(home, "assistant", reply, source=source, at=at, session=session, project=project)
    trace = trace_of(steps, lambda text: home.mask(text).text)
    ran = new_action(home, "tools", trace, source=source, at=at, session=session, project=project)
    ran = ran.stamped(sources=[said.id if said.text else answer.id])
    records = said.stamped(machine=home.machine), ran, answer.stamped(reply_to=said.id if said.text else "")
    new = NewExchange(*(record if is_new_to_log(store, record) else None for record in records))
    return new if (new.user or new.reply) and said.id not in store.tombstones.forgotten else None


def log_exchange(store: Store, new: NewExchange, learned: list[Record]) -> LoggedExchange:
    """Write an exchange into the log, with the ids of the memories that the user's turn gave."""
    records = new.user and with_memories(new.user, learned), new.tools, new.reply
    logged = {record.speaker: record for record in store.log(list(filter(None, records)))}
    return LoggedExchange(logged.get("user"), logged.get("assistant"), learned)


def trace_for(store: Store, first: Record) -> Record | None:
    """Return the trace of tool calls of the exchange that begins with this turn, if it has one."""
    return next((record for record in store.citing(first.id) if record.action == "tools"), None)
