"""The life line of one day. It follows from that day's log alone, so no later setting or tick changes it."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from msgspec.structs import replace

from agentlife.features.days.body import body_of
from agentlife.features.shared.rhythm import Rhythm
from agentlife.memory.view import MemoryView
from agentlife.results.features import Activity, Day, Stretch
from agentlife.store.records import Record
from agentlife.text.language import Language

_SAME_TALK = timedelta(minutes=10)
_GAP = timedelta(minutes=45)
Timed = tuple[datetime, Record]


def evidence(view: MemoryView, event: Record) -> list[Record]:
    """What an event rests on. A dream may be spoken of, but shows nothing."""
    return [source for source in map(view.get, event.sources) if source and source.kind != "dream"]


def recent_days(rhythm: Rhythm, count: int, last: date | None = None) -> list[Day]:
    """Return this many days, the newest first, from today unless `last` is given."""
    last = last or rhythm.home.now().date()
    return [one_day(rhythm, last - timedelta(back)) for back in range(count)]


def one_day(rhythm: Rhythm, day: date) -> Day:
    now, body = rhythm.home.now(), body_of(rhythm.view.store)
    first = datetime.combine(day, time(), now.tzinfo)
    last = first + timedelta(days=1, seconds=-1)
    offline = (Stretch(max(start, first), min(end, last)) for start, end in rhythm.offline())
    return Day(
        day=day.isoformat(),
        closed=day < now.date(),
        blocks=life_line(rhythm.view, day.isoformat()),
        offline=[stretch for stretch in offline if stretch.start < stretch.end],
        body=body.on(day) if body else None,
    )


def life_line(view: MemoryView, day: str) -> list[Activity]:
    logged = [
        (at, record)
        for record in view.store.day(day)
        if record.kind in ("turn", "action") and record.time and (at := record.at)
        if view.status(record) != "forgotten"
    ]
    logged.sort(key=lambda timed: timed[0])
    talk = [(at, r) for at, r in logged if r.kind == "turn" or r.action == "tools"]
    blocks = [_talk(run, view.home.language) for run in _runs(talk)]
    blocks += [
        Activity(at, at, r.action, r.text, [r.id, *(source.id for source in evidence(view, r))])
        for at, r in logged
        if r.kind == "action" and r.action != "tools"
    ]
    blocks = [replace(block, text=view.home.mask(block.text).text) for block in blocks]
    return list(_with_gaps(sorted(blocks, key=lambda block: block.start), view.home.language))


def _runs(talk: list[Timed]) -> list[list[Timed]]:
    runs: list[list[Timed]] = []
    for at, record in talk:
        if not runs or at - runs[-1][-1][0] > _SAME_TALK:
            runs.append([])
        runs[-1].append((at, record))
    return runs


def _talk(run: list[Timed], language: Language) -> Activity:
    records = [record for _, record in run]
    text = language.say("life.line.talk", count=sum(record.kind == "turn" for record in records))
    if tools := dict.fromkeys(name for r in records if r.kind == "action" for name in r.text.split(", ")):
        text += language.say("life.line.tools", names=", ".join(tools))
    return Activity(run[0][0], run[-1][0], "talk", text, [record.id for record in records])


def _with_gaps(blocks: list[Activity], language: Language) -> Iterator[Activity]:
    end = None
    for block in blocks:
        if end and block.start - end >= _GAP:
            yield Activity(end, block.start, "gap", language.say("life.line.gap"), [])
        end = max(end or block.end, block.end)
        yield block
