"""Days as people type them on a command line."""

from __future__ import annotations

import re
from datetime import date, timedelta

import click

from agentlife.hosting import find_dates, find_day, parse_time
from agentlife.hosts.cli.common import Run

_HOURS = {"h": 1, "d": 24, "w": 168, "m": 720, "y": 8760}


def stretch(run: Run, text: str) -> tuple[date, date]:
    """Return the first and last day of a date, "last week" or "7d". A time of day is kept."""
    now = run.agent.home.now()
    try:
        if ago := re.fullmatch(r"(\d{1,4}) ?([hdwmy]?)", text.strip().lower()):
            return (moment := now - timedelta(hours=int(ago[1]) * _HOURS[ago[2] or "d"])), moment
        if day := find_day(text):
            return (named := parse_time(text, now) if ":" in text else day), named
        span = find_dates(text, now, run.language, prefer="past")[0]
    except (ValueError, OverflowError, IndexError) as error:
        raise click.BadParameter(run.say("cli.bad_day", text=text)) from error
    return span.first, span.last


def days(run: Run, text: str) -> tuple[date, date]:
    first, last = (date(day.year, day.month, day.day) for day in stretch(run, text))
    return first, last
