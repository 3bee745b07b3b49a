"""Every claim in a space by slot, kept current page by page, so that a large home costs no more per turn."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from agentlife.memory import claims
from agentlife.memory.claims import LineClaim, LineKey, Slot
from agentlife.memory.rules.findings import Claim
from agentlife.search.word_patterns import word_pattern
from agentlife.store.config.overrides import override_files
from agentlife.store.files import FileStat, stat_of
from agentlife.store.layout import role
from agentlife.store.local_files import load_cache, save_cache
from agentlife.store.records import Page, Record
from agentlife.store.store import Store
from agentlife.text.language import CODES, Language

CACHE = "claims"
_READ_AREAS = ("core", "inbox", "projects")
"""Where every line is about the user or the project. A topic may be about anyone, unless its name says so."""


class _SavedClaims(Struct, array_like=True):
    """What typed lines claim. With it, a command starts without compiling the grammar."""

    rules: list[FileStat | None]
    """The stats of the files that the rules are made of. If one differs, the lines are read again."""
    lines: list[tuple[LineKey, str]]


class ClaimIndex:
    """The claims of one space, and which of them overrule others."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._language: Language | None = None

    def _start(self) -> None:
        """Drop every page, and load the saved claims of typed lines if the rules are still the same."""
        self._language = self.language = self.store.home.language
        self._revision = -1
        self._pages: dict[str, tuple[Page, set[Slot], list[Record]]] = {}
        self._slots: dict[Slot, dict[str, list[LineClaim]]] = defaultdict(dict)
        self._contested: set[Slot] = set()
        """The slots that hold more than one claim."""
        self._by_line = claims.claims_by_line(self.language)
        self._own_topics = word_pattern(self.language, "learning.own_topics")
        package = Path(claims.__file__).parent
        shipped = [
            package.parent / f"lang/{code}/{name}.toml" for code in CODES for name in ("rules", "dates")
        ]
        sources = [*shipped, *override_files(self.store.home.root), *sorted(package.glob("rules/*.py"))]
        self._rules = list(map(stat_of, sources))
        if (cache := load_cache(self.store.cache / CACHE, _SavedClaims)) and cache.rules == self._rules:
            self._by_line.update((line, claims.parse_field(field)) for line, field in cache.lines)

    def _update(self) -> None:
        """Drop the claims of the pages that have changed or gone, and read those of the new pages."""
        if self._language is not self.store.home.language:
            self._start()
        if self._revision == self.store.revision:
            return
        self._revision = self.store.revision
        lines_known = len(self._by_line)
        pages = {path: page for path, page in self.store.pages.items() if role(path).kind == "memory"}
        for path in [path for path, (page, *_) in self._pages.items() if pages.get(path) is not page]:
            self._put(path, {slot: [] for slot in self._pages.pop(path)[1]})
        for path, page in pages.items():
            if path not in self._pages:
                found: dict[Slot, list[LineClaim]] = defaultdict(list)
                candidates = self._candidates(page)
                for record in candidates:
                    for claim in claims.claims_of(record, self.language):
                        for slot in claims.slots(claim, record.project, self.language):
                            found[slot].append((claim, record))
                self._pages[path] = page, set(found), candidates
                self._put(path, found)
        if len(self._by_line) > lines_known:
            self._save()

    def _put(self, path: str, found: dict[Slot, list[LineClaim]]) -> None:
        """Set what one page claims in these slots."""
        for slot, entries in found.items():
            self._slots[slot][path] = entries
            if sum(map(len, self._slots[slot].values())) > 1:
                self._contested.add(slot)
            else:
                self._contested.discard(slot)

    def _candidates(self, page: Page) -> list[Record]:
        """Return the memories of a page that may make a claim."""
        file = role(page.path)
        if file.archive_part not in ("", "faded"):
            return []
        is_read = file.area in _READ_AREAS or (file.area == "topics" and self._own_topics.found_in(file.name))
        records = page.records if is_read else [page.records[at] for at in page.marked]
        return [record for record in records if record.is_memory]

    def _save(self) -> None:
        present = (claims.line_key(record) for *_, records in self._pages.values() for record in records)
        lines = [(line, claims.stamp_field(self._by_line[line])) for line in present if line in self._by_line]
        save_cache(self.store.cache / CACHE, _SavedClaims(self._rules, lines))

    def in_slot(self, slot: Slot) -> list[LineClaim]:
        """Return every claim about one thing, whatever the status of its line."""
        self._update()
        return [entry for _, page in sorted(self._slots.get(slot, {}).items()) for entry in page]

    def _losses(self, counts: Callable[[Record], bool]) -> Iterator[tuple[Claim, Record, Record]]:
        """Yield each overruled claim, with its line and the winner."""
        self._update()
        for slot in sorted(self._contested):
            rivals = [(claim, line) for claim, line in self.in_slot(slot) if counts(line)]
            yield from claims.losses(rivals, self.language)

    def superseded(self, counts: Callable[[Record], bool]) -> dict[str, Record]:
        """Return the id of each line that another overrules, with the winner. Only lines that `counts` take part."""
        return {loser.id: winner for _, loser, winner in self._losses(counts)}

    def held(self, counts: Callable[[Record], bool]) -> Iterator[LineClaim]:
        """Yield the claims that stand, each once. A line that loses one of its claims still makes the others."""
        lost = {(claim, loser.id) for claim, loser, _ in self._losses(counts)}
        entries = [
            (claim, line) for slot in self._slots for claim, line in self.in_slot(slot) if counts(line)
        ]
        seen = set()
        for claim, record in sorted(entries, key=lambda entry: (entry[1].path, entry[1].line)):
            same = record.project, claim.key, claims.gist(claim, self.language)
            if claim.holds and (claim, record.id) not in lost and same not in seen:
                seen.add(same)
                yield claim, record
