"""Project Gutenberg's list of books. It is searched here, so a title never leaves the machine."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zlib
from datetime import date

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.text.strings import clip, fold, one_line

_UNPACKED_LIMIT = 64 * 1024 * 1024
_SHOWN = 8


class CatalogueEntry(Struct, array_like=True, gc=False):
    """One book, with its Project Gutenberg number."""

    number: int
    title: str
    authors: str
    language: str


class Catalogue(Struct):
    """The list as it is kept in the cache folder."""

    fetched: date
    entries: list[CatalogueEntry]

    def matches(self, wanted: str) -> list[str]:
        """Return a line for each book whose title and authors hold every word, the closest titles first."""
        words = re.findall(r"\w+", fold(wanted))
        texts = ((fold(f"{entry.title} {entry.authors}"), entry) for entry in self.entries if words)
        found = [entry for text, entry in texts if all(word in text for word in words)]
        found.sort(
            key=lambda entry: (
                -sum(word in fold(entry.title) for word in words),
                len(re.split("[;:]", entry.title)[0]),
            )
        )
        return [
            f"pg{entry.number}: {clip(entry.title, 100)} — {clip(entry.authors, 60)} ({entry.language})"
            for entry in found[:_SHOWN]
        ]


def parse_catalogue(data: bytes, today: date) -> Catalogue:
    """Return the texts that a gzipped `pg_catalog.csv` lists."""
    try:
        text = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_UNPACKED_LIMIT).decode("utf-8-sig")
        entries = [
            CatalogueEntry(int(row["Text#"]), one_line(row["Title"]), row["Authors"], row["Language"])
            for row in csv.DictReader(io.StringIO(text, newline=""), restval="")
            if row["Type"] == "Text"
        ]
    except (OSError, EOFError, KeyError, ValueError, csv.Error, zlib.error) as error:
        raise AgentlifeError("reading.empty") from error
    if not entries:
        raise AgentlifeError("reading.empty")
    return Catalogue(today, entries)
