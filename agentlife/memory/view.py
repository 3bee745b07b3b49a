"""`MemoryView`, the one read model: what a space knows, and whether each record still holds.

It looks up ids and follows links between them. It never compares words, and never writes to the home.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from agentlife.memory.claim_index import ClaimIndex
from agentlife.memory.claims import LineClaim, Slot
from agentlife.memory.log import latest_user_turn
from agentlife.memory.put_back import PutBack
from agentlife.search.live_index import LiveIndex
from agentlife.search.query import Match, Query
from agentlife.search.vectors.embeddings import EmbeddingChoice
from agentlife.store.cache.derived import cached, cached_apart_from_log
from agentlife.store.layout import REFLECTED, role
from agentlife.store.records import BOOKKEEPING, Record, Status
from agentlife.store.store import Store
from agentlife.text.ids import text_id

if TYPE_CHECKING:
    from agentlife.search.index import Index

Found = TypeVar("Found")

_MEMORY_AREAS = ("core", "inbox", "topics", "projects")
_ARCHIVE_PARTS_BEST_FIRST = ("", "corrected", "faded", "trash")
_DEEPEST_SOURCE = 6
_MORE_CHARACTERS = 40


def precedence(record: Record) -> tuple[object, ...]:
    """Return a sort key for the copies of one line: a person's text first, then the engine's, then the archive's."""
    is_in_core = role(record.path).area == "core"
    rank = (
        _ARCHIVE_PARTS_BEST_FIRST.index(record.archive_part),
        not record.typed,
        not record.pinned,
        not is_in_core,
    )
    return *rank, len(record.path), record.path, record.line


def _is_archived(copy: Record) -> bool:
    """Return whether a line has faded away, unlike the full wording of one that is still in its file."""
    return copy.archive_part == "faded" and (copy.stage == "archived" or not copy.archived_from)


