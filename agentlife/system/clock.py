"""The clock is passed in. Its time zone is the user's, and decides which day a moment belongs to."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, timezone

Clock = Callable[[], datetime]

_FIRST_YEAR = 1970
"""Windows knows no local time before it."""
_DAY = re.compile(r"(?<!\d)(\d{4})[-/._年]?(\d\d?)[-/._月](\d\d?)(?!\d)|^(\d{4})(\d\d)(\d\d)$")


def system_clock() -> datetime:
    return datetime.now().astimezone()


def is_system_time(now: datetime) -> bool:
    """The system clock only carries today's offset, but the system knows the one in force on any other day."""
    is_fixed = isinstance(now.tzinfo, timezone) and now.year > _FIRST_YEAR
    return is_fixed and now.utcoffset() == now.astimezone().utcoffset()


def parse_time(text: str, now: datetime) -> datetime:
    """An ISO time, its date in any year-first spelling; without an offset, in the clock's zone. Raises ValueError."""
    text = text.strip()
    if (day := find_day(text)) and (spelled := _DAY.match(text)):
        text = day.isoformat() + re.sub(
            r"^日?[T ]*(\d\d?)(?=:)", lambda hour: f"T{hour[1]:0>2}", text[spelled.end() :]
        )
    moment = datetime.fromisoformat(text.removesuffix("日"))
    if moment.tzinfo:
        return moment
    is_known = is_system_time(now) and moment.year > _FIRST_YEAR
    return moment.astimezone() if is_known else moment.replace(tzinfo=now.tzinfo)


def find_day(text: str) -> date | None:
    """The first year-first date in a text, however it is spelled: 2026-11-03, 2026/11/3, 2026年11月3日."""
    found = _DAY.search(text)
    try:
        return date(*(int(part) for part in found.groups() if part)) if found else None
    except ValueError:
        return None
