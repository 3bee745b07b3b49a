"""The notes of what the agent has read, as the page and the block show them."""

from __future__ import annotations

from datetime import timedelta

from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine
from agentlife.results.features import ReadingNote
from agentlife.store.layout import role
from agentlife.store.records import Page, Record
from agentlife.text.strings import clip

_RECENT = timedelta(days=2)
_MOST_LINES = 2
_LINE_LENGTH = 160
_USUAL_SCORE = 50


def reading_notes(view: MemoryView) -> list[ReadingNote]:
    """Return the notes, the newest first."""
    pages = reversed(view.store.area("reading"))
    return [_note(view, page, records) for page in pages if (records := view.current(page.records))]


def _note(view: MemoryView, page: Page, records: list[Record]) -> ReadingNote:
    # People edit headers, so a value may be of any type.
    def text(name: str, default: str = "") -> str:
        return view.home.mask(str(page.header.get(name) or default)).text

    def score(name: str) -> int:
        written = str(page.header.get(name))
        return int(written[:3]) if written.isdecimal() else _USUAL_SCORE

    first = records[0]
    url = text("url")
    return ReadingNote(
        id=first.id,
        path=page.path,
        date=first.day,
        stage=first.stage,
        title=text("title", first.context or role(page.path).name),
        url=url if url.startswith(("http://", "https://")) else "",
        intent=text("intent"),
        feeling=text("feeling"),
        summary=view.home.mask("\n".join(record.text for record in records)).text,
        interest=score("interest"),
        importance=score("importance"),
    )


def lately_read(view: MemoryView) -> list[PromptLine]:
    """Return the most important of the last days' notes. Older ones come when a message is about them."""
    today = view.home.now().date()
    first, last = str(today - _RECENT), str(today)
    pages = view.store.area("reading")
    notes = view.current(r for page in pages for r in page.records[:1] if first <= r.day <= last)
    notes.sort(key=lambda note: (note.importance if note.has_importance else 0, note.time), reverse=True)
    return [
        PromptLine(note.id, "reading", f"{note.day} {clip(note.text, _LINE_LENGTH)}", "life.why.read")
        for note in notes
        if note.kind == "reading" and not note.project
    ][:_MOST_LINES]
