"""The grammar of dates, over the letters of `words`, and the days that each of its phrases means."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Literal, NamedTuple

from agentlife.text.dates.words import DateToken

Prefer = Literal["past", "future"]
Days = tuple[date, date]


class Span(NamedTuple):
    """A date in a text: where it stands, and the first and last day that it means."""

    start: int
    end: int
    first: date
    last: date
    time: time | None
    """The stated time, or the usual hour of a stated part of the day."""
    names_day: bool = True
    """False for a time alone, whose day is only the nearest one."""
    part: str = ""
    """The part of the day, if that is all that was said of the time."""


_DAY, _WEEK, _WEEKEND, _MONTH = "3456"
"""The letters of these units."""
_SECONDS = {"0": 1, "1": 60, "2": 3600}
# The patterns are verbose. `words` says what each letter stands for.
_YEAR = "(?: Yy? | Sy )"  # 2026, 2026年, next year
_LAPSE = r"(?: n\.n | nH? | [fH] ) [012] (?: &?n[01] | H(?![0-6y]) )*"  # 1.5 hours, 2 hours and 10 minutes
_DAY_PHRASES = {
    "numeric": r"Y-n-n | Y/n/n | Y\.n\.n | n/n/Y | n\.n\.Y",
    "day_of_month": rf"""
          (?: {_YEAR}? nm | S[6m] ) n (?: d | (?![1-6yh:]) )               # 2026年5月8日, 下个月8号
        | (?: W,? )? (?: M\.?[no] (?![1-6yA:]) | [no]M ) (?: ,?{_YEAR} )?  # Friday, May 8th, 2026; 8 May
    """,
    "day_only": r"(?<=p) o (?![1-6y])",  # on the 8th
    "lapse": rf"{_LAPSE} [<>] | i {_LAPSE}",  # 2 hours ago, in 10 minutes
    "counted": r"[nfH] [3-6y] [<>] | i [nfH] [3-6y]",  # 3 days ago, in a few weeks
    "stretch": r"S [nf] [346y]",  # the last 3 months
    "month": rf"{_YEAR}? nm | M ,? {_YEAR} | S? M",  # 5月, May 2026, last May
    "season": rf"{_YEAR} Z | Z {_YEAR} | S Z | (?<=[pi]) Z",  # summer 2026, last summer, in summer
    "weekday": r"S4 ,? p? W | W S4 | S? W",  # next week on Friday, Friday next week, next Friday
    "shifted": r"S [456my] | (?<=p) 5",  # next month, on the weekend
    "year": r"Yy | (?<=[pi]) Y",  # 2026年, in 2026
    "near": r"D",  # tomorrow
}
_CLOCK = r"""
      Q n A? (?![0-6y])                     # quarter past 3
    | n (?: :n )? A                         # 3:30 pm
    | P? nh (?: H | n (?! :n | [hm] ) 1? )? # 下午3点半, 3点20分
    | P? n:n                                # 15:30
"""
# After a day, less is enough to be a time.
_CLOCK_AFTER = rf"""
      [,i]? P? @n (?: :n | h )? A? (?![1-6y])   # at 3
    | ,? @? (?: {_CLOCK} )
    | [@i]? P                                   # in the evening
