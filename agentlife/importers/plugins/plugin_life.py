"""plugin-life: the agent's own reading in one SQLite file, and facts about the user in another."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from pathlib import PureWindowsPath
from typing import Annotated

from msgspec import Meta, Struct

from agentlife.features.reading.note_file import ReadingHeader
from agentlife.importers.imported_data import Entry, Feelings, ImportedData
from agentlife.importers.plugins.bullets import bullets
from agentlife.importers.source import Milliseconds, Rows, Source
from agentlife.store.layout import CORE, INBOX, folded
from agentlife.store.records import STAGES
from agentlife.store.stamp import Stamp
from agentlife.store.state import State
from agentlife.system.clock import find_day
from agentlife.text.strings import clip, has_chinese

Share = Annotated[float, Meta(ge=0, le=1)]
Minutes = Annotated[int, Meta(ge=0, le=2880)]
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
"""Ours, and the value at which the plugin's rests. Our emotions rest at 0; curiosity is a drive here."""
_URL = re.compile(r"(?m)^<(https?://[^\s<>]+)>[ \t]*\n.*\n\s*(.*)")
_DAYS_KEPT = 14


class _Event(Struct):
    id: int
    ts: Milliseconds
    title: str
    content: str = ""
    feeling: str = ""
    intent: str = ""
    detail: str = ""
    importance: Share = 0.5
    interest: Share = 0.5
    compressed: int = 0
    keep: bool = False
    occurrences: int = 1
    executed: bool = True


class _Fact(Struct):
    id: int
    ts: Milliseconds
    title: str = ""
    content: str = ""
    degraded: bool = False
    session: str = ""


class _Mention(Struct):
    fact_id: int
    ts: Milliseconds


class _Day(Struct, rename="camel"):
    day: date
    sleep_minutes: Minutes
    wake_minutes: Minutes
    sleep_start: Minutes
    meal_offsets: Annotated[str, Meta(pattern=r"^\[\d{1,4}(, ?\d{1,4})*\]$")]


class _Mood(Struct, rename="camel"):
    tone: str = ""
    dims: dict[str, float] = {}
    at: Milliseconds | None = None
    updated_at: Milliseconds | None = None


def read(source: Source) -> ImportedData:
    found = ImportedData(user_names=["用户", "The user"])
    for path, text in source.texts("user_profile.md"):
        found.entries += (
            Entry(
                kind="memory",
                ref=f"plugin-life:{words}",
                where=f"{path.name}:{line}",
                text=_about_user(words),
                at=None,
                path=CORE,
                heading=heading,
            )
            for line, heading, words in bullets(text)
        )
    tables: Rows = defaultdict(list)
    for path in source.files("life.db") + source.files("captain.db"):
        tables |= source.tables(path)
    found.entries += [*_facts(source, tables), *_readings(source, tables)]
    if body := _body(source, tables):
        found.rhythm["body"] = body
    for path, mood in source.objects("mood.json", _Mood):
        at = source.time(when) if (when := mood.updated_at or mood.at) else None
        felt = {
            ours: 100 * (mood.dims[old] - rest) for old, (ours, rest) in _EMOTIONS.items() if old in mood.dims
        }
        found.feelings.append(Feelings(path.name, State(note=mood.tone, noted=at, at=at).with_numbers(felt)))
    for path in source.files("persona.txt"):
        source.leave(path, "personas", "persona_elsewhere")
    for path in source.files("captain_rules.json"):
        source.leave(path, "settings", "word_lists")
    source.leave_rows(tables)
    source.leave_rest(source.root)
    return found


def _about_user(text: str) -> str:
    """The plugin calls every user "captain", which no model here would understand."""
    return text.replace("舰长", "用户" if has_chinese(text.replace("舰长", "")) else "The user")


def _facts(source: Source, tables: Rows) -> Iterator[Entry]:
    facts = list(source.each(tables.pop("facts", []), _Fact, "memories", "facts"))
    mentions: dict[int, list[float]] = {fact.id: [] for _, fact in facts}
    for where, mention in source.each(tables.pop("mentions", []), _Mention, "rows", "mentions"):
        if mention.fact_id in mentions:
            mentions[mention.fact_id].append(mention.ts)
            source.report.count("rows", "brought")
        else:
            source.report.count("rows", "left", where, "deleted_fact")
    for where, fact in facts:
        ref, text, at = (
            f"plugin-life:fact:{fact.id}:{fact.ts:.0f}",
            fact.content or fact.title,
            source.time(fact.ts),
        )
        if fact.degraded:
            source.report.count("memories", "untrusted", where, "clipped")
            yield Entry(
                kind="turn", ref=ref, where=where, text=text, at=at, speaker="user", session=fact.session
            )
            continue
        fields: Stamp = {"importance": 60}
        if times := mentions[fact.id]:
            fields |= {"mentions": len(times) + 1, "last_seen": str(source.time(max(times)).date())}
        yield Entry(
            kind="memory", ref=ref, where=where, text=_about_user(text), at=at, path=INBOX, fields=fields
        )


def _detail(event: _Event) -> tuple[str, str]:
    """The first page's address and the name of the saved file, if the detail is whole."""
    url = saved = ""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        detail = json.loads(event.detail)
        url = str(detail["pages"][0]["url"])
        saved = PureWindowsPath(detail["savedFile"]).name
    return url, saved


def _readings(source: Source, tables: Rows) -> Iterator[Entry]:
    """The agent's own life: reading notes, each with its place in the life line."""
    saved_pages = {folded(path.name): (path, text) for path, text in source.texts("reading/*.md")}
    for where, event in source.each(tables.pop("events", []), _Event, "readings", "events"):
        if not event.executed:
            source.report.count("readings", "left", where, "not_done")
            continue
        (url, saved), at = _detail(event), source.time(event.ts)
        if saved_pages.pop(folded(saved), None):
            source.report.count("files", "left", f"reading/{saved}", "page_text")
        feeling = _about_user(event.feeling)
        importance, interest = round(100 * event.importance), round(100 * event.interest)
        note = Entry(
            kind="reading",
            ref=f"plugin-life:event:{event.id}:{event.ts:.0f}",
            where=where,
            at=at,
            text=_about_user("\n".join(dict.fromkeys(filter(None, (event.title, event.content))))),
            pinned=event.keep,
            stage="vivid" if event.keep or event.compressed <= 0 else STAGES[min(3, event.compressed + 1)],
            fields={"importance": importance, "mentions": event.occurrences}
            if event.occurrences > 1
            else {"importance": importance},
            header=ReadingHeader(
                event.title, url, str(at.date()), event.intent, feeling, interest, importance
            ),
        )
        yield note
        yield Entry(
            kind="action",
            ref=note.ref,
            where=where,
            text=source.home.language.say("imports.read"),
            at=at,
            action="read",
            fields={"sources": [note.id]},
        )
    for path, text in saved_pages.values():
        title, page, day = re.match(r"\s*# (.+)", text), _URL.search(text), find_day(path.stem)
        at = source.time(datetime.combine(day, time(12))) if day else source.home.now()
        header = ReadingHeader(title[1] if title else path.stem, page[1] if page else "", str(at.date()))
        yield Entry(
            kind="reading",
            ref=f"plugin-life:{path.stem}",
            where=source.name(path),
            at=at,
            header=header,
            text=f"{header.title}\n{clip(page[2] if page else '', 200)}",
        )


def _body(source: Source, tables: Rows) -> list[dict[str, object]]:
    days = sorted(
        (day for _, day in source.each(tables.pop("days", []), _Day, "rows", "days")), key=lambda d: d.day
    )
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
