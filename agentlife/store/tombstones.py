"""What was forgotten, as ids and dates. The file only grows, so any merge of it is a union.

`docs/files.md` describes an entry's fields.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Unpack

from agentlife.store.layout import folded
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp, with_values
from agentlife.text.ids import checksum, derived_id

FORGOTTEN, RESTORED = "forgotten", "restored"
# The values of `chosen_by`, which says how an entry's ids were chosen. Those of release 0.2.0 have none.
ASKED = "ask"
PART = "part"
SEARCH = "search"
HAND = "hand"
MISSING = "missing"
UPGRADE = "upgrade"


def subject_of(entry: Record) -> str:
    """Return the id of the memory or passage that the entry is about, by which it is restored."""
    return entry.with_subject or next(iter(entry.hides), "")


def file_hash(path: str) -> str:
    """Return the hash that stands for a file in an entry, since a file's name may tell what was forgotten."""
    return checksum(folded(path))


def conversation_hash(session: str, day: str) -> str:
    """Return the hash that stands for a conversation in an entry. Talk without a name counts as one a day."""
    return derived_id(session or day)


def _rank(entry: Record) -> tuple[int, bool, str]:
    # Entries are counted, not timed, because clocks disagree. In a tie, forgetting wins.
    return entry.sequence, entry.text != RESTORED, entry.id


class Tombstones:
    """The entries of a space's tombstone files, and which ids they hide."""

    def __init__(self, entries: Iterable[Record] = ()) -> None:
        self.entries = sorted(entries, key=_rank)
        self._latest: dict[str, Record] = {}
        listed: dict[str, list[Record]] = {}
        for entry in self.entries:
            for name in entry.hides:
                self._latest[name] = entry
                if entry.text == RESTORED:
                    listed.pop(name, None)
                else:
                    listed.setdefault(name, []).append(entry)
        # An entry lapses with its subject, so that one written on another machine meanwhile cannot outlast a restore.
        lapsed = {e.id for e in self.entries if subject_of(e) not in listed and not e.purged}
        self.hiding = {
            name: in_force
            for name, found in listed.items()
            if (in_force := [e for e in found if e.id not in lapsed])
        }
        """Each forgotten id, and the id of its text, with all the entries that hide it."""
        self.forgotten = {name: found[-1] for name, found in self.hiding.items()}
        """The same, with the latest entry."""

    def is_purged(self, name: str) -> bool:
        return any(entry.purged for entry in self.hiding.get(name, ()))

    def was_restored_alone(self, name: str) -> bool:
        """Return whether a person wanted this passage back, although what it rests on is still forgotten."""
        return name in self._latest and self._latest[name].restored_alone

    @cached_property
    def by_subject(self) -> dict[str, list[Record]]:
        """The entries in force by their subject, oldest first."""
        in_force = {entry.id for found in self.hiding.values() for entry in found}
        found: dict[str, list[Record]] = defaultdict(list)
        for entry in self.entries:
            if entry.id in in_force:
                found[subject_of(entry)].append(entry)
        return dict(found)

    @cached_property
    def asked(self) -> dict[str, Record]:
        """By subject, the entry of each forgetting that the user asked for."""
        entries = (entry for found in self.by_subject.values() for entry in found)
        return {
            subject_of(entry): entry
            for entry in entries
            if entry.chosen_by in ("", ASKED) and not (entry.with_subject or entry.purged)
        }

    @cached_property
    def latest_asked(self) -> datetime | None:
        """When the user last asked to forget something that is still forgotten."""
        return max(filter(None, (entry.at for entry in self.asked.values())), default=None)

    def has_forgetting_after(self, time: datetime) -> bool:
        """Return whether the user has asked to forget something since that time."""
        return self.latest_asked is not None and time < self.latest_asked

    @cached_property
    def by_conversation(self) -> dict[str, list[Record]]:
        """The entries in force, by each conversation that had their subject."""
        found: dict[str, list[Record]] = defaultdict(list)
        for entry in (entry for entries in self.by_subject.values() for entry in entries):
            for conversation in entry.conversations:
                found[conversation].append(entry)
        return dict(found)

    def entry_for(self, subject: str) -> Record:
        """Return the latest entry that forgot the subject itself, rather than passages with it."""
        entries = self.by_subject.get(subject) or self.hiding[subject]
        return next((entry for entry in reversed(entries) if not entry.with_subject), entries[-1])

    def along_with(self, subject: str) -> list[str]:
        """Return the ids of the other memories that were forgotten because this one was."""
        return self._along_by_subject.get(subject, [])

    @cached_property
    def _along_by_subject(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for name in self.by_subject:
            if main := self.entry_for(name).along_subject:
                found[main].append(name)
        return found

    def entry(self, word: str, names: Iterable[str], now: datetime, **values: Unpack[Stamp]) -> Record:
        """Make the entry that overrules every earlier one for these ids."""
        unique = list(dict.fromkeys(filter(None, names)))
        count = 1 + max((self._latest[name].sequence for name in unique if name in self._latest), default=0)
        named = with_values(None, {"hides": unique, "sequence": count, **values}) or {}
        time = now.isoformat(timespec="seconds" if now.second else "minutes")
        return Record(
            derived_id(word, *named.values()), "tombstone", word, day=time[:10], time=time, fields=named
        )
