"""Reading, firing and changing the reminders in `reminders.md`.

The file says what and when, and the log says what has fired. A line that a person typed is only read.
"""

from __future__ import annotations

from contextlib import suppress
from datetime import date, datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError, Problem
from agentlife.features.delivery.outbox import Outbox
from agentlife.features.reminders.lines import TEXT_LIMIT, parse_or_explain, reminder_lines
from agentlife.features.reminders.schedule import WORKING_DAY
from agentlife.features.reminders.when import SEPARATOR, ParsedReminder, parse_when
from agentlife.features.shared.actions import Actions
from agentlife.features.shared.holidays import lacks_make_up_days, unknown_region
from agentlife.memory.log import latest_user_turn
from agentlife.memory.new_record import new_record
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
_FILE_TIME_TRUSTED = timedelta(days=30)
_SHORTEST_ID = 4


class ScheduledReminder(Struct, frozen=True):
    """A line whose time has been understood."""

    record: Record
    parsed: ParsedReminder
    written: datetime
    logged_as: str
    """Its id in the log."""

    def due(self, now: datetime) -> datetime | None:
        """Return the latest time that it fell due, by the schedule's clock.

        A repetition counts only after it was written.
        """
        schedule = self.parsed.schedule
        due = schedule.latest(schedule.wall_time(now))
        return None if due and schedule.unit and due <= schedule.wall_time(self.written) else due

    def firing_key(self, due: datetime) -> str:
        """Return the key of one firing, which is the same on machines in different zones."""
        return f"{self.logged_as} {due}"


