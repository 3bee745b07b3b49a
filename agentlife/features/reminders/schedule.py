"""When a reminder is due. Times carry no zone: they are by the wall clock of the schedule's zone, or the user's."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from itertools import groupby, takewhile
from typing import Literal

from dateutil import rrule
from dateutil.relativedelta import relativedelta
from msgspec import Struct

from agentlife.features.reminders.lunar_calendar import LunarDate
from agentlife.features.shared.holidays import is_working_day
from agentlife.system.clock import is_system_time

Unit = Literal["minute", "hour", "day", "week", "month", "year"]
WORKING_DAY = 7
"""Stands among the weekdays, of which Monday is 0."""
# Each unit's frequency, and its greatest length.
_UNITS = {
    "minute": (rrule.MINUTELY, timedelta(minutes=1)),
    "hour": (rrule.HOURLY, timedelta(hours=1)),
    "day": (rrule.DAILY, timedelta(1)),
    "week": (rrule.WEEKLY, timedelta(7)),
    "month": (rrule.MONTHLY, timedelta(31)),
    "year": (rrule.YEARLY, timedelta(366)),
}


class Schedule(Struct, frozen=True):
    """One time, or a rule that repeats from `start` on."""

    start: datetime
    unit: Unit | None = None
    """None for a reminder that fires once."""
    step: int = 1
    weekdays: frozenset[int] = frozenset()
    day_of_month: int = 0
    lunar: LunarDate | None = None
    zone: tzinfo | None = None
    region: str = ""
    """Whose working days count, as in `life.holidays`."""
    nth: int | None = None
    """0 for only the first working day of each week or month, -1 for the last."""

    def latest(self, now: datetime) -> datetime | None:
        """Return the last time that it fell due, up to now."""
        return max(takewhile(lambda due: due <= now, self._times(now)), default=None)

    def upcoming(self, now: datetime) -> datetime | None:
        """Return the first time after now at which it falls due."""
        return next((due for due in self._times(now) if due > now), None)

    def wall_time(self, at: datetime) -> datetime:
        """Return what this schedule's clock shows at a given time."""
        return (at.astimezone(self.zone) if self.zone else at).replace(tzinfo=None)

    def users_time(self, due: datetime, now: datetime) -> datetime:
        """Return what the user's clock shows at one of this schedule's times."""
        if not self.zone:
            return due
        users_zone = None if is_system_time(now) else now.tzinfo
        return due.replace(tzinfo=self.zone).astimezone(users_zone).replace(tzinfo=None)

    @property
    def interval(self) -> timedelta | None:
        """The time between two firings, for a rule that counts in minutes or hours."""
        return _UNITS[self.unit][1] * self.step if self.unit in ("minute", "hour") else None

    def _times(self, now: datetime) -> Iterator[datetime]:
        """Return its times in order, from a few before now on."""
        if not self.unit:
            return iter([self.start])
        if self.lunar:
            days = self.lunar.solar_days(max(self.start, now).year - 2)
            times: Iterator[datetime] = (datetime.combine(day, self.start.time()) for day in days)
            return (due for due in times if due >= self.start)
        frequency, length = _UNITS[self.unit]
        # rrule walks from its start, which may be years back. Two periods ago will do.
        passed = max(0, (now - self.start) // (length * self.step) - 2) * self.step
        first = self.start + relativedelta(**{f"{self.unit}s": passed})  # type: ignore[arg-type]
        rule = rrule.rrule(frequency, first, self.step, wkst=rrule.MO)  # type: ignore[arg-type]
        if WORKING_DAY in self.weekdays:
            # From a period earlier, so that the present one is whole.
            times = filter(self._is_one_of_its_days, rule.replace(dtstart=first - length, byweekday=range(7)))
            if self.nth is not None:
                times = ([*period][self.nth] for _, period in groupby(times, self._period))
            return (due for due in times if due >= first)
        if self.unit in ("month", "year"):
            # The earlier of that day and the last one, so that short months are not skipped.
            day = self.day_of_month or self.start.day
            month = self.start.month if self.unit == "year" else None
            rule = rule.replace(bymonth=month, bymonthday=(day, -1), bysetpos=1)
        return iter(rule.replace(byweekday=self.weekdays) if self.weekdays else rule)

    def _period(self, due: datetime) -> int:
        """Return a number for its month or week. A Sunday that is worked opens the week."""
        return due.month if self.unit == "month" else due.toordinal() // 7

    def _is_one_of_its_days(self, due: datetime) -> bool:
        return due.weekday() in self.weekdays or is_working_day(due.date(), self.region)
