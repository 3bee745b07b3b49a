"""The reader for plugin-life, which keeps the agent's reading in one SQLite file and the user's facts in another."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from pathlib import PureWindowsPath
from typing import Annotated

from msgspec import Meta, Struct

from agentlife.features.reading.note_file import ReadingHeader
from agentlife.importers.imported_data import ImportedData, ImportedLine, ImportedMood
from agentlife.importers.plugins.bullets import bullets
from agentlife.importers.plugins.database import PluginTables
from agentlife.importers.source import Milliseconds, SourceFolder
from agentlife.store.layout import CORE, INBOX, folded
from agentlife.store.records import STAGES
from agentlife.store.stamp import Stamp
from agentlife.store.state import State
from agentlife.system.clock import find_day
from agentlife.text.strings import clip, has_chinese

_Fraction = Annotated[float, Meta(ge=0, le=1)]
_Minutes = Annotated[int, Meta(ge=0, le=2880)]
_EMOTIONS = {
    "joy": ("happy", 0.28),
    "worry": ("worry", 0.15),
    "sadness": ("sad", 0.1),
    "jealousy": ("jealous", 0.05),
    "boredom": ("bored", 0.18),
    "anger": ("angry", 0.02),
    "surprise": ("surprised", 0.05),
    "curiosity": ("curiosity", 0),
}
"""For each of the plugin's emotions: our name, and its resting value there. Ours rest at 0. Curiosity is a drive."""
_URL_AND_FIRST_PARAGRAPH = re.compile(r"(?m)^<(https?://[^\s<>]+)>[ \t]*\n.*\n\s*(.*)")
_DAYS_KEPT = 14
_FACT_IMPORTANCE = 60
_EXCERPT_LENGTH = 200


class _ReadingEvent(Struct):
    id: int
    ts: Milliseconds
    title: str
    content: str = ""
    feeling: str = ""
    intent: str = ""
    detail: str = ""
    importance: _Fraction = 0.5
    interest: _Fraction = 0.5
    compressed: int = 0
    keep: bool = False
    occurrences: int = 1
    executed: bool = True


class _UserFact(Struct):
    id: int
    ts: Milliseconds
    title: str = ""
    content: str = ""
    degraded: bool = False
    """The plugin kept a clipped message in place of a fact."""
    session: str = ""


class _FactMention(Struct):
    fact_id: int
    ts: Milliseconds


class _BodyDayRow(Struct, rename="camel"):
    day: date
    sleep_minutes: _Minutes
    wake_minutes: _Minutes
    sleep_start: _Minutes
    meal_offsets: Annotated[str, Meta(pattern=r"^\[\d{1,4}(, ?\d{1,4})*\]$")]


class _LifeMood(Struct, rename="camel"):
    tone: str = ""
    dims: dict[str, float] = {}
    at: Milliseconds | None = None
    updated_at: Milliseconds | None = None


def read(source: SourceFolder) -> ImportedData:
    found = ImportedData(user_names=["用户", "The user"])
    for path, text in source.texts("user_profile.md"):
        found.lines += (
            ImportedLine(
                kind="memory",
                ref=f"plugin-life:{words}",
                where=f"{path.name}:{line}",
                text=_without_captain(words),
                at=None,
                path=CORE,
                heading=heading,
            )
            for line, heading, words in bullets(text)
        )
    tables = PluginTables(source)
    for path in source.files("life.db") + source.files("captain.db"):
        tables.load(path)
    found.lines += [*_facts(source, tables), *_readings(source, tables)]
    if body := _body(source, tables):
        found.rhythm["body"] = body
    for path, mood in source.json_files("mood.json", _LifeMood):
        when = mood.updated_at or mood.at
        at = source.time(when) if when else None
        felt = {
            ours: 100 * (mood.dims[old] - rest) for old, (ours, rest) in _EMOTIONS.items() if old in mood.dims
        }
        found.moods.append(ImportedMood(path.name, State(note=mood.tone, noted=at, at=at).with_numbers(felt)))
    for path in source.files("persona.txt"):
        source.leave(path, "personas", "persona_elsewhere")
    for path in source.files("captain_rules.json"):
        source.leave(path, "settings", "word_lists")
    tables.leave_rest()
    source.leave_rest(source.root)
    return found


def _without_captain(text: str) -> str:
    """Replace "captain", which the plugin calls every user and no model here would understand."""
    return text.replace("舰长", "用户" if has_chinese(text.replace("舰长", "")) else "The user")


