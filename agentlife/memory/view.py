"""What one space knows: its memories, and search over all its records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar, Unpack

from msgspec.structs import replace

from agentlife.memory.standing import Filter, Standing, precedence
from agentlife.memory.talk.log import latest_user_turn
from agentlife.search.query import Query
from agentlife.store.records import Kind, Record
from agentlife.store.stamp import Stamp
from agentlife.store.store import Store
from agentlife.text.ids import derived_id, text_id

if TYPE_CHECKING:
    from agentlife.search.index import Index, Match
    from agentlife.search.vectors.embeddings import Embeddings

Found = TypeVar("Found")
_MEMORY_AREAS = ("core", "inbox", "topics", "projects")


class Library(Filter):
    def __init__(
        self,
        store: Store,
        embeddings: Callable[[], Embeddings | None] = lambda: None,
        sent_to: Callable[[str], frozenset[str]] = lambda _: frozenset(),
    ) -> None:
        super().__init__(store)
        self.embeddings = embeddings
        self.sent_to = sent_to
        """Gives the ids of all the records that a conversation was ever sent."""
        self._index: tuple[object, Index] | None = None
        self._indexed = -1

    def full(self, record: Record) -> Record:
        """A faded line's full wording from the archive; any other record as it is."""
        if record.stage == "vivid" or record.shelf:
            return record
        return next((copy for copy in self.store.find(record.id) if copy.shelf == "faded"), record)

    def memories(self, project: str | None = "") -> list[Record]:
        """The current memories, global and of this project (None: of every project), each once."""

        def gather() -> list[Record]:
            found: dict[str, Record] = {}
            pages = self.store.area(*_MEMORY_AREAS)
            copies = Counter(r.id for page in pages + self.store.area("archive") for r in page.records)
            doubtful = {name for name, count in copies.items() if count > 1}
            doubtful.update(self.store.tombstones.dead, self.store.unsaved, self.superseded())
            for page in pages:
                for record in page.records:
                    is_ours = record.is_memory and (project is None or record.project in ("", project))
                    if is_ours and (record.id not in doubtful or self.standing(record) == "current"):
                        twin = found.setdefault(record.key, record)
                        if twin is not record and precedence(record) < precedence(twin):
                            found[record.key] = record
            return list(found.values())

        inputs = self.store.memory_version, self.store.edits.pending
        return self.derived(f"memories of {project}", gather, inputs)

    def latest_turn(self) -> Record | None:
        """The user's, imported ones included."""
        return self.derived("latest turn", lambda: latest_user_turn(self.store))

    def marked(self) -> list[Record]:
        """Pins, instructions and claims that are not on a shelf, unfiltered."""

        def gather() -> list[Record]:
            pages = [page for page in self.store.pages.values() if page.marked]
            found = (page.records[at] for page in sorted(pages, key=lambda p: p.path) for at in page.marked)
            return [record for record in found if record.is_memory and not record.shelf]

        return self.derived("marked", gather)

    @property
    def is_indexed(self) -> bool:
        return self._index is not None

    @property
    def index(self) -> Index:
        from agentlife.search.index import Index

        made_for = self.home.language, self.embeddings()
        if not self._index or self._index[0] != made_for:
            self._index, self._indexed = (made_for, Index(self.store.cache, *made_for)), -1
        if self._indexed != self.store.version:
            self._index[1].update(self.store.pages)
            self._indexed = self.store.version
        return self._index[1]

    def search(self, query: Query) -> Iterator[tuple[Match, Standing]]:
        """Best first, each memory once, and nothing forgotten."""
        query = replace(query, is_hidden=lambda record: self.standing(record) == "forgotten")
        return self.distinct(self.index.search(query), lambda match: match.record)

    def distinct(
        self, found: Iterable[Found], record_of: Callable[[Found], Record]
    ) -> Iterator[tuple[Found, Standing]]:
        """Without what is forgotten, and without a line's further copies."""
        seen: set[str] = set()
        for item in found:
            record = record_of(item)
            if record.id not in seen and record.key not in seen:
                standing = self.standing(record)
                twins = self.store.saying(record.key) if standing != "current" and record.key else []
                if standing == "forgotten" or any(t.id != record.id for t in self.current(twins)):
                    continue
                seen.update(filter(None, (record.id, record.key)))
                yield item, standing

    def erase_index(self) -> None:
        """Its cache, and all that it holds in memory of lines that are gone."""
        from agentlife.search.erasure import erase

        self._index = None
        erase(self.store.cache)

    def save(self) -> None:
        self.store.save()
        if self._index:
            self._index[1].save()

    def draft(
        self,
        text: str,
        kind: Kind = "memory",
        *,
        project: str = "",
        source: Record | None = None,
        **fields: Unpack[Stamp],
    ) -> Record:
        """A new record for `Store.add`, dated like its source turn or else now. The text must be masked."""
        at = (source.at if source else None) or self.home.now()
        time = at.isoformat(timespec="seconds" if at.second else "minutes")
        name = derived_id(kind, project, source.id if source else time, text)
        while name in self.store.tombstones.dead or self.store.find(name):
            name = derived_id(name)
        record = Record(
            name, kind, text, key=text_id(text, project), day=time[:10], time=time, project=project
        )
        if source:
            record = record.stamped(sources=[source.id], imported_id=source.imported_id)
        return record.stamped(**fields)
