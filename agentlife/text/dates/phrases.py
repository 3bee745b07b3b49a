"""The grammar of dates, over the letters of `words`, and the days that each of its phrases means."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Literal, NamedTuple

from agentlife.text.dates.words import Token

Prefer = Literal["past", "future"]
Days = tuple[date, date]


class Span(NamedTuple):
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


_SECONDS = {"0": 1, "1": 60, "2": 3600}
_YEAR = "(?:Yy?|Sy)"
_LAPSE = r"(?:n\.n|nH?|[fH])[012](?:&?n[01]|H(?![0-6y]))*"
GRAMMAR = {
    "numeric": r"Y-n-n|Y/n/n|Y\.n\.n|n/n/Y|n\.n\.Y",
    "day_of_month": rf"(?:{_YEAR}?nm|S[6m])n(?:d|(?![1-6yh:]))"
    rf"|(?:W,?)?(?:M\.?[no](?![1-6yA:])|[no]M)(?:,?{_YEAR})?",
    "day_only": r"(?<=p)o(?![1-6y])",
    "lapse": rf"{_LAPSE}[<>]|i{_LAPSE}",
    "counted": r"[nfH][3-6y][<>]|i[nfH][3-6y]",
    "stretch": r"S[nf][346y]",
    "month": rf"{_YEAR}?nm|M,?{_YEAR}|S?M",
    "season": rf"{_YEAR}Z|Z{_YEAR}|SZ|(?<=[pi])Z",
    "weekday": r"S4,?p?W|WS4|S?W",
    "shifted": r"S[456my]|(?<=p)5",
    "year": r"Yy|(?<=[pi])Y",
    "near": r"D",
}
_CLOCK = r"QnA?(?![0-6y])|n(?::n)?A|P?nh(?:H|n(?!:n|[hm])1?)?|P?n:n"
_CLOCK_AFTER = rf"[,i]?P?@n(?::n|h)?A?(?![1-6y])|,?@?(?:{_CLOCK})|[@i]?P"


@cache
def grammar() -> re.Pattern[str]:
    days = "|".join(f"(?P<{name}>{pattern})" for name, pattern in GRAMMAR.items())
    return re.compile(
        rf"(?:(?P<before>@?(?:{_CLOCK})|@n),?p?)?(?:{days})(?P<after>{_CLOCK_AFTER})?|(?P<alone>{_CLOCK}|@P)"
    )


def _months(year: int, month: int, count: int = 1) -> Days:
    """`month` may lie outside 1 to 12."""
    first, after = (date(year + (at - 1) // 12, (at - 1) % 12 + 1, 1) for at in (month, month + count))
    return first, after - timedelta(1)


class Phrase:
    """One match of the grammar. Each name in the grammar has its method here."""

    def __init__(self, found: re.Match[str], tokens: list[Token], now: datetime, prefer: Prefer) -> None:
        self.found, self.all, self.now, self.today = found, tokens, now, now.date()
        self.forward = prefer == "future"
        self.kind = next((name for name in GRAMMAR if found[name]), "alone")
        self.tokens = tokens[slice(*found.span(self.kind))]
        self.letters: str = found[self.kind]
        self.time: time | None = None
        self.part = ""

    def span(self) -> Span | None:
        try:
            for name in ("before", "after", "alone"):
                if self.found[name]:
                    self.time = self.time or self._clock(self.all[slice(*self.found.span(name))])
            first, last = getattr(self, self.kind)()
        except (ValueError, OverflowError):
            return None
        start, end = self.all[self.found.start()].start, self.all[self.found.end() - 1].end
        return Span(start, end, first, last, self.time, self.kind != "alone", self.part)

    def _values(self, letters: str) -> list[int]:
        return [token.value for token in self.tokens if token.letter in letters]

    def _clock(self, tokens: list[Token]) -> time:
        numbers = [token.value for token in tokens if token.letter == "n"]
        around = self.all[self.found.start() : self.found.end()]
        part = next((token.value for token in reversed(around) if token.letter in "PA"), None)
        if not numbers:
            self.part = tokens[-1].word
            return time(part or 0)
        hour, minute, *_ = *numbers, 30 if any(token.letter == "H" for token in tokens) else 0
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
        """The nearest recurrence on the preferred side. "Last" and "next" skip the present one."""
        options = []
        for step in range(-4, 5):
            try:
                options.append(days(step))
            except ValueError:
                continue
        if shift > 0 or (self.forward and not shift):
            return min(days for days in options if (days[0] > self.today if shift else days[1] >= self.today))
        return max(days for days in options if (days[1] < self.today if shift else days[0] <= self.today))

    def _yearly(self, days: Callable[[int], Days]) -> Days:
        if years := self._values("Y"):
            return days(years[0])
        shifts = self._values("S")
        if "Sy" in self.letters or shifts == [0]:
            return days(self.today.year + shifts[0])
        return self._nearest(lambda step: days(self.today.year + step), sum(shifts))

    def _unit(self, unit: str, steps: int) -> Days:
        if unit == "3":
            return self.today + timedelta(steps), self.today + timedelta(steps)
        if unit in "45":
            monday = self.today + timedelta(7 * steps - self.today.weekday())
            return monday + timedelta(5 if unit == "5" else 0), monday + timedelta(6)
        if unit == "y":
            return _months(self.today.year + steps, 1, 12)
        return _months(self.today.year, self.today.month + steps)

    def numeric(self) -> Days:
        first, second = self._values("n")
        day_first = self.letters[0] == "n" and (first > 12 or "." in self.letters)
        day = date(self._values("Y")[0], *((second, first) if day_first else (first, second)))
        return day, day

    def day_of_month(self) -> Days:
        *months, day = self._values("M") + self._values("no")
        if months:
            return self._yearly(lambda year: (date(year, months[0], day),) * 2)
        return (self._unit("6", self._values("S")[0])[0].replace(day=day),) * 2

    def day_only(self) -> Days:
        if self.found.string[self.found.end() : self.found.end() + 1] == "x":
            raise ValueError("an ordinal before a noun, as in 'on the 3rd floor'")
        return self._nearest(lambda step: (self._unit("6", step)[0].replace(day=self.tokens[0].value),) * 2)

    def _sign(self) -> int:
        if self.letters[0] == "i" and not self.forward:
            raise ValueError("in the past, 'in three days' is how long it took")
        return -1 if "<" in self.letters else 1

    def lapse(self) -> Days:
        """Hours, minutes and seconds. A half at the end is half of the unit before it."""
        seconds, amount, unit = 0.0, 0.0, 0
        for before, token in zip(f" {self.letters}", self.tokens, strict=False):
            if token.letter in _SECONDS:
                unit = _SECONDS[token.letter]
                seconds, amount = seconds + amount * unit, 0
            elif before == ".":
                amount += token.value / 10 ** len(token.word)
            else:
                amount += {"H": 0.5, "f": 3}.get(token.letter, token.value)
        moment = self.now + timedelta(seconds=self._sign() * (seconds + amount * unit))
        self.time = moment.time().replace(microsecond=0)
        return moment.date(), moment.date()

    def counted(self) -> Days:
        amount, unit = (token for token in self.tokens if token.letter not in "i<>")
        sign = self._sign()
        if amount.letter == "H":
            return self._unit(*{"y": ("6", 6 * sign), "6": ("4", 2 * sign)}.get(unit.letter, ("3", 0)))
        ends = [
            self._unit(unit.letter, sign * n) for n in ((2, 6) if amount.letter == "f" else (amount.value,))
        ]
        return min(ends)[0], max(ends)[1]

    def stretch(self) -> Days:
        shift, amount, unit = self.tokens
        length = (amount.value or 5) * {"3": 1, "4": 7, "6": 31, "y": 366}[unit.letter]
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
        late = start == 12 and self.today.month < 3 and self._values("S") == [0]
        return self._yearly(lambda year: _months(year - late, start, 3))

    def weekday(self) -> Days:
        def in_week(steps: int) -> Days:
            return (self._unit("4", steps)[0] + timedelta(self._values("W")[0] - 1),) * 2

        shift = next((token for token in self.tokens if token.letter == "S"), None)
        # 上周五 names a week, as "Friday last week" does; "last Friday" is the latest one.
        if shift and ("4" in self.letters or shift.value > 0 or not shift.word.isascii()):
            return in_week(shift.value)
        return self._nearest(in_week, shift.value if shift else 0)

    def shifted(self) -> Days:
        if self.letters == "5":
            return self._nearest(lambda step: self._unit("5", step))
        return self._unit(self.letters[1], self.tokens[0].value)

    def year(self) -> Days:
        return _months(self.tokens[0].value, 1, 12)

    def near(self) -> Days:
        return self._unit("3", self.tokens[0].value)

    def alone(self) -> Days:
        """A time with no day."""
        at = self.found.start()
        unclear = self.letters == "n:n" and self.found.string[at - 1 : at] not in ("@", "p")
        if self.time is None or (self.letters == "nh" and self.tokens[0].word == "一"):
            raise ValueError("快一点 is no time")
        if unclear and (len(self.tokens[-1].word) != 2 or not self.forward):
            raise ValueError("a ratio or a line number")
        passed = self.time <= self.now.time()
        return self._unit("3", int(passed) if self.forward else int(passed) - 1)
