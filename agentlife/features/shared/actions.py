"""The agent's actions, each a record in the log.

Quotas are counted there, so all processes and machines share them.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Literal, Unpack

from agentlife.errors import AgentlifeError
from agentlife.memory.log import new_action
from agentlife.memory.view import MemoryView
from agentlife.store.cache.derived import cached
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.text.ids import derived_id

ActionKind = Literal[
    "search",
    "read",
    "book",
    "download",
    "note",
    "lookup",
    "room",
    "notify",
    "reminder",
    "scheduled",
    "reread",
    "leaf",
    "open",
    "initiative",
    "failure",
]
"""As the log spells them. `room` is a look at the agent's own files, and `leaf` a look at old memories."""


class Actions:
    """Reads and logs the actions of one space."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home

    def log_records(self, days: int) -> list[Record]:
        """Return every record in the log of this many days up to today, whatever its status."""
        today = self.home.now().date()
        return [r for back in reversed(range(days)) for r in self.store.day(str(today - timedelta(back)))]

    def recent(self, days: int = 1) -> list[Record]:
        """Return the actions of this many days up to today. Forgotten ones too, since they still count."""
        return self._actions(None, days, self.home.now().date())

    def of_kind(self, kind: ActionKind, days: int = 1) -> list[Record]:
        """Like `recent`, for one kind of action."""
        return self._actions(kind, days, self.home.now().date())

    @cached
    def _actions(self, kind: ActionKind | None, days: int, today: date) -> list[Record]:
        if kind:
            return [record for record in self._actions(None, days, today) if record.action == kind]
        return [
            record
            for record in self.log_records(days)
            if record.kind == "action" and record.action != "tools"
        ]

    def count_today(self, kind: ActionKind) -> int:
        return len(self.of_kind(kind))

    @contextmanager
    def within_quota(self, kind: ActionKind, quota: int) -> Iterator[None]:
        """Hold the home's lock, and raise if today's quota for this kind of action is used up.

        Log the action inside the block, and wait for the network only after it.
        """
        with self.home.locked():
            self.store.refresh()
            if self.count_today(kind) >= quota:
                raise AgentlifeError("life.quota", quota=quota)
            yield

    def draft(
        self, kind: ActionKind, text: str, *, key: str = "", project: str = "", **fields: Unpack[Stamp]
    ) -> Record:
        """Return the record of an action without logging it. A `key` fixes its id (see `id_for`).

        The text may reach a prompt unmarked, so put no words from a web page in it.
        """
        now = self.home.now()
        sources = list(fields.pop("sources", ()))
        key = key or f"{now.isoformat()} {len(self.recent())} {text} {','.join(sources)}"
        action = new_action(self.home, kind, text, source=key, at=now, project=project)
        return action.stamped(**fields).stamped(sources=sources)

    def log(
        self, kind: ActionKind, text: str, *, key: str = "", project: str = "", **fields: Unpack[Stamp]
    ) -> Record:
        """Log an action and return its record. The arguments are those of `draft`."""
        action = self.draft(kind, text, key=key, project=project, **fields)
        self.store.log([action])
        return action

    def log_within_quota(
        self, kind: ActionKind, quota: int, text: str, *, project: str = "", **fields: Unpack[Stamp]
    ) -> Record:
        """Log an action, or raise if today's quota for its kind is used up."""
        with self.within_quota(kind, quota):
            return self.log(kind, text, project=project, **fields)

    def was_logged(self, kind: ActionKind, key: str) -> bool:
        """Return whether the action with this key is in the log, or has been purged from it."""
        action_id = self.id_for(kind, key)
        return bool(self.store.find(action_id)) or action_id in self.store.tombstones.forgotten

    @staticmethod
    def id_for(kind: ActionKind, key: str) -> str:
        """Return the id that every machine gives to the action with this key."""
        return derived_id(key, kind)

    def log_failure(self, attempt: Record, cause: str, *, round_failed: bool = False) -> Record:
        """Log that an action which is already in the log did not succeed."""
        text = self.home.language.say("life.did.failure", cause=cause)
        return self.log(
            "failure", text, sources=[attempt.id], project=attempt.project, round_failed=round_failed
        )

    @contextmanager
    def waiting_for(self, attempt: Record, service: str = "") -> Iterator[None]:
        """Let other threads in while the network or the host works.

        Log an error as the attempt's failure, and raise it.
        """
        try:
            with self.home.thread_lock.released():
                yield
        except AgentlifeError as error:
            cause = self.home.language.explain(error)
            self.log_failure(attempt, f"{service}: {cause}" if service else cause)
            raise
