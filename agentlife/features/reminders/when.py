"""Parsing a reminder's schedule from its words, in either language."""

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
from agentlife.text.language import CODES, Language
from agentlife.text.strings import one_line

SEPARATOR = " — "
_USUAL_TIME = time(9)
_SHORTEST_INTERVAL = timedelta(minutes=5)
_LAST_OF_MONTH = 31
_EITHER_WAY = re.compile(r"(?<![\d/])0?([1-9]|1[0-2])/0?(?!\1/)(?:[1-9]|1[0-2])/\d{4}")
"""A date such as 3/4/2027, in which either number may be the month."""
_LIKE_A_DAY = re.compile(r"\d[-/.]\d|\d(?:st|nd|rd|th)\b|\d ?[号日](?![线楼])")
LIKE_A_TIME = re.compile(r"\d[:：.h]\d\d|\d ?(?:[ap]m\b|[点时])|\bat \d", re.IGNORECASE)


class ParsedReminder(Struct, frozen=True):
    """A reminder's line, split into its schedule and its text."""

    schedule: Schedule
    when: str
    """Words that give the same schedule on any later day."""
    text: str


@lru_cache(maxsize=4)
def _repetition_grammar(
    language: Language,
) -> tuple[dict[str, list[int]], list[tuple[Unit, re.Pattern[str]]]]:
    """Return the weekdays that each name stands for, and the ways to say "every...", the most exact first."""
    names: dict[str, list[int]] = {}
    for code in CODES:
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


def parse_when(words: str, written: datetime, language: Language, heading: str = "") -> ParsedReminder:
    """Parse words that tell a time and nothing else."""
    return _ScheduleParser(words, written, language, heading, is_time_only=True).parse()


def parse_reminder(line: str, written: datetime, language: Language, heading: str = "") -> ParsedReminder:
    """Parse a line that holds a time and a text.

    `written` is what "tomorrow" counts from. A date in the heading serves a line that has only a time.
    """
    line = one_line(line)
    head, separator, text = line.partition(SEPARATOR)
    if separator:
        try:
            return replace(parse_when(head, written, language, heading), text=text.strip())
        except AgentlifeError as error:
            if error.key != "reminders.no_time":
                raise
    return _ScheduleParser(line, written, language, heading, is_time_only=False).parse()


