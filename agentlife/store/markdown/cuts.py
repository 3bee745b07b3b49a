"""Taking records out of a text so that no other line changes its meaning, and putting them back where they stood.

A cut's place is a checksum of all that stood above it, earlier cuts included. So cuts return byte for byte in any
order, whatever has been added below them.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from agentlife.store.layout import role
from agentlife.store.markdown import splice
from agentlife.store.markdown.equal_lines import without_suffix
from agentlife.store.markdown.header import read_header
from agentlife.store.markdown.lines import PIN, STAGE, unescape
from agentlife.store.markdown.outline import BULLET, MarkdownBlock
from agentlife.store.markdown.parse import TASK, parse
from agentlife.store.markdown.splice import FileLines
from agentlife.store.records import Record
from agentlife.text.strings import one_line

_FILLERS: dict[str, list[str]] = {"": [], "gap": [""], "rule": ["***"]}
"""What stays in a cut's place where the lines around it would otherwise join."""
_LETTERS = {"\n": "n", "\r\n": "w", "\r": "r"}
_ENDINGS = {letter: ending for ending, letter in _LETTERS.items()}
_TOP_OF_FILE = "0"


class Cut(Struct, frozen=True):
    """Lines that were taken out of a text, with all that is needed to put them back exactly."""

    lines: list[str]
    place: str = ""
    """The checksum of all that stood above it."""
    after: str = ""
    """The id of the record above it, for when the text above has changed."""
    endings: str = ""
    """A letter for each ending, unless all are LF. If the last line has none, capitals for the endings before each."""
    filler: str = ""
    """A key of `_FILLERS`."""

    @classmethod
    def parse(cls, raw: str, field: str) -> Cut:
        """Return the cut with these lines and this `field`. Damaged parts of the field are left out."""
        place, after, endings, filler, *_ = [*field.split("."), "", "", ""]
        lines = raw.split("\n")
        is_sound = len(endings) == len(lines) and set(endings.lower()) <= {*_ENDINGS, "x"}
        return cls(lines, place, after, endings if is_sound else "", filler if filler in _FILLERS else "")

    @property
    def field(self) -> str:
        """All but the lines, as one value for a stamp."""
        return ".".join([self.place, self.after, self.endings, self.filler]).rstrip(".")


def sub_items(text: str, records: Sequence[Record], parents: Iterable[Record]) -> list[Record]:
    """Return those of the text's records that stand under one of the parents."""
    above = {record.line for record in parents}
    below = _lines_under(FileLines(text).blocks(), above) - above
    return [record for record in records if record.line in below]


def _lines_under(blocks: dict[int, MarkdownBlock], parents: set[int]) -> set[int]:
    """Return these first lines of items, and those of all blocks below them at any depth."""
    found = set(parents)
    for line, block in blocks.items():
        if block.parent in found:
            found.add(line)
    return found


def cuts_of(
    text: str, taken: Sequence[Record], records: Sequence[Record], earlier: Iterable[Cut] = ()
) -> list[Cut]:
    """Describe where each of `taken` stands among the text's `records`."""
    file = FileLines(text)
    places, _ = _locate(file.lines, earlier)
    above = {below.line: without_suffix(record.id) for record, below in pairwise(records)}
    is_all_lf = "\r" not in text
    return [
        Cut(file.lines_of(r), places[r.line - 1], above.get(r.line, ""), _ending_letters(file, r, is_all_lf))
        for r in taken
    ]


def _ending_letters(file: FileLines, record: Record, is_all_lf: bool) -> str:
    """Return the value of `Cut.endings` for a record."""
    endings = file.endings[record.line - 1 : record.end]
    if endings[-1]:
        return "" if is_all_lf else "".join(_LETTERS[ending] for ending in endings)
    before = [file.endings[at] if at >= 0 else "" for at in range(record.line - 2, record.end - 1)]
    return "".join(_LETTERS.get(ending, "x") for ending in before).upper()


def take_out(
    path: str, text: str, taken: Sequence[Record], earlier: Sequence[Cut] = ()
) -> tuple[str, list[Cut]]:
    """Return the text without these records, which are in order, and a cut for each."""
    records = parse(path, text.encode()).records
    file = FileLines(text)
    blocks = file.blocks()
    lines = {record.line for record in taken}
    spans = list(taken)
    _, earlier_indexes = _locate(file.lines, earlier)
    earlier_at = set(earlier_indexes.values())
    for at, (record, below) in enumerate(pairwise(taken)):
        # What stands between an item and its sub-items goes with them, unless an earlier cut belongs there.
        if blocks[below.line].parent in lines and earlier_at.isdisjoint(range(record.end, below.line - 1)):
            spans[at] = replace(record, end=below.line - 1)
    cuts = cuts_of(text, spans, records, earlier)
    kept = _meanings(record for record in records if record.line not in lines)
    for filler in _FILLERS:
        # Of spans that touch, only the last needs one.
        filled = [
            cut if span.end + 1 in lines else replace(cut, filler=filler)
            for span, cut in zip(spans, cuts, strict=True)
        ]
        rest = _without(text, spans, filled)
        if _meanings(parse(path, rest.encode()).records) == kept:
            return rest, filled
    return _without(text, spans, cuts), cuts


def _without(text: str, spans: Sequence[Record], cuts: Sequence[Cut]) -> str:
    file = FileLines(text)
    for span, cut in zip(reversed(spans), reversed(cuts), strict=True):
        file.put(span.line - 1, span.end, _FILLERS[cut.filler])
    return str(file)


def _meanings(records: Iterable[Record]) -> list[tuple[str, str]]:
    return [(record.text, record.context) for record in records]


