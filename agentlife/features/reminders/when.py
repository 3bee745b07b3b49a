"""Reading a reminder's schedule from its words, in either language."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.reminders.schedule import WORKING_DAY, Schedule, Unit
from agentlife.features.reminders.when_lunar import take_lunar
from agentlife.features.reminders.when_words import EDGES, ISO, ReminderWords
from agentlife.features.reminders.when_zone import take_zone
from agentlife.system.clock import parse_time
from agentlife.text.dates import Span, read_number
from agentlife.text.language import Language
from agentlife.text.strings import one_line

SEPARATOR = " — "
_USUAL_TIME = time(9)
_SHORTEST = timedelta(minutes=5)
_EITHER_WAY = re.compile(r"(?<![\d/])0?([1-9]|1[0-2])/0?(?!\1/)(?:[1-9]|1[0-2])/\d{4}")
_LIKE_A_DAY = re.compile(r"\d[-/.]\d|\d(?:st|nd|rd|th)\b|\d ?[号日](?![线楼])")
LIKE_A_TIME = re.compile(r"\d[:：.h]\d\d|\d ?(?:[ap]m\b|[点时])|\bat \d", re.IGNORECASE)


class Wish(Struct, frozen=True):
    """A reminder's line, understood."""

    schedule: Schedule
    when: str
    """Words that give the same schedule on any later day."""
    text: str


@lru_cache(maxsize=4)
def _repeats(language: Language) -> tuple[dict[str, list[int]], list[tuple[Unit, re.Pattern[str]]]]:
    """The names of days, and the ways to say "every...", the most exact first."""
    names: dict[str, list[int]] = {}
    for code in ("en", "zh"):
        names |= language.get("reminders.days", code)
        for number, spellings in enumerate(language.get("dates.names.weekday", code)):
            names |= {name: [number] for name in spellings.split()}
    name = "|".join(sorted(names, key=len, reverse=True))
    units: list[Unit] = ["week", *(unit for unit in get_args(Unit) if unit != "week")]
    return names, [
        (unit, re.compile(pattern.replace("{day}", f"(?:{name})")))
        for unit in units
        for pattern in language.words(f"reminders.every.{unit}")
    ]


def read_when(words: str, written: datetime, language: Language, heading: str = "") -> Wish:
    """Words that tell a time and nothing else."""
    return Wish(*_Reader(words, written, language, heading, whole=True).read())


def understand(line: str, written: datetime, language: Language, heading: str = "") -> Wish:
    """`written` is what "tomorrow" counts from. A date in the heading serves a line that has only a time."""
    head, separator, text = (line := one_line(line)).partition(SEPARATOR)
    if separator:
        try:
            return replace(read_when(head, written, language, heading), text=text.strip())
        except AgentlifeError as error:
            if error.key != "reminders.no_time":
                raise
    return Wish(*_Reader(line, written, language, heading, whole=False).read())


