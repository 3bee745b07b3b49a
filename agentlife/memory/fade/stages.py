"""The stage of fading that a record has on a given day. These are pure functions of its stamp."""

from __future__ import annotations

from datetime import date, timedelta
from functools import lru_cache
from math import log2

from agentlife.search.word_patterns import word_pattern
from agentlife.store.records import STAGES, Page, Record, Stage
from agentlife.system.clock import find_day
from agentlife.text.language import Language

_STEP_DAYS = (14, 60, 180, 540)
"""From the latest mention to each step, at importance 50."""
_LAST_YEAR = 9000
"""A later start could put a step past the last date that Python has."""
_LASTING_IMPORTANCE = 90
_PASSING_CLAIMS = ("", "likes", "dislikes", "plan")
"""A memory with any other claim never fades."""


def last_mention(record: Record) -> date | None:
    return _latest(record.day, record.last_seen)


@lru_cache(maxsize=4096)
def _latest(*days: str) -> date | None:
    return max(filter(None, map(find_day, days)), default=None)


def step_days(record: Record, pace: float = 1.0) -> list[date]:
    """Return the days on which a record becomes clear, hazy, an impression and archived, if nobody mentions it."""
    start = last_mention(record)
    if not start or start.year > _LAST_YEAR:
        return []
    weight = min(100, max(0, record.importance)) + min(100, abs(record.feeling)) / 4
    return _step_days(start, weight, min(64, max(1, record.mentions)), pace)


@lru_cache(maxsize=4096)
def _step_days(start: date, weight: float, mentions: int, pace: float) -> list[date]:
    # Twenty points of weight double each span, and so do four mentions.
    stretch = 2 ** ((weight - 50) / 20) * (1 + log2(mentions) / 2) / pace
    days = 0
    found = []
    for usual in _STEP_DAYS:
        days = max(days + 1, round(usual * stretch))
        found.append(start + timedelta(days))
    return found


def stage_on(day: date, record: Record, pace: float = 1.0) -> Stage:
    """Return the stage that a record has reached by this day, if nobody mentions it."""
    return STAGES[sum(step <= day for step in step_days(record, pace))]


def next_step(record: Record, pace: float = 1.0) -> tuple[date, Stage] | None:
    """Return the record's next stage, with the day on which it is due."""
    ahead = list(zip(step_days(record, pace), STAGES[1:], strict=False))[STAGES.index(record.stage) :]
    return ahead[0] if ahead else None


def lapse_day(record: Record) -> date | None:
    """Return the day after a plan's, when it goes straight to the archive. Until then it stays vivid."""
    due = find_day(record.due) if record.kind == "memory" else None
    is_kept = record.pinned or record.overrules or record.is_by_person or record.path.lower() == "core.md"
    return due + timedelta(1) if due and due < date.max and not is_kept else None


def mentioned_since_fading(record: Record) -> bool:
    seen, faded = find_day(record.last_seen), find_day(record.faded_on)
    return bool(seen and faded and seen >= faded)


def is_wanted_back(record: Record) -> bool:
    """Return whether a faded line should get its full wording back.

    That is after a new mention, or once a person has pinned it, moved it to `core.md` or removed its marker.
    """
    if record.stage == "vivid":
        return bool(record.faded_on) and not (record.typed or mentioned_since_fading(record))
    is_kept = not record.archive_part and (record.pinned or record.path.lower() == "core.md")
    return is_kept or mentioned_since_fading(record)


def why_lasting(full: Record, record: Record, page: Page, language: Language) -> str:
    """Return why a record never fades, as a key under `fading.lasting`. It is empty if the record does fade."""
    fade_setting = str(page.header.get("fade")).lower()
    if record.kind not in ("memory", "reading") or (record.kind == "reading" and not record.day):
        return "instruction" if record.kind == "instruction" else "kind"
    if record.pinned:
        return "pinned"
    if page.path.lower() == "core.md":
        return "core"
    if fade_setting in ("false", "no", "off") or record.done is False:
        return "file" if record.done is None else "task"
    if record.is_by_person and (fade_setting not in ("true", "yes", "on") or record.end > record.line):
        return "typed"
    if record.importance >= _LASTING_IMPORTANCE:
        return "important"
    if record.kind == "memory" and (
        record.claims.partition("=")[0].rstrip("!") not in _PASSING_CLAIMS
        or (record.project and record.author == "model")  # A vague command or decision is of no use.
        or record.overrules  # Once it had faded away, the line that it outranks would hold again.
        or word_pattern(language, "fading.vital").found_in(full.text)
    ):
        return "vital"
    return ""
