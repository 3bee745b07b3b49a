"""The running text of an EPUB book."""

from __future__ import annotations

import io
import posixpath
import re
import zlib
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from agentlife.features.formats.decoding import decoded
from agentlife.store.markdown.parse import FILE_LIMIT
from agentlife.text.strings import one_line

_BREAKS = re.compile(r"p|div|br|li|tr|h\d|blockquote|section")
_UNSEEN = ("title", "style", "script", "rt")


class _ParagraphParser(HTMLParser):
    """Collects the visible text of a chapter, in pieces for each paragraph."""

    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[list[str]] = [[]]
        self._is_seen = True

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_seen = tag not in _UNSEEN
        self._break_at(tag)

    def handle_endtag(self, tag: str) -> None:
        self._is_seen = True
        self._break_at(tag)

    def handle_data(self, data: str) -> None:
        if self._is_seen:
            self.paragraphs[-1].append(data)

    def _break_at(self, tag: str) -> None:
        if self.paragraphs[-1] and _BREAKS.fullmatch(tag):
            self.paragraphs.append([])


def _paragraphs(chapter: str) -> list[str]:
    parser = _ParagraphParser()
    parser.feed(chapter)
    parser.close()
    return [text for pieces in parser.paragraphs if (text := one_line("".join(pieces)))]


def _chapters(book: ZipFile) -> list[bytes]:
    """Return the chapters in reading order. Raise ValueError if together they unpack to more than a file may hold."""
    bytes_left = FILE_LIMIT

    def read(name: str) -> bytes:
        nonlocal bytes_left
        # EPUB allows no other packing, and zipfile would unpack any other without a limit.
        if book.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(name)
        with book.open(name) as member:
            data = member.read(bytes_left + 1)
        bytes_left -= len(data)
        if bytes_left < 0:
            raise ValueError(name)
        return data

    container = ElementTree.fromstring(read("META-INF/container.xml"))
    root = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = ElementTree.fromstring(read(root))
    files = {item.get("id"): unquote(item.get("href", "")) for item in package.findall(".//{*}item")}
    spine = (files[entry.get("idref")] for entry in package.findall(".//{*}itemref"))
    return [read(posixpath.normpath(posixpath.join(posixpath.dirname(root), name))) for name in spine]


def epub_text(data: bytes) -> str:
    """Return a book's text. It is empty if the book is damaged, locked, or unpacks to more than a file may hold."""
    try:
        chapters = _chapters(ZipFile(io.BytesIO(data)))
    except (BadZipFile, ElementTree.ParseError, EOFError, LookupError, RuntimeError, ValueError, zlib.error):
        return ""
    # A locked chapter is not markup.
    markup = (chapter for chapter in map(decoded, chapters) if chapter.lstrip().startswith("<"))
    return "\n\n".join(text for chapter in markup for text in _paragraphs(chapter))
