"""A record's lines with new words, in the shape that they had: an item, a paragraph, a row or a code block."""

from __future__ import annotations

import re

from msgspec.structs import replace

from agentlife.store.layout import role
from agentlife.store.markdown.lines import PIN, STAMP, escape, render, unescape
from agentlife.store.markdown.outline import BULLET, CELL_EDGE, FENCE, QUOTE, MarkdownBlock, split_lines
from agentlife.store.records import Record

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def reworded(lines: list[str], old: Record, new: Record, block: MarkdownBlock | None) -> list[str]:
    """Return the lines that replace a record's. `block` is how they were read; a one-line item needs none."""
    if block and block.columns:
        return [_reworded_row(lines[0], block.columns, new.text)]
    start = BULLET.match(lines[0]) or QUOTE.match(lines[0]) or re.match(r"\s*", lines[0])
    prefix = start[0] if start else ""
    if block and block.code:
        return _with_code(lines, prefix, old, new, block)
    return [_as_one_line(lines, prefix, old, new)]


def _as_one_line(lines: list[str], prefix: str, old: Record, new: Record) -> str:
    """Return the new record as one line, with the comments that a person put on the old ones."""
    remarks = [" ".join(c.split()) for c in _COMMENT.findall("\n".join(lines)) if not STAMP.match(c)]
    file = role(old.path)
    return " ".join([prefix + render(new, file.kind, file.project), *remarks])


def _with_code(lines: list[str], prefix: str, old: Record, new: Record, block: MarkdownBlock) -> list[str]:
    """Return the new lines of a record that has fenced code. The words above the fence stay if they are unchanged."""
    text = split_lines(new.text)
    old_fence, fence = _first_fence(lines), _first_fence(text)
    if not block.text:
        if fence != 0:
            code = block.code.split("\n")
            text = [code[0], *text, code[-1]]
        return [prefix + text[0].lstrip(), *text[1:]]
    lead = "\n".join(text[:fence])
    above = lines[:old_fence]
    if lead != old.text.removesuffix(block.code).rstrip("\n"):
        above = [_as_one_line(above, prefix, old, replace(new, text=lead))]
    if fence == len(text):
        return above
    indent = lines[old_fence][: len(lines[old_fence]) - len(lines[old_fence].lstrip())]
    return [*above, indent + text[fence].lstrip(), *text[fence + 1 :]]


def _first_fence(lines: list[str]) -> int:
    return next((at for at, line in enumerate(lines) if FENCE.match(line)), len(lines))


def _reworded_row(line: str, columns: list[str], text: str) -> str:
    """Return a table's row with only those cells changed whose words differ."""
    parts = CELL_EDGE.split(line)
    first = 0 if parts[0].strip() else 1
    for at, value in enumerate(_cell_values(columns, text), first):
        parts += [""] * (at + 1 - len(parts))
        words = PIN.sub("", _COMMENT.sub("", parts[at]))
        if unescape(words.strip().replace("\\|", "|")) != value:
            marks = PIN.findall(parts[at]) + _COMMENT.findall(parts[at])
            cell = " ".join([escape(value).replace("|", "\\|"), *map(str.strip, marks)])
            parts[at] = f" {cell} " if at else f"{cell} "
    return "|".join(parts)


def _cell_values(columns: list[str], text: str) -> list[str]:
    """Undo the reading of a row as `Name: Tom; Age: 7`. Words before any column's name go into the first."""
    values = [""] * len(columns)
    column = start = 0
    for at, name in enumerate(columns):
        label = re.compile(rf"(?:^|[;；] ?){re.escape(name)}[:：] ?")
        if name and (found := label.search(text, start)):
            values[column] += text[start : found.start()]
            column, start = at, found.end()
    values[column] += text[start:]
    return [value.strip() for value in values]