def _locate(lines: list[str], cuts: Iterable[Cut]) -> tuple[list[str], dict[str, int]]:
    """Return the place of each line, and for each cut whose place still exists the index at which it belongs."""
    waiting = {cut.place: cut for cut in cuts}
    places: list[str] = []
    found: dict[str, int] = {}
    checksum = 0
    while True:
        place = f"{checksum:x}"
        at = len(places)
        cut = waiting.pop(place, None)
        filler = _FILLERS[cut.filler] if cut else []
        if cut and lines[at : at + len(filler)] == filler:
            found[place] = at
            passed = cut.lines
            places += [place] * len(filler)
        elif at < len(lines):
            passed = [lines[at]]
            places.append(place)
        else:
            return places, found
        checksum = crc32("\n".join([*passed, ""]).encode(), checksum)


def put_back(
    path: str, text: str, returning: Sequence[tuple[Record, Cut]], others: Iterable[Cut] = ()
) -> str:
    """Return the text with these records in it again. `others` are the file's cuts that stay out."""
    file = FileLines(text)
    _, found = _locate(file.lines, [*others, *(cut for _, cut in returning)])
    if len(file.lines) == 1 and any("w" in cut.endings.lower() for _, cut in returning):
        file.usual_ending = "\r\n"
    if read_header(path, file.lines)[1]:
        found.pop(_TOP_OF_FILE, None)  # A header has been put on top since.
    order = {place: number for number, place in enumerate(found)}
    exact = {cut.place: cut for _, cut in returning if cut.place in found}
    for place in sorted(exact, key=order.__getitem__, reverse=True):
        _insert(file, found[place], exact[place])
    text = str(file)
    for record, cut in returning:
        if exact.get(cut.place) is not cut:
            text = _put_near_its_place(path, text, record, cut)
    return text


def _insert(file: FileLines, at: int, cut: Cut) -> None:
    """Put a cut's lines at this index, in place of its filler and with the endings that they had."""
    was_last = cut.endings.isupper()  # Then its letters are those of the endings before its lines.
    replaced = 1 if was_last and file.lines[at:] == [""] else len(_FILLERS[cut.filler])
    file.put(at, at + replaced, cut.lines)
    for line, letter in enumerate(cut.endings.lower(), at - 1 if was_last else at):
        if letter in _ENDINGS and 0 <= line < len(file.lines) - 1:
            file.endings[line] = _ENDINGS[letter]


def _put_near_its_place(path: str, text: str, record: Record, cut: Cut) -> str:
    """Return the text with the record where it has its parent and heading again, and changes no other line's."""
    records = parse(path, text.encode()).records
    for at in _likely_places(text, records, record, cut):
        for lines in (cut.lines, ["", *cut.lines, ""]):
            file = FileLines(text)
            file.put(at, at, lines)
            after = parse(path, str(file).encode()).records
            added = [r for r in after if at < r.line <= at + len(lines)]
            rest = (r for r in after if not at < r.line <= at + len(lines))
            if [r.context for r in added] == [record.context] and _meanings(rest) == _meanings(records):
                return str(file)
    return _put_under_its_heading(path, text, record, cut)


def _likely_places(text: str, records: list[Record], record: Record, cut: Cut) -> Iterator[int]:
    """Yield the indexes of lines at which the record may belong, the likeliest first."""
    blocks = FileLines(text).blocks()

    def below(item: Record) -> int:
        return blocks[max(_lines_under(blocks, {item.line}))].end

    siblings = [other for other in records if other.context == record.context]
    above = next((other for other in records if other.id == cut.after), None)
    if above:
        yield from (above.end, below(above))
    if siblings and (above or (cut.place and not cut.after)):
        yield siblings[0].line - 1
    yield from map(below, siblings[-1:])
    yield from (below(other) for other in records if stands_under(record, other))


def stands_under(record: Record, item: Record) -> bool:
    """Return whether the record is a direct sub-item of the other, to judge by their contexts."""
    above, _, parent = record.context.rpartition(" > ")
    is_deep = item.context.count(" > ") >= 2  # Then a context leaves out the outer items.
    return _is_written_form_of(parent, item) and (is_deep or above == item.context)


def is_below(record: Record, item: Record) -> bool:
    """Return whether the record is a sub-item of the other at any depth."""
    return record.context != item.context and any(
        _is_written_form_of(part, item) for part in record.context.split(" > ")
    )


def _is_written_form_of(part: str, item: Record) -> bool:
    """Return whether a part of a context is this item. There it has its markers, and may be cut short."""
    words = one_line(unescape(PIN.sub("", STAGE.sub("", TASK.sub("", part, count=1), count=1))))
    return words == one_line(item.text) or (
        words.endswith("…") and one_line(item.text).startswith(words[:-1])
    )


def _put_under_its_heading(path: str, text: str, record: Record, cut: Cut) -> str:
    """Return the text with the record at the end of its section. A lost heading or parent becomes a heading."""
    raw = textwrap.dedent("\n".join(cut.lines)).strip("\n")
    stands_alone = [r.text for r in parse(path, raw.encode()).records] == [record.text]
    lines = raw.split("\n") if stands_alone else [splice.line_of(record, path)]
    headings = {heading.text for heading in FileLines(text).outline().headings}
    above = [part for part in record.context.split(" > ") if part]
    if role(path).area == "topics" and above and above[0] not in headings:
        del above[0]  # The file's title.
    heading = above[-1] if above and above[-1] in headings else " > ".join(above)
    return splice.add(text, lines if BULLET.match(lines[0]) else ["", *lines, ""], heading)
