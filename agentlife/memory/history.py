"""Where a record came from, and what the agent learned, changed and lost. All of it is read from the stamps."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from agentlife.memory.archive import archived_records
from agentlife.memory.display import as_memory
from agentlife.memory.fade import stages
from agentlife.memory.fade.fading import Fading
from agentlife.memory.view import MemoryView
from agentlife.results.memory import Change, ChangeKind, Erased, Excerpt, Why
from agentlife.store.layout import role
from agentlife.store.records import Record
from agentlife.store.tombstones import RESTORED

_MOST_LISTED = 20


class HistoryEvent(Struct, frozen=True, gc=False):
    """A change, not yet put into words, since a page shows only a few of many."""

    change: ChangeKind
    id: str
    when: str
    """An ISO time, or only a day."""
    record: Record | None
    before: Record | None = None


class History:
    """Answers `why` and `changes` for one space."""

    def __init__(self, view: MemoryView, fading: Fading, *, reveal: bool = False) -> None:
        """With `reveal`, the wording of what is in the trash is shown.

        That is for the user's eyes, never the agent's.
        """
        self.view, self.store, self.fading, self._reveal = view, view.store, fading, reveal

    def why(self, record: Record) -> Why:
        """Return a record with its sources, what came of it, and each change to it."""
        sources = record.rests_on
        mentions = [turn for turn in self.store.turns_for(record.id) if turn.id not in sources]
        mentions.sort(key=lambda turn: (turn.day, turn.path, turn.line))
        events = [*self._events(record), *self._replaced_by(record), *self._forgettings(record.id)]
        return Why(
            **asdict(self.excerpt(record)),
            full_text=self._text(self.view.full(record)),
            typed=record.is_by_person,
            by=record.author,
            importance=record.importance if record.is_memory else None,
            sources=[
                self.excerpt(r) if (r := self.view.get(record_id)) else Erased(record_id)
                for record_id in sources
            ],
            mentions=list(map(self.excerpt, mentions[-_MOST_LISTED:])),
            gave_rise_to=list(map(self.excerpt, self._made_from(record)[:_MOST_LISTED])),
            history=list(map(self.change, sorted(events, key=_sort_key))),
            **asdict(self.fading.outlook(record)),
        )

    def events(self, since: date, project: str | None) -> list[HistoryEvent]:
        """Return the changes since a day or time, oldest first. One without a time counts for its whole day."""
        day = since.isoformat()[:10]
        found: list[HistoryEvent] = []
        for path, page in self.store.pages.items():
            has_news = role(path).kind in ("memory", "reading") and page.last_day >= day
            for record in page.records if has_news else ():
                is_recent = record.day >= day or record.archive_part or record.faded_on or record.revived_on
                if is_recent and self.view.get(record.id) is record:
                    found += self._events(record)
        # A correction shows its new wording, which is then not listed as learned as well.
        told = {event.record.id for event in found if event.change == "corrected" and event.record}
        return sorted(
            (
                event
                for event in (*found, *self._forgettings())
                if (event.when[:10] > day or _is_since(event.when, since))
                and not (event.change == "learned" and event.id in told)
                and (project is None or not event.record or event.record.project in ("", project))
            ),
            key=_sort_key,
        )

    def change(self, event: HistoryEvent) -> Change:
        """Put an event into words."""
        return Change(
            event.change,
            event.id,
            event.when,
            text=self._text(event.record),
            before=self._text(event.before),
            path=event.record.path if event.record else "",
            stage=event.record.stage if event.record else "",
            quote=self._quote(event),
        )

    def changes_to(self, ids: list[str]) -> list[Change]:
        """Return the latest change to each of these memories. A correction stands for its new wording too."""
        records = filter(None, map(self.view.get, dict.fromkeys(ids)))
        latest = [events[-1] for r in records if (events := [*self._events(r), *self._forgettings(r.id)])]
        told = {event.record.id for event in latest if event.change == "corrected" and event.record}
        return [self.change(e) for e in latest if not (e.change == "learned" and e.id in told)]

    def _quote(self, event: HistoryEvent) -> str:
        record = event.record
        if not (record and self._text(record) and event.change in ("learned", "corrected", "retired")):
            return ""
        quote = record.ending_quote if event.change == "retired" else record.quote
        return self.view.home.mask(self.view.quoted(quote)).text

    def excerpt(self, record: Record) -> Excerpt:
        """Return a record as `why` shows it. A forgotten one has no words, unless they are revealed."""
        memory = as_memory(self.view, record)
        if not self._text(record):
            memory = replace(memory, text="", context="")
        return Excerpt(
            **asdict(memory), time=record.time, session=record.session, standing=self.view.status(record)
        )

    def _text(self, record: Record | None) -> str:
        """Return a record's masked text, or nothing if it is forgotten and not revealed."""
        if not record or (not self._reveal and self.view.status(record) == "forgotten"):
            return ""
        return self.view.home.mask(record.text).text

    def _events(self, record: Record) -> Iterator[HistoryEvent]:
        """Yield the changes that a record's own stamp tells of."""
        record_id, full = record.id, self.view.full(record)
        if record.is_memory and record.day and record.author != "hand":
            yield HistoryEvent("learned", record_id, record.time or record.day, full)
            for beaten in filter(None, map(self.view.get, record.overrules)):
                yield HistoryEvent("corrected", record_id, record.time or record.day, record, beaten)
        if record.archive_part == "corrected":
            yield self._correction(record)
        elif record.stage == "archived":
            yield HistoryEvent("archived", record_id, record.faded_on, record)
        elif record.stage != "vivid":
            yield HistoryEvent("faded", record_id, record.faded_on, record, full)
        elif record.revived_on:
            yield HistoryEvent("revived", record_id, record.revived_on, record)
        elif record.faded_on and stages.mentioned_since_fading(record):  # By `restore` or `remember`.
            yield HistoryEvent("revived", record_id, record.last_seen, record)

    def _correction(self, old: Record) -> HistoryEvent:
        """Return the event in which this archived line was corrected, or retired with nothing in its place."""
        if old.ending_quote:
            return HistoryEvent("retired", old.id, old.until, old)
        new = self.view.get(old.replaced_by)
        when = new.time if new and new.time and new.day == old.until[:10] else old.until
        return HistoryEvent("corrected", old.id, when, new and self.view.full(new), old)

    def _replaced_by(self, record: Record) -> list[HistoryEvent]:
        """Return the corrections in which this record was the new wording."""
        corrected = archived_records(self.store, "corrected")
        return [self._correction(old) for old in corrected if old.replaced_by == record.id]

    def _forgettings(self, only: str = "") -> Iterator[HistoryEvent]:
        """Yield each forgetting and restoring, deletions by hand included, of all ids or `only` of one."""
        pages = (page for path, page in self.store.pages.items() if role(path).kind == "tombstone")
        entries = (
            entry for page in pages for entry in page.records if entry.hides and not entry.with_subject
        )
        # A purge adds a second entry for the same memory.
        for record_id, word, time in dict.fromkeys((e.hides[0], e.text, e.time) for e in entries):
            if only in ("", record_id):
                change: ChangeKind = "restored" if word == RESTORED else "forgotten"
                yield HistoryEvent(change, record_id, time, self.view.get(record_id))
        for record in self.view.missing:
            if only in ("", record.id):
                noticed = self.store.edits.pending.left[record.id].noticed
                when = datetime.fromtimestamp(noticed, self.view.home.now().tzinfo)
                yield HistoryEvent("forgotten", record.id, when.isoformat(timespec="minutes"), record)

    def _made_from(self, record: Record) -> list[Record]:
        """Return the records that name this one as their source, and the memories that it taught."""
        ids = dict.fromkeys(
            [*record.taught, *(r.id for r in self.store.citing(record.id) if r.kind != "cues")]
        )
        return list(filter(None, map(self.view.get, ids)))


def _sort_key(event: HistoryEvent) -> str:
    """Return a key that sorts by time. What has no time of day comes last on its day."""
    return event.when.ljust(11, "~")[:19]


def _is_since(when: str, since: date) -> bool:
    if isinstance(since, datetime) and len(when) > 10:
        return datetime.fromisoformat(when).timestamp() >= since.timestamp()
    return when[:10] >= since.isoformat()[:10]
