"""Records by name, kept current page by page."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from agentlife.store.markdown.equal_lines import without_suffix
from agentlife.store.records import Record

Pairs = Callable[[list[Record]], Iterable[tuple[str, Record]]]


class Lookup:
    """Nearly every name has one record, so only the others pay for a list."""

    def __init__(self, pairs: Pairs) -> None:
        self._pairs = pairs
        self._one: dict[str, Record] = {}
        self._more: dict[str, dict[int, Record]] = {}

    def get(self, name: str) -> list[Record]:
        first = self._one.get(name)
        return [] if first is None else [first, *self._more[name].values()] if name in self._more else [first]

    def add(self, records: list[Record]) -> None:
        keep = self._one.setdefault
        for name, record in self._pairs(records):
            if keep(name, record) is not record:
                self._more.setdefault(name, {})[id(record)] = record

    def remove(self, records: list[Record]) -> None:
        for name, record in self._pairs(records):
            others = self._more.get(name)
            if self._one.get(name) is record:
                if others:
                    self._one[name] = others.popitem()[1]
                else:
                    del self._one[name]
            elif others:
                others.pop(id(record), None)


def by_id(records: list[Record]) -> Iterable[tuple[str, Record]]:
    return [(record.id, record) for record in records]


def by_other_key(records: list[Record]) -> Iterable[tuple[str, Record]]:
    return [(key, r) for r in records if r.key and (key := without_suffix(r.key)) != r.id]


def by_source(records: list[Record]) -> Iterable[tuple[str, Record]]:
    """A diary paragraph that was written during a reply also comes from the message that it answered."""
    linked = (r for r in records if r.fields and (r.kind == "diary" or r.sources))
    return [(name, r) for r in linked for name in set(r.rests_on)]


def by_gift(records: list[Record]) -> Iterable[tuple[str, Record]]:
    return [(name, r) for r in records if r.fields for name in set(r.taught)]


KINDS = by_id, by_other_key, by_source, by_gift
