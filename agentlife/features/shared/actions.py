"""What the agent did is a record in the log. Quotas are counted there, so all processes and machines share them."""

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

Deed = Literal[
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


class Actions:
    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home

    def logged(self, days: int) -> list[Record]:
        """The log of today and the days before it, unfiltered."""
        today = self.home.now().date()
        return [r for back in reversed(range(days)) for r in self.store.day(str(today - timedelta(back)))]

    def recent(self, days: int = 1) -> list[Record]:
        """Return its actions in that log. Forgotten ones too, since they still count."""
        return self._of(None, days, self.home.now().date())

    def of(self, deed: Deed, days: int = 1) -> list[Record]:
        return self._of(deed, days, self.home.now().date())

    @cached
    def _of(self, deed: Deed | None, days: int, today: date) -> list[Record]:
        if deed:
            return [record for record in self._of(None, days, today) if record.action == deed]
        return [
            record for record in self.logged(days) if record.kind == "action" and record.action != "tools"
        ]

    def count(self, deed: Deed) -> int:
        return len(self.of(deed))

    @contextmanager
    def within_quota(self, deed: Deed, quota: int) -> Iterator[None]:
        """Log the deed inside this, and wait for the network only after it."""
        with self.home.locked():
            self.store.refresh()
            if self.count(deed) >= quota:
                raise AgentlifeError("life.quota", quota=quota)
            yield

    def draft(
        self, deed: Deed, text: str, *, name: str = "", project: str = "", **fields: Unpack[Stamp]
    ) -> Record:
        """`name` fixes its id (see `named`). The text may reach a prompt unmarked: put no page's words in it."""
        now, sources = self.home.now(), list(fields.pop("sources", ()))
        source = name or f"{now.isoformat()} {len(self.recent())} {text} {','.join(sources)}"
        action = new_action(self.home, deed, text, source=source, at=now, project=project)
        return action.stamped(**fields).stamped(sources=sources)

    def log(
        self, deed: Deed, text: str, *, name: str = "", project: str = "", **fields: Unpack[Stamp]
    ) -> Record:
        """Write what `draft` makes into the log."""
        self.store.log([action := self.draft(deed, text, name=name, project=project, **fields)])
        return action

    def was_logged(self, deed: Deed, name: str) -> bool:
        action_id = self.named(deed, name)
        return bool(self.store.find(action_id)) or action_id in self.store.tombstones.dead

    @staticmethod
    def named(deed: Deed, name: str) -> str:
        """The id that every machine gives to this deed."""
        return derived_id(name, deed)

    def failed(self, attempt: Record, cause: str, *, round_failed: bool = False) -> Record:
        text = self.home.language.say("life.did.failure", cause=cause)
        return self.log(
            "failure", text, sources=[attempt.id], project=attempt.project, round_failed=round_failed
        )

    @contextmanager
    def waiting_for(self, attempt: Record, who: str = "") -> Iterator[None]:
        """Let other threads in while the network or the host works, and log a failure as one."""
        try:
            with self.home.thread_lock.released():
                yield
        except AgentlifeError as error:
            cause = self.home.language.explain(error)
            self.failed(attempt, f"{who}: {cause}" if who else cause)
            raise
