"""Public holidays and working days."""

from __future__ import annotations

import re
from datetime import date
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct

from agentlife.errors import Problem
from agentlife.prompt.line import PromptLine
from agentlife.store.home import Home
from agentlife.store.local_files import JsonFile

if TYPE_CHECKING:
    from holidays import HolidayBase

_SATURDAY, _SUNDAY = 5, 6


@lru_cache(maxsize=16)
def _calendar(region: str, year: int, language: str = "en_US") -> HolidayBase | None:
    """Return a region's holidays in this year and the next, or None if the region is not known."""
    if not region:
        return None
    from holidays import country_holidays  # noqa: PLC0415 (slow to load)

    country, _, part = _country_code(region.strip()).upper().partition("-")
    try:
        return country_holidays(country, part or None, (year, year + 1), language=language)
    except NotImplementedError:
        return None


def _country_code(region: str) -> str:
    """Return the code of a country that is given by its name, in either language. A code stays as it is."""
    if re.fullmatch(r"[A-Za-z]{2,3}(-.*)?", region):
        return region
    from babel import Locale  # noqa: PLC0415 (slow to load)

    names = (Locale.parse(locale).territories.items() for locale in ("en", "zh", "zh_Hant"))
    return next((code for code, name in chain(*names) if name.lower() == region.lower()), region)


def unknown_region(region: str, year: int) -> Problem | None:
    """Return the problem to report if no holidays are known for this region."""
    return None if _calendar(region, year) else Problem.of("life.no_holidays", region=region)


def is_working_day(day: date, region: str) -> bool:
    """Return whether people work on a day, make-up days included. With no known region, Monday to Friday."""
    if (calendar := _calendar(region, day.year)) is None:
        return day.weekday() < _SATURDAY
    # Where only Sunday is a rest day by law, as in Hong Kong, offices close on Saturday too.
    return calendar.is_working_day(day) and not (calendar.weekend == {_SUNDAY} and day.weekday() == _SATURDAY)


def lacks_make_up_days(region: str, year: int) -> bool:
    """Return whether `holidays` lacks China's make-up days for a year. They are announced the autumn before."""
    calendar = _calendar(region, year)
    if calendar is None or calendar.country not in ("CN", "CHN"):
        return False
    return not any(day.year == year and day.month < 12 for day in calendar.weekend_workdays)


class _HolidayTable(Struct):
    """The content of `holidays.json`."""

    made_for: tuple[str, str, int] = ("", "", 0)
    """The region, the language's code and the year."""
    days: dict[date, str] = {}


class Holidays:
    """Names today's holiday in a block. A tick looks them up ahead, so that no prompt has to load `holidays`."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._table = JsonFile(home.local / "holidays.json", _HolidayTable)

    def tick(self) -> None:
        """Write the table anew if the region, the language or the year has changed."""
        made_for = self.home.settings.life.holidays, self.home.language.code, self.home.now().year
        if (table := self._current()) and table.made_for == made_for:
            return
        region, code, year = made_for
        if days := dict(_calendar(region, year, "zh_CN" if code == "zh" else "en_US") or {}):
            self._table.write(_HolidayTable(made_for, days))

    def prompt_lines(self) -> list[PromptLine]:
        table = self._current()
        name = table and table.days.get(self.home.now().date())
        text = self.home.language.say("life.holiday", name=name)
        return [PromptLine("holiday", "now", text, "life.why.holiday")] if name else []

    def problems(self) -> list[Problem]:
        if self._current():
            return []
        problem = unknown_region(self.home.settings.life.holidays, self.home.now().year)
        return [problem] if problem else []

    def _current(self) -> _HolidayTable | None:
        """Return the saved table, if it is for the region in the settings."""
        table = self._table.read()
        return table if table.days and table.made_for[0] == self.home.settings.life.holidays else None
