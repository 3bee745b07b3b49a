"""Judging, once, the older talk that arrives after a forgetting, and the forgettings that arrive after the talk.

A reader only hides what this finds. The next write gives it tombstones.
"""

from __future__ import annotations

from collections import Counter
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from msgspec import Struct

from agentlife.memory.view import MemoryView
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record
from agentlife.store.tombstones import ASKED

if TYPE_CHECKING:
    from agentlife.memory.forget.late_talk import LateTalk

_ZONES_DIFFER = timedelta(1)


class _Judged(Struct):
    forgettings: set[str] | None = None
    """The ids of their entries. None on a machine that is new to the home, where others have done the judging."""
    turns: dict[str, int] = {}
    """By day, how many turns were older than the latest forgetting."""


class Arrivals:
    def __init__(self, view: MemoryView) -> None:
        self.view, self.store = view, view.store
        self._notebook = JsonFile(self.store.local / "judged.json", _Judged)
        self._looked_at = self._saved_at = 0
        self._found: LateTalk | None = None

    def is_due(self, *, save: bool) -> bool:
        return self.store.arrivals != (self._saved_at if save else self._looked_at)

    def judge(self, *, save: bool) -> None:
        if self.is_due(save=False):
            self._looked_at = self.store.arrivals
            self._found = self._look() if self.store.tombstones.asked else None
            self.store.hide_unsaved(frozenset(self._found.hidden() if self._found else ()))
        if save and self.is_due(save=True):
            self._save()

    def note_own(self) -> None:
        """A forgetting that was just decided here has seen all the talk there is."""
        if not self._found:
            self._save()

    def _save(self) -> None:
        store, found = self.store, self._found
        if found:
            store.hide_unsaved(frozenset())
            try:
                found.save()
            except Exception:
                store.hide_unsaved(frozenset(found.hidden()))
                raise
        if (judged := self._present()) != self._notebook.read():
            self._notebook.write(judged)
        self._found, self._looked_at, self._saved_at = None, store.arrivals, store.arrivals

    def _present(self) -> _Judged:
        tombstones = self.store.tombstones
        turns = self._turns_before(tombstones.latest_asked) if tombstones.latest_asked else {}
        return _Judged({entry.id for entry in tombstones.asked.values()}, turns)

    def _turns_before(self, moment: datetime) -> dict[str, int]:
        first, last = (str((moment + off).date()) for off in (-_ZONES_DIFFER, _ZONES_DIFFER))
        counts = Counter[str]()
        for page in self.store.area("log"):
            if (day := role(page.path).day) < first:
                counts[day] += page.turns  # Known without unpacking the page.
            elif day <= last:
                counts[day] += sum(
                    r.kind == "turn" and r.at is not None and r.at < moment for r in page.records
                )
        return dict(+counts)

    def _look(self) -> LateTalk | None:
        judged, present, asked = self._notebook.read(), self._present(), self.store.tombstones.asked.values()
        decided = {entry.upgraded_entry for entry in self.store.tombstones.entries}
        old = [e for e in asked if e.chosen_by != ASKED and e.id not in decided and self._has_words(e)]
        known = judged.forgettings
        new = [] if known is None else [e for e in asked if e.id not in known and e.chosen_by == ASKED]
        days = (
            []
            if known is None
            else [day for day, count in present.turns.items() if count > judged.turns.get(day, 0)]
        )
        if not (old or new or days):
            return None
        from agentlife.memory.forget.late_talk import LateTalk

        return LateTalk(self.view, days, new, old)

    def _has_words(self, entry: Record) -> bool:
        name = entry.hides[0]
        return any(record.is_memory for record in self.store.find(name)) and self.view.is_dead(name)
