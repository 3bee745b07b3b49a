"""The life line: what happened on a day, in order.

It follows from that day's log alone, so no later setting or tick changes it.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import accumulate

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.days.body import body_of
from agentlife.features.shared.rhythm import Rhythm
from agentlife.memory.view import MemoryView
from agentlife.results.features import Activity, Day, Stretch
from agentlife.store.records import Record
from agentlife.text.language import Language
from agentlife.text.strings import clip

_SAME_TALK = timedelta(minutes=10)
_GAP = timedelta(minutes=45)
_EARLIEST_DAY = date(1971, 1, 1)
_MOST_DAYS = 7
_ANSWER_LIMIT = 4000
_MARGIN = 40
"""Characters for a day's date and for the count of lines left out."""
_LINE_LENGTH = 160
_MOST_IDS = 4
_TimedRecord = tuple[datetime, Record]


def evidence(view: MemoryView, event: Record) -> list[Record]:
    """Return the records that an event rests on. A dream may be spoken of, but is never evidence."""
    return [source for source in map(view.get, event.sources) if source and source.kind != "dream"]


def recent_days(rhythm: Rhythm, count: int, last: date | None = None) -> list[Day]:
    """Return this many days, the newest first, from today unless `last` is given."""
    last = last or rhythm.home.now().date()
    return [_one_day(rhythm, last - timedelta(back)) for back in range(count)]


def days_as_text(rhythm: Rhythm, count: int, last: date | None) -> str:
    """Return `recent_days` for the model. A day that does not fit loses its earliest lines."""
    say = rhythm.home.language.say
    today = rhythm.home.now().date()
    if last and not _EARLIEST_DAY <= last <= today:
        raise AgentlifeError("life.not_past", today=today)
    days = recent_days(rhythm, min(max(1, count), _MOST_DAYS), last)
    is_single = len(days) == 1
    text = ""
    for number, day in enumerate(days):
        head = day.day if day.blocks else f"{day.day}: {say('life.line.empty')}"
        foot = [day.body.text] if day.body and is_single else []
        lines = [
            _line(activity, _MOST_IDS if is_single else 1) for activity in day.blocks if activity.evidence
        ]
        # Each day gets its share of what is left, so that a busy one does not push the others out.
        budget = (_ANSWER_LIMIT - len(text)) // (len(days) - number) - _MARGIN - len("".join(foot))
        sizes = accumulate(len(line) + 1 for line in reversed(lines))
        if left_out := sum(size > budget for size in sizes):
            lines[:left_out] = [say("life.line.earlier", count=left_out)]
        text += "\n".join([head, *lines, *foot]) + "\n"
    return text.rstrip()


def _line(activity: Activity, most_ids: int) -> str:
    ids = activity.evidence[: 1 if activity.kind == "talk" else most_ids]
    return " ".join([activity.hours, clip(activity.text, _LINE_LENGTH), *(f"[{cited}]" for cited in ids)])


def _one_day(rhythm: Rhythm, day: date) -> Day:
    now = rhythm.home.now()
    body = body_of(rhythm.view.store)
    first = datetime.combine(day, time(), now.tzinfo)
    last = first + timedelta(days=1, seconds=-1)
    offline = (Stretch(max(start, first), min(end, last)) for start, end in rhythm.offline_intervals())
    return Day(
        day=day.isoformat(),
        closed=day < now.date(),
        blocks=_activities(rhythm.view, day.isoformat()),
        offline=[stretch for stretch in offline if stretch.start < stretch.end],
        body=body.on(day) if body else None,
    )


def _activities(view: MemoryView, day: str) -> list[Activity]:
    """Return a day's talk, actions and the gaps between them, in order and masked."""
    logged = [
        (at, record)
        for record in view.store.day(day)
        if record.kind in ("turn", "action") and record.time and (at := record.at)
        if view.status(record) != "forgotten"
    ]
    logged.sort(key=lambda timed: timed[0])
    talk = [(at, r) for at, r in logged if r.kind == "turn" or r.action == "tools"]
    found = [_talk(run, view.home.language) for run in _runs(talk)]
    found += [
        Activity(at, at, r.action, r.text, [r.id, *(source.id for source in evidence(view, r))])
        for at, r in logged
        if r.kind == "action" and r.action != "tools"
    ]
    found = [replace(activity, text=view.home.mask(activity.text).text) for activity in found]
    return list(_with_gaps(sorted(found, key=lambda activity: activity.start), view.home.language))


def _runs(talk: list[_TimedRecord]) -> list[list[_TimedRecord]]:
    """Split the talk wherever it pauses for long."""
    runs: list[list[_TimedRecord]] = []
    for at, record in talk:
        if not runs or at - runs[-1][-1][0] > _SAME_TALK:
            runs.append([])
        runs[-1].append((at, record))
    return runs


def _talk(run: list[_TimedRecord], language: Language) -> Activity:
    """Return one activity for a run of talk, with its number of turns and the tools that were used."""
    records = [record for _, record in run]
    text = language.say("life.line.talk", count=sum(record.kind == "turn" for record in records))
    if tools := dict.fromkeys(name for r in records if r.kind == "action" for name in r.text.split(", ")):
        text += language.say("life.line.tools", names=", ".join(tools))
    return Activity(run[0][0], run[-1][0], "talk", text, [record.id for record in records])


def _with_gaps(activities: list[Activity], language: Language) -> Iterator[Activity]:
    end = None
    for activity in activities:
        if end and activity.start - end >= _GAP:
            yield Activity(end, activity.start, "gap", language.say("life.line.gap"), [])
        end = max(end or activity.end, activity.end)
        yield activity