"""


@cache
def grammar() -> re.Pattern[str]:
    """Return the pattern of a whole date, with a named group for each kind of phrase."""
    days = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _DAY_PHRASES.items())
    return re.compile(
        rf"""
          (?: (?P<before> @? (?: {_CLOCK} ) | @n ) ,? p? )? (?: {days} ) (?P<after> {_CLOCK_AFTER} )?
        | (?P<alone> {_CLOCK} | @P )
        """,
        re.VERBOSE,
    )


def _months(year: int, month: int, count: int = 1) -> Days:
    """Return the first and last day of `count` months from this one on. `month` may lie outside 1 to 12."""
    first, after = (date(year + (at - 1) // 12, (at - 1) % 12 + 1, 1) for at in (month, month + count))
    return first, after - timedelta(1)


def _one_day(day: date) -> Days:
    return day, day


class Phrase:
    """One match of the grammar.

    Each name in `_DAY_PHRASES` has a method here, which returns the first and last day of such a phrase, or
    raises ValueError if it is no date after all.
    """

    def __init__(self, found: re.Match[str], tokens: list[DateToken], now: datetime, prefer: Prefer) -> None:
        self.found, self.all_tokens = found, tokens
        self.now, self.today = now, now.date()
        self.prefers_future = prefer == "future"
        self.kind = next((name for name in _DAY_PHRASES if found[name]), "alone")
        self.tokens = tokens[slice(*found.span(self.kind))]
        self.letters: str = found[self.kind]
        self.time: time | None = None
        self.part = ""

    def span(self) -> Span | None:
        """Return what the phrase means, or None if it is no date."""
        try:
            for name in ("before", "after", "alone"):
                if self.found[name]:
                    self.time = self.time or self._clock(self.all_tokens[slice(*self.found.span(name))])
            first, last = getattr(self, self.kind)()
        except (ValueError, OverflowError):
            return None
        start, end = self.all_tokens[self.found.start()].start, self.all_tokens[self.found.end() - 1].end
        return Span(start, end, first, last, self.time, self.kind != "alone", self.part)

    def _values(self, letters: str) -> list[int]:
        """Return the values of the phrase's words that have one of these letters."""
        return [token.value for token in self.tokens if token.letter in letters]

    def _clock(self, tokens: list[DateToken]) -> time:
        """Return the time of day that these words state, and note it if they name only a part of the day."""
        numbers = [token.value for token in tokens if token.letter == "n"]
        around = self.all_tokens[self.found.start() : self.found.end()]
        part = next((token.value for token in reversed(around) if token.letter in "PA"), None)
        if not numbers:
            self.part = tokens[-1].word
            return time(part or 0)
        has_half = any(token.letter == "H" for token in tokens)
        hour, minute = numbers[0], numbers[1] if len(numbers) > 1 else 30 if has_half else 0
        if past := sum(token.value for token in tokens if token.letter == "Q"):
            full = self._clock([token for token in tokens if token.letter != "Q"])
            return (datetime.combine(self.today, full) + timedelta(minutes=past)).time()
        if part is None:
            # Nobody means the small hours by "at 3", unless they write 03:00.
            padded = next(token for token in tokens if token.letter == "n").word.startswith("0")
            return time(hour + 12 if 1 <= hour <= 6 and not padded else hour, minute)
        if hour == 12 and part > 18:
            return time(23, 59)
        afternoon = part > 12 or (part == 12 and (hour < 6 or hour == 12))
        return time(hour if hour > 12 else hour % 12 + 12 * afternoon, minute)

    def _nearest(self, days: Callable[[int], Days], shift: int = 0) -> Days:
        """Return the nearest recurrence on the preferred side. "Last" and "next" skip the present one.

        `days` gives the recurrence that is so many steps from the present one.
        """
        options = []
        for step in range(-4, 5):
            try:
                options.append(days(step))
            except ValueError:
                continue
        if shift > 0 or (self.prefers_future and not shift):
            return min(days for days in options if (days[0] > self.today if shift else days[1] >= self.today))
        return max(days for days in options if (days[1] < self.today if shift else days[0] <= self.today))

    def _yearly(self, days: Callable[[int], Days]) -> Days:
        """Return the days in the stated year, or else in the nearest one. `days` gives them for any year."""
        if years := self._values("Y"):
            return days(years[0])
        shifts = self._values("S")
        if "Sy" in self.letters or shifts == [0]:
            return days(self.today.year + shifts[0])
        return self._nearest(lambda step: days(self.today.year + step), sum(shifts))

    def _unit(self, unit: str, steps: int) -> Days:
        """Return the day, week, weekend, month or year that is so many steps from the present one."""
        if unit == _DAY:
            return _one_day(self.today + timedelta(steps))
        if unit in (_WEEK, _WEEKEND):
            monday = self.today + timedelta(7 * steps - self.today.weekday())
            return monday + timedelta(5 if unit == _WEEKEND else 0), monday + timedelta(6)
        if unit == "y":
            return _months(self.today.year + steps, 1, 12)
        return _months(self.today.year, self.today.month + steps)

    def numeric(self) -> Days:
        first, second = self._values("n")
        day_first = self.letters[0] == "n" and (first > 12 or "." in self.letters)
        month, day = (second, first) if day_first else (first, second)
        return _one_day(date(self._values("Y")[0], month, day))

    def day_of_month(self) -> Days:
        *months, day = self._values("M") + self._values("no")
        if months:
            return self._yearly(lambda year: _one_day(date(year, months[0], day)))
        return _one_day(self._unit(_MONTH, self._values("S")[0])[0].replace(day=day))

    def day_only(self) -> Days:
        if self.found.string[self.found.end() : self.found.end() + 1] == "x":
            raise ValueError("an ordinal before a noun, as in 'on the 3rd floor'")
        return self._nearest(
            lambda step: _one_day(self._unit(_MONTH, step)[0].replace(day=self.tokens[0].value))
        )

    def _sign(self) -> int:
        """Return -1 if the phrase counts backwards from now, and 1 if forwards."""
        if self.letters[0] == "i" and not self.prefers_future:
            raise ValueError("in the past, 'in three days' is how long it took")
        return -1 if "<" in self.letters else 1

    def lapse(self) -> Days:
        """Return the day that is some hours, minutes and seconds away, and note the time.

        A half at the end is half of the unit before it.
        """
        seconds, amount, unit = 0.0, 0.0, 0
        for before, token in zip(f" {self.letters}", self.tokens, strict=False):
            if token.letter in _SECONDS:
                unit = _SECONDS[token.letter]
                seconds, amount = seconds + amount * unit, 0
            elif before == ".":
                amount += token.value / 10 ** len(token.word)
            else:
                amount += {"H": 0.5, "f": 3}.get(token.letter, token.value)
        then = self.now + timedelta(seconds=self._sign() * (seconds + amount * unit))
        self.time = then.time().replace(microsecond=0)
        return _one_day(then.date())

    def counted(self) -> Days:
        """Return the days of "3 weeks ago". "A few" are two to six."""
        amount, unit = (token for token in self.tokens if token.letter not in "i<>")
        sign = self._sign()
        if amount.letter == "H":
            return self._unit(
                *{"y": (_MONTH, 6 * sign), _MONTH: (_WEEK, 2 * sign)}.get(unit.letter, (_DAY, 0))
            )
        ends = [
            self._unit(unit.letter, sign * n) for n in ((2, 6) if amount.letter == "f" else (amount.value,))
        ]
        return min(ends)[0], max(ends)[1]

    def stretch(self) -> Days:
        """Return the days of "the last 3 weeks", which start or end today. "A few" are five."""
        shift, amount, unit = self.tokens
        length = (amount.value or 5) * {_DAY: 1, _WEEK: 7, _MONTH: 31, "y": 366}[unit.letter]
        if shift.value > 0:
            return self.today, self.today + timedelta(length)
        return self.today - timedelta(length), self.today

    def month(self) -> Days:
        month = self._values("Mn")[0]
        if not 1 <= month <= 12:
            raise ValueError("no such month")
        return self._yearly(lambda year: _months(year, month))

    def season(self) -> Days:
        start = self._values("Z")[0]
        # In January and February, this winter began last year.
        began_last_year = start == 12 and self.today.month < 3 and self._values("S") == [0]
        return self._yearly(lambda year: _months(year - 1 if began_last_year else year, start, 3))

    def weekday(self) -> Days:
        def in_week(steps: int) -> Days:
            return _one_day(self._unit(_WEEK, steps)[0] + timedelta(self._values("W")[0] - 1))

        shift = next((token for token in self.tokens if token.letter == "S"), None)
        # 上周五 names a week, as "Friday last week" does; "last Friday" is the latest one.
        if shift and (_WEEK in self.letters or shift.value > 0 or not shift.word.isascii()):
            return in_week(shift.value)
        return self._nearest(in_week, shift.value if shift else 0)

    def shifted(self) -> Days:
        if self.letters == _WEEKEND:
            return self._nearest(lambda step: self._unit(_WEEKEND, step))
        return self._unit(self.letters[1], self.tokens[0].value)

    def year(self) -> Days:
        return _months(self.tokens[0].value, 1, 12)

    def near(self) -> Days:
        return self._unit(_DAY, self.tokens[0].value)

    def alone(self) -> Days:
        """Return the nearest day for a time that names none."""
        at = self.found.start()
        unclear = self.letters == "n:n" and self.found.string[at - 1 : at] not in ("@", "p")
        if self.time is None or (self.letters == "nh" and self.tokens[0].word == "一"):
            raise ValueError("快一点 is no time")
        if unclear and (len(self.tokens[-1].word) != 2 or not self.prefers_future):
            raise ValueError("a ratio or a line number")
        passed = self.time <= self.now.time()
        return self._unit(_DAY, (1 if passed else 0) if self.prefers_future else (0 if passed else -1))
