"""Which lines of a reminders file are meant as reminders, and what they say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from msgspec.structs import replace

from agentlife.errors import AgentlifeError, Problem
from agentlife.features.reminders.when import LIKE_A_TIME, ParsedReminder, parse_reminder
from agentlife.store.markdown.outline import BULLET, split_lines
from agentlife.store.markdown.parse import parse
from agentlife.store.records import Page, Record
from agentlife.store.store import Store
from agentlife.text.language import Language

TEXT_LIMIT = 1000
_STRUCK_OUT = re.compile(r"~~[^~]+~~")


@lru_cache(maxsize=1 << 14)
def parse_or_explain(
    line: str, written: str, language: Language, heading: str = ""
) -> ParsedReminder | Problem:
    """Return what a line says, or why it cannot be read. `written` is the ISO time that "tomorrow" counts from."""
    try:
        if len(line) > 2 * TEXT_LIMIT:
            raise AgentlifeError("life.too_long", limit=TEXT_LIMIT)
        return parse_reminder(line, datetime.fromisoformat(written), language, heading)
    except AgentlifeError as error:
        return Problem.from_error(error)


def reminder_lines(store: Store, page: Page) -> list[Record]:
    """Return the records of a file that are meant as reminders.

    Every list item and table row is. Prose, and details indented below a reminder, are only if they start with a
    date or hold a time.
    """
    lines = split_lines(store.read(page.path) or "") if page.records else []
    midnight = f"{store.home.now().date()}T00:00Z"

    def parsed(text: str) -> ParsedReminder | None:
        found = parse_or_explain(text, midnight, store.home.language)
        return found if isinstance(found, ParsedReminder) else None

    def is_timed(text: str) -> bool:
        if LIKE_A_TIME.search(text):
            return True
        reminder = parsed(text)
        return bool(reminder and not text.startswith(reminder.text))

    found: list[Record] = []
    item_above: Record | None = None
    indent_above = 0
    for record in page.records:
        first, *more = lines[record.line - 1 : record.end] or [""]
        indent = len(first) - len(first.lstrip())
        is_detail = item_above and indent_above < indent and parsed(item_above.text)
        is_item = not is_detail and bool(BULLET.match(first) or first.lstrip().startswith("|"))
        if is_item:
            item_above, indent_above = record, indent
        # Markdown joins lines without bullets into one, but two lines with a time each are two reminders.
        if record.id == record.key and sum(map(is_timed, [first, *more])) > 1:
            found += [line for line in _one_by_one(record, [first, *more]) if is_timed(line.text)]
        elif is_item or is_timed(record.text):
            found.append(record)
    return [record for record in found if not _STRUCK_OUT.fullmatch(record.text)]


def _one_by_one(record: Record, lines: list[str]) -> Iterator[Record]:
    """Yield a record for each line of a paragraph, as if it stood alone."""
    for number, line in enumerate(lines, record.line):
        for alone in parse(record.path, line.strip().encode()).records:
            yield replace(alone, line=number, end=number, context=record.context)
