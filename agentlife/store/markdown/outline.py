"""Finds the items, paragraphs, table rows and code blocks of a Markdown text, and the lines they stand on.

No Markdown library gives positions at the speed needed, and people's lists are looser than CommonMark's.
"""

from __future__ import annotations

import re
from itertools import zip_longest

from msgspec import Struct

from agentlife.store.markdown.lines import STAMP
from agentlife.text.strings import HAN, clip, has_chinese

BULLET = re.compile(
    r"[ \t\u3000]*+(?:> ?)*+[ \t]*+"
    rf"(?:(?:[-*+]|\d{{1,9}}[.)])(?:[ \t\u3000\xa0]+|$|(?=[{HAN}]))|[•·●◦▪－–]\s*|\d{{1,3}}[、．）]\s*)"
)
HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\u3000\xa0]+|$|(?<=##)(?=[^#]))(.*)")
FENCE = re.compile(r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*$")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})[ \t]*$")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| \t]+$")
CELL_EDGE = re.compile(r"(?<!\\)\|")
_CONFLICT = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?: |$)")
QUOTE = re.compile(r"[ \t]*(?:> ?)+")
_CODE_OR_COMMENT = re.compile(r"``[^`]+``|`[^`]+`|<!--")
_LINE_END = re.compile(r"\r\n|\r|\n")
_LONGEST_IN_CONTEXT = 80
_ITEMS_IN_CONTEXT = 3


class MarkdownBlock(Struct, gc=False):
    """One item, paragraph, table row or code block. Its lines are counted from 1."""

    text: str
    """Without bullet and comments, wrapped lines joined."""
    line: int
    end: int
    context: str
    stamp: re.Match[str] | None = None
    is_item: bool = False
    code: str = ""
    """Fenced code that belongs to it, untouched."""
    parent: int = 0
    """The line of the item that it stands under."""
    columns: list[str] | None = None
    """The column names of its table, if it is a row."""


class Heading(Struct, gc=False):
    """A heading with `#` or an underline. Its line is counted from 1."""

    text: str
    level: int
    line: int


class Outline(Struct):
    """The blocks and headings of a text, in order."""

    blocks: list[MarkdownBlock] = []
    headings: list[Heading] = []
    faults: list[tuple[str, int]] = []
    """The name of each fault, and its line."""


def split_lines(text: str) -> list[str]:
    """Split at real line ends only. `str.splitlines` also splits at form feeds and U+2028."""
    return _LINE_END.split(text) if "\r" in text else text.split("\n")


def outline(lines: list[str], start: int = 0) -> Outline:
    """Return the outline of these lines, from the index `start` on."""
    return _OutlineReader(lines, start).read()


def _is_stamped(line: str) -> bool:
    return line.endswith("-->") and line.startswith("- ") and STAMP.search(line) is not None


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in CELL_EDGE.split(row.strip().strip("|"))]


def _row_text(columns: list[str], row: str) -> str:
    """Return a table's row as `Name: Tom; Age: 7`."""
    cells = zip_longest(columns, _cells(row), fillvalue="")
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)


