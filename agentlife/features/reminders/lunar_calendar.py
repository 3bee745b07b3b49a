"""Dates of the Chinese lunar calendar, and the solar days that they fall on."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from borax.calendars import lunardate

YEARS = range(1900, 2101)
"""The lunar years that `borax` knows."""


class LunarDate(NamedTuple):
    """One or more days of a lunar month, in no particular year."""

    month: int
    """0 for every month."""
    days: tuple[int, ...]
    is_leap: bool = False

    def solar_days(self, since_year: int) -> Iterator[date]:
        """Yield its days in order, from a lunar year on."""
        for year in range(max(since_year, YEARS.start), YEARS.stop):
            yield from self.in_year(year)

    def in_year(self, year: int) -> Iterator[date]:
        """Yield its days in a lunar year.

        As is the custom, a short month's 29th stands in for the 30th, and the plain month for a leap month that the
        year lacks.
        """

        is_leap = self.is_leap and lunardate.LCalendars.leap_month(year) == self.month
        first = lunardate.LunarDate(year, 1, 1).to_solar_date()
        for month, length, leap in lunardate.LCalendars.iter_year_month(year):
            if not self.month or (month, leap) == (self.month, is_leap):
                yield from sorted({first + timedelta(min(day, length) - 1) for day in self.days})
            first += timedelta(length)
