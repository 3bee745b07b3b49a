"""The notes in `reading/`: a header that says where it was read, and one line that fades."""

from __future__ import annotations

from itertools import count
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from agentlife.settings.section import about
from agentlife.store.layout import file_name
from agentlife.store.markdown.header import with_header
from agentlife.store.markdown.splice import line_of
from agentlife.store.records import Record
from agentlife.store.store import Store

Score = Annotated[int, Meta(ge=0, le=100)]


class ReadingHeader(Struct):
    """The frontmatter of a note in `reading/`."""

    title: Annotated[str, about("The page's title.")] = ""
    url: Annotated[str, about("The page's address.")] = ""
    date: Annotated[str, about("The day on which it was read.")] = ""
    intent: Annotated[str, about("The subject that was searched for.")] = ""
    feeling: Annotated[str, about("What the agent made of it.")] = ""
    interest: Annotated[Score, about("How interesting it was, from 0 to 100.")] = 50
    importance: Annotated[Score, about("From 0 to 100. Fading follows the line's own `i` field.")] = 50


def write_note(store: Store, header: ReadingHeader, summary: Record) -> str:
    """Write a new note and return its path. An equal title never overwrites a note. The texts must be masked."""
    stem = f"reading/{header.date}-{file_name(header.title)}"
    text = with_header(asdict(header), line_of(summary, f"{stem}.md"))
    paths = (f"{stem}-{number}.md" if number > 1 else f"{stem}.md" for number in count(1))
    return next(path for path in paths if store.create(path, text))