class _OutlineReader:
    """Reads lines once, from top to bottom."""

    def __init__(self, lines: list[str], start: int) -> None:
        self.lines = lines
        self.next = start
        """The index of the next line, which is also the number of the line that was read last."""
        self.found = Outline()
        self.headings: list[Heading] = []
        self.section = ""
        self.parents: list[tuple[int, MarkdownBlock]] = []
        """The items that the next line may stand under, each with its indent."""
        self.open: MarkdownBlock | None = None
        """The block that the next line may continue."""
        self.after_blank_line = False
        self.columns: list[str] | None = None
        self.in_conflict = False
        # Once a search for an end has failed, it would fail again: this keeps reading linear.
        self.never_closed: set[str] = set()

    def read(self) -> Outline:
        lines, blocks = self.lines, self.found.blocks
        while self.next < len(lines):
            line = lines[self.next]
            self.next += 1
            # Nearly every line is a plain item, with at most a stamp.
            if line.startswith("- ") and line[2:3].isalnum():
                at = line.find("<!--")
                stamp = STAMP.fullmatch(line, at) if at > 0 else None
                if at < 0 or stamp:
                    text = line[2:at] if stamp else line[2:]
                    self.open = MarkdownBlock(
                        text.rstrip(), self.next, self.next, self.section, stamp, is_item=True
                    )
                    blocks.append(self.open)
                    self.parents = [(0, self.open)]
                    self.after_blank_line = False
                    self.columns = None
                    continue
            self._read_line(line)
        return self.found

    def _read_line(self, line: str) -> None:
        first = self.next
        if self._read_conflict_marker(line):
            self.open = None
            return
        if fence := FENCE.match(line):
            self._read_code(
                fence[1], self._block_continued_by(line, lazily=False) or self._begin_block(line, "", first)
            )
            return
        line, stamp = self._without_comments(line)
        if not line.strip(" \t\u3000\xa0>"):
            if stamp and self.open and not (self.after_blank_line or self.open.stamp):
                self.open.stamp, self.open.end = stamp, self.next
            else:
                self.after_blank_line, self.columns = True, None
        elif heading := HEADING.match(line):
            self._add_heading(heading[2].rstrip().rstrip("#").rstrip(), len(heading[1]), first)
        elif (title := self._paragraph_above()) and _UNDERLINE.match(line):
            self.found.blocks.pop()
            self._add_heading(title.text, 1 if "=" in line else 2, title.line)
        elif _RULE.match(line):
            self.open, self.parents = None, []
        elif bullet := BULLET.match(line):
            self._read_item(line, line[bullet.end() :], first, stamp)
        elif "|" in line and self.next < len(self.lines) and _TABLE_RULE.match(self.lines[self.next]):
            self.next += 1
            self.open = None
            self.columns = _cells(line)
        elif "|" in line and self.columns is not None:
            block = self._begin_block(line, _row_text(self.columns, line), first)
            block.stamp = stamp
            block.columns = self.columns
            self.open = None
        else:
            self._read_prose(line, first, stamp)

    def _paragraph_above(self) -> MarkdownBlock | None:
        """Return the one-line paragraph right above, which an underline would turn into a heading."""
        above = self.open
        is_plain = above and not (self.after_blank_line or above.is_item or above.code or above.stamp)
        return above if above and is_plain and above.line == above.end else None

    def _read_conflict_marker(self, line: str) -> bool:
        """Pass over a marker of a git conflict, and return whether the line is one."""
        marker = _CONFLICT.match(line)
        if not marker or (line[0] == "=" and not self.in_conflict):
            return False
        if line[0] == "<":
            self.found.faults.append(("conflict", self.next))
        elif line[0] == "|" and self.in_conflict:
            # The common ancestor's lines: both sides have moved on from them.
            while self.next < len(self.lines) and not _CONFLICT.match(self.lines[self.next]):
                self.next += 1
        self.in_conflict = line[0] != ">"
        return True

    def _add_heading(self, text: str, level: int, line: int) -> None:
        heading = Heading(text, level, line)
        self.found.headings.append(heading)
        self.headings = [above for above in self.headings if above.level < level] + [heading]
        self.section = " > ".join(
            clip(above.text, _LONGEST_IN_CONTEXT) for above in self.headings if above.text
        )
        self.open, self.parents, self.columns = None, [], None

    def _begin_block(self, line: str, text: str, first: int, *, is_item: bool = False) -> MarkdownBlock:
        expanded = line.expandtabs(4)
        indent = len(expanded) - len(expanded.lstrip())
        while self.parents and self.parents[-1][0] >= indent:
            self.parents.pop()
        above = [
            self.section,
            *(clip(parent.text, _LONGEST_IN_CONTEXT) for _, parent in self.parents[-_ITEMS_IN_CONTEXT:]),
        ]
        self.open = MarkdownBlock(
            text.strip(),
            line=first,
            end=self.next,
            context=" > ".join(filter(None, above)),
            is_item=is_item,
            parent=self.parents[-1][1].line if self.parents else 0,
        )
        self.found.blocks.append(self.open)
        self.after_blank_line = False
        if is_item:
            self.parents.append((indent, self.open))
        return self.open

    def _read_item(self, line: str, text: str, first: int, stamp: re.Match[str] | None) -> None:
        fence = None if stamp else FENCE.match(text)
        block = self._begin_block(line, "" if fence else text, first, is_item=True)
        block.stamp = stamp
        self.columns = None
        if fence:
            self._read_code(fence[1], block)

    def _block_continued_by(self, line: str, *, lazily: bool) -> MarkdownBlock | None:
        """Return the open block if the line belongs to it. `lazily` also lets an unindented line do so."""
        block = self.open
        if block and block.is_item and line.startswith(("  ", "\t")):
            return block
        # A stamp ends its line: what follows unindented is someone else's.
        return (
            block if block and lazily and not (self.after_blank_line or block.stamp or block.code) else None
        )

    def _read_prose(self, line: str, first: int, stamp: re.Match[str] | None) -> None:
        text = (line[quote.end() :] if (quote := QUOTE.match(line)) else line).strip()
        block = self._block_continued_by(line, lazily=True)
        if block:
            tight = not block.text or (has_chinese(block.text[-2:]) and has_chinese(text[:1]))
            # Held alone, the string grows in place instead of being copied for each line.
            joined, block.text = block.text, ""
            joined += text if tight else f" {text}"
            block.text, block.end = joined, self.next
            self.after_blank_line = False
        else:
            block = self._begin_block(line, text, first)
        block.stamp = block.stamp or stamp

    def _skip_unclosed(self, fault: str) -> None:
        """Note an unclosed fence or comment. It runs to the end, or to a line that the engine added after it."""
        self.found.faults.append((fault, self.next))
        while self.next < len(self.lines) and not _is_stamped(self.lines[self.next]):
            self.next += 1

    def _read_code(self, fence: str, block: MarkdownBlock) -> None:
        """Read up to the closing fence, and add the code to the block."""
        first = self.next
        for at in range(first, first if fence[0] in self.never_closed else len(self.lines)):
            closing = self.lines[at].strip(" \t>")
            if closing.startswith(fence) and not closing.strip(fence[0]):
                self.next = at + 1
                break
        else:
            self.never_closed.add(fence[0])
            self._skip_unclosed("open_fence")
        code = "\n".join(self.lines[first - 1 : self.next]).rstrip()
        block.end = first + code.count("\n")
        self.after_blank_line = False
        block.code += ("\n" if block.code else "") + code[code.index(fence) :]

    def _without_comments(self, line: str) -> tuple[str, re.Match[str] | None]:
        """Return a line without its comments, and its stamp. A comment that runs over several lines makes them one."""
        if "<!--" not in line:
            return line, None
        kept: list[str] = []
        stamp = None
        start = at = 0
        while found := _CODE_OR_COMMENT.search(line, at):
            at = found.end()
            if found[0] != "<!--":
                continue
            before = line[start : found.start()]
            close = line.find("-->", at - 2)
            if close >= 0:
                stamp = stamp or STAMP.match(line, found.start())
                # People comment out a stamped line whole, which leaves two ends.
                if STAMP.search(line, at, close + 3) and (outer := line.find("-->", close + 3)) >= 0:
                    close = outer
            elif (last := self._comment_end()) is not None:
                line, self.next = self.lines[last], last + 1
                close = line.rindex("-->") if STAMP.search(line) else line.index("-->")
            elif kept or before.strip():
                break  # In the middle of a line, and never closed, it is only text.
            else:
                self._skip_unclosed("open_comment")
                return "", None
            kept.append(
                before.rstrip(" ") if before.strip() and line[close + 3 : close + 4] == " " else before
            )
            start = at = close + 3
        return "".join([*kept, line[start:]]), stamp

    def _comment_end(self) -> int | None:
        """Return the index of the later line that closes an open comment, if there is one."""
        if "<" not in self.never_closed:
            for at in range(self.next, len(self.lines)):
                if "-->" in self.lines[at] and "-->" in STAMP.sub("", self.lines[at]):
                    return at
        self.never_closed.add("<")
        return None
