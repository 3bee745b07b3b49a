"""Which goals and diary entries have been written or raised, so that none returns once deleted, and none nags."""

from __future__ import annotations

from datetime import timedelta

from agentlife.features.shared.day_state import read_state_or_default
from agentlife.store.local_files import JsonFile
from agentlife.store.state import State
from agentlife.store.store import Store

KEPT_FOR = timedelta(days=30)


class RaisedItems:
    """Keys, each with a day.

    They are noted on this machine first, since a prompt or a tick must not rewrite `state.json`. The next message
    copies them there, for the other machines.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file = JsonFile(store.local / "raised.json", dict[str, str])

    def days(self, state: State | None = None) -> dict[str, str]:
        """Return the latest day of each key, here or in `state.json`. Give `state` if it has been read already."""
        state = state or read_state_or_default(self._store)
        both = [*state.raised.items(), *self._file.read().items()]
        oldest = str(self._store.home.now().date() - KEPT_FOR)
        return {key: day for key, day in sorted(both) if day >= oldest}

    def note(self, days: dict[str, str]) -> None:
        """Add these keys to this machine's file, and drop the old ones from it."""
        if days:
            self._file.write(self.days(State()) | days)
