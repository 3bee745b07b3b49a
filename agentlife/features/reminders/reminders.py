"""`reminders.md`. The file says what and when; the log says what has fired. A line that a person typed is only read."""

from __future__ import annotations

from contextlib import suppress
from datetime import date, datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError, Problem
from agentlife.features.delivery.outbox import Outbox
from agentlife.features.reminders.lines import TEXT_LIMIT, reminder_lines, understood
from agentlife.features.reminders.schedule import WORKING_DAY
from agentlife.features.reminders.when import SEPARATOR, Wish, read_when
from agentlife.features.shared.actions import Actions
from agentlife.features.shared.holidays import lacks_make_up_days, unknown_region
from agentlife.memory.edits import new_record
from agentlife.memory.log import latest_user_turn
from agentlife.results.features import Reminder
from agentlife.store.cache.derived import cached, cached_apart_from_log
from agentlife.store.files import stat_of
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Place, Record
from agentlife.text.ids import text_id
from agentlife.text.strings import one_line

REMINDERS = "reminders.md"
_LONG_PAST = timedelta(days=7)
_SYNC_TAKES = timedelta(minutes=15)


class Scheduled(Struct, frozen=True):
    record: Record
    wish: Wish
    written: datetime
    logged_as: str
    """Its id in the log."""

    def due(self, now: datetime) -> datetime | None:
        """Of several times that were missed, the latest. It is by the schedule's clock."""
        schedule = self.wish.schedule
        due = schedule.latest(schedule.wall(now))
        return None if due and schedule.unit and due <= schedule.wall(self.written) else due

    def firing(self, due: datetime) -> str:
        """Name one firing, alike on machines in different zones."""
        return f"{self.logged_as} {due}"


