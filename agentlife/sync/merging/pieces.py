"""A file cut into a tree of pieces that give the same bytes when put together again."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from agentlife.store.markdown.header import read_header
from agentlife.store.markdown.lines import STAMP
from agentlife.store.markdown.outline import BULLET, outline
from agentlife.store.markdown.parse import decode, parse
from agentlife.store.markdown.splice import Text
from agentlife.store.records import Record

HEADER, BODY, HEADING = 0, 1, 10
"""Where two sides add at one spot, lower ranks go first, so that no line lands under another's heading."""
LINE_END = re.compile(r"\r\n|\r|\n")
_YAML_KEY = re.compile(r"\s*([^\s#:-][^:#]*):(?:\s|$)")
_DEEPEST = 50
"""What is nested further merges as one list."""

Key = tuple[str, int]


@dataclass(slots=True, eq=False)
class Piece:
    """A record, a heading, a line of YAML, or whatever stands between them."""

    key: Key
    """Its name, and how many pieces of that name came before it in the same place."""
    text: str
    gap: str = ""
    """The empty lines above it."""
    rank: int = BODY
    record: Record | None = None
    place: tuple[object, ...] = ()
    """The file, then the keys of the pieces that it stands under."""
    follows: Key | None = None
    children: list[Piece] = field(default_factory=list)
    kept: bool = True

    @property
    def wording(self) -> str:
        """What is compared: indentation and line ends are not."""
        return LINE_END.sub("\n", self.text).strip()


class Sheet:
    """Raises UnicodeDecodeError. Every piece ends in a line end, also the last."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self._text = text = Text(decode(data))
        self.bom, self.ending = text.bom, text.usual_ending
        is_open = text.lines[-1] != ""
        endings = [*text.endings[:-1], self.ending]
        self._lines = list(map(str.__add__, text.lines, endings))[: None if is_open else -1]
        self.tail = "", is_open
        """The empty lines at its end, and whether it lacks a last newline."""
        self.top: list[Piece] = []
        self.pieces: list[Piece] = []
        self._above: list[tuple[int, Piece]] = []
        self._names: Counter[object] = Counter()
        if path.lower().endswith(".yaml"):
            self._cut_yaml()
        else:
            self._cut_markdown(parse(path, data).records)

    def end_lines_with(self, ending: str) -> None:
        if ending != self.ending:
            self.tail = LINE_END.sub(ending, self.tail[0]), self.tail[1]
            for piece in self.pieces:
                piece.text, piece.gap = LINE_END.sub(ending, piece.text), LINE_END.sub(ending, piece.gap)

    def _add(self, name: str, depth: int, piece: Piece, *, is_parent: bool) -> None:
        while self._above and self._above[-1][0] >= depth:
            self._above.pop()
        parent = self._above[-1][1] if self._above else None
        piece.place = (*parent.place, parent.key) if parent else (self.path,)
        counted = piece.place, name
        piece.key, piece.follows = (name, self._names[counted]), self.pieces[-1].key if self.pieces else None
        self._names[counted] += 1
        (parent.children if parent else self.top).append(piece)
        self.pieces.append(piece)
        if is_parent and len(self._above) < _DEEPEST:
            self._above.append((depth, piece))

    def _cut_yaml(self) -> None:
        depths, depth = [], 0
        for line in reversed(self._lines):  # A comment belongs with the line below it.
            if (start := line.lstrip()) and start[0] != "#":
                depth = 2 * (len(line) - len(start)) + start.startswith("-")
            depths.append(depth)
        for line, depth in zip(self._lines, reversed(depths), strict=True):
            key = _YAML_KEY.match(line)
            name = f"{key[1].strip().lower()}:" if key else line.strip()
            self._add(name, depth, Piece(("", 0), line), is_parent=line.strip()[:1] not in ("", "#"))

    def _cut_markdown(self, records: list[Record]) -> None:
        lines, plain = self._lines, self._text.lines
        body = read_header(self.path, plain)[1]
        headings = {heading.line - 1: heading for heading in outline(plain, body).headings}
        starts = {record.line - 1: record for record in records}
        rules = (at for at, line in enumerate(plain) if "|" in line and not line.strip("-:| \t"))
        tables = {at - 1 for at in rules if at not in starts}

        def past_gap(at: int) -> int:
            while at < len(lines) and not lines[at].strip():
                at += 1
            return at

        at = 0
        if body:
            at = past_gap(body)
            self._add("---", 0, Piece(("", 0), "".join(lines[:at]), rank=HEADER), is_parent=False)
        while (start := past_gap(at)) < len(lines):
            piece, line = Piece(("", 0), "", "".join(lines[at:start])), lines[start]
            depth = 7 + len(wide := line.expandtabs(4)) - len(wide.lstrip())
            if record := starts.get(start):
                at, piece.record = record.end, record
                is_item = bool(BULLET.match(line))
                self._add(record.id, depth + ("|" in line and not is_item), piece, is_parent=is_item)
            elif heading := headings.get(start):
                is_underlined = not line.lstrip().startswith("#")
                at, piece.rank = past_gap(start + 1 + is_underlined), HEADING - heading.level
                self._add(f"{heading.level} {heading.text}", heading.level, piece, is_parent=True)
            else:
                at, in_comment = start + 1 + (start in tables), line.rfind("<!--") > line.rfind("-->")
                while in_comment and at < len(lines) and at not in starts and at not in headings:
                    in_comment, at = "-->" not in STAMP.sub("", lines[at]), at + 1
                self._add(" ".join("".join(lines[start:at]).split()), depth, piece, is_parent=start in tables)
            piece.text = "".join(lines[start:at])
        self.tail = "".join(lines[at:]), self.tail[1]
