"""Every claim in a space by slot, kept current page by page, so that a large home costs no more per turn."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from agentlife.memory import claims
from agentlife.memory.claims import Claiming, Line, Slot
from agentlife.memory.word_patterns import word_pattern
from agentlife.store.changes.scanner import Stamp, stamp_of
from agentlife.store.config.overrides import override_files
from agentlife.store.layout import role
from agentlife.store.local_files import load_cache, save_cache
from agentlife.store.records import Page, Record
from agentlife.text.language import CODES

if TYPE_CHECKING:
    from agentlife.memory.standing import Filter

CACHE = "claims"
_READ_AREAS = ("core", "inbox", "projects")
"""Where every line is about the user or the project. A topic may be about anyone, unless its name says so."""


class _Cache(Struct, array_like=True):
    """What typed lines claim. With it, a command starts without compiling the grammar."""

    rules: list[Stamp | None]
    lines: list[tuple[Line, str]]


def ledger_of(library: Filter) -> Ledger:
    ledger = library.derived("ledger", lambda: Ledger(library), ())
    ledger.keep_up()
    return ledger


class Ledger:
    def __init__(self, library: Filter) -> None:
        self.library, self.store, self.language = library, library.store, library.home.language
        self._version = -1
        self._pages: dict[str, tuple[Page, set[Slot], list[Record]]] = {}
        self._slots: dict[Slot, dict[str, list[Claiming]]] = defaultdict(dict)
        self._contested: set[Slot] = set()
        self._read = claims.lines_read(self.language)
        self._own_topics = word_pattern(self.language, "learning.own_topics")
        package = Path(claims.__file__).parent
        shipped = [
            package.parent / f"text/lang/{code}/{name}.toml" for code in CODES for name in ("rules", "dates")
        ]
        sources = [*shipped, *override_files(library.home.root), *sorted(package.glob("rules/*.py"))]
        self._rules = list(map(stamp_of, sources))
        if (cache := load_cache(self.store.cache / CACHE, _Cache)) and cache.rules == self._rules:
            self._read.update((line, claims.parse_field(field)) for line, field in cache.lines)

    def keep_up(self) -> None:
        if self._version == self.store.memory_version:
            return
        self._version, read = self.store.memory_version, len(self._read)
        pages = {path: page for path, page in self.store.pages.items() if role(path).kind == "memory"}
        for path in [path for path, (page, *_) in self._pages.items() if pages.get(path) is not page]:
            self._put(path, {slot: [] for slot in self._pages.pop(path)[1]})
        for path, page in pages.items():
            if path not in self._pages:
                found: dict[Slot, list[Claiming]] = defaultdict(list)
                for record in (candidates := self._candidates(page)):
                    for claim in claims.claims_of(record, self.language):
                        for slot in claims.slots(claim, record.project, self.language):
                            found[slot].append((claim, record))
                self._pages[path] = page, set(found), candidates
                self._put(path, found)
        if len(self._read) > read:
            self._save()

    def _put(self, path: str, found: dict[Slot, list[Claiming]]) -> None:
        for slot, entries in found.items():
            self._slots[slot][path] = entries
            if sum(map(len, self._slots[slot].values())) > 1:
                self._contested.add(slot)
            else:
                self._contested.discard(slot)

    def _candidates(self, page: Page) -> list[Record]:
        file = role(page.path)
        if file.shelf not in ("", "faded"):
            return []
        is_read = file.area in _READ_AREAS or (file.area == "topics" and self._own_topics.found_in(file.name))
        records = page.records if is_read else [page.records[at] for at in page.marked]
        return [record for record in records if record.is_memory]

    def _save(self) -> None:
        present = (claims.line_of(record) for *_, records in self._pages.values() for record in records)
        lines = [(line, claims.stamp_field(self._read[line])) for line in present if line in self._read]
        save_cache(self.store.cache / CACHE, _Cache(self._rules, lines))

    def in_slot(self, slot: Slot, *, archived: bool = False) -> list[Claiming]:
        """Superseded ones included. `archived` adds those that have faded away."""
        entries = (entry for _, page in sorted(self._slots.get(slot, {}).items()) for entry in page)
        return [entry for entry in entries if self._counts(entry[1], archived)]

    def _counts(self, record: Record, archived: bool) -> bool:
        library = self.library
        if library.get(record.id) is not record or library.is_dead(record.id):
            return False
        if not record.typed and any(copy.shelf == "corrected" for copy in self.store.find(record.id)):
            return False
        return not record.shelf or (archived and library.standing(record) == "archived")

    def superseded(self) -> dict[str, Record]:
        """The id of each memory that another overrules, with the winner."""
        lost: dict[str, Record] = {}
        for slot in sorted(self._contested):
            lost |= {
                loser.id: winner for _, loser, winner in claims.losses(self.in_slot(slot), self.language)
            }
        return lost

    def held(self) -> Iterator[Claiming]:
        """The claims that stand, each once. A line that loses one of its claims still makes the others."""
        lost = {
            (claim, loser.id)
            for slot in self._contested
            for claim, loser, _ in claims.losses(self.in_slot(slot), self.language)
        }
        seen = set()
        for claim, record in sorted((e for slot in self._slots for e in self.in_slot(slot)), key=_position):
            same = record.project, claim.key, claims.gist(claim, self.language)
            if claim.holds and (claim, record.id) not in lost and same not in seen:
                seen.add(same)
                yield claim, record


def _position(entry: Claiming) -> tuple[str, int]:
    return entry[1].path, entry[1].line