def _facts(source: SourceFolder, tables: PluginTables) -> Iterator[ImportedLine]:
    facts = list(tables.take("facts", _UserFact, "memories"))
    mentions: dict[int, list[float]] = {fact.id: [] for _, fact in facts}
    for where, mention in tables.take("mentions", _FactMention, "rows"):
        if mention.fact_id in mentions:
            mentions[mention.fact_id].append(mention.ts)
            source.report.count("rows", "brought")
        else:
            source.report.count("rows", "left", where, "deleted_fact")
    for where, fact in facts:
        ref = f"plugin-life:fact:{fact.id}:{fact.ts:.0f}"
        text = fact.content or fact.title
        at = source.time(fact.ts)
        if fact.degraded:
            source.report.count("memories", "untrusted", where, "clipped")
            yield ImportedLine(
                kind="turn", ref=ref, where=where, text=text, at=at, speaker="user", session=fact.session
            )
            continue
        stamp: Stamp = {"importance": _FACT_IMPORTANCE}
        if times := mentions[fact.id]:
            stamp |= {"mentions": len(times) + 1, "last_seen": str(source.time(max(times)).date())}
        yield ImportedLine(
            kind="memory", ref=ref, where=where, text=_without_captain(text), at=at, path=INBOX, stamp=stamp
        )


def _page_of(event: _ReadingEvent) -> tuple[str, str]:
    """Return the address of an event's first page and the name of its saved file, as far as they can be read."""
    url = saved = ""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        detail = json.loads(event.detail)
        url = str(detail["pages"][0]["url"])
        saved = PureWindowsPath(detail["savedFile"]).name
    return url, saved


def _readings(source: SourceFolder, tables: PluginTables) -> Iterator[ImportedLine]:
    """Yield a reading note and an action for each page that the agent read, and a note for each other saved page."""
    saved_pages = {folded(path.name): (path, text) for path, text in source.texts("reading/*.md")}
    for where, event in tables.take("events", _ReadingEvent, "readings"):
        if not event.executed:
            source.report.count("readings", "left", where, "not_done")
            continue
        url, saved = _page_of(event)
        at = source.time(event.ts)
        if saved_pages.pop(folded(saved), None):
            source.report.count("files", "left", f"reading/{saved}", "page_text")
        importance = round(100 * event.importance)
        note = ImportedLine(
            kind="reading",
            ref=f"plugin-life:event:{event.id}:{event.ts:.0f}",
            where=where,
            at=at,
            text=_without_captain("\n".join(dict.fromkeys(filter(None, (event.title, event.content))))),
            pinned=event.keep,
            stage="vivid" if event.keep or event.compressed <= 0 else STAGES[min(3, event.compressed + 1)],
            stamp={"importance": importance, "mentions": event.occurrences}
            if event.occurrences > 1
            else {"importance": importance},
            header=ReadingHeader(
                title=event.title,
                url=url,
                date=str(at.date()),
                intent=event.intent,
                feeling=_without_captain(event.feeling),
                interest=round(100 * event.interest),
                importance=importance,
            ),
        )
        yield note
        yield ImportedLine(
            kind="action",
            ref=note.ref,
            where=where,
            text=source.home.language.say("imports.read"),
            at=at,
            action="read",
            stamp={"sources": [note.id]},
        )
    for path, text in saved_pages.values():
        title = re.match(r"\s*# (.+)", text)
        page = _URL_AND_FIRST_PARAGRAPH.search(text)
        day = find_day(path.stem)
        at = source.time(datetime.combine(day, time(12))) if day else source.home.now()
        header = ReadingHeader(title[1] if title else path.stem, page[1] if page else "", str(at.date()))
        yield ImportedLine(
            kind="reading",
            ref=f"plugin-life:{path.stem}",
            where=source.where(path),
            at=at,
            header=header,
            text=f"{header.title}\n{clip(page[2] if page else '', _EXCERPT_LENGTH)}",
        )


def _body(source: SourceFolder, tables: PluginTables) -> list[dict[str, object]]:
    """Return the latest days of the simulated body, as `rhythm` in `state.json` holds them."""
    days = sorted((day for _, day in tables.take("days", _BodyDayRow, "rows")), key=lambda d: d.day)
    for _ in days[:-_DAYS_KEPT]:
        source.report.count("rows", "left", "days", "bookkeeping")
    return [
        {
            "day": str(day.day),
            "number": number,
            "wake": day.wake_minutes,
            "meals": [day.wake_minutes + int(offset) for offset in re.findall(r"\d+", day.meal_offsets)],
            "bed": day.sleep_start,
            "sleep": day.sleep_minutes,
        }
        for number, day in enumerate(days)
    ][-_DAYS_KEPT:]
