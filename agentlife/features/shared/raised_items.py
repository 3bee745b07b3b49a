"""What has been written or raised, so that nothing deleted grows back and nothing nags."""

from __future__ import annotations

from contextlib import suppress
from datetime import timedelta

from agentlife.errors import AgentlifeError
from agentlife.store.local_files import JsonFile
from agentlife.store.state import State, read_state
from agentlife.store.store import Store

REMEMBERED = timedelta(30)


class RaisedItems:
    """Names, each with a day. They are noted on this machine, since a prompt or a tick must not rewrite
    `state.json`, and go there with the next message, for the other machines."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._notebook = JsonFile(store.local / "raised.json", dict[str, str])

    def days(self, state: State | None = None) -> dict[str, str]:
        with suppress(AgentlifeError):  # The room reports it.
            state = state or read_state(self._store)
        both = [*(state.raised.items() if state else ()), *self._notebook.read().items()]
        oldest = str(self._store.home.now().date() - REMEMBERED)
        return {name: day for name, day in sorted(both) if day >= oldest}

    def note(self, entries: dict[str, str]) -> None:
        if entries:
            self._notebook.write(self.days(State()) | entries)
