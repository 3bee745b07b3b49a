"""The home as an import sees it: what it holds, what it has forgotten, and what earlier imports brought."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from agentlife.importers.records import findings_in, signatures
from agentlife.importers.report import ItemOutcome
from agentlife.memory.learn.learner import Learner
from agentlife.memory.view import MemoryView
from agentlife.store.home import Home
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.text.ids import digest, text_id

_IMPORTED_IDS = "archive/imported"
"""Holds a file of ids for each run, so that what a person has deleted since does not come back."""
_IDS_IN_A_FILE = 100_000


class Destination:
    """Every space of the home that an import writes to. `learner_of` returns a space's learner by its name."""

    def __init__(self, home: Home, learner_of: Callable[[str], Learner], *, dry_run: bool) -> None:
        self.home = home
        self.dry_run = dry_run
        self._learner_of = learner_of
        self._learners: dict[str, Learner] = {}
        self.views = [self.learner(space).view for space in home.spaces()]
        main = self.store()
        id_files = (main.read(f"{_IMPORTED_IDS}/{name}") or "" for name in main.names(_IMPORTED_IDS))
        self._imported_earlier = {item_id for text in id_files for item_id in text.split()}
        self._imported_now: set[str] = set()
        self._tombstones = {
            item_id: tombstone
            for view in self.views
            for item_id, tombstone in view.store.tombstones.forgotten.items()
            if view.is_forgotten(item_id)
        }

    def learner(self, space: str) -> Learner:
        """Return a space's learner. The space's files are read anew on first use."""
        if space not in self._learners:
            self._learners[space] = self._learner_of(space)
            self._learners[space].store.refresh(thorough=True)
        return self._learners[space]

    def store(self, space: str = "") -> Store:
        return self.learner(space).store

    def known_outcome(self, item_id: str) -> ItemOutcome | None:
        """Return why this id must not be imported, or None if it is new.

        Every space counts, since a folder may have been assigned to another one since the last import.
        """
        if item_id in self._tombstones:
            return "forgotten"
        if item_id in self._imported_earlier or any(view.store.find(item_id) for view in self.views):
            return "here"
        return "duplicate" if item_id in self._imported_now else None

    def mark_imported(self, item_id: str) -> None:
        self._imported_now.add(item_id)

    def save_imported_ids(self) -> None:
        """Write the ids that this run marked. Call it last, so that the next run finishes one that was cut short."""
        ids = sorted(self._imported_now - self._imported_earlier)
        for start in range(0, len(ids), _IDS_IN_A_FILE):
            text = "\n".join(ids[start : start + _IDS_IN_A_FILE]) + "\n"
            self.store().create(f"{_IMPORTED_IDS}/{digest(text.encode())}.txt", text)

    def has_forgotten(self, record: Record, space: str) -> bool:
        """Return whether a record with a new id says what was forgotten in this home, or rests on it."""
        view = self.learner(space).view
        if not (self._tombstones or view.missing):
            return False
        if any(source in self._tombstones for source in record.rests_on):
            return True
        if record.kind != "turn":
            keys = {record.key, text_id(record.text)}
            return any(_is_forgotten_text(key, view) for key in keys) or any(
                line.key in keys for line in view.missing
            )
        if any(signature in self._tombstones for signature in signatures(record)):
            return True
        keys = {
            text_id(finding.text, project)
            for finding in findings_in(record, self.home)
            for project in ("", record.project)
        }
        forgotten_at = (self._tombstones[key].at for key in keys if _is_forgotten_text(key, view))
        # What the user said after the forgetting, they said anew.
        return any(not (record.at and when and record.at > when) for when in forgotten_at)

    def logged_turns(self, space: str, days: Iterable[str], *, without: set[str]) -> dict[str, str]:
        """Return the ids of the turns logged on these days, by signature."""
        wanted = set(days)
        pages = (
            page for page in self.store(space).area("log") if page.count and page.records[0].day in wanted
        )
        return {
            signatures(record)[0]: record.id
            for page in pages
            for record in page.records
            if record.kind == "turn" and record.id not in without
        }


def _is_forgotten_text(key: str, view: MemoryView) -> bool:
    """Return whether the text with this id was forgotten, and no current memory says it again."""
    return view.is_forgotten(key) and not view.current(r for r in view.store.by_text(key) if r.is_memory)
