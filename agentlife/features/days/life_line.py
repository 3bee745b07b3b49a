"""The life line of one day. It follows from that day's log alone, so no later setting or tick changes it."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from agentlife.memory.view import Library
from agentlife.store.records import Record
from agentlife.text.language import Language

_SAME_TALK = timedelta(minutes=10)
_GAP = timedelta(minutes=45)
Timed = tuple[datetime, Record]


class Block(Struct):
    start: datetime
    end: datetime
    kind: str
    """`talk`, `gap`, or a deed."""
    text: str
    evidence: list[str]


def hours(stretch: dict[str, Any]) -> str:
    return "–".join(dict.fromkeys(stretch[end][11:16] for end in ("start", "end")))


def evidence(library: Library, event: Record) -> list[Record]:
    """What an event rests on. A dream may be spoken of, but shows nothing."""
    return [source for source in map(library.get, event.sources) if source and source.kind != "dream"]


def life_line(library: Library, day: str) -> list[Block]:
    logged = [
        (at, record)
        for record in library.store.day(day)
        if record.kind in ("turn", "action") and record.time and (at := record.at)
        if library.standing(record) != "forgotten"
    ]
    logged.sort(key=lambda timed: timed[0])
    talk = [(at, r) for at, r in logged if r.kind == "turn" or r.action == "tools"]
    blocks = [_talk(run, library.home.language) for run in _runs(talk)]
    blocks += [
        Block(at, at, r.action, r.text, [r.id, *(source.id for source in evidence(library, r))])
        for at, r in logged
        if r.kind == "action" and r.action != "tools"
    ]
    for block in blocks:
        block.text = library.home.mask(block.text).text
    return list(_with_gaps(sorted(blocks, key=lambda block: block.start), library.home.language))


def _runs(talk: list[Timed]) -> list[list[Timed]]:
    runs: list[list[Timed]] = []
    for at, record in talk:
        if not runs or at - runs[-1][-1][0] > _SAME_TALK:
            runs.append([])
        runs[-1].append((at, record))
    return runs


def _talk(run: list[Timed], language: Language) -> Block:
    records = [record for _, record in run]
    text = language.say("life.line.talk", count=sum(record.kind == "turn" for record in records))
    if tools := dict.fromkeys(name for r in records if r.kind == "action" for name in r.text.split(", ")):
        text += language.say("life.line.tools", names=", ".join(tools))
    return Block(run[0][0], run[-1][0], "talk", text, [record.id for record in records])


def _with_gaps(blocks: list[Block], language: Language) -> Iterator[Block]:
    end = None
    for block in blocks:
        if end and block.start - end >= _GAP:
            yield Block(end, block.start, "gap", language.say("life.line.gap"), [])
        end = max(end or block.end, block.end)
        yield block
