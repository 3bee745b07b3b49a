"""The clock is passed in. Its time zone is the user's, and decides which day a time belongs to."""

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
    """Return whether a time is in the system's zone.

    The system clock only carries today's offset, but then the system knows the one in force on any other day.
    """
    is_fixed = isinstance(now.tzinfo, timezone) and now.year > _FIRST_YEAR
    return is_fixed and now.utcoffset() == now.astimezone().utcoffset()


def parse_time(text: str, now: datetime) -> datetime:
    """Read an ISO time, whose date may be in any year-first spelling. Raise ValueError if it is none.

    A time without an offset is in the zone of `now`.
    """
    text = text.strip()
    day = find_day(text)
    if day and (written_day := _DAY.match(text)):
        rest = text[written_day.end() :]
        text = day.isoformat() + re.sub(r"^日?[T ]*(\d\d?)(?=:)", lambda hour: f"T{hour[1]:0>2}", rest)
    parsed = datetime.fromisoformat(text.removesuffix("日"))
    if parsed.tzinfo:
        return parsed
    is_known = is_system_time(now) and parsed.year > _FIRST_YEAR
    return parsed.astimezone() if is_known else parsed.replace(tzinfo=now.tzinfo)


def find_day(text: str) -> date | None:
    """Return the first year-first date in a text, however it is spelled: 2026-11-03, 2026/11/3, 2026年11月3日."""
    found = _DAY.search(text)
    try:
        return date(*(int(part) for part in found.groups() if part)) if found else None
    except ValueError:
        return None
