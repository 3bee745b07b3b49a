"""A file cut into a tree of pieces that give the same bytes when put together again."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from agentlife.store.markdown.header import read_header
from agentlife.store.markdown.lines import STAMP
from agentlife.store.markdown.outline import BULLET, outline
from agentlife.store.markdown.parse import decode, parse
from agentlife.store.markdown.splice import FileLines
from agentlife.store.records import Record
from agentlife.text.strings import one_line

HEADER, BODY, HEADING = 0, 1, 10
"""Where two sides add at one spot, lower ranks go first, so that no line lands under another's heading."""
LINE_END = re.compile(r"\r\n|\r|\n")
_YAML_KEY = re.compile(r"\s*([^\s#:-][^:#]*):(?:\s|$)")
_BELOW_HEADINGS = 7
"""The depth of an unindented line. Headings have their levels, 1 to 6."""
_DEEPEST = 50
"""What is nested further merges as one list."""

Key = tuple[str, int]


@dataclass(slots=True, eq=False)
class Piece:
    """A record, a heading, a line of YAML, or whatever stands between them."""

    text: str = ""
    gap: str = ""
    """The empty lines above it."""
    rank: int = BODY
    record: Record | None = None
    key: Key = ("", 0)
    """Its name, and how many pieces of that name came before it in the same place. A record's name is its id."""
    path: str = ""
    parents: tuple[Key, ...] = ()
    """The keys of the pieces that it stands under."""
    follows: Key | None = None
    """The key of the piece before it in its file."""
    children: list[Piece] = field(default_factory=list)
    kept: bool = True
    """False once the merge has dropped it, or has chosen the other side's version of it."""

    @property
    def place(self) -> tuple[str, tuple[Key, ...]]:
        return self.path, self.parents

    @property
    def wording(self) -> str:
        """Its text as it is compared: without the first line's indentation, and with plain line ends."""
        return LINE_END.sub("\n", self.text).strip()


class PieceTree:
    """One version of a file. Every piece ends in a line end, also the last. Raises UnicodeDecodeError."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        text = FileLines(decode(data))
        self.bom = text.bom
        self.ending = text.usual_ending
        lacks_last_newline = text.lines[-1] != ""
        endings = [*text.endings[:-1], self.ending]
        lines = text.lines if lacks_last_newline else text.lines[:-1]
        self._lines = [line + ending for line, ending in zip(lines, endings, strict=False)]
        self.tail = "", lacks_last_newline
        """The empty lines at its end, and whether it lacks a last newline."""
        self.top: list[Piece] = []
        """The pieces that stand under no other."""
        self.pieces: list[Piece] = []
        """All pieces, in the order of the file."""
        self._open_parents: list[tuple[int, Piece]] = []
        self._names: Counter[object] = Counter()
        if path.lower().endswith(".yaml"):
            self._cut_yaml()
        else:
            self._cut_markdown(text.lines, parse(path, data).records)

    def end_lines_with(self, ending: str) -> None:
        if ending != self.ending:
            self.tail = LINE_END.sub(ending, self.tail[0]), self.tail[1]
            for piece in self.pieces:
                piece.text, piece.gap = LINE_END.sub(ending, piece.text), LINE_END.sub(ending, piece.gap)

    def _add(self, name: str, depth: int, piece: Piece, *, is_parent: bool) -> None:
        """Add a piece below the last parent of a lesser depth, and give it its key."""
        while self._open_parents and self._open_parents[-1][0] >= depth:
            self._open_parents.pop()
        parent = self._open_parents[-1][1] if self._open_parents else None
        piece.path = self.path
        piece.parents = (*parent.parents, parent.key) if parent else ()
        piece.follows = self.pieces[-1].key if self.pieces else None
        counted = piece.parents, name
        piece.key = name, self._names[counted]
        self._names[counted] += 1
        (parent.children if parent else self.top).append(piece)
        self.pieces.append(piece)
        if is_parent and len(self._open_parents) < _DEEPEST:
            self._open_parents.append((depth, piece))

    def _cut_yaml(self) -> None:
        """Make a piece of each line, nested by indentation. A list item lies below a key of the same indentation."""
        depths = []
        depth = 0
        for line in reversed(self._lines):  # A comment belongs with the line below it.
            if (start := line.lstrip()) and start[0] != "#":
                depth = 2 * (len(line) - len(start)) + start.startswith("-")
            depths.append(depth)
        for line, depth in zip(self._lines, reversed(depths), strict=True):
            key = _YAML_KEY.match(line)
            name = f"{key[1].strip().lower()}:" if key else line.strip()
            self._add(name, depth, Piece(line), is_parent=line.strip()[:1] not in ("", "#"))

    def _cut_markdown(self, plain: list[str], records: list[Record]) -> None:
        """Make a piece of the header, and of each record, heading and other line. `plain` has no line ends."""
        lines = self._lines
        body = read_header(self.path, plain)[1]
        heading_at = {heading.line - 1: heading for heading in outline(plain, body).headings}
        record_at = {record.line - 1: record for record in records}
        table_rules = (at for at, line in enumerate(plain) if "|" in line and not line.strip("-:| \t"))
        table_heads = {at - 1 for at in table_rules if at not in record_at}

        def past_gap(at: int) -> int:
            while at < len(lines) and not lines[at].strip():
                at += 1
            return at

        at = 0
        if body:
            at = past_gap(body)
            self._add("---", 0, Piece("".join(lines[:at]), rank=HEADER), is_parent=False)
        while (start := past_gap(at)) < len(lines):
            piece = Piece(gap="".join(lines[at:start]))
            line = lines[start].expandtabs(4)
            depth = _BELOW_HEADINGS + len(line) - len(line.lstrip())
            if record := record_at.get(start):
                at = record.end
                piece.record = record
                is_item = bool(BULLET.match(lines[start]))
                is_row = "|" in line and not is_item  # It stands under its table's head.
                self._add(record.id, depth + 1 if is_row else depth, piece, is_parent=is_item)
            elif heading := heading_at.get(start):
                is_underlined = not line.lstrip().startswith("#")
                at = past_gap(start + (2 if is_underlined else 1))
                piece.rank = HEADING - heading.level
                self._add(f"{heading.level} {heading.text}", heading.level, piece, is_parent=True)
            else:
                at = start + (2 if start in table_heads else 1)
                in_comment = line.rfind("<!--") > line.rfind("-->")
                while in_comment and at < len(lines) and at not in record_at and at not in heading_at:
                    in_comment = "-->" not in STAMP.sub("", lines[at])
                    at += 1
                self._add(one_line("".join(lines[start:at])), depth, piece, is_parent=start in table_heads)
            piece.text = "".join(lines[start:at])
        self.tail = "".join(lines[at:]), self.tail[1]