class _ScheduleParser(ReminderWords):
    """Takes the repetition, a lunar date, the zone, the day and the time out of one line, in that order."""

    def parse(self) -> ParsedReminder:
        repeat = self._take_repetition()
        phrase = take_lunar(self, repeat)
        if phrase and (repeat or phrase.repeats):
            repeat = Schedule(self.wall_time, phrase.unit, lunar=phrase.lunar_date)
        self.repeats = bool(repeat)
        if (self.is_time_only or repeat) and self.has_word("reminders.unsupported", self.unread):
            raise AgentlifeError("reminders.unsupported_rule")
        if not (repeat and repeat.interval):
            self._take_range_end()
        zone = take_zone(self)
        day, at = self._take_day_and_time()
        if at and str(zone).startswith("UTC") and self._is_small_hour():
            at = at.replace(hour=at.hour % 12)  # Unlike "at 3", 3:00 UTC is by the 24-hour clock.
        self._check_unread(has_day=bool(day or repeat), has_time=at is not None)
        now = Schedule(self.wall_time, zone=zone).wall_time(self.written).replace(microsecond=0)
        if repeat:
            if repeat.unit in ("day", "week") and day == self.wall_time.date():
                day = now.date()  # Its zone may still have yesterday.
            places = {place for start, end in self.taken for place in range(start, end)}
            words = "".join(
                char if self.is_time_only or n in places else " " for n, char in enumerate(self.line)
            )
            return ParsedReminder(
                _with_start(replace(repeat, zone=zone), day, at, now), one_line(words), self._text()
            )
        if not self.taken:
            raise AgentlifeError("reminders.no_time")
        if phrase:
            day = phrase.next_day(self.wall_time.date())
        has_passed_today = at and at <= now.time()
        day = day or self._heading_day() or now.date() + timedelta(days=1 if has_passed_today else 0)
        start = datetime.combine(day, at or _USUAL_TIME)
        when = start.isoformat(" ", "seconds" if start.second else "minutes")
        return ParsedReminder(Schedule(start, zone=zone), f"{when} {zone}" if zone else when, self._text())

    def _check_unread(self, *, has_day: bool, has_time: bool) -> None:
        """Raise if the unread words also seem to tell a time. Passing over them could make it fire at a wrong one."""
        before = (
            self.unread
            if self.is_time_only
            else self.unread[: max((start for start, _ in self.taken), default=0)]
        )
        if self.taken and self.has_word("reminders.repeating", before):
            raise AgentlifeError("reminders.unsupported_rule")
        names_day = self.has_word("dates.ambiguous", before) or self.has_pattern(
            "reminders.unknown_days", before
        )
        has_name = self.taken and not has_day and names_day
        has_other_day = (self.is_time_only or not has_day) and _LIKE_A_DAY.search(self.unread)
        has_other_time = (self.is_time_only or not has_time) and LIKE_A_TIME.search(self.unread)
        if has_name or has_other_day or has_other_time or (self.taken and self._is_cut_short()):
            raise AgentlifeError("reminders.unclear")

    def _is_cut_short(self) -> bool:
        """Return whether what was read is only a part of the phrase, as in "every day for a week"."""
        if self.is_time_only:
            return bool(re.search(r"\w", re.sub(self.language.pattern("reminders.fillers"), "", self.unread)))
        has_clock = LIKE_A_TIME.search(self.folded)
        return any(
            self.has_pattern("reminders.leads_in", self.unread[:start])
            or self.matches_at("reminders.belongs_to", self.folded, end)
            or (
                self.matches_at("reminders.runs_on", self.unread, end)
                and not (has_clock and self.matches_at("reminders.lengths", self.unread, end))
            )
            for start, end in self.taken
        )

    def _is_small_hour(self) -> bool:
        """Return whether the time was given as an early hour, with no word for the afternoon."""
        words = " ".join(self.folded[start:end] for start, end in self.taken)
        return self.has_pattern("reminders.small_hours", words) and not self.has_pattern(
            "reminders.afternoon", words
        )

    def _take_range_end(self) -> None:
        """Take the end of a range such as "9:00-10:00", since its start is what counts."""
        found = re.search(self.language.pattern("reminders.range_ends"), self.unread)
        if found and not ISO.search(self.line):
            self.take(*found.span(found.lastindex or 0))

    def _text(self) -> str:
        """Return the line without a time at its start. One in mid-sentence stays, as does one joined to a word."""
        cut = 0
        for start, end in sorted(self.taken):
            if self.line[cut:start].strip(EDGES).lower() in ("", "on", "at"):
                cut = max(cut, end)
        if self.matches_at("reminders.clings", self.unread, cut):
            return one_line(self.line)
        return one_line(self.line[cut:].lstrip(EDGES) or self.line)

    def _take_repetition(self) -> Schedule | None:
        """Take a phrase such as "every other Friday", and return its rule, which has no real start yet."""
        names, patterns = _repetition_grammar(self.language)
        for unit, pattern in patterns:
            if found := pattern.search(self.unread):
                if not self.is_time_only and self._is_dated_before(found.start()):
                    return None  # As in "Friday 9:00 ask why it crashes every day".
                self.take(*found.span())
                parts = found.groupdict(default="")
                self._read_as_today(found.end(), parts.get("part", ""))
                return self._rule(unit, parts, names)
        return None

    def _rule(self, unit: Unit, parts: dict[str, str], names: dict[str, list[int]]) -> Schedule:
        """Return the rule that the named groups of a `reminders.every` pattern give."""
        step = read_number(parts.get("step") or "1", self.language)
        if parts.get("other") or parts.get("second"):
            step = 2
        elif parts.get("half"):
            step = 30  # Minutes.
        named_day = read_number(parts.get("of_month") or "0", self.language) or 0
        day_of_month = _LAST_OF_MONTH if parts.get("last") else named_day
        if not step or day_of_month > _LAST_OF_MONTH:
            raise AgentlifeError("reminders.unclear")
        if nth := parts.get("nth"):
            index = self.language.table("reminders.nth")[nth]
            return Schedule(self.wall_time, unit, weekdays=frozenset([WORKING_DAY]), nth=index)
        weekdays = _weekdays(parts.get("days", ""), names)
        return Schedule(self.wall_time, unit, step=step, weekdays=weekdays, day_of_month=day_of_month)

    def _read_as_today(self, end: int, part: str) -> None:
        """Put a word for today where the repetition stood.

        A loose time is known only beside a day, so "every evening at 8" is read as "this evening at 8".
        """
        parts = self.language.table("reminders.parts")
        before = self.language.table("reminders.before")
        leads = (word for word, loose in before.items() if re.match(loose, self.unread[end:]))
        today = (parts.get(part) or next(leads, ""))[-end:]
        self.unread = self.unread[: end - len(today)] + today + self.unread[end:]

    def _is_dated_before(self, position: int) -> bool:
        """Return whether the line starts with a day and a time that end before this position."""
        spans = self.spans(self.unread[:position])
        return any(span.time and not span.start and span.names_day for span in spans)

    def _take_day_and_time(self) -> tuple[date | None, time | None]:
        """Take the one day and the one time that the words name. Either may be missing."""
        if found := ISO.search(self.line):
            try:
                # The offset in force on that day, which may not be today's.
                zone = parse_time(found[0][:16], self.written).tzinfo
                exact = parse_time(found[0], self.written).astimezone(zone)
            except (ValueError, OverflowError) as error:
                raise AgentlifeError("reminders.unclear") from error
            self.take(*found.span())
            return exact.date(), exact.time().replace(microsecond=0)
        if found := _EITHER_WAY.search(self.unread):
            raise AgentlifeError("reminders.either_way", date=found[0])
        spans = self.timing_spans(self.spans(self.unread), self.unread)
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
        return sum(map(str.isdecimal, self.unread[span.start : span.end]))

    def _heading_day(self) -> date | None:
        """Return the day that the heading above the line names, if any."""
        return next((span.first for span in self.spans(self.heading) if span.first == span.last), None)


