"""What the agent did is a record in the log. Quotas are counted there, so all processes and machines share them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Literal

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.talk.log import turn
from agentlife.memory.view import Library
from agentlife.store.records import Record
from agentlife.text.ids import derived_id

Deed = Literal[
    "search", "read", "book", "download", "note", "lookup", "room", "notify", "reminder", "scheduled", "reread",
    "leaf", "open", "initiative", "failure",
]  # fmt: skip


class Actions:
    def __init__(self, library: Library) -> None:
        self.library, self.store, self.home = library, library.store, library.home

    def logged(self, days: int) -> list[Record]:
        """The log of today and the days before it, unfiltered."""
        today = self.home.now().date()
        return [r for back in reversed(range(days)) for r in self.store.day(str(today - timedelta(back)))]

    def recent(self, days: int = 1) -> list[Record]:
        """Its actions in that log. Forgotten ones too, since they still count."""
        return self.library.derived(
            f"actions of {days} days",
            lambda: [r for r in self.logged(days) if r.kind == "action" and r.speaker != "tools"],
            (self.store.version, self.home.now().date()),
        )

    def of(self, deed: Deed, days: int = 1) -> list[Record]:
        return self.library.derived(
            f"{deed} actions of {days} days",
            lambda: [action for action in self.recent(days) if action.speaker == deed],
            (self.store.version, self.home.now().date()),
        )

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
        self, deed: Deed, text: str, *, sources: Iterable[str] = (), name: str = "", project: str = "",
        **fields: str,
    ) -> Record:  # fmt: skip
        """`name` fixes its id (see `named`). The text may reach a prompt unmarked: put no page's words in it."""
        now = self.home.now()
        fields["from"] = ",".join(sources)
        source = name or f"{now.isoformat()} {len(self.recent())} {text} {fields['from']}"
        action = turn(self.home, deed, text, source=source, at=now, session="", project=project, **fields)
        return replace(action, kind="action")

    def log(self, deed: Deed, text: str, **details: Any) -> Record:
        """With the details of `draft`."""
        self.store.log([action := self.draft(deed, text, **details)])
        return action

    def was_logged(self, deed: Deed, name: str) -> bool:
        action_id = self.named(deed, name)
        return bool(self.store.find(action_id)) or action_id in self.store.tombstones.dead

    @staticmethod
    def named(deed: Deed, name: str) -> str:
        """The id that every machine gives to this deed."""
        return derived_id(name, deed)

    def failed(self, attempt: Record, cause: str, **fields: str) -> Record:
        text = self.home.language.say("life.did.failure", cause=cause)
        return self.log("failure", text, sources=[attempt.id], project=attempt.project, **fields)

    @contextmanager
    def waiting_for(self, attempt: Record, who: str = "") -> Iterator[None]:
        """Let other threads in while the network or the host works, and log a failure as one."""
        try:
            with self.home.turnstile.aside():
                yield
        except AgentlifeError as error:
            cause = self.home.language.explain(error)
            self.failed(attempt, f"{who}: {cause}" if who else cause)
            raise
