"""What has to go of the talk and the forgettings that have just arrived."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from agentlife.memory.forget import proposals
from agentlife.memory.forget.decisions import Decision, entries_for, with_derived
from agentlife.memory.forget.queue import Job, JudgeQueue
from agentlife.memory.forget.trash import Trash
from agentlife.memory.view import MemoryView
from agentlife.store.markdown.equal_lines import without_suffix
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.store.tombstones import FORGOTTEN, UPGRADE, subject_of

_FEW = 80
"""The model reads this many late turns whole. Among more, search proposes."""


class LateTalk:
    def __init__(self, view: MemoryView, days: list[str], new: list[Record], old: list[Record]) -> None:
        """`days` have gained turns. `new` entries come from another machine, and `old` ones from release 0.2.0."""
        self.view, self.store = view, view.store
        self._entries: list[Record] = []
        self._jobs: list[Job] = []
        self._upgrades = list(self._upgraded(old)) if old else []
        late = [record for day in days for record in self.store.day(day) if record.kind == "turn"]
        late += [memory for turn in late for memory in view.learned_from(turn)]
        first_day, unseen = min(days, default="9999"), {entry.id for entry in new}
        for entry in self.store.tombstones.asked.values():
            is_affected = entry.id in unseen or entry.day >= first_day
            if is_affected and view.is_dead(subject_of(entry)):
                self._judge(entry, late, is_unseen=entry.id in unseen)

    def hidden(self) -> Iterator[str]:
        return (name for entry in self._upgrades + self._entries for name in entry.hides)

    def save(self) -> None:
        with self.store.home.locked():
            if entries := self._upgrades + self._entries:
                Trash(self.view).put(entries)
            for job in self._jobs:
                JudgeQueue(self.store).add(job)

    def _judge(self, entry: Record, late: list[Record], *, is_unseen: bool) -> None:
        view, name = self.view, subject_of(entry)
        # Once purged, or deleted from the trash, it is known only by the id of its text.
        decision = Decision(view.get(name) or Record(name, "note", ""))
        facts, older = proposals.facts_of(view, decision), self._older(entry, late)
        same = (r for key in entry.hides[:2] for r in self.store.by_text(without_suffix(key)) if r.key == key)
        decision.parts += [memory for memory in self._older(entry, same) if memory.is_memory]
        proposals.add_plain_statements(view, decision, facts, older)
        for fact in facts if is_unseen else ():
            found = self._older(entry, proposals.search_for(view, fact))
            proposals.add_plain_statements(view, decision, [fact], found)
        self._entries += entries_for(view, decision, view.home.now())
        if facts and older and entry.machine == view.home.machine:
            self._jobs.append(Job(name, [record.id for record in older] if len(older) <= _FEW else []))

    def _older(self, entry: Record, records: Iterable[Record]) -> list[Record]:
        """Those from before the forgetting that are still shown, unless a person has asked for them back."""
        tombstones = self.store.tombstones
        return [
            record
            for record in records
            if record.time
            and record.at
            and entry.at
            and record.at < entry.at
            and record.last_seen <= entry.day
            if not (self.view.is_dead(record.id) or tombstones.was_restored_alone(record.id))
        ]

    def _upgraded(self, old: list[Record]) -> Iterator[Record]:
        """Make an entry for each old one, with the ids of all that its words hid. Any machine makes the same."""
        from agentlife.memory.forget.old_filter import hidden_by_words

        hidden: dict[str, list[Record]] = defaultdict(list)
        for entry, passage in hidden_by_words(self.view, old):
            hidden[entry.id].append(passage)
        for entry in old:
            names = sorted(record.id for record in with_derived(self.view, hidden[entry.id]))
            fields: Stamp = {
                "chosen_by": UPGRADE,
                "with_subject": subject_of(entry),
                "upgraded_entry": entry.id,
            }
            yield self.store.tombstones.entry(FORGOTTEN, names, entry.at or self.view.home.now(), **fields)
