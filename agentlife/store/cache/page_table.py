"""The pages of one space, and their records by name. A cached page is unpacked when a name leads to it."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import force_setattr

from agentlife.store.cache.packed_pages import Unpacker
from agentlife.store.cache.record_index import Lookup, Pairs, by_id, by_other_key
from agentlife.store.markdown.equal_lines import is_unstamped, keys_for
from agentlife.store.records import Page, Record


class Directory:
    def __init__(self, packed: Unpacker) -> None:
        self.pages = dict(packed.waiting)
        self._packed = packed
        self._lookups: dict[Pairs, Lookup] = {}

    def look_up(self, pairs: Pairs, name: str) -> list[Record]:
        if self._packed.waiting:
            for page in self._packed.naming(name):
                self._enter([], page.records)
        return self._lookup(pairs).get(name)

    def by_text(self, key: str) -> list[Record]:
        """The records with these words, under any heading."""
        same_id = [record for record in self.look_up(by_id, key) if record.key == key]
        return same_id + self.look_up(by_other_key, key)

    def tell_apart(self, keys: Iterable[str]) -> None:
        """Give the lines with these words the keys and ids that `equal_lines` asks for."""
        for text_key in keys:
            equal = self.by_text(text_key)
            if len(equal) == 1 and equal[0].key == text_key:
                continue
            for record, key in keys_for(equal):
                if record.key != key:
                    # In place, since the index and the pages hold the record itself.
                    self._enter([record], [])
                    force_setattr(record, "id", key if is_unstamped(record) else record.id)
                    force_setattr(record, "key", key)
                    self._enter([], [record])

    def unpack(self) -> None:
        while self._packed.waiting:
            self._enter([], self._packed.waiting.popitem()[1].records)

    def put(self, path: str, page: Page | None) -> int | None:
        """Replace or remove a page. If lines were only added to it, give their number."""
        known = self.pages.pop(path, None)
        was_packed = self._packed.waiting.pop(path, None)
        old, new = known.records if known and not was_packed else [], page.records if page else []
        if page:
            self.pages[path] = page
        if old and len(new) > len(old) and new[len(old) - 1] is old[-1]:
            self._enter([], new[len(old) :])
            return len(new) - len(old)
        self._enter(old, new)
        return None

    def _lookup(self, pairs: Pairs) -> Lookup:
        if pairs not in self._lookups:
            self._lookups[pairs] = made = Lookup(pairs)
            for path, page in self.pages.items():
                if path not in self._packed.waiting:
                    made.add(page.records)
        return self._lookups[pairs]

    def _enter(self, old: list[Record], new: list[Record]) -> None:
        for table in self._lookups.values():
            table.remove(old)
            table.add(new)
