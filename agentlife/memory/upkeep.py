"""Keeping memory in order as time passes: fading, summaries, the inbox and old logs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.edits import as_diff, joined
from agentlife.memory.fade.due_pages import in_slices
from agentlife.memory.room import Moment, Offer, Room, Tool
from agentlife.memory.view import Library
from agentlife.store.layout import INBOX, role
from agentlife.store.local_files import Notebook
from agentlife.store.records import Exchange, Record

if TYPE_CHECKING:
    from agentlife.memory.fade.fading import Fading, Step
    from agentlife.memory.history import Audit
    from agentlife.memory.talk.summaries import Summaries
    from agentlife.memory.tidy import Tidying

Item = TypeVar("Item")
Result = TypeVar("Result")
_QUIET = timedelta(minutes=30)
_RETRY = timedelta(hours=1)
_QUICK_TO_SEARCH = 2_000_000
"""Bytes. In a larger home, what a turn brings up is looked for in the next tick."""


class Tidy(Struct):
    """Sort the memory inbox into topics."""


class Upkeep(Room):
    def __init__(self, library: Library, models: Models) -> None:
        self.library, self.models = library, models
        self.store, self.home = library.store, library.home
        self._unsearched = Notebook(self.store.local / "mentions.json", list[str])
        self._idle_for: object = None
        self._faults: list[AgentlifeError] = []
        self._failed: tuple[object, datetime] = None, self.home.now()

    @cached_property
    def fading(self) -> Fading:
        from agentlife.memory.fade.fading import Fading

        return Fading(self.library, self.models)

    @cached_property
    def summaries(self) -> Summaries:
        from agentlife.memory.talk.summaries import Summaries

        return Summaries(self.library, self.models)

    @cached_property
    def tidying(self) -> Tidying:
        from agentlife.memory.tidy import Tidying

        return Tidying(self.library, self.models)

    # In a turn

    def offers(self, moment: Moment) -> list[Offer]:
        return self.summaries.offers(moment) if moment.opening or moment.new_day else []

    def heard(self, exchange: Exchange) -> None:
        turn, pages = exchange.user, self.store.pages
        if not (turn and turn.speaker == "user" and any(path.startswith("archive/faded") for path in pages)):
            return
        self._revive(exchange.learned, turn)
        if sum(page.size for page in pages.values()) < _QUICK_TO_SEARCH:
            self._revive_mentioned(turn)
        else:
            self._unsearched.write([*self._unsearched.read(), turn.id][-100:])

    def _revive_mentioned(self, turn: Record) -> list[Step]:
        from agentlife.memory.fade.mentions import mentioned

        return self._revive(mentioned(self.library, turn), turn)

    def _revive(self, records: list[Record], turn: Record) -> list[Step]:
        day = date.fromisoformat(turn.day)
        steps = [step for r in records if r.stage != "vivid" and (step := self.fading.revival(r, day))]
        return self.fading.apply(steps) if steps else []

    def tools(self) -> list[Tool[Any]]:
        return [Tool("tidy", Tidy, lambda *_: self.tidied(self.tidy()))]

    # On request

    def pin(self, record: Record, pinned: bool = True) -> Record:
        """Pinning brings the full wording back. An unpinned line starts down the ladder from today."""
        with self.home.locked():
            record = self.revive(record) if pinned else record
            if not record.is_memory or self.library.standing(record) != "current":
                raise AgentlifeError("upkeep.cannot_pin", id=record.id)
            today = self.home.now().date().isoformat()
            self.store.change(
                (old, replace(old if pinned or old.typed else old.stamped(last_seen=today), pinned=pinned))
                for old in self.store.find(record.id)
                if not old.shelf and old.pinned != pinned
            )
        return self.library.get(record.id) or record

    def revive(self, record: Record) -> Record:
        """Bring a faded line back word for word. Any other record stays as it is."""
        if record.stage != "vivid" and self.library.standing(record) in ("current", "archived"):
            self.fading.apply(filter(None, [self.fading.revival(record, self.home.now().date())]))
        return self.library.get(record.id) or record

    def outlook(self, record: Record) -> dict[str, Any]:
        return self.fading.outlook(record)

    def tidy(self, *, dry_run: bool = False) -> list[dict[str, str]]:
        """Sort the inbox, and give the `id`, `text` and new `path` of each line that moved."""
        moves = self.tidying.plan(by_model=not dry_run)
        return [
            {"id": move.record.id, "text": self.home.mask(move.record.text).text, "path": move.path}
            for move in (moves if dry_run else self.tidying.apply(moves))
        ]

    def tidied(self, moved: list[dict[str, str]]) -> str:
        files = ", ".join(f"{path} {count}" for path, count in Counter(m["path"] for m in moved).items())
        return self.home.language.say("upkeep.tidied" if moved else "upkeep.nothing_to_tidy", files=files)

    def audit(self, *, reveal: bool = False) -> Audit:
        from agentlife.memory.history import Audit

        return Audit(self.library, self.fading, reveal=reveal)

    def why(self, record_id: str, *, reveal: bool = False) -> dict[str, Any]:
        """A record with its sources and history. What is forgotten has no text, unless `reveal` is set."""
        departure = self.store.edits.pending.left.get(record_id)
        if not (record := self.library.get(record_id) or (departure.record if departure else None)):
            raise AgentlifeError("agent.no_match", target=record_id)
        return self.audit(reveal=reveal).why(record)

    def changes(
        self, since: date, project: str | None = None, *, reveal: bool = False
    ) -> list[dict[str, str]]:
        """What was learned, corrected, faded, archived, revived, forgotten and restored since a day or time."""
        audit = self.audit(reveal=reveal)
        return audit.worded(audit.events(since, project))

    # As time passes

    def tick(self) -> list[str]:
        now = self.home.now()
        state = self.store.version, now.date(), self.home.settings.fading
        # A file that cannot be written stays reported, without a model being asked about it at every tick.
        if self._faults and state == self._failed[0] and abs(now - self._failed[1]) < _RETRY:
            raise self._faults[0].with_traceback(None)
        self._faults, counts = [], Counter[str]()
        if state != self._idle_for:
            if names := self._unsearched.read():
                self._unsearched.write([])
                turns = self.library.current(filter(None, map(self.library.get, names)))
                counts["revived"] = len(self._each(turns, self._revive_mentioned))
            counts.update(step.change for step in self._each(self.fading.due_pages(), self.fading.sweep))
            counts["summarised"] = self._summarise()
            counts["logs"] = len(self._each(self._old_logs(), self._archive_log))
        done = [self.home.language.say(f"upkeep.done.{name}", count=n) for name, n in counts.items() if n]
        if self._is_time_to_tidy() and (moved := self._each([INBOX], lambda _: self.tidy())):
            done.append(self.tidied(moved))
        self._idle_for = None if self._faults else state
        if self._faults:
            self._failed = (self.store.version, *state[1:]), now
            raise self._faults[0]
        return done

    def _each(self, files: Iterable[Item], work: Callable[[Item], list[Result]]) -> list[Result]:
        """A file that cannot be written holds up no other."""
        results = []
        for file in in_slices(files, self.home.turnstile):
            try:
                results += work(file)
            except AgentlifeError as fault:
                self._faults.append(fault)
        return results

    def _summarise(self) -> int:
        pages, faults = self.summaries.due_pages(), len(self._faults)
        written = self._each(pages, self.summaries.write)
        if pages and len(self._faults) == faults:
            self.summaries.close(pages)
        return len(written)

    def _is_time_to_tidy(self) -> bool:
        full = self.home.settings.fading.inbox_lines
        if not 0 < full <= len(self.store.records(INBOX)):
            return False
        latest = self.library.latest_turn()
        if latest and latest.at and abs(self.home.now() - latest.at) < _QUIET:
            return False
        return len(self.tidying.movable()) >= full

    def _old_logs(self) -> list[str]:
        days = min(self.home.settings.fading.log_days, 36500)
        limit = (self.home.now().date() - timedelta(days)).isoformat() if days else ""
        return [
            path
            for path, page in self.store.pages.items()
            if path[:4].lower() == "log/" and "" < role(path).day < limit and page.records
        ]

    def _archive_log(self, path: str) -> list[str]:
        """Byte for byte, after whatever the archive already holds of that day."""
        texts: list[str] = []

        def look(text: str) -> str:
            texts.append(text)
            return text

        with self.home.locked():
            self.store.edit(path, look)
            self.store.edit(f"archive/{path}", lambda held: joined(held, texts[0]))
            self.store.edit(path, look)
            if texts[0] != texts[-1]:
                return []
            self.store.delete(path)
        return [path]

    def preview(self) -> list[str]:
        """What `tick` would do here without a model, as the lines of a diff. It changes nothing."""
        steps = [step for page in self.fading.due_pages() for step in self.fading.plan(page)]
        self.fading.reword(steps, by_model=False)
        removed = {step.old.id: step.old for step in steps if not step.old.shelf}
        added = {step.new.id: step.new for step in steps if step.new.stage != "archived"}
        for move in self.tidying.plan(by_model=False) if self._is_time_to_tidy() else ():
            if move.record.id in added or move.record.id not in removed:
                removed[move.record.id] = move.record
                added[move.record.id] = replace(
                    added.get(move.record.id, move.record), path=move.path, line=0
                )
        summaries = [
            summary for page in self.summaries.due_pages() for summary, _ in self.summaries.plan(page)
        ]
        lines = [
            self.home.mask(line).text for line in as_diff(removed.values(), [*added.values(), *summaries])
        ]
        return lines + [f"rename {path} => archive/{path}" for path in sorted(self._old_logs())]