def _with_start(repeat: Schedule, day: date | None, at: time | None, now: datetime) -> Schedule:
    """Return the repetition with its first time."""
    start = datetime.combine(day or now.date(), at or _USUAL_TIME)
    if interval := repeat.interval:
        if interval < _SHORTEST_INTERVAL:
            raise AgentlifeError("reminders.too_often")
        return replace(repeat, start=start if day or at else now + interval)
    if WORKING_DAY in repeat.weekdays:  # Which is the first depends on the settings.
        if repeat.step > 1:
            raise AgentlifeError("reminders.unsupported_rule")
        return replace(repeat, start=start)
    # "Every other Friday" counts from the coming one.
    return replace(repeat, start=replace(repeat, start=start, step=1).upcoming(now) or start)


def _weekdays(words: str, names: dict[str, list[int]]) -> frozenset[int]:
    """Return the days in a list such as "Mon-Wed, Fri"."""
    name = "|".join(sorted(names, key=len, reverse=True))
    days: list[int] = []
    for through, word in re.findall(rf"(-|–|\bto\b|\bthrough\b|[到至])? ?({name})", words):
        if through and days:
            days += [(days[-1] + ahead) % 7 for ahead in range((names[word][0] - days[-1]) % 7)]
        days += names[word]
    return frozenset(days)
