"""The one filter that every reader goes through: whether a record is current, archived, outdated or forgotten.

It looks up ids and follows links between them. It never compares words.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar

from agentlife.store.conflicts import named_like_copies
from agentlife.store.layout import role
from agentlife.store.markdown.equal_lines import is_unstamped
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.store.tombstones import HAND, MISSING, file_mark, subject_of
from agentlife.text.ids import text_id

Standing = Literal["current", "archived", "outdated", "forgotten"]
Value = TypeVar("Value")
_DEEPEST_SOURCE = 6


def precedence(record: Record) -> tuple[object, ...]:
    """Of several copies, the lowest stands for all: a person's text, then the engine's, then the archive's."""
    area = role(record.path).area
    shelves = ("", "corrected", "faded", "trash")
    return (
        shelves.index(record.shelf),
        not record.typed,
        not record.pinned,
        area != "core",
        len(record.path),
        record.path,
        record.line,
    )


class Filter:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.home = store.home
        self._derived: dict[str, tuple[object, Any]] = {}

    def derived(self, name: str, make: Callable[[], Value], inputs: object = None) -> Value:
        """A value that is made again only when its inputs change; by default, when any file does."""
        inputs = self.store.version if inputs is None else inputs, self.home.language
        if name not in self._derived or self._derived[name][0] != inputs:
            self._derived[name] = inputs, make()
        value: Value = self._derived[name][1]
        return value

    def get(self, record_id: str) -> Record | None:
        """The copy that stands for this id, whatever its standing."""
        return next(iter(self._copies(record_id)), None)

    def _copies(self, record_id: str) -> list[Record]:
        """The best of each sort of copy, best first. A line pasted a thousand times is sorted out only once."""
        known: dict[str, list[Record]] = self.derived("copies", dict)
        if record_id not in known:
            if len(copies := self.store.find(record_id)) < 2:
                return copies
            sorts = {(r.shelf, r.typed, r.stage): r for r in sorted(copies, key=precedence, reverse=True)}
            known[record_id] = sorted(sorts.values(), key=precedence)
        return known[record_id]

    def standing(self, record: Record) -> Standing:
        if self.is_dead(record.id):
            return "forgotten"
        if record.is_memory or record.shelf:
            return self._memory_standing(record)
        return self._passage_standing(record, _DEEPEST_SOURCE)

    def current(self, records: Iterable[Record]) -> list[Record]:
        return [record for record in records if self.standing(record) == "current"]

    def is_volunteered(self, record: Record) -> bool:
        """Whether it may enter a block unasked. A memory may, and then the exchange that it came from may not."""
        if record.kind in ("diary", "dream", "goal", "tombstone"):
            return False  # They quote other lines, which would double those and undo their fading.
        if record.kind == "turn":
            source = self.get(record.reply_to) if record.reply_to else record
            if source and (source.taught or any(r.is_memory for r in self.store.citing(source.id))):
                return False
        elif record.kind == "summary":
            if not all(
                self.is_volunteered(r) for r in map(self.get, record.sources) if r and r.kind == "turn"
            ):
                return False
        elif record.is_memory and "" < record.due < self.home.now().date().isoformat():
            return False
        return self.standing(record) == "current"

    def is_dead(self, record_id: str) -> bool:
        """It has a tombstone, and nobody has put its line back since."""
        if not (entries := self.store.tombstones.hiding.get(record_id)):
            return record_id in self.store.unsaved
        return not all(self._is_overruled(entry, record_id) for entry in entries)

    def _is_overruled(self, entry: Record, record_id: str) -> bool:
        pending = self.store.edits.pending
        if not pending.back and entry.chosen_by not in (HAND, MISSING):
            return False
        known: dict[str, set[str]] = self.derived("put back", dict, (self.store.version, pending))
        if (subject := subject_of(entry)) not in known:
            known[subject] = self._put_back(subject)
        return record_id in known[subject] if entry.purged else bool(known[subject])

    def _put_back(self, subject: str) -> set[str]:
        """The ids under which a person has put a forgotten line into a file again."""
        store = self.store
        if subject not in store.tombstones.hiding:
            return set()
        entry, back = store.tombstones.entry_for(subject), store.edits.pending.back
        if subject in back and subject in store.edits.pending.reworded:
            return {subject}
        retyped = (r for key in entry.hides[:2] for r in store.saying(key) if is_unstamped(r) and r.is_memory)
        lines = [record for record in (*store.find(subject), *retyped) if not record.shelf]
        # After a request the line may still stand because its file is late, so it must have been seen to return.
        if entry.chosen_by not in (HAND, MISSING):
            lines = [
                r
                for r in lines
                if r.id in back and any(e.id == back[r.id][0] for e in store.tombstones.hiding.get(r.id, ()))
            ]
        return {line.id for line in lines if not self._may_be_stale(line, entry)}

    def _may_be_stale(self, line: Record, entry: Record) -> bool:
        """Whether another machine may have written it before it heard of the tombstone."""
        if entry.chosen_by == MISSING:
            return False
        # A person pastes the line that was deleted. One that was sorted otherwise, or not yet, is another version.
        as_deleted = {copy.sorted_by for copy in self.store.find(line.id) if copy.shelf == "trash"}
        if as_deleted and line.sorted_by not in as_deleted and (line.sorted_by or self._is_shared()):
            return True
        original = self.derived("in conflict", self._in_conflict).get(line.path)
        return original is not None and entry.left_file in ("", file_mark(original))

    def _is_shared(self) -> bool:
        """Whether the user has talked on another machine lately."""
        recent = (turn for page in self.store.area("log")[-30:] for turn in page.live_turns)
        return any(turn.machine != self.home.machine for turn in recent)

    def _in_conflict(self) -> dict[str, str]:
        """Each conflict copy and each file that has one, with the name of the latter."""
        copies = named_like_copies(self.store, self.store.pages).items()
        return {
            path: original for copy, (original, is_proved) in copies if is_proved for path in (copy, original)
        }

    def _memory_standing(self, record: Record) -> Standing:
        copies = self._copies(record.id)
        live = [copy for copy in copies if not copy.shelf]
        if any(copy.shelf == "corrected" for copy in copies) and not any(copy.typed for copy in live):
            return "outdated"
        if not live:
            # A full wording whose faded line has gone was deleted with it.
            return "archived" if any(self._is_archived(copy) for copy in copies) else "forgotten"
        if record.id in self.superseded():
            return "outdated"
        if record.shelf == "trash":
            return "forgotten"
        was_reworded = not record.typed and any(copy.typed for copy in live)
        if was_reworded or record.shelf == "corrected":
            return "outdated"
        return "archived" if record.shelf else "current"

    @staticmethod
    def _is_archived(copy: Record) -> bool:
        return copy.shelf == "faded" and (copy.stage == "archived" or not copy.archived_from)

    def _passage_standing(self, passage: Record, depth: int) -> Standing:
        """What rests on something forgotten is hidden too, since it may have been written after the tombstone."""
        sources, deleted = passage.rests_on, self._deleted()
        links = [*sources, *passage.taught]
        if passage.id in deleted or not deleted.isdisjoint(links):
            return "forgotten"
        if any(map(self.is_dead, links)) and not self.store.tombstones.was_restored_alone(passage.id):
            return "forgotten"
        found: set[Standing] = set()
        for source in filter(None, map(self.get, sources)):
            if source.is_memory or source.shelf:
                found.add("outdated" if self.standing(source) == "outdated" else "current")
            elif depth and not self.is_dead(source.id):
                found.add(self._passage_standing(source, depth - 1))
        if passage.kind == "turn" and any(self.standing(m) == "outdated" for m in self.learned_from(passage)):
            found.add("outdated")
        return "forgotten" if "forgotten" in found else "outdated" if "outdated" in found else "current"

    def learned_from(self, turn: Record) -> list[Record]:
        """The memories that a turn gave rise to or restated, whatever their standing."""
        found = [*filter(None, map(self.get, turn.taught)), *self.store.citing(turn.id)]
        return list({memory.id: memory for memory in found if memory.is_memory}.values())

    def was_said_anew(self, memory: Record) -> bool:
        """Whether a current memory has the words of this forgotten one."""
        return any(r.is_memory for r in self.current(self.store.saying(memory.key)))

    def superseded(self) -> dict[str, Record]:
        """Each line that a newer fact has overtaken, with that fact."""

        def find() -> dict[str, Record]:
            from agentlife.memory.claim_index import ledger_of

            return ledger_of(self).superseded()

        return self.derived("superseded", find, (self.store.memory_version, self.store.edits.pending))

    def missing(self) -> list[Record]:
        """Lines that were taken out of a file by hand and have not turned up elsewhere."""
        left = self.store.edits.pending.left

        def is_gone(line: Record) -> bool:
            copies = self.store.find(line.id)
            if self.is_dead(line.id) or any(r.shelf == "corrected" or self._is_archived(r) for r in copies):
                return False
            copies += self.store.saying(line.key) + self.store.find(text_id(line.text)) * bool(line.project)
            return all(copy.shelf or self.is_dead(copy.id) for copy in copies)

        inputs = self.store.revision, left
        return self.derived("missing", lambda: [d.record for d in left.values() if is_gone(d.record)], inputs)

    def _deleted(self) -> set[str]:
        """The ids of the missing lines, and of the turns that they came from."""
        missing = self.missing()
        return self.derived("deleted", lambda: {n for r in missing for n in (r.id, *r.sources)}, missing)
