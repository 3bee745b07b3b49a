"""Checking, once, the older talk that arrives after a forgetting, and the forgettings that arrive after the talk.

Both come by a sync or an import. A reader only hides what the check finds. The next write gives that tombstones.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec import Struct

from agentlife.memory.forget import proposals
from agentlife.memory.forget.decisions import Decision, entries_for
from agentlife.memory.forget.judge_queue import JudgeJob, JudgeQueue
from agentlife.memory.forget.trash import Trash
from agentlife.memory.view import MemoryView
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.equal_lines import without_suffix
from agentlife.store.records import Record
from agentlife.store.tombstones import ASKED, subject_of

_ZONES_DIFFER = timedelta(days=1)
_MOST_READ_WHOLE = 80
"""The model reads up to this many arrived turns. Among more, search chooses what it reads."""


class _Checked(Struct):
    """What this machine has checked so far. Whatever is not counted here has arrived since."""

    forgettings: set[str] | None = None
    """The ids of their entries. None on a machine that is new to the home, where others have done the checking."""
    turns: dict[str, int] = {}
    """By day, how many turns were older than the latest forgetting."""


class _Unsaved(Struct):
    """What a check has found, and the next write saves."""

    entries: list[Record] = []
    jobs: list[JudgeJob] = []

    @property
    def hidden_ids(self) -> frozenset[str]:
        return frozenset(record_id for entry in self.entries for record_id in entry.hides)


class OldTalkCheck:
    """Hides the talk from before a forgetting that the forgetting could not see."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store = view, view.store
        self._checked = JsonFile(self.store.local / "judged.json", _Checked)
        self._checked_at = self._saved_at = 0
        self._unsaved: _Unsaved | None = None

    def is_due(self, *, save: bool) -> bool:
        """Return whether anything may have arrived since the last check or, with `save`, since the last save."""
        return self.store.arrivals != (self._saved_at if save else self._checked_at)

    def check(self, *, save: bool) -> None:
        """Check what has arrived, and hide what has to go. With `save`, also write its tombstones."""
        if self.is_due(save=False):
            self._checked_at = self.store.arrivals
            self._unsaved = self._check() if self.store.tombstones.asked else None
            self.store.hide_unsaved(self._unsaved.hidden_ids if self._unsaved else frozenset())
        if save and self.is_due(save=True):
            self._save()

    def mark_checked(self) -> None:
        """Count a forgetting that was just decided here as checked, since it has seen all the talk there is."""
        if not self._unsaved:
            self._save()

    def _save(self) -> None:
        """Write what was found, and note all as checked. If the write fails, what was found stays hidden."""
        store, unsaved = self.store, self._unsaved
        if unsaved:
            store.hide_unsaved(frozenset())
            try:
                with store.home.locked():
                    if unsaved.entries:
                        Trash(self.view).put(unsaved.entries)
                    for job in unsaved.jobs:
                        JudgeQueue(store).add(job)
            except Exception:
                store.hide_unsaved(unsaved.hidden_ids)
                raise
        if (present := self._count_present()) != self._checked.read():
            self._checked.write(present)
        self._unsaved = None
        self._checked_at = self._saved_at = store.arrivals

    def _count_present(self) -> _Checked:
        """Return the forgettings that the home has now, and how many turns are older than the latest."""
        tombstones = self.store.tombstones
        turns = self._turns_before(tombstones.latest_asked) if tombstones.latest_asked else {}
        return _Checked({entry.id for entry in tombstones.asked.values()}, turns)

    def _turns_before(self, time: datetime) -> dict[str, int]:
        """Return, by day, how many turns are older than this time. Days without any are left out."""
        first, last = str((time - _ZONES_DIFFER).date()), str((time + _ZONES_DIFFER).date())
        counts = Counter[str]()
        for page in self.store.area("log"):
            if (day := role(page.path).day) < first:
                counts[day] += page.turns  # Known without unpacking the page.
            elif day <= last:
                counts[day] += sum(
                    r.kind == "turn" and r.at is not None and r.at < time for r in page.records
                )
        return dict(+counts)

    def _check(self) -> _Unsaved | None:
        """Work out what has to go. Return None if nothing has arrived."""
        checked, asked = self._checked.read(), self.store.tombstones.asked.values()
        new_entries, grown_days = set[str](), list[str]()
        if checked.forgettings is not None:
            new_entries = {entry.id for entry in asked if entry.chosen_by == ASKED} - checked.forgettings
            turns = self._count_present().turns
            grown_days = [day for day, count in turns.items() if count > checked.turns.get(day, 0)]
        found = _Unsaved(self._upgrades())
        if not (found.entries or new_entries or grown_days):
            return None
        arrived = [record for day in grown_days for record in self.store.day(day) if record.kind == "turn"]
        arrived += [memory for turn in arrived for memory in self.view.learned_from(turn)]
        first_day = min(grown_days, default="9999")
        for entry in asked:
            is_new = entry.id in new_entries
            if (is_new or entry.day >= first_day) and self.view.is_forgotten(subject_of(entry)):
                self._check_forgetting(entry, arrived, found, is_new=is_new)
        return found

    def _check_forgetting(
        self, entry: Record, arrived: list[Record], found: _Unsaved, *, is_new: bool
    ) -> None:
        """Add to `found` the arrived records that state a forgotten fact. For a new entry, search all the talk."""
        view, subject = self.view, subject_of(entry)
        # Once purged, or deleted from the trash, it is known only by the id of its text.
        decision = Decision(view.get(subject) or Record(subject, "note", ""))
        facts = proposals.facts_of(view, decision)
        older = self._older_than(entry, arrived)
        same = (r for key in entry.hides[:2] for r in self.store.by_text(without_suffix(key)) if r.key == key)
        decision.parts += [memory for memory in self._older_than(entry, same) if memory.is_memory]
        proposals.add_plain_statements(view, decision, facts, older)
        for fact in facts if is_new else ():
            hits = self._older_than(entry, proposals.search_for(view, fact))
            proposals.add_plain_statements(view, decision, [fact], hits)
        found.entries += entries_for(view, decision, view.home.now())
        if facts and older and entry.machine == view.home.machine:
            found.jobs.append(
                JudgeJob(subject, [r.id for r in older] if len(older) <= _MOST_READ_WHOLE else [])
            )

    def _older_than(self, entry: Record, records: Iterable[Record]) -> list[Record]:
        """Return the records from before a forgetting that are still shown, unless a person has restored them."""
        return [
            record
            for record in records
            if record.time and record.at and entry.at and record.at < entry.at
            if record.last_seen <= entry.day
            if not (self.view.is_forgotten(record.id) or self.store.tombstones.was_restored_alone(record.id))
        ]

    def _upgrades(self) -> list[Record]:
        """Make an entry for each forgetting of release 0.2.0 that has none yet, and whose words still exist."""
        tombstones = self.store.tombstones
        upgraded = {entry.upgraded_entry for entry in tombstones.entries}
        old = [
            entry
            for entry in tombstones.asked.values()
            if entry.chosen_by != ASKED and entry.id not in upgraded
            if any(r.is_memory for r in self.store.find(entry.hides[0]))
            and self.view.is_forgotten(entry.hides[0])
        ]
        if not old:
            return []
        # Few homes ever need this migration, and those only once.
        from agentlife.memory.forget.old_filter import upgrade_entries  # noqa: PLC0415

        return upgrade_entries(self.view, old)