class Reminders:
    """The reminders of one space."""

    def __init__(self, actions: Actions, outbox: Outbox) -> None:
        self.actions, self.outbox = actions, outbox
        self.view, self.store, self.home = actions.view, actions.store, actions.home
        # Whether each typed line was there at the last tick, to tell one that is typed a second time.
        self._present = JsonFile(self.store.local / "reminders.json", dict[str, bool])

    # Reading

    def records(self) -> list[Record]:
        """Return the lines that are meant as reminders and are not forgotten, done ones too."""
        return self.view.current(self._lines())

    @cached_apart_from_log
    def _lines(self) -> list[Record]:
        """Return each line once. Of copies that the engine wrote, one that is done wins."""
        records = [r for page in self.store.area("reminders") for r in reminder_lines(self.store, page)]
        finished = {record.id for record in records if record.done and not record.typed}
        return list({r.id: r for r in records if r.done or r.typed or r.id not in finished}.values())

    def open(self) -> list[ScheduledReminder]:
        """Return the reminders that are understood and not ticked."""
        return self._open(self.home.now().date())

    @cached
    def _open(self, today: date) -> list[ScheduledReminder]:
        read = (self._scheduled(record) for record in self.records() if not record.done)
        return [reminder for reminder in read if isinstance(reminder, ScheduledReminder)]

    def _scheduled(self, record: Record, written: datetime | None = None) -> ScheduledReminder | Problem:
        """Return a line's schedule, or why it has none."""
        written = written or self._known_time_written(record) or self._time_saved(record)
        parsed = parse_or_explain(record.text, written.isoformat(), self.home.language, record.context)
        if isinstance(parsed, Problem):
            return parsed
        if (
            not parsed.schedule.unit
            and parsed.schedule.start < parsed.schedule.wall_time(written) - _LONG_PAST
        ):
            return Problem.of("reminders.past", when=parsed.when)
        if WORKING_DAY in parsed.schedule.weekdays:
            parsed = replace(
                parsed, schedule=replace(parsed.schedule, region=self.home.settings.life.holidays)
            )
        return ScheduledReminder(record, parsed, written, self._logged_as(record))

    def _logged_as(self, record: Record) -> str:
        """Return its id, or the one that it had while a box with an odd space or bracket counted as its text."""
        if record.done is None or record.id != record.key or self.store.citing(record.id):
            return record.id
        former = (text_id(box + record.text, record.project) for box in ("[ ] ", "[ ]", "【 】 ", "【 】"))
        return next(filter(self.store.citing, former), record.id)

    def _known_time_written(self, record: Record) -> datetime | None:
        """Return when it was written: by its stamp, or as logged when a tick first saw it. None if none has yet."""
        if not record.typed:
            return record.at
        name = self._logged_as(record)
        notes = [r for r in self.store.citing(name) if r.reminder_key in (record.key, name)]
        with suppress(ValueError):
            return max(datetime.fromisoformat(note.written_at) for note in notes)
        return None

    def _time_saved(self, record: Record) -> datetime:
        """Return when its file was saved, or now. A "tomorrow" that was typed while nothing ran counts from then."""
        now = self.home.now().replace(microsecond=0)
        stat = stat_of(self.store.root / record.path)
        saved = datetime.fromtimestamp(stat[0] // 10**9, now.tzinfo) if stat else now
        return saved if now - _FILE_TIME_TRUSTED < saved < now else now

    def _unfired(self, reminder: ScheduledReminder) -> datetime | None:
        """Return the time for which it is due and has not fired yet, if any."""
        due = reminder.due(self.home.now())
        if not due or self.actions.was_logged("reminder", reminder.firing_key(due)):
            return None
        return None if self._fired_otherwise(reminder, due) else due

    def _fired_otherwise(self, reminder: ScheduledReminder, due: datetime) -> bool:
        """Return whether a typed line fired for this time while it was read differently, as a solar date, say."""
        schedule = reminder.parsed.schedule
        now = self.home.now()
        if reminder.record.id != reminder.record.key:
            return False
        is_long_over = not schedule.unit and schedule.wall_time(now) - due > timedelta(1)
        fired = (r.at for r in self.store.citing(reminder.logged_as) if r.action == "reminder" and r.at)
        return any(
            reminder.written < at <= now and (is_long_over or schedule.wall_time(at) >= due) for at in fired
        )

    def _next(self, reminder: ScheduledReminder) -> datetime | None:
        """Return when it fires next, by the user's clock."""
        now = self.home.now()
        schedule = reminder.parsed.schedule
        due = self._unfired(reminder) or schedule.upcoming(schedule.wall_time(now))
        return due and schedule.users_time(due, now)

    def due_within(self, interval: timedelta) -> bool:
        """Return whether any reminder will fall due within this time from now."""
        now = self.home.now().replace(tzinfo=None)
        return any(due and now < due <= now + interval for due in map(self._next, self.open()))

    def _caveat(self, reminder: ScheduledReminder) -> Problem | None:
        """Return what is not known of the working days that it follows."""
        schedule = reminder.parsed.schedule
        if WORKING_DAY not in schedule.weekdays or not (due := self._next(reminder)):
            return None
        if not schedule.region:
            return Problem.of("reminders.no_region")
        if lacks_make_up_days(schedule.region, due.year):
            return Problem.of("reminders.no_make_up_days", year=due.year)
        return unknown_region(schedule.region, due.year)

    def shown(self, record: Record) -> Reminder:
        """Return a line as the public API gives it."""
        read = self._scheduled(record)
        parsed = read.parsed if isinstance(read, ScheduledReminder) else None
        due = self._next(read) if isinstance(read, ScheduledReminder) and not record.done else None
        language = self.home.language
        text = self.home.mask(parsed.text if parsed else record.text).text
        if isinstance(read, Problem) and not record.done:
            summary = f"{text} ({language.explain(read)})"
        elif isinstance(read, ScheduledReminder) and due:
            schedule = read.parsed.schedule
            key = "zoned" if schedule.zone else "recurring" if schedule.unit else "once"
            summary = language.say(
                f"reminders.summary.{key}", text=text, when=read.parsed.when, next=f"{due:%Y-%m-%d %H:%M}"
            )
            if caveat := self._caveat(read):
                summary += f" ({language.explain(caveat)})"
        else:
            summary = language.say("reminders.summary.done", text=text)
        return Reminder(
            id=record.id,
            text=text,
            summary=summary,
            when=parsed.when if parsed else "",
            next=due.isoformat() if due else None,
            recurring=bool(parsed and parsed.schedule.unit),
            done=bool(record.done or (parsed and not due)),
            line=record.line,
        )

    def waiting(self) -> list[Reminder]:
        """Return the reminders that are not over: the next first, and last those that are not understood."""
        shown = (self.shown(record) for record in self.records() if not record.done)
        return sorted((found for found in shown if not found.done), key=lambda found: found.next or "9")

    def problems(self) -> list[Problem]:
        found = [
            replace(read, path=record.path, line=record.line)
            for record in self.records()
            if not record.done and isinstance(read := self._scheduled(record), Problem)
        ]
        if self.home.settings.life.holidays:
            caveats = filter(None, map(self._caveat, self.open()))
            found += [caveat for caveat in caveats if caveat.key == "reminders.no_make_up_days"][:1]
        settings = self.home.settings.life.reminders
        if self.open() and not settings.enabled:
            found.append(Problem.of("reminders.off", self.open()[0].record.path))
        elif any(self._unfired(reminder) and not self._is_within_quota(reminder) for reminder in self.open()):
            found.append(Problem.of("reminders.capped", quota=settings.per_day))
        return found

    # Firing

    def tick(self) -> None:
        """Put what is due into the outbox."""
        self._note_typed()
        for reminder in self.open():
            if (
                (due := self._unfired(reminder))
                and self._is_within_quota(reminder)
                and self._is_ours(reminder, due)
            ):
                with self.home.locked():
                    self.store.refresh()
                    if reminder.record in self.records() and (due := self._unfired(reminder)):
                        self._fire(reminder, due)

    def _note_typed(self) -> None:
        """Log when each typed line was written, if it is new or has been typed again after its time."""
        before = self._present.read()
        typed = {reminder.record.key: reminder for reminder in self.open() if reminder.record.typed}
        new = []
        for key, reminder in typed.items():
            record = reminder.record
            schedule = reminder.parsed.schedule
            is_back = before.get(key) is False and schedule.start <= schedule.wall_time(self.home.now())
            if is_back or not self._known_time_written(record):
                anew = self._scheduled(record, self._time_saved(record))
                if isinstance(anew, ScheduledReminder):
                    new.append(self._change_action("set", record, anew.parsed, key, anew.written.isoformat()))
        self.store.log(new)
        # A file that is missing or unreadable for a while has not lost its lines.
        is_whole = any(page.digest for page in self.store.area("reminders"))
        if is_whole and (present := dict.fromkeys(before, False) | dict.fromkeys(typed, True)) != before:
            self._present.write(present)

    def _is_within_quota(self, reminder: ScheduledReminder) -> bool:
        """Return whether today's quota lets it fire. One that has fired today may use only the first half of it."""
        fired = [action.source for action in self.actions.of_kind("reminder")]
        quota = self.home.settings.life.reminders.per_day
        return len(fired) < (quota / 2 if reminder.record.id in fired else quota)

    def _is_ours(self, reminder: ScheduledReminder, due: datetime) -> bool:
        """Return whether this machine should fire it now.

        Until the user has spoken on one of them, all synced machines tick. The one that set it goes first.
        """
        late = reminder.parsed.schedule.wall_time(self.home.now()) - due
        if late >= _SYNC_TAKES or latest_user_turn(self.store, live=True):
            return True
        setters = {action.machine for action in self.store.citing(reminder.record.id)} - {""}
        return min(setters, default=self.home.machine) == self.home.machine

    def _fire(self, reminder: ScheduledReminder, due: datetime) -> None:
        record = reminder.record
        key = reminder.firing_key(due)
        latest = self.view.latest_turn
        # The outbox first: after a crash in between, the next tick logs it and finds it waiting.
        self.outbox.add(
            self.actions.id_for("reminder", key), record.session or (latest.session if latest else "")
        )
        when = f"{reminder.parsed.schedule.users_time(due, self.home.now()):%Y-%m-%d %H:%M}"
        text = self.home.language.say("life.did.reminder", when=when, text=reminder.parsed.text)
        self.actions.log("reminder", text, sources=[record.id], key=key, project=record.project)
        if not (record.typed or reminder.parsed.schedule.unit):
            self.store.change([(record, replace(record, done=True))])

    # Changing

    def create(self, when: str, text: str, session: str, place: Place) -> Record:
        """Add a reminder and return its line. For a duplicate, return the one that is open."""
        parsed = self._parse_request(when, text)
        line = parsed.when + SEPARATOR + parsed.text
        with self.home.locked():
            self.store.refresh()
            if duplicate := next((r.record for r in self.open() if r.record.text == line), None):
                return duplicate
            draft = replace(
                new_record(self.store, line, "reminder", project=place.project), done=False, session=session
            )
            [record] = self.store.add(REMINDERS, [draft], title=self.home.language.say("reminders.title"))
            self.store.log([self._change_action("set", record, parsed)])
        return record

    def update(self, reminder_id: str, when: str, text: str) -> Record:
        """Change a reminder's time, its text or both. An empty one stays as it is."""
        with self.home.locked():
            old = self._find(reminder_id)
            read = self._scheduled(old)
            written = self.home.now()
            known = read.parsed if isinstance(read, ScheduledReminder) else None
            if isinstance(read, ScheduledReminder) and not when:
                written = read.written
            parsed = self._parse_request(
                when or (known.when if known else ""), text or (known or old).text, written
            )
            time = written.isoformat(timespec="seconds")
            line = parsed.when + SEPARATOR + parsed.text
            done = False if when else old.done
            self.store.change(
                [(old, replace(old, text=line, typed=False, done=done, time=time, day=time[:10]))]
            )
            self.store.log([self._change_action("changed", old, parsed)])
            return self._find(reminder_id)

    def delete(self, reminder_id: str) -> None:
        with self.home.locked():
            record = self._find(reminder_id)
            # The log keeps its words, so that nothing is lost.
            text = self.home.language.say("life.did.deleted", text=record.text)
            self.actions.log("scheduled", text, sources=[record.id], project=record.project)
            self.store.remove(copy for copy in self.store.find(record.id) if copy.kind == "reminder")

    def _find(self, reminder_id: str) -> Record:
        """Return the one reminder whose id starts like this."""
        self.store.refresh()
        name = reminder_id.strip("[] ")
        found = [
            record for record in self.records() if len(name) >= _SHORTEST_ID and record.id.startswith(name)
        ]
        if len(found) != 1:
            raise AgentlifeError("reminders.unknown", id=name[:40])
        if not self.store.find(found[0].id):
            raise AgentlifeError("reminders.no_bullet", line=found[0].line)
        return found[0]

    def _parse_request(self, when: str, text: str, written: datetime | None = None) -> ParsedReminder:
        """Check and parse the words for a new or changed reminder. Its time must lie ahead."""
        if len(when + text) > TEXT_LIMIT:
            raise AgentlifeError("life.too_long", limit=TEXT_LIMIT)
        if not text.strip():
            raise AgentlifeError("life.no_text")
        written = written or self.home.now()
        parsed = parse_when(one_line(when), written, self.home.language)
        if not parsed.schedule.upcoming(parsed.schedule.wall_time(written) - timedelta(minutes=1)):
            raise AgentlifeError("reminders.past", when=parsed.when)
        return replace(parsed, text=one_line(self.home.mask(text).text))

    def _change_action(
        self, change: str, record: Record, parsed: ParsedReminder, key: str = "", written: str = ""
    ) -> Record:
        """Return the log record of a reminder that was `set` or `changed`. It is not yet written."""
        said = self.home.language.say(f"life.did.{change}", when=parsed.when, text=parsed.text)
        return self.actions.draft(
            "scheduled",
            said,
            project=record.project,
            machine=self.home.machine,
            reminder_key=key,
            written_at=written,
            sources=[record.id],
        )