class Reminders:
    def __init__(self, actions: Actions, outbox: Outbox) -> None:
        self.actions, self.outbox = actions, outbox
        self.view, self.store, self.home = actions.view, actions.store, actions.home
        # Whether each typed line was there at the last tick, to tell one that is typed a second time.
        self._present = JsonFile(self.store.local / "reminders.json", dict[str, bool])

    # Reading

    def records(self) -> list[Record]:
        return self.view.current(self._lines())

    @cached_apart_from_log
    def _lines(self) -> list[Record]:
        records = [r for page in self.store.area("reminders") for r in reminder_lines(self.store, page)]
        finished = {record.id for record in records if record.done and not record.typed}
        return list({r.id: r for r in records if r.done or r.typed or r.id not in finished}.values())

    def open(self) -> list[Scheduled]:
        return self._open(self.home.now().date())

    @cached
    def _open(self, today: date) -> list[Scheduled]:
        read = (self._read(record) for record in self.records() if not record.done)
        return [reminder for reminder in read if isinstance(reminder, Scheduled)]

    def _read(self, record: Record, written: datetime | None = None) -> Scheduled | Problem:
        written = written or self._noted(record) or self._saved(record)
        wish = understood(record.text, written.isoformat(), self.home.language, record.context)
        if isinstance(wish, Problem):
            return wish
        if not wish.schedule.unit and wish.schedule.start < wish.schedule.wall(written) - _LONG_PAST:
            return Problem.of("reminders.past", when=wish.when)
        if WORKING_DAY in wish.schedule.weekdays:
            wish = replace(wish, schedule=replace(wish.schedule, region=self.home.settings.life.holidays))
        return Scheduled(record, wish, written, self._logged_as(record))

    def _logged_as(self, record: Record) -> str:
        """Return its id, or the one that it had while a box with an odd space or bracket counted as its text."""
        if record.done is None or record.id != record.key or self.store.citing(record.id):
            return record.id
        former = (text_id(box + record.text, record.project) for box in ("[ ] ", "[ ]", "【 】 ", "【 】"))
        return next(filter(self.store.citing, former), record.id)

    def _noted(self, record: Record) -> datetime | None:
        """When it was written: by its stamp, or as logged when a tick first saw it."""
        if not record.typed:
            return record.at
        name = self._logged_as(record)
        notes = [r for r in self.store.citing(name) if r.reminder_key in (record.key, name)]
        with suppress(ValueError):
            return max(datetime.fromisoformat(note.written_at) for note in notes)
        return None

    def _saved(self, record: Record) -> datetime:
        """A "tomorrow" typed while nothing was running counts from when the file was saved."""
        now, stamp = self.home.now().replace(microsecond=0), stat_of(self.store.root / record.path)
        saved = datetime.fromtimestamp(stamp[0] // 10**9, now.tzinfo) if stamp else now
        return saved if now - timedelta(days=30) < saved < now else now

    def _unfired(self, reminder: Scheduled) -> datetime | None:
        due = reminder.due(self.home.now())
        if not due or self.actions.was_logged("reminder", reminder.firing(due)):
            return None
        return None if self._fired_otherwise(reminder, due) else due

    def _fired_otherwise(self, reminder: Scheduled, due: datetime) -> bool:
        """Return whether a typed line fired for this time while it was read differently, as a solar date, say."""
        schedule, now = reminder.wish.schedule, self.home.now()
        if reminder.record.id != reminder.record.key:
            return False
        is_long_over = not schedule.unit and schedule.wall(now) - due > timedelta(1)
        fired = (r.at for r in self.store.citing(reminder.logged_as) if r.action == "reminder" and r.at)
        return any(
            reminder.written < at <= now and (is_long_over or schedule.wall(at) >= due) for at in fired
        )

    def _next(self, reminder: Scheduled) -> datetime | None:
        """Return when it fires next, by the user's clock."""
        now, schedule = self.home.now(), reminder.wish.schedule
        due = self._unfired(reminder) or schedule.upcoming(schedule.wall(now))
        return due and schedule.local(due, now)

    def due_within(self, stretch: timedelta) -> bool:
        now = self.home.now().replace(tzinfo=None)
        return any(due and now < due <= now + stretch for due in map(self._next, self.open()))

    def _caveat(self, reminder: Scheduled) -> Problem | None:
        """Return what is not known of the working days that it follows."""
        schedule = reminder.wish.schedule
        if WORKING_DAY not in schedule.weekdays or not (due := self._next(reminder)):
            return None
        if not schedule.region:
            return Problem.of("reminders.no_region")
        if lacks_make_up_days(schedule.region, due.year):
            return Problem.of("reminders.no_make_up_days", year=due.year)
        return unknown_region(schedule.region, due.year)

    def shown(self, record: Record) -> Reminder:
        read = self._read(record)
        wish = read.wish if isinstance(read, Scheduled) else None
        due = self._next(read) if isinstance(read, Scheduled) and not record.done else None
        text, language = self.home.mask(wish.text if wish else record.text).text, self.home.language
        if isinstance(read, Problem) and not record.done:
            summary = f"{text} ({language.explain(read)})"
        elif isinstance(read, Scheduled) and due:
            schedule, time = read.wish.schedule, f"{due:%Y-%m-%d %H:%M}"
            key = "zoned" if schedule.zone else "recurring" if schedule.unit else "once"
            summary = language.say(f"reminders.summary.{key}", text=text, when=read.wish.when, next=time)
            summary += f" ({language.explain(caveat)})" if (caveat := self._caveat(read)) else ""
        else:
            summary = language.say("reminders.summary.done", text=text)
        return Reminder(
            id=record.id,
            text=text,
            summary=summary,
            when=wish.when if wish else "",
            next=due.isoformat() if due else None,
            recurring=bool(wish and wish.schedule.unit),
            done=bool(record.done or (wish and not due)),
            line=record.line,
        )

    def waiting(self) -> list[Reminder]:
        """As `shown`, the next first, without those that are over."""
        shown = (self.shown(record) for record in self.records() if not record.done)
        return sorted((found for found in shown if not found.done), key=lambda found: found.next or "9")

    def problems(self) -> list[Problem]:
        found = [
            replace(read, path=record.path, line=record.line)
            for record in self.records()
            if not record.done and isinstance(read := self._read(record), Problem)
        ]
        if self.home.settings.life.holidays:
            caveats = filter(None, map(self._caveat, self.open()))
            found += [caveat for caveat in caveats if caveat.key == "reminders.no_make_up_days"][:1]
        settings = self.home.settings.life.reminders
        if self.open() and not settings.enabled:
            found.append(Problem.of("reminders.off", self.open()[0].record.path))
        elif any(self._unfired(reminder) and not self._has_room(reminder) for reminder in self.open()):
            found.append(Problem.of("reminders.capped", quota=settings.per_day))
        return found

    # Firing

    def tick(self) -> None:
        """Put what is due into the outbox."""
        self._note_typed()
        for reminder in self.open():
            if (due := self._unfired(reminder)) and self._has_room(reminder) and self._is_ours(reminder, due):
                with self.home.locked():
                    self.store.refresh()
                    if reminder.record in self.records() and (due := self._unfired(reminder)):
                        self._fire(reminder, due)

    def _note_typed(self) -> None:
        before = self._present.read()
        typed = {reminder.record.key: reminder for reminder in self.open() if reminder.record.typed}
        new = []
        for key, reminder in typed.items():
            record, schedule = reminder.record, reminder.wish.schedule
            is_back = before.get(key) is False and schedule.start <= schedule.wall(self.home.now())
            if is_back or not self._noted(record):
                anew = self._read(record, self._saved(record))
                if isinstance(anew, Scheduled):
                    new.append(self._action("set", record, anew.wish, key, anew.written.isoformat()))
        self.store.log(new)
        # A file that is missing or unreadable for a moment has not lost its lines.
        is_whole = any(page.digest for page in self.store.area("reminders"))
        if is_whole and (present := dict.fromkeys(before, False) | dict.fromkeys(typed, True)) != before:
            self._present.write(present)

    def _has_room(self, reminder: Scheduled) -> bool:
        fired = [action.source for action in self.actions.of("reminder")]
        quota = self.home.settings.life.reminders.per_day
        return len(fired) < (quota / 2 if reminder.record.id in fired else quota)

    def _is_ours(self, reminder: Scheduled, due: datetime) -> bool:
        """Until the user has spoken on one of them, all synced machines tick. The one that set it goes first."""
        late = reminder.wish.schedule.wall(self.home.now()) - due
        if late >= _SYNC_TAKES or latest_user_turn(self.store, live=True):
            return True
        setters = {action.machine for action in self.store.citing(reminder.record.id)} - {""}
        return min(setters, default=self.home.machine) == self.home.machine

    def _fire(self, reminder: Scheduled, due: datetime) -> None:
        record, name, latest = reminder.record, reminder.firing(due), self.view.latest_turn
        # The outbox first: after a crash in between, the next tick logs it and finds it waiting.
        self.outbox.add(
            self.actions.named("reminder", name), record.session or (latest.session if latest else "")
        )
        when = f"{reminder.wish.schedule.local(due, self.home.now()):%Y-%m-%d %H:%M}"
        text = self.home.language.say("life.did.reminder", when=when, text=reminder.wish.text)
        self.actions.log("reminder", text, sources=[record.id], name=name, project=record.project)
        if not (record.typed or reminder.wish.schedule.unit):
            self.store.change([(record, replace(record, done=True))])

    # Changing

    def create(self, when: str, text: str, session: str, place: Place) -> Record:
        wish = self._wish(when, text)
        line = wish.when + SEPARATOR + wish.text
        with self.home.locked():
            self.store.refresh()
            if twin := next((r.record for r in self.open() if r.record.text == line), None):
                return twin
            draft = replace(
                new_record(self.store, line, "reminder", project=place.project), done=False, session=session
            )
            [record] = self.store.add(REMINDERS, [draft], title=self.home.language.say("reminders.title"))
            self.store.log([self._action("set", record, wish)])
        return record

    def update(self, reminder_id: str, when: str, text: str) -> Record:
        with self.home.locked():
            old = self._find(reminder_id)
            read, written = self._read(old), self.home.now()
            known = read.wish if isinstance(read, Scheduled) else None
            if isinstance(read, Scheduled) and not when:
                written = read.written
            wish = self._wish(when or (known.when if known else ""), text or (known or old).text, written)
            time = written.isoformat(timespec="seconds")
            line = wish.when + SEPARATOR + wish.text
            done = False if when else old.done
            self.store.change(
                [(old, replace(old, text=line, typed=False, done=done, time=time, day=time[:10]))]
            )
            self.store.log([self._action("changed", old, wish)])
            return self._find(reminder_id)

    def delete(self, reminder_id: str) -> None:
        with self.home.locked():
            record = self._find(reminder_id)
            # The log keeps its words, so that nothing is lost.
            text = self.home.language.say("life.did.deleted", text=record.text)
            self.actions.log("scheduled", text, sources=[record.id], project=record.project)
            self.store.remove(copy for copy in self.store.find(record.id) if copy.kind == "reminder")

    def _find(self, reminder_id: str) -> Record:
        self.store.refresh()
        name = reminder_id.strip("[] ")
        found = [record for record in self.records() if len(name) >= 4 and record.id.startswith(name)]
        if len(found) != 1:
            raise AgentlifeError("reminders.unknown", id=name[:40])
        if not self.store.find(found[0].id):
            raise AgentlifeError("reminders.no_bullet", line=found[0].line)
        return found[0]

    def _wish(self, when: str, text: str, written: datetime | None = None) -> Wish:
        if len(when + text) > TEXT_LIMIT:
            raise AgentlifeError("life.too_long", limit=TEXT_LIMIT)
        if not text.strip():
            raise AgentlifeError("life.no_text")
        written = written or self.home.now()
        wish = read_when(one_line(when), written, self.home.language)
        if not wish.schedule.upcoming(wish.schedule.wall(written) - timedelta(minutes=1)):
            raise AgentlifeError("reminders.past", when=wish.when)
        return replace(wish, text=one_line(self.home.mask(text).text))

    def _action(self, change: str, record: Record, wish: Wish, key: str = "", written: str = "") -> Record:
        said = self.home.language.say(f"life.did.{change}", when=wish.when, text=wish.text)
        return self.actions.draft(
            "scheduled",
            said,
            project=record.project,
            machine=self.home.machine,
            reminder_key=key,
            written_at=written,
            sources=[record.id],
        )