class _Reader(ReminderWords):
    def read(self) -> tuple[Schedule, str, str]:
        repeat = self._repeat()
        phrase = take_lunar(self, repeat)
        if phrase and (repeat or phrase.repeats):
            repeat = Schedule(self.wall, phrase.unit, lunar=phrase.lunar_date)
        self.repeats = bool(repeat)
        if (self.whole or repeat) and self.mentions("reminders.unsupported", self.rest):
            raise AgentlifeError("reminders.unsupported_rule")
        if not (repeat and repeat.interval):
            self._take_range_end()
        zone = take_zone(self)
        day, at = self._moment()
        if at and str(zone).startswith("UTC") and self._is_small_hour():
            at = at.replace(hour=at.hour % 12)  # Unlike "at 3", 3:00 UTC is by the 24-hour clock.
        self._check_rest(has_day=bool(day or repeat), has_time=at is not None)
        now = Schedule(self.wall, zone=zone).wall(self.written).replace(microsecond=0)
        if repeat:
            if repeat.unit in ("day", "week") and day == self.wall.date():
                day = now.date()  # Its zone may still have yesterday.
            places = {place for start, end in self.taken for place in range(start, end)}
            words = "".join(char if self.whole or n in places else " " for n, char in enumerate(self.line))
            return _started(replace(repeat, zone=zone), day, at, now), one_line(words), self._text()
        if not self.taken:
            raise AgentlifeError("reminders.no_time")
        if phrase:
            day = phrase.next_day(self.wall.date())
        day = day or self._heading_day() or now.date() + timedelta(bool(at and at <= now.time()))
        start = datetime.combine(day, at or _USUAL_TIME)
        when = start.isoformat(" ", "seconds" if start.second else "minutes")
        return Schedule(start, zone=zone), f"{when} {zone}" if zone else when, self._text()

    def _check_rest(self, *, has_day: bool, has_time: bool) -> None:
        """A part that was not understood must not be passed over, or it would fire at a wrong time."""
        before = self.rest if self.whole else self.rest[: max((start for start, _ in self.taken), default=0)]
        if self.taken and self.mentions("reminders.repeating", before):
            raise AgentlifeError("reminders.unsupported_rule")
        names_day = self.mentions("dates.ambiguous", before) or self.finds("reminders.unknown_days", before)
        has_name = self.taken and not has_day and names_day
        has_other_day = (self.whole or not has_day) and _LIKE_A_DAY.search(self.rest)
        has_other_time = (self.whole or not has_time) and LIKE_A_TIME.search(self.rest)
        if has_name or has_other_day or has_other_time or (self.taken and self._is_cut_short()):
            raise AgentlifeError("reminders.unclear")

    def _is_cut_short(self) -> bool:
        """Whether what was read is only a part of the phrase, as in "every day for a week"."""
        if self.whole:
            return bool(re.search(r"\w", re.sub(self.language.pattern("reminders.fillers"), "", self.rest)))
        has_clock = LIKE_A_TIME.search(self.folded)
        return any(
            self.finds("reminders.leads_in", self.rest[:start])
            or self.matches("reminders.belongs_to", self.folded, end)
            or (
                self.matches("reminders.runs_on", self.rest, end)
                and not (has_clock and self.matches("reminders.lengths", self.rest, end))
            )
            for start, end in self.taken
        )

    def _is_small_hour(self) -> bool:
        words = " ".join(self.folded[start:end] for start, end in self.taken)
        return self.finds("reminders.small_hours", words) and not self.finds("reminders.afternoon", words)

    def _take_range_end(self) -> None:
        """Of "9:00-10:00", the start is what counts."""
        if not ISO.search(self.line) and (
            found := re.search(self.language.pattern("reminders.range_ends"), self.rest)
        ):
            self.take(*found.span(found.lastindex or 0))

    def _text(self) -> str:
        """The line without a time at its start. One in mid-sentence stays, as does one that a word clings to."""
        cut = 0
        for start, end in sorted(self.taken):
            cut = max(cut, end) if self.line[cut:start].strip(EDGES).lower() in ("", "on", "at") else cut
        if self.matches("reminders.clings", self.rest, cut):
            return one_line(self.line)
        return one_line(self.line[cut:].lstrip(EDGES) or self.line)

    def _repeat(self) -> Schedule | None:
        names, patterns = _repeats(self.language)
        for unit, pattern in patterns:
            if found := pattern.search(self.rest):
                if not self.whole and self._is_dated_before(found.start()):
                    return None  # As in "Friday 9:00 ask why it crashes every day".
                self.take(*found.span())
                parts = found.groupdict(default="")
                self._read_as_today(found.end(), parts.get("part", ""))
                step = read_number(parts.get("step") or "1", self.language)
                step = 2 if parts.get("other") or parts.get("second") else 30 if parts.get("half") else step
                of_month = (
                    31 if parts.get("last") else read_number(parts.get("of_month") or "0", self.language) or 0
                )
                if not step or of_month > 31:
                    raise AgentlifeError("reminders.unclear")
                if nth := parts.get("nth"):
                    index = self.language.table("reminders.nth")[nth]
                    return Schedule(self.wall, unit, weekdays=frozenset([WORKING_DAY]), nth=index)
                return Schedule(self.wall, unit, step, _weekdays(parts.get("days", ""), names), of_month)
        return None

    def _read_as_today(self, end: int, part: str) -> None:
        """A loose time is known only beside a day, so "every evening at 8" is read as "this evening at 8"."""
        parts = self.language.table("reminders.parts")
        before = self.language.table("reminders.before")
        leads = (word for word, loose in before.items() if re.match(loose, self.rest[end:]))
        today = (parts.get(part) or next(leads, ""))[-end:]
        self.rest = self.rest[: end - len(today)] + today + self.rest[end:]

    def _is_dated_before(self, position: int) -> bool:
        spans = self.spans(self.rest[:position])
        return any(span.time and not span.start and span.names_day for span in spans)

    def _moment(self) -> tuple[date | None, time | None]:
        if found := ISO.search(self.line):
            try:
                # The offset in force on that day, which may not be today's.
                zone = parse_time(found[0][:16], self.written).tzinfo
                moment = parse_time(found[0], self.written).astimezone(zone)
            except (ValueError, OverflowError) as error:
                raise AgentlifeError("reminders.unclear") from error
            self.take(*found.span())
            return moment.date(), moment.time().replace(microsecond=0)
        if found := _EITHER_WAY.search(self.rest):
            raise AgentlifeError("reminders.either_way", date=found[0])
        spans = self.meant(self.spans(self.rest), self.rest)
        days = {span.first for span in spans if span.names_day}
        times = {span.time for span in spans if span.time is not None}
        if len({day.weekday() for day in days}) == 1:  # As in "Wed 2026-11-18", where the date decides.
            days = {max((span for span in spans if span.names_day), key=self._digits).first}
        if len(days) > 1 or len(times) > 1 or any((span.last - span.first).days > 6 for span in spans):
            raise AgentlifeError("reminders.unclear")
        for span in spans:
            self.take(span.start, span.end)
        return next(iter(days), None), next(iter(times), None)

    def _digits(self, span: Span) -> int:
        return sum(map(str.isdecimal, self.rest[span.start : span.end]))

    def _heading_day(self) -> date | None:
        return next((span.first for span in self.spans(self.heading) if span.first == span.last), None)


def _started(repeat: Schedule, day: date | None, at: time | None, now: datetime) -> Schedule:
    """Return the repetition with its first time."""
    start = datetime.combine(day or now.date(), at or _USUAL_TIME)
    if interval := repeat.interval:
        if interval < _SHORTEST:
            raise AgentlifeError("reminders.too_often")
        return replace(repeat, start=start if day or at else now + interval)
    if WORKING_DAY in repeat.weekdays:  # Which is the first depends on the settings.
        if repeat.step > 1:
            raise AgentlifeError("reminders.unsupported_rule")
        return replace(repeat, start=start)
    # "Every other Friday" counts from the coming one.
    return replace(repeat, start=replace(repeat, start=start, step=1).upcoming(now) or start)


def _weekdays(words: str, names: dict[str, list[int]]) -> frozenset[int]:
    name = "|".join(sorted(names, key=len, reverse=True))
    days: list[int] = []
    for through, word in re.findall(rf"(-|–|\bto\b|\bthrough\b|[到至])? ?({name})", words):
        if through and days:
            days += [(days[-1] + ahead) % 7 for ahead in range((names[word][0] - days[-1]) % 7)]
        days += names[word]
    return frozenset(days)
