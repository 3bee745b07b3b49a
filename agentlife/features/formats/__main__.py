"""The process that `parse_in_child` starts: bytes in, one line of JSON out."""

from __future__ import annotations

import faulthandler
import io
import sys
from contextlib import suppress
from itertools import islice

import msgspec

from agentlife.features.formats.child_process import PAGE_LIMIT, ParsedDocument
from agentlife.features.formats.epub import epub_text
from agentlife.text.strings import one_line, well_formed

if sys.platform == "linux":
    import resource

_MEMORY_LIMIT = 1 << 30
_PDF_PAGES = 12


def _html(data: bytes) -> ParsedDocument:
    from trafilatura import extract, extract_metadata  # noqa: PLC0415 (slow to load)

    html = data.decode()
    text = extract(html, include_comments=False, include_tables=False, fast=True) or ""
    title = extract_metadata(html, extensive=False).title if text else ""
    return ParsedDocument(title or "", text[:PAGE_LIMIT])


def _pdf(data: bytes) -> ParsedDocument:
    from pypdf import PdfReader  # noqa: PLC0415 (slow to load)

    try:
        document = PdfReader(io.BytesIO(data))
        text = ""
        for page in islice(document.pages, _PDF_PAGES):
            text += page.extract_text() + "\n"
            if len(text) > PAGE_LIMIT:
                break
        title = str((document.metadata and document.metadata.title) or "")
    except Exception:  # pypdf raises all sorts on a damaged file.
        return ParsedDocument()
    # A PDF breaks its lines wherever the paper ends.
    return ParsedDocument(title, one_line(text)[:PAGE_LIMIT])


def _epub(data: bytes) -> ParsedDocument:

    return ParsedDocument(text=epub_text(data))


def main(kind: str, seconds: str) -> None:
    # It must also end if whoever started it has died.
    faulthandler.dump_traceback_later(float(seconds) + 1, exit=True)
    if sys.platform == "linux":  # The other systems do not enforce it.
        with suppress(ValueError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_LIMIT, _MEMORY_LIMIT))
    found = {"html": _html, "pdf": _pdf, "epub": _epub}[kind](sys.stdin.buffer.read())
    answer = ParsedDocument(well_formed(found.title[:PAGE_LIMIT]), well_formed(found.text))
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
