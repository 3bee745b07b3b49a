"""From the bytes of a file to its records."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import cast, get_args

from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.store.copy_names import originals
from agentlife.store.layout import USABLE_YEARS, Role, folded, role
from agentlife.store.markdown.header import read_header
from agentlife.store.markdown.lines import PIN, STAGE, read_fields, unescape
from agentlife.store.markdown.outline import MarkdownBlock, Outline, outline, split_lines
from agentlife.store.records import Kind, Page, Record, Stage
from agentlife.system.clock import find_day
from agentlife.text.dates import find_dates
from agentlife.text.ids import checksum, digest, text_id
from agentlife.text.language import Language

FILE_LIMIT = 32 * 1024 * 1024
TASK = re.compile(r"[\[［【]\s*([xXｘＸ✓✔√]?)\s*[\]］】](?:\s+|$|(?<!\])|(?=[^\x00-\x7f]))")
_SPOKEN = re.compile(r"\d\d?:\d\d ([^:]*): ?")
_KINDS = frozenset(get_args(Kind))
_ADDED_LINES = re.compile(rb"(?:- [^\r\n]* -->\r?\n)+")


def undecodable(path: str, data: bytes, error: UnicodeDecodeError) -> Problem:
    """Return the problem for a file that is not UTF-8, with the line at which that shows."""
    return Problem.of("store.not_utf8", path, data.count(b"\n", 0, error.start) + 1)


def decode(data: bytes) -> str:
    """Decode UTF-8, and keep the BOM. UTF-16 without one is told by the zero byte in its first character."""
    if b"\0" in data[:2]:
        raise UnicodeDecodeError("utf-8", data, 0, 1, "UTF-16")
    return data.decode()


def is_blank(data: bytes) -> bool:
    """Return whether a file is empty or all zero bytes, like one that a cloud drive has not delivered yet."""
    return not data.removeprefix(BOM_UTF8).strip(b"\0\r\n ")


def parse(path: str, data: bytes, earlier: Page | None = None) -> Page:
    """Return a file's page. With the `earlier` page, lines that were only appended are the only ones parsed."""
    try:
        if earlier and (longer := _with_appended_lines(earlier, data)):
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
    records = _without_copied_stamps(_records(path, found.blocks))
    return Page(
        path, digest(data), records, header, problems, marked=_marked_positions(records), size=len(data)
    )


def _with_appended_lines(page: Page, data: bytes) -> Page | None:
    """Return the page extended by stamped lines at its end, or None if the file has changed in any other way."""
    old, added = data[: page.size], data[page.size :]
    if page.problems or not page.records or not _ADDED_LINES.fullmatch(added) or digest(old) != page.digest:
        return None
    last = page.records[-1]
    count = old.count(b"\n")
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
    marked = page.marked + [len(page.records) + at for at in _marked_positions(more)]
    return Page(page.path, digest(data), page.records + more, page.header, marked=marked, size=len(data))


def _retitle(found: Outline, file: Role, given: object) -> None:
    """Start each context with the title of a topic or a note, however it is given. Other titles are left out."""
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


def _without_copied_stamps(records: list[Record]) -> list[Record]:
    """Give an id of its own to each line that a person made by copying another, stamp and all, and rewording it."""
    if not any(record.typed and record.id != record.key for record in records):
        return records
    owners = {r.id: r.key for r in reversed(records)} | {r.id: r.key for r in records if not r.typed}
    return [replace(r, id=r.key, fields=None) if r.typed and owners[r.id] != r.key else r for r in records]


def _marked_positions(records: list[Record]) -> list[int]:
    """Return the positions of the pins, instructions and claims, and of the memories that a model wrote."""
    return [
        at
        for at, record in enumerate(records)
        if record.pinned or record.kind == "instruction" or (record.fields and _is_marked(record))
    ]


def _is_marked(record: Record) -> bool:
    return record.is_memory and bool(record.claims or record.overrules or record.author == "model")


def _records(path: str, blocks: list[MarkdownBlock]) -> list[Record]:
    file = role(path)
    return [record for block in blocks if (record := _record(path, file, block))]


@lru_cache(maxsize=4096)
def _day_and_time(written: str) -> tuple[str, str]:
    """Return the ISO day and the time that a stamp gives. Either is empty if it is missing or unusable."""
    try:
        day = datetime.fromisoformat(written).date()
        time = written if len(written) > len("YYYY-MM-DD") else ""
    except ValueError:
        day, time = find_day(written) or date.min, ""
    return (day.isoformat(), time) if day.year in USABLE_YEARS else ("", "")


def _record(path: str, file: Role, block: MarkdownBlock) -> Record | None:
    """Return a block's record, or None if it has no text besides its markers."""
    text, stamp = block.text, block.stamp
    done = None
    if text.startswith(("[", "［", "【")) and block.is_item and (task := TASK.match(text)):
        text, done = text[task.end() :], bool(task[1].strip())
    pins = 0
    if "#" in text:
        text, pins = PIN.subn("", text)
        text = text.strip()
    is_turn = stamp is not None and stamp[1] == "t"
    stage: Stage = "vivid"
    label = ""
    if is_turn and (spoken := _SPOKEN.match(text)):
        text, label = text[spoken.end() :], unescape(spoken[1])
    elif stamp and (marker := STAGE.match(text)):
        text, stage = text[marker.end() :], cast(Stage, marker[1])
    text = unescape(text)
    if block.code:
        text = f"{text}\n{block.code}".lstrip()
    if not text or not (stamp or text.strip()):
        return None

    written, fields = read_fields(stamp[3] or "") if stamp else ("", {})
    day, time = _day_and_time(written)
    kind: Kind = "turn" if is_turn else file.kind
    if fields.get("kind") in _KINDS:
        kind = cast(Kind, fields.pop("kind"))
    project = folded(fields.pop("p")) if "p" in fields else file.project
    session = fields.pop("s", "")
    typed = not stamp or (not is_turn and fields.pop("c", "") != checksum(text))
    key = "" if is_turn else text_id(text, project)
    record = Record(
        id=stamp[2] if stamp else key,
        kind=kind,
        text=text,
        path=path,
        line=block.line,
        end=block.end,
        context=block.context,
        key=key,
        typed=typed,
        day=day or file.day,
        time=time,
        project=project,
        stage="vivid" if typed and not file.archive_part else stage,
        pinned=pins > 0,
        done=done,
        archive_part=file.archive_part,
        speaker="" if kind == "action" else label,
        session=session,
        fields=fields or None,
        action=label if kind == "action" else "",
    )
    if stamp and file.archive_part:
        record = replace(record, context=record.archived_under)
    return _with_edited_due(record) if typed and day and "due" in fields else record


def _with_edited_due(record: Record) -> Record:
    """Return a reworded plan with the due day that its words now give, since people leave the stamp alone."""
    then = datetime.fromisoformat(record.day).replace(tzinfo=UTC)
    # The colon of "Plan for Dec 5:" is no part of a time, and 11/27 can only be read one way.
    text = re.sub(r"(?<![\d/-])(1[0-2]|0?[1-9])[/-](1[3-9]|[23]\d)(?![\d/-])", r"\1月\2日", record.text)
    text = re.sub(r":(?!\d)|：", " ,", text)
    spans = [s for s in find_dates(text, then, Language("en"), prefer="future") if s.last > then.date()]
    # In "tomorrow (2026-11-20)" the figures are what was changed.
    in_figures = [span for span in spans if any(map(str.isdigit, text[span.start : span.end]))]
    due = str(max((span.last for span in in_figures or spans), default=record.due))
    return record if due == record.due else record.stamped(due=due, earliest="")
