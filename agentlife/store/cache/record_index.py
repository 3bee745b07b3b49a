"""Finding records by their id, their text, their sources or what they taught."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from agentlife.store.markdown.equal_lines import without_suffix
from agentlife.store.records import Record

Naming = Callable[[list[Record]], Iterable[tuple[str, Record]]]
"""Gives the names under which records are found, each with its record."""


class RecordIndex:
    """Records by name. Nearly every name has just one, so only the others pay for a container."""

    def __init__(self, naming: Naming) -> None:
        self._naming = naming
        self._first: dict[str, Record] = {}
        self._others: dict[str, dict[int, Record]] = {}

    def get(self, name: str) -> list[Record]:
        first = self._first.get(name)
        if first is None:
            return []
        return [first, *self._others[name].values()] if name in self._others else [first]

    def add(self, records: list[Record]) -> None:
        for name, record in self._naming(records):
            if self._first.setdefault(name, record) is not record:
                self._others.setdefault(name, {})[id(record)] = record

    def remove(self, records: list[Record]) -> None:
        for name, record in self._naming(records):
            others = self._others.get(name)
            if self._first.get(name) is record:
                if others:
                    self._first[name] = others.popitem()[1]
                else:
                    del self._first[name]
            elif others:
                others.pop(id(record), None)


def by_id(records: list[Record]) -> Iterable[tuple[str, Record]]:
    return [(record.id, record) for record in records]


def by_other_key(records: list[Record]) -> Iterable[tuple[str, Record]]:
    """Name records by the id of their text, where `by_id` does not already do so."""
    return [(key, r) for r in records if r.key and (key := without_suffix(r.key)) != r.id]


def by_source(records: list[Record]) -> Iterable[tuple[str, Record]]:
    """Name records by what they were made from.

    A diary paragraph that was written during a reply also comes from the message that it answered.
    """
    linked = (r for r in records if r.fields and (r.kind == "diary" or r.sources))
    return [(name, r) for r in linked for name in set(r.rests_on)]


def by_taught(records: list[Record]) -> Iterable[tuple[str, Record]]:
    """Name turns by the memories that they gave rise to or restated."""
    return [(name, r) for r in records if r.fields for name in set(r.taught)]


NAMINGS = by_id, by_other_key, by_source, by_taught