class MemoryView:
    """What one space knows, as of the store's latest refresh."""

    def __init__(self, store: Store, embeddings: EmbeddingChoice | None = None) -> None:
        self.store, self.home = store, store.home
        self.live_index = LiveIndex(store, embeddings)
        self._claims = ClaimIndex(store)
        self._put_back = PutBack(store)

    # One record

    def get(self, record_id: str) -> Record | None:
        """Return the copy that stands for this id, whatever its status."""
        return next(iter(self._copies(record_id)), None)

    def full(self, record: Record) -> Record:
        """Return a faded line's full wording from the archive, and any other record as it is."""
        if record.stage == "vivid" or record.archive_part:
            return record
        return next((copy for copy in self.store.find(record.id) if copy.archive_part == "faded"), record)

    def status(self, record: Record) -> Status:
        if self.is_forgotten(record.id):
            return "forgotten"
        if record.is_memory or record.archive_part:
            return self._memory_status(record)
        return self._passage_status(record, _DEEPEST_SOURCE)

    def current(self, records: Iterable[Record]) -> list[Record]:
        return [record for record in records if self.status(record) == "current"]

    def is_forgotten(self, record_id: str) -> bool:
        """Return whether the id has a tombstone, and nobody has put its line back since."""
        if not (entries := self.store.tombstones.hiding.get(record_id)):
            return record_id in self.store.unsaved
        return not all(self._put_back.overrules(entry, record_id) for entry in entries)

    def is_volunteered(self, record: Record) -> bool:
        """Return whether it may enter a block unasked. An exchange that gave a memory may not: the memory does."""
        if record.kind in ("diary", "dream", "goal", *BOOKKEEPING):
            return False  # They quote other lines, which would double those and undo their fading.
        if record.kind == "turn":
            source = self.get(record.reply_to) if record.reply_to else record
            if source and (source.taught or any(r.is_memory for r in self.store.citing(source.id))):
                return False
            if self.read_on(record.day).get(record.id) is False:
                return False
        elif record.kind == "summary":
            if not all(
                self.is_volunteered(r) for r in map(self.get, record.sources) if r and r.kind == "turn"
            ):
                return False
        elif record.is_memory and "" < record.due < self.home.now().date().isoformat():
            return False
        return self.status(record) == "current"

    def says_more_than_learned(self, turn: Record) -> bool:
        """Return whether the rules kept just a small part of an exchange, and that part is still clear and true."""
        if turn.kind != "turn":
            return False
        message = self.get(turn.reply_to) or turn
        memories = self.learned_from(message)
        if not memories or len(message.text) < _MORE_CHARACTERS + 1.5 * sum(len(m.text) for m in memories):
            return False
        if any(m.author != "rule" or m.stage not in ("vivid", "clear") for m in memories):
            return False
        is_current = all(self.status(record) == "current" for record in (turn, *memories))
        return is_current and message.id not in self.read_on(message.day)

    def learned_from(self, turn: Record) -> list[Record]:
        """Return the memories that a turn gave rise to or restated, whatever their status."""
        found = [*filter(None, map(self.get, turn.taught)), *self.store.citing(turn.id)]
        return list({memory.id: memory for memory in found if memory.is_memory}.values())

    def read_on(self, day: str) -> dict[str, bool]:
        """Return the ids of a day's turns that a model has read, each with whether it may still be volunteered."""
        return self._read_in(day[:7]).get(day, {})

    def earlier_wordings(self, memory: Record) -> list[Record]:
        """Return the archived lines that a model reworded or merged into this one. They say what it says."""
        from_same_turns = {
            r.id: r for turn in memory.sources for r in self.store.citing(turn) if r.replaced_by
        }
        found, latest = list[Record](), [memory]
        while latest:
            names = {line.id for line in latest if line.author == "model"}
            latest = [
                from_same_turns.pop(r.id) for r in list(from_same_turns.values()) if r.replaced_by in names
            ]
            found += latest
        return found

    def cues_of(self, memory: Record) -> list[Record]:
        return [record for record in self.store.citing(memory.id) if record.kind == "cues"]

    def successor(self, memory: Record) -> Record | None:
        """Return the current memory that has taken the place of an outdated one, perhaps through several changes."""
        seen: set[str] = set()
        found: Record | None = memory
        while found and found.id not in seen and self.status(found) == "outdated":
            seen.add(found.id)
            found = self.superseded.get(found.id) or self.get(found.replaced_by)
        return found if found and self.status(found) == "current" else None

    def quoted(self, quote: str) -> str:
        """Return the words that a stamp's `quote` points at, or "" if their turn is forgotten or gone."""
        name, *ends = quote.split(".")
        turn = self.get(name) if len(ends) == 2 and all(map(str.isdecimal, ends)) else None
        return (
            turn.text[int(ends[0]) : int(ends[1])].strip()
            if turn and self.status(turn) != "forgotten"
            else ""
        )

    def was_said_anew(self, memory: Record) -> bool:
        """Return whether a current memory has the words of this forgotten one."""
        return any(r.is_memory for r in self.current(self.store.by_text(memory.key)))

    # The whole space

    @cached_apart_from_log
    def memories(self, project: str | None = "", /) -> list[Record]:
        """Return the current memories, global and of this project (None: of every project), each once."""
        pages = self.store.area(*_MEMORY_AREAS)
        copies = Counter(r.id for page in pages + self.store.area("archive") for r in page.records)
        # Any other line is current, and working out its status would be most of the cost.
        doubtful = {name for name, count in copies.items() if count > 1}
        doubtful.update(self.store.tombstones.forgotten, self.store.unsaved, self.superseded)
        found: dict[str, Record] = {}
        for page in pages:
            for record in page.records:
                is_ours = record.is_memory and (project is None or record.project in ("", project))
                if is_ours and (record.id not in doubtful or self.status(record) == "current"):
                    twin = found.setdefault(record.key, record)
                    if twin is not record and precedence(record) < precedence(twin):
                        found[record.key] = record
        return list(found.values())

    @property
    @cached_apart_from_log
    def marked(self) -> list[Record]:
        """The pins, instructions, claims and lines by a model outside the archive, whatever their status."""
        pages = sorted((page for page in self.store.pages.values() if page.marked), key=lambda p: p.path)
        found = (page.records[at] for page in pages for at in page.marked)
        return [record for record in found if record.is_memory and not record.archive_part]

    @property
    @cached_apart_from_log
    def has_cues(self) -> bool:
        return any(role(page.path).kind == "cues" for page in self.store.area("archive"))

    @property
    @cached
    def latest_turn(self) -> Record | None:
        """The user's latest turn, imported ones included."""
        return latest_user_turn(self.store)

    @property
    @cached_apart_from_log
    def missing(self) -> list[Record]:
        """The lines that were taken out of a file by hand and have not turned up elsewhere."""
        deleted = self.store.edits.pending.left.values()
        return [line.record for line in deleted if self._is_nowhere_else(line.record)]

    # Facts about the user

    @property
    @cached_apart_from_log
    def superseded(self) -> dict[str, Record]:
        """The id of each line that a newer fact overrules, with that fact."""
        winners = (line for line in self.marked if line.overrules and self._is_in_force(line))
        named = (
            (loser, winner)
            for winner in winners
            for key in winner.overrules
            for loser in self.store.by_text(key)
        )
        outranked = {loser.id: winner for loser, winner in named if loser.is_memory and loser.is_by_person}
        return outranked | self._claims.superseded(self._is_in_force)

    @property
    @cached_apart_from_log
    def facts(self) -> list[LineClaim]:
        """The claims that hold, each once, with the lines that make them."""
        # A rule overrules one claim of a line, and a model the whole line.
        replaced = {name for name, winner in self.superseded.items() if winner.author == "model"}
        return [
            (claim, line) for claim, line in self._claims.held(self._is_in_force) if line.id not in replaced
        ]

    def claims_in(self, slot: Slot) -> list[LineClaim]:
        """Return every claim about one thing, also those that are overruled or have faded away."""
        entries = self._claims.in_slot(slot)
        return [(claim, line) for claim, line in entries if self._is_in_force(line, or_archived=True)]

    # Search

    @property
    def index(self) -> Index:
        """The raw index, whose matches include what is forgotten."""
        return self.live_index.current()

    def search(self, query: Query) -> Iterator[tuple[Match, Status]]:
        """Yield the matches best first, each memory once, and nothing forgotten."""
        query = replace(query, is_hidden=lambda record: self.status(record) == "forgotten")
        matches = filter(None, (self._for_memory(match, query) for match in self.index.search(query)))
        return self.distinct(matches, lambda match: match.record)

    def _for_memory(self, match: Match, query: Query) -> Match | None:
        """Return a match of cues as a match of their memory, if the query allows that, and any other as it is."""
        if match.record.kind != "cues":
            return match
        memory = self.get(match.record.source)
        if memory and self.status(memory) == "outdated":
            memory = self.successor(memory)
        is_allowed = memory and query.allows(memory) and not match.through
        return replace(match, record=memory, through=match.record) if is_allowed else None

    def distinct(
        self, found: Iterable[Found], record_of: Callable[[Found], Record]
    ) -> Iterator[tuple[Found, Status]]:
        """Yield the items with their status, without what is forgotten and without a line's further copies."""
        seen: set[str] = set()
        for item in found:
            record = record_of(item)
            if record.id not in seen and record.key not in seen:
                status = self.status(record)
                twins = self.store.by_text(record.key) if status != "current" and record.key else []
                if status == "forgotten" or any(t.id != record.id for t in self.current(twins)):
                    continue
                seen.update(filter(None, (record.id, record.key)))
                yield item, status

    def save(self) -> None:
        """Write the parsed pages and the index to the cache folder."""
        self.store.save()
        self.live_index.save()

    # How a status is worked out

    def _copies(self, record_id: str) -> list[Record]:
        """Return the best of each sort of copy, best first. A line pasted a thousand times is sorted only once."""
        if record_id not in (known := self._sorted_copies):
            if len(copies := self.store.find(record_id)) < 2:
                return copies
            sorts = {
                (r.archive_part, r.typed, r.stage): r for r in sorted(copies, key=precedence, reverse=True)
            }
            known[record_id] = sorted(sorts.values(), key=precedence)
        return known[record_id]

    @property
    @cached
    def _sorted_copies(self) -> dict[str, list[Record]]:
        return {}

    @cached_apart_from_log
    def _read_in(self, month: str) -> dict[str, dict[str, bool]]:
        by_day: dict[str, dict[str, bool]] = {}
        marks = self.store.records(f"{REFLECTED}/{month}.md")
        skipped = {name for mark in marks for name in mark.skipped_turns}
        for mark in marks:
            by_day.setdefault(mark.day, {}).update((name, name not in skipped) for name in mark.read_turns)
        return by_day

    def _memory_status(self, record: Record) -> Status:
        copies = self._copies(record.id)
        live = [copy for copy in copies if not copy.archive_part]
        if any(copy.archive_part == "corrected" for copy in copies) and not any(copy.typed for copy in live):
            return "outdated"
        if not live:
            # A full wording whose faded line has gone was deleted with it.
            return "archived" if any(_is_archived(copy) for copy in copies) else "forgotten"
        if record.id in self.superseded:
            return "outdated"
        if record.archive_part == "trash":
            return "forgotten"
        was_reworded = not record.typed and any(copy.typed for copy in live)
        if was_reworded or record.archive_part == "corrected":
            return "outdated"
        return "archived" if record.archive_part else "current"

    def _passage_status(self, passage: Record, depth: int) -> Status:
        """Return the status of a turn or a derived text. It follows its sources, as it may postdate their tombstone."""
        sources, deleted = passage.rests_on, self._deleted_ids
        links = [*sources, *passage.taught]
        if passage.id in deleted or not deleted.isdisjoint(links):
            return "forgotten"
        if any(map(self.is_forgotten, links)) and not self.store.tombstones.was_restored_alone(passage.id):
            return "forgotten"
        if not (links or self.store.citing(passage.id)):
            return "current"
        found: set[Status] = set()
        for source in filter(None, map(self.get, sources)):
            if source.is_memory or source.archive_part:
                found.add("outdated" if self.status(source) == "outdated" else "current")
            elif depth and not self.is_forgotten(source.id):
                found.add(self._passage_status(source, depth - 1))
        if passage.kind == "turn" and any(self._outdates(m, passage) for m in self.learned_from(passage)):
            found.add("outdated")
        return "forgotten" if "forgotten" in found else "outdated" if "outdated" in found else "current"

    def _outdates(self, memory: Record, turn: Record) -> bool:
        """Return whether a memory that a turn gave no longer holds. A better wording of the same turn is no change."""
        if self.status(memory) != "outdated":
            return False
        successor = self.get(memory.replaced_by)
        return not (successor and successor.author == "model" and turn.id in successor.sources)

    def _is_in_force(self, line: Record, *, or_archived: bool = False) -> bool:
        """Return whether a line's claims count. It cannot ask `status`, which depends on the answer."""
        if self.get(line.id) is not line or self.is_forgotten(line.id):
            return False
        if not line.typed and any(copy.archive_part == "corrected" for copy in self.store.find(line.id)):
            return False
        return not line.archive_part or (or_archived and self.status(line) == "archived")

    def _is_nowhere_else(self, line: Record) -> bool:
        copies = self.store.find(line.id)
        if self.is_forgotten(line.id) or any(
            r.archive_part == "corrected" or _is_archived(r) for r in copies
        ):
            return False
        copies += self.store.by_text(line.key)
        if line.project:  # It may have moved out of its project, which changes its id.
            copies += self.store.find(text_id(line.text))
        return all(copy.archive_part or self.is_forgotten(copy.id) for copy in copies)

    @property
    @cached_apart_from_log
    def _deleted_ids(self) -> set[str]:
        """The ids of the missing lines, and of the turns that they came from."""
        return {name for line in self.missing for name in (line.id, *line.sources)}
