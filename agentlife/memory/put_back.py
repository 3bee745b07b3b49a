"""Whether a person has put a forgotten line back into a file, which overrules its tombstone."""

from __future__ import annotations

from agentlife.store.cache.derived import cached
from agentlife.store.conflicts import named_like_copies
from agentlife.store.markdown.equal_lines import is_unstamped
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.store.tombstones import HAND, MISSING, file_hash, subject_of

_RECENT_LOGS = 30


class PutBack:
    """Tells a line that a person has put back from one that only lingers, as in a file that a sync brought late."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def overrules(self, entry: Record, record_id: str) -> bool:
        """Return whether this tombstone entry no longer hides that id."""
        if not self.store.edits.pending.back and entry.chosen_by not in (HAND, MISSING):
            return False
        ids = self._ids(subject_of(entry))
        return record_id in ids if entry.purged else bool(ids)

    @cached
    def _ids(self, subject: str) -> set[str]:
        """Return the ids under which a person has put a forgotten line into a file again."""
        store = self.store
        if subject not in store.tombstones.hiding:
            return set()
        entry, back = store.tombstones.entry_for(subject), store.edits.pending.back
        if subject in back and subject in store.edits.pending.reworded:
            return {subject}
        retyped = (
            r for key in entry.hides[:2] for r in store.by_text(key) if is_unstamped(r) and r.is_memory
        )
        lines = [record for record in (*store.find(subject), *retyped) if not record.archive_part]
        # After a request the line may still stand because its file is late, so it must have been seen to return.
        if entry.chosen_by not in (HAND, MISSING):
            lines = [
                r
                for r in lines
                if r.id in back and any(e.id == back[r.id][0] for e in store.tombstones.hiding.get(r.id, ()))
            ]
        return {line.id for line in lines if not self._may_be_stale(line, entry)}

    def _may_be_stale(self, line: Record, entry: Record) -> bool:
        """Return whether another machine may have written it before it heard of the tombstone."""
        if entry.chosen_by == MISSING:
            return False
        # A person pastes the line that was deleted. One that was sorted otherwise, or not yet, is another version.
        as_deleted = {copy.sorted_by for copy in self.store.find(line.id) if copy.archive_part == "trash"}
        if as_deleted and line.sorted_by not in as_deleted and (line.sorted_by or self._is_shared()):
            return True
        original = self._in_conflict().get(line.path)
        return original is not None and entry.left_file in ("", file_hash(original))

    def _is_shared(self) -> bool:
        """Return whether the user has talked on another machine lately."""
        recent = (turn for page in self.store.area("log")[-_RECENT_LOGS:] for turn in page.live_turns)
        return any(turn.machine != self.store.home.machine for turn in recent)

    @cached
    def _in_conflict(self) -> dict[str, str]:
        """Map each conflict copy, and each file that has one, to the name of the latter."""
        copies = named_like_copies(self.store, self.store.pages).items()
        return {
            path: original for copy, (original, is_proved) in copies if is_proved for path in (copy, original)
        }
