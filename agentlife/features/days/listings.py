"""What the agent read and wrote, as the page and the block show it."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from agentlife.memory.room import Offer
from agentlife.memory.view import Library
from agentlife.store.layout import role
from agentlife.text.strings import clip

_RECENT = timedelta(days=2)
_OFFERED = 2
_TITLES = 120


def reading_notes(library: Library) -> list[dict[str, Any]]:
    """Newest first. People edit headers, so a value may be of any type."""
    notes = []
    for page in reversed(library.store.area("reading")):
        if records := library.current(page.records):
            first, header = records[0], page.header
            texts = {name: header.get(name) or "" for name in ("title", "url", "intent", "feeling")}
            texts["title"] = texts["title"] or first.context or role(page.path).name
            texts["url"] = texts["url"] if str(texts["url"]).startswith(("http://", "https://")) else ""
            texts["summary"] = "\n".join(record.text for record in records)
            scores = {name: str(header.get(name)) for name in ("interest", "importance")}
            notes.append(
                {"id": first.id, "path": page.path, "date": first.day, "stage": first.stage}
                | {name: library.home.mask(str(text)).text for name, text in texts.items()}
                | {name: int(score[:3]) if score.isdecimal() else 50 for name, score in scores.items()}
            )
    return notes


def own_notes(library: Library) -> list[dict[str, str]]:
    notes = []
    for page in library.store.area("notes"):
        if records := library.current(page.records):
            title, text = (
                records[0].context.partition(" > ")[0],
                "\n\n".join(record.text for record in records),
            )
            masked = (library.home.mask(words).text for words in (title, text))
            notes.append({"path": page.path, **dict(zip(("title", "text"), masked, strict=True))})
    return notes


def note_titles(library: Library, project: str) -> list[Offer]:
    """One short line, with the notes that were added to last in front."""
    pages = [page for page in library.store.area("notes") if page.count]
    titles, room = [], _TITLES
    for page in sorted(pages, key=lambda page: page.records[-1].time, reverse=True):
        title, ours = role(page.path).name, (r for r in page.records if r.project in ("", project))
        if any(library.standing(record) == "current" for record in ours):
            if (room := room - len(title) - 2) < 0:
                titles.append("…")
                break
            titles.append(title)
    text = library.home.language.say("life.notes", titles=", ".join(titles))
    return [Offer("notes", "topics", text, "life.why.notes")] if titles else []


def lately_read(library: Library) -> list[Offer]:
    """The most important of the last days' notes. Older ones come when a message is about them."""
    today = library.home.now().date()
    days = (today - _RECENT).isoformat(), today.isoformat()
    pages = library.derived("reading pages", lambda: library.store.area("reading"))
    notes = library.current(r for page in pages for r in page.records[:1] if days[0] <= r.day <= days[1])
    notes.sort(key=lambda note: (note.importance if note.has_importance else 0, note.time), reverse=True)
    return [
        Offer(note.id, "reading", f"{note.day} {clip(note.text, 160)}", "life.why.read")
        for note in notes
        if note.kind == "reading" and not note.project
    ][:_OFFERED]
