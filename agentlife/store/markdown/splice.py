"""Changing some lines of a text and no other byte."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import zip_longest

from msgspec.structs import replace

from agentlife.store.layout import role
from agentlife.store.markdown.header import read_header
from agentlife.store.markdown.lines import PIN, render
from agentlife.store.markdown.outline import BULLET, FENCE, MarkdownBlock, Outline, outline
from agentlife.store.markdown.parse import TASK
from agentlife.store.markdown.rewording import reworded
from agentlife.store.records import Record

_LINE_END = re.compile(r"(\r\n|\r|\n)")
_AFTER_TEXT = re.compile(r"(?:<!--[^<>]*-->|[\s|])*")


class FileLines:
    """A file's lines, each with its own ending, so that putting them together gives the same bytes."""

    def __init__(self, text: str) -> None:
        self.bom = "\ufeff" if text.startswith("\ufeff") else ""
        body = text[len(self.bom) :]
        parts = _LINE_END.split(body) if "\r" in body else None
        self.lines = parts[::2] if parts else body.split("\n")
        self.endings = [*parts[1::2], ""] if parts else ["\n"] * (len(self.lines) - 1) + [""]
        self.usual_ending = self.endings[0] or "\n"

    def __str__(self) -> str:
        return self.bom + "".join(map(str.__add__, self.lines, self.endings))

    def lines_of(self, record: Record) -> list[str]:
        """Return the lines on which a record stands."""
        return self.lines[record.line - 1 : record.end]

    def outline(self) -> Outline:
        """Return the outline of the text below its header."""
        _, body_start, _ = read_header("", self.lines)
        return outline(self.lines, body_start)

    def blocks(self) -> dict[int, MarkdownBlock]:
        """Return the blocks by their first line."""
        return {block.line: block for block in self.outline().blocks}

    def put(self, start: int, stop: int, lines: list[str]) -> None:
        """Replace lines, as assigning to a slice does. A text without a last newline stays without one."""
        endings = self.endings[start:stop]
        if len(endings) != len(lines):
            endings = [self.usual_ending] * len(lines)
        if start == len(self.lines):
            self.endings[-1] = self.usual_ending
        self.lines[start:stop], self.endings[start:stop] = lines, endings
        if self.endings:
            self.endings[-1] = ""


def line_of(record: Record, path: str, bullet: str = "- ") -> str:
    """Return the line that a record would have in this file."""
    file = role(path)
    return bullet + render(record, file.kind, file.project)


def add(text: str, lines: list[str], heading: str = "", *, above_sections: bool = False) -> str:
    """Add items at the end of the section with this heading, which is made if missing.

    Without one they go at the end of the text, or with `above_sections` just before its first section.
    """
    if not (heading or above_sections) and text.endswith(" -->\n") and "\r" not in text:
        return text + "\n".join(lines) + "\n"
    file = FileLines(text)
    stop = len(file.lines)
    if heading:
        headings = file.outline().headings
        ours = next((h for h in headings if h.text.casefold() == heading.casefold()), None)
        if ours:
            stop = next((h.line - 1 for h in headings if h.line > ours.line), stop)
        else:
            lines = [f"## {heading}", "", *lines]
    elif above_sections:
        stop = next((h.line - 1 for h in file.outline().headings if h.level > 1), stop)
    at = next((at for at in range(stop, 0, -1) if file.lines[at - 1].strip()), 0)
    if stop == len(file.lines):
        at = max(at, stop if file.lines[-1] else stop - 1)
    above = file.lines[at - 1] if at else ""
    if above.strip() and not (BULLET.match(above) and BULLET.match(lines[0])):
        lines = ["", *lines]
    file.put(at, at, lines)
    return str(file)


def add_above(text: str, line: str, below: Record) -> str:
    """Add an item just above another, with that one's indentation and bullet."""
    file = FileLines(text)
    bullet = BULLET.match(file.lines[below.line - 1])
    file.put(below.line - 1, below.line - 1, [(bullet[0] if bullet else "- ") + line.removeprefix("- ")])
    return str(file)


def without_empty_section(text: str, heading: str) -> str:
    """Remove a section's heading and the empty lines after it, if nothing else stands under it."""
    file = FileLines(text)
    headings = file.outline().headings
    for ours, following in zip_longest(headings, headings[1:]):
        stop = following.line - 1 if following else len(file.lines)
        has_sub_sections = following and following.level > ours.level
        if ours.text == heading and not (has_sub_sections or "".join(file.lines[ours.line : stop]).strip()):
            file.put(ours.line - 1, stop, [])
            break
    return str(file)


def apply(text: str, changes: Iterable[tuple[Record, Record | None]]) -> str:
    """Rewrite or remove records, given as they stand in this text."""
    file = FileLines(text)
    ordered = sorted(changes, key=lambda change: -change[0].line)
    are_items = all(
        old.line == old.end and BULLET.match(file.lines[old.line - 1]) for old, new in ordered if new
    )
    blocks = {} if are_items else file.blocks()
    for old, new in ordered:
        lines = _rewritten(file.lines_of(old), old, new, blocks.get(old.line)) if new else []
        file.put(old.line - 1, old.end, lines)
    return str(file)


def _rewritten(lines: list[str], old: Record, new: Record, block: MarkdownBlock | None) -> list[str]:
    """Return a record's new lines. If only its pin or its tick changes, a person's spacing and wrapping stay."""
    if replace(old, pinned=new.pinned, done=new.done) != new or (old.done is None) != (new.done is None):
        return reworded(lines, old, new, block)
    if new.done != old.done and (bullet := BULLET.match(lines[0])):
        ticked = TASK.sub("[x] " if new.done else "[ ] ", lines[0][bullet.end() :], count=1)
        lines = [bullet[0] + ticked, *lines[1:]]
    if new.pinned == old.pinned:
        return lines
    return _with_pin(lines) if new.pinned else [PIN.sub("", line) for line in lines]


def _with_pin(lines: list[str]) -> list[str]:
    at = 0 if FENCE.match(lines[-1]) else len(lines) - 1
    line = lines[at]
    cut = next(cut for cut in range(len(line) + 1) if _AFTER_TEXT.fullmatch(line, cut))
    return [*lines[:at], f"{line[:cut]} #pin{line[cut:]}", *lines[at + 1 :]]


def placed(record: Record, where: Record) -> Record:
    """Return the record at another's position, since lines shift whenever something above them changes."""
    return replace(record, line=where.line, end=where.end, context=where.context)
