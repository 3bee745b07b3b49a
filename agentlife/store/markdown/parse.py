"""From the bytes of a file to its records."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import cast, get_args

from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.store.conflicts import originals
from agentlife.store.layout import Role, folded, role
from agentlife.store.markdown.header import read_header
from agentlife.store.markdown.lines import PIN, STAGE, read_fields, unescape
from agentlife.store.markdown.outline import Block, Outline, outline, split_lines
from agentlife.store.records import Kind, Page, Record, Stage
from agentlife.system.clock import find_day
from agentlife.text.ids import checksum, digest, text_id
from agentlife.text.language import Language

FILE_LIMIT = 32 * 1024 * 1024
TASK = re.compile(r"[\[［【]\s*([xXｘＸ✓✔√]?)\s*[\]］】](?:\s+|$|(?<!\])|(?=[^\x00-\x7f]))")
_SPOKEN = re.compile(r"\d\d?:\d\d ([^:]*): ?")
_KINDS = frozenset(get_args(Kind))
_ADDED_LINES = re.compile(rb"(?:- [^\r\n]* -->\r?\n)+")


def undecodable(path: str, data: bytes, error: UnicodeDecodeError) -> Problem:
    return Problem.of("store.not_utf8", path, data.count(b"\n", 0, error.start) + 1)


def decode(data: bytes) -> str:
    """Keeps the BOM. UTF-16 without one can pass for UTF-8, but for the zero byte in its first character."""
    if b"\0" in data[:2]:
        raise UnicodeDecodeError("utf-8", data, 0, 1, "UTF-16")
    return data.decode()


def is_blank(data: bytes) -> bool:
    """Whether a file is empty, or all zero bytes, like one whose content a cloud drive has not delivered yet."""
    return not data.removeprefix(BOM_UTF8).strip(b"\0\r\n ")


def parse(path: str, data: bytes, earlier: Page | None = None) -> Page:
    """`earlier` is the page as it was, which saves reading it again when lines were only added."""
    try:
        if earlier and (longer := _extended(earlier, data)):
            return longer
        lines = split_lines(decode(data).removeprefix("\ufeff").replace("\0", ""))
    except UnicodeDecodeError as error:
        return Page(path, digest(data), problems=[undecodable(path, data, error)])
    header, body, problems = read_header(path, lines)
    found = outline(lines, body)
    problems += [Problem.of(f"store.{fault}", path, line) for fault, line in found.faults]
    # The lines of a conflict copy stand under the title of the file that it is a copy of.
    titled = next((original for original, by_drive in originals(path) if by_drive), path)
    _retitle(found, role(titled), header.get("title"))
    records = _told_apart(_records(path, found.blocks))
    return Page(path, digest(data), records, header, problems, _marked(records), len(data))


def _extended(page: Page, data: bytes) -> Page | None:
    old, added = data[: page.size], data[page.size :]
    if page.problems or not page.records or not _ADDED_LINES.fullmatch(added) or digest(old) != page.digest:
        return None
    last, count = page.records[-1], old.count(b"\n")
    if last.line != count or not _ADDED_LINES.fullmatch(old, old.rfind(b"\n", 0, -1) + 1):
        return None
    blocks = outline(split_lines(added.decode())).blocks
    if b"\0" in added or not all(block.stamp for block in blocks):
        return None
    more = _records(
        page.path, [replace(b, line=b.line + count, end=b.end + count, context=last.context) for b in blocks]
    )
    names = {record.id for record in more}
    if len(names) < len(more) or any(record.id in names for record in page.records):
        return None
    marked = page.marked + [len(page.records) + at for at in _marked(more)]
    return Page(page.path, digest(data), page.records + more, page.header, [], marked, len(data))


def _retitle(found: Outline, file: Role, given: object) -> None:
    """A topic's lines stand under its title, however it is given. Other files' titles say nothing."""
    tops = [heading for heading in found.headings if heading.level == 1]
    on_top = len(tops) == 1 and (not found.blocks or tops[0].line < found.blocks[0].line)
    written = tops[0].text if on_top else ""
    title = str(given or written or file.name) if file.area in ("topics", "reading", "notes") else ""
    if title != written:
        contexts = {
            context: " > ".join(filter(None, [title, context.removeprefix(written).removeprefix(" > ")]))
            for context in {block.context for block in found.blocks}
        }
        for block in found.blocks:
            block.context = contexts[block.context]


def _told_apart(records: list[Record]) -> list[Record]:
    """People make a new line by copying one, stamp and all, and changing its words. It is then one of their own."""
    if not any(record.typed and record.id != record.key for record in records):
        return records
    owners = {r.id: r.key for r in reversed(records)} | {r.id: r.key for r in records if not r.typed}
    return [replace(r, id=r.key, fields=None) if r.typed and owners[r.id] != r.key else r for r in records]


def _marked(records: list[Record]) -> list[int]:
    return [
        at
        for at, record in enumerate(records)
        if record.pinned or record.kind == "instruction" or record.claims
    ]


def _records(path: str, blocks: list[Block]) -> list[Record]:
    file = role(path)
    return [record for block in blocks if (record := _record(path, file, block))]


@lru_cache(maxsize=4096)
def _day_and_time(written: str) -> tuple[str, str]:
    try:
        day, time = datetime.fromisoformat(written).date(), written if len(written) > 10 else ""
    except ValueError:
        day, time = find_day(written) or date.min, ""
    return (day.isoformat(), time) if 1970 < day.year < 9999 else ("", "")


def _record(path: str, file: Role, block: Block) -> Record | None:
    text, stamp, done, pins = block.text, block.stamp, None, 0
    if text.startswith(("[", "［", "【")) and block.is_item and (task := TASK.match(text)):
        text, done = text[task.end() :], bool(task[1].strip())
    if "#" in text:
        text, pins = PIN.subn("", text)
        text = text.strip()
    stage: Stage = "vivid"
    label = ""
    if stamp and stamp[1] == "t" and (spoken := _SPOKEN.match(text)):
        text, label = text[spoken.end() :], unescape(spoken[1])
    elif stamp and (marker := STAGE.match(text)):
        text, stage = text[marker.end() :], cast(Stage, marker[1])
    text = unescape(text)
    if block.code:
        text = f"{text}\n{block.code}".lstrip()
    if not text or not (stamp or text.strip()):
        return None
    if not stamp:
        key = text_id(text, file.project)
        return Record(
            key,
            file.kind,
            text,
            path,
            block.line,
            block.end,
            block.context,
            key,
            True,
            file.day,
            "",
            file.project,
            stage,
            pins > 0,
            done,
            file.shelf,
        )
    written, fields = read_fields(stamp[3] or "")
    day, time = _day_and_time(written)
    is_turn = stamp[1] == "t"
    kind = (
        cast(Kind, fields.pop("kind")) if fields.get("kind") in _KINDS else "turn" if is_turn else file.kind
    )
    project = folded(fields.pop("p")) if "p" in fields else file.project
    session = fields.pop("s", "")
    typed = not is_turn and fields.pop("c", "") != checksum(text)
    if typed and day and "due" in fields:
        fields = _with_edited_due(fields, text, day)
    return Record(
        stamp[2],
        kind,
        text,
        path,
        block.line,
        block.end,
        fields.get("under", "") if file.shelf else block.context,
        "" if is_turn else text_id(text, project),
        typed,
        day or file.day,
        time,
        project,
        "vivid" if typed and not file.shelf else stage,
        pins > 0,
        done,
        file.shelf,
        "" if kind == "action" else label,
        session,
        fields or None,
        label if kind == "action" else "",
    )


def _with_edited_due(fields: dict[str, str], text: str, written_on: str) -> dict[str, str]:
    """A person who changes the date in a plan's words will not also change the one in its stamp."""
    from agentlife.text.dates import find_dates

    then = datetime.fromisoformat(written_on).replace(tzinfo=UTC)
    # The colon of "Plan for Dec 5:" is no part of a time, and 11/27 can only be read one way.
    text = re.sub(r"(?<![\d/-])(1[0-2]|0?[1-9])[/-](1[3-9]|[23]\d)(?![\d/-])", r"\1月\2日", text)
    text = re.sub(r":(?!\d)|：", " ,", text)
    spans = [s for s in find_dates(text, then, Language("en"), prefer="future") if s.last > then.date()]
    # In "tomorrow (2026-11-20)" the figures are what was changed.
    in_figures = [span for span in spans if any(map(str.isdigit, text[span.start : span.end]))]
    due = str(max((span.last for span in in_figures or spans), default=fields["due"]))
    if due == fields["due"]:
        return fields
    return {name: value for name, value in fields.items() if name != "earliest"} | {"due": due}
