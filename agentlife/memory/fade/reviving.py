"""Bringing a faded memory back word for word: when the user mentions, pins or restores it."""

from __future__ import annotations

from datetime import date

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.fade.fading import FadeStep, Fading
from agentlife.memory.fade.mentions import mentioned
from agentlife.store.local_files import JsonFile
from agentlife.store.records import LoggedExchange, Record

_QUICK_TO_SEARCH = 2_000_000
"""Bytes. In a larger home, what a turn brings up is looked for in the next tick."""
_MOST_WAITING = 100


class Reviving:
    """Gives faded lines their full wording back."""

    def __init__(self, fading: Fading) -> None:
        self.view, self.store, self.home, self._fading = fading.view, fading.store, fading.home, fading
        self._waiting = JsonFile(self.store.local / "mentions.json", list[str])

    def on_exchange(self, exchange: LoggedExchange) -> None:
        """Revive what the user has restated or mentioned."""
        turn, pages = exchange.user, self.store.pages
        if not (turn and any(path.startswith("archive/faded") for path in pages)):
            return
        self._revive_all(exchange.learned, turn)
        if sum(page.size for page in pages.values()) < _QUICK_TO_SEARCH:
            self.revive_mentioned(turn)
        else:
            self._waiting.write([*self._waiting.read(), turn.id][-_MOST_WAITING:])

    def take_waiting(self) -> list[Record]:
        """Return the turns that were left for a tick, and empty that list."""
        if ids := self._waiting.read():
            self._waiting.write([])
        return self.view.current(filter(None, map(self.view.get, ids)))

    def revive_mentioned(self, turn: Record) -> list[FadeStep]:
        """Revive the faded memories that a turn brings up, and return the steps made."""
        return self._revive_all(mentioned(self.view, turn), turn)

    def _revive_all(self, records: list[Record], turn: Record) -> list[FadeStep]:
        day = date.fromisoformat(turn.day)
        steps = [step for r in records if r.stage != "vivid" and (step := self._fading.revival(r, day))]
        return self._fading.apply(steps) if steps else []

    def pin(self, record: Record, pinned: bool = True) -> Record:
        """Pin or unpin a memory. Pinning brings the full wording back, and an unpinned line fades from today."""
        with self.home.locked():
            record = self.revive(record) if pinned else record
            if not record.is_memory or self.view.status(record) != "current":
                raise AgentlifeError("upkeep.cannot_pin", id=record.id)
            today = self.home.now().date().isoformat()
            self.store.change(
                (old, replace(old if pinned or old.typed else old.stamped(last_seen=today), pinned=pinned))
                for old in self.store.find(record.id)
                if not old.archive_part and old.pinned != pinned
            )
        return self.view.get(record.id) or record

    def revive(self, record: Record) -> Record:
        """Bring a faded line back word for word. Any other record stays as it is."""
        if record.stage != "vivid" and self.view.status(record) in ("current", "archived"):
            self._fading.apply(filter(None, [self._fading.revival(record, self.home.now().date())]))
        return self.view.get(record.id) or record
