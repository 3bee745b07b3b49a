"""Reading a lunar date or festival from a reminder's words."""

from __future__ import annotations

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from borax.calendars import lunardate

from agentlife.errors import AgentlifeError
from agentlife.features.reminders.lunar_calendar import YEARS, LunarDate
from agentlife.features.reminders.schedule import Schedule, Unit
from agentlife.features.reminders.when_words import EDGES, ReminderWords
from agentlife.text.dates import read_number
from agentlife.text.language import Language

_TODAY = "今天"
"""Understood beside either language, and no longer than any lunar date."""


class LunarPhrase(NamedTuple):
    """A lunar date or festival, and where it stands in the line."""

    start: int
    end: int
    lunar_date: LunarDate
    is_sure: bool
    """False for words that may name something else, as in 中秋晚会 or 初三家长会."""
    repeats: bool
    year: int
    """0 if none is named by its number."""
    years_ahead: int | None
    """0 for "this year", 1 for "next year"."""

    @property
    def unit(self) -> Unit:
        return "year" if self.lunar_date.month else "month"

    def next_day(self, today: date) -> date:
        """Return the one day that it means, which lies ahead unless its year was given."""

        if (self.year or today.year) not in YEARS[1:-2]:
            raise AgentlifeError("reminders.unclear")
        present = lunardate.LunarDate.from_solar(today).year
        years = [self.year] if self.year else [present, present + 1]
        if self.years_ahead is not None:
            # Between the two new years, "this year" may be either.
            years = [present + self.years_ahead, today.year + self.years_ahead]
        if self.lunar_date.is_leap:
            years = [year for year in years if lunardate.LCalendars.leap_month(year) == self.lunar_date.month]
        days = [day for year in years for day in self.lunar_date.in_year(year)]
        ahead = [day for day in days if day >= today]
        if self.lunar_date.is_leap and not (ahead or (days and self.year)):
            raise AgentlifeError("reminders.no_leap_month", month=self.lunar_date.month)
        if len(self.lunar_date.days) > 1:
            raise AgentlifeError("reminders.unclear")
        return ahead[0] if ahead else days[-1]


def take_lunar(words: ReminderWords, repeat: Schedule | None) -> LunarPhrase | None:
    """Take a lunar date that tells when, and leave "today" in its place, for a time to stand beside."""
    # "Every month" is put back, since its day may be the lunar one.
    text = words.folded if repeat and repeat.unit == "month" else words.unread
    if not (phrase := _find(text, words.language)):
        return None
    before, after = words.unread[: phrase.start], words.unread[phrase.end :]
    is_timed = any(span.time and not span.start for span in words.spans(_TODAY + after))
    is_first = not before.strip(EDGES) or before.endswith(" on ")
    if not (phrase.is_sure or is_timed or is_first):
        return None
    is_dated = any(span.names_day and span.first == span.last for span in words.spans(before))
    if (is_dated or (repeat and repeat.unit not in ("month", "year"))) and not words.is_time_only:
        return None
    if not (phrase.is_sure or is_timed or words.is_time_only) and any(
        s.names_day for s in words.spans(after)
    ):
        return None  # As in 春节车票 明天10点开抢.
    is_part_of_word = not (phrase.is_sure or is_timed) and after[:1].isalpha()
    is_shifted = words.matches_at("reminders.lunar.shifts", after, 0)
    is_other_rule = repeat and (repeat.step, repeat.unit) != (1, phrase.unit)
    if is_dated or is_part_of_word or is_shifted or is_other_rule:
        raise AgentlifeError("reminders.unclear")
    words.take(phrase.start, phrase.end)
    words.unread = words.unread[: phrase.end - len(_TODAY)] + _TODAY + after
    return phrase


@lru_cache(maxsize=4)
def _patterns(language: Language) -> list[re.Pattern[str]]:
    # In reverse order, a name comes before its own beginning.
    festivals = "|".join(sorted(language.table("reminders.lunar.festivals"), reverse=True))
    parts = language.table("reminders.lunar.parts") | {"festival": festivals}
    return [
        re.compile(re.sub(r"\{([a-z]+)\}", lambda name: f"(?:{parts[name[1]]})", pattern))
        for pattern in language.words("reminders.lunar.dates")
    ]


def _find(text: str, language: Language) -> LunarPhrase | None:
    """Return the first lunar date or festival in a folded text."""
    candidates = (found for pattern in _patterns(language) if (found := pattern.search(text)))
    if not (found := min(candidates, key=lambda found: (found.start(), -found.end()), default=None)):
        return None
    said = found.groupdict(default="")
    if festival := said.get("festival"):
        month, *days = language.table("reminders.lunar.festivals")[festival]
    else:
        month = _number(said["month"], 12, language) if said.get("month") else 0
        named = re.findall(language.table("reminders.lunar.parts")["day"], said["days"])
        days = [_number(day, 30, language) for day in named]
    year = said.get("year", "")
    return LunarPhrase(
        start=found.start(),
        end=found.end(),
        lunar_date=LunarDate(month, tuple(days), is_leap=bool(said.get("leap"))),
        is_sure=bool(said.get("mark") or said.get("month") or said.get("every")),
        repeats=bool(said.get("every")),
        year=read_number(year.rstrip("年"), language) or 0,
        years_ahead=language.table("reminders.lunar.years").get(year),
    )


def _number(word: str, most: int, language: Language) -> int:
    """Return the number of a lunar month or day, such as 腊 or 廿三. Raise if it is above `most`."""
    for name, plain in language.table("reminders.lunar.numbers").items():
        word = word.replace(name, plain)
    if not (number := read_number(word, language)) or number > most:
        raise AgentlifeError("reminders.unclear")
    return number
