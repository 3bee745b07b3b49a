"""The home as an import sees it: what it holds, what it has forgotten, and what it was brought before."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from agentlife.importers.records import findings_in, signatures
from agentlife.importers.report import Fate
from agentlife.memory.learn.learner import Learner
from agentlife.memory.view import MemoryView
from agentlife.store.home import Home
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.text.ids import digest, text_id

RECEIPTS = "archive/imported"
"""A file of ids for each run, so that what a person has deleted since does not come back."""
_IDS_IN_A_FILE = 100_000


class Destination:
    def __init__(self, home: Home, learner_of: Callable[[str], Learner], *, dry_run: bool) -> None:
        self.home, self.dry_run = home, dry_run
        self._learner_of = learner_of
        self._learners: dict[str, Learner] = {}
        self.views = [self.view(space) for space in home.spaces()]
        main = self.store("")
        receipts = (main.read(f"{RECEIPTS}/{name}") or "" for name in main.names(RECEIPTS))
        self._earlier = {name for text in receipts for name in text.split()}
        self._taken: set[str] = set()
        self._dead = {
            name: entry
            for view in self.views
            for name, entry in view.store.tombstones.dead.items()
            if view.is_dead(name)
        }

    def learner(self, space: str) -> Learner:
        if space not in self._learners:
            self._learners[space] = self._learner_of(space)
            self._learners[space].store.refresh(thorough=True)
        return self._learners[space]

    def view(self, space: str) -> MemoryView:
        return self.learner(space).view

    def store(self, space: str) -> Store:
        return self.learner(space).store

    def fate_of(self, name: str) -> Fate | None:
        """None if the id is new. Every space counts, since a folder may have been given another one since."""
        if name in self._dead:
            return "forgotten"
        if name in self._earlier or any(view.store.find(name) for view in self.views):
            return "here"
        return "duplicate" if name in self._taken else None

    def take(self, name: str) -> None:
        self._taken.add(name)

    def has_forgotten(self, record: Record, space: str) -> bool:
        """Whether a record with a new id says what was forgotten here, or rests on it."""
        view = self.view(space)
        if not (self._dead or view.missing):
            return False
        if any(name in self._dead for name in record.rests_on):
            return True
        if record.kind != "turn":
            keys = {record.key, text_id(record.text)}
            return any(self._is_buried(key, view) for key in keys) or any(
                line.key in keys for line in view.missing
            )
        if any(name in self._dead for name in signatures(record)):
            return True
        keys = {
            text_id(f.text, project)
            for f in findings_in(record, self.home)
            for project in ("", record.project)
        }
        entries = (self._dead[key] for key in keys if self._is_buried(key, view))
        # What the user said after the forgetting, they said anew.
        return any(not (record.at and entry.at and record.at > entry.at) for entry in entries)

    @staticmethod
    def _is_buried(key: str, view: MemoryView) -> bool:
        return view.is_dead(key) and not view.current(r for r in view.store.by_text(key) if r.is_memory)

    def talk_on(self, space: str, days: Iterable[str], but: set[str]) -> dict[str, str]:
        """The ids of the turns logged on these days, by signature."""
        store, wanted = self.store(space), set(days)
        pages = (page for page in store.area("log") if page.count and page.records[0].day in wanted)
        turns = (r for page in pages for r in page.records if r.kind == "turn" and r.id not in but)
        return {signatures(turn)[0]: turn.id for turn in turns}

    def sign(self) -> None:
        """Last of all, so that a run that was cut short is finished by the next."""
        names = sorted(self._taken - self._earlier)
        for start in range(0, len(names), _IDS_IN_A_FILE):
            text = "\n".join(names[start : start + _IDS_IN_A_FILE]) + "\n"
            self.store("").create(f"{RECEIPTS}/{digest(text.encode())}.txt", text)
