"""A reminder's words while they are being read, and the dates and times among them."""

from __future__ import annotations

import re
from datetime import datetime, time, timedelta

from agentlife.errors import AgentlifeError
from agentlife.search.word_patterns import word_pattern
from agentlife.text.dates import Span, find_dates
from agentlife.text.language import Language
from agentlife.text.strings import fold

EDGES = " \t,;:-–—|，、：；*_`"
ISO = re.compile(r"(?<!\d)\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?")
_BARE_HOUR = re.compile(r"\bat (1[0-2]|[1-9])(?=[.,;!]?(?:$| [a-z]))")


class ReminderWords:
    """A line that is being parsed.

    Each part that is read is blanked out of `unread`, so that what is left can be seen to hold no other time.
    `is_time_only` means that the words tell the time and nothing else.
    """

    def __init__(
        self, line: str, written: datetime, language: Language, heading: str, *, is_time_only: bool
    ) -> None:
        self.line, self.heading = line, heading
        self.language = language
        self.is_time_only = is_time_only
        self.written, self.wall_time = written, written.replace(tzinfo=None, microsecond=0)
        # Character by character, so that positions stay those of the line.
        self.unread = "".join(plain if len(plain := fold(char)) == 1 else char for char in line)
        self.folded = self.unread
        self.repeats = False
        self.taken: list[tuple[int, int]] = []

    def take(self, start: int, end: int) -> None:
        """Mark this part of the line as read."""
        self.taken.append((start, end))
        self.unread = blanked(self.unread, start, end)

    def has_word(self, key: str, text: str) -> bool:
        return bool(word_pattern(self.language, key).found_in(text))

    def has_pattern(self, key: str, text: str) -> bool:
        return bool(re.search(self.language.pattern(key), text))

    def matches_at(self, key: str, text: str, position: int) -> bool:
        return bool(re.compile(self.language.pattern(key)).match(text, position))

    def spans(self, text: str) -> list[Span]:
        """Return the dates and times in a text."""
        # After "on", a "Sat" or "May" at the start is a date and not a word.
        lead = "on "
        spans = find_dates(lead + text, self.written, self.language, prefer="future")
        moved = (
            span._replace(start=max(0, span.start - len(lead)), end=span.end - len(lead)) for span in spans
        )
        return [self._to_the_day(span, text[span.start : span.end]) for span in moved]

    def _to_the_day(self, span: Span, words: str) -> Span:
        """Narrow "in a week" or "in a month" to one day. In talk it is any day of that week, but not in a reminder."""
        today = self.wall_time.date()
        length = (span.last - span.first).days + 1
        if length == 1 or length > 31 or not self.has_pattern("reminders.from_now", words):
            return span
        day = min(span.last, span.first + timedelta(today.weekday() if length == 7 else today.day - 1))
        return span._replace(first=day, last=day)

    def timing_spans(self, spans: list[Span], unread: str) -> list[Span]:
        """Return the spans that tell when to fire, as against dates that the reminder is about."""
        if self.is_time_only:
            return spans
        leading = []
        end = 0
        for span in spans:
            if unread[end : span.start].strip(EDGES) in ("", "on", "at", "and", "和"):
                leading.append(span)
                end = span.end
        later = [span for span in spans if span not in leading]
        if not any(span.time is not None for span in leading):
            return leading + [span for span in later if not span.names_day] if leading else spans
        if self.repeats or any(span.names_day for span in leading):
            return [exact for span in leading for exact in _made_exact(span, later + self._bare_hours())]
        if any(unread[span.end :].strip(EDGES + ".。") for span in later):
            raise AgentlifeError("reminders.unclear")  # "18:00 prepare Friday's talk"
        return spans

    def _bare_hours(self) -> list[Span]:
        """Return the hours as in "dinner at 7". They are too unsure to be a time alone, but can say when tonight."""
        day = self.wall_time.date()
        hours = _BARE_HOUR.finditer(self.line)
        return [Span(*found.span(), day, day, time(int(found[1])), names_day=False) for found in hours]


def blanked(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]


def _made_exact(loose: Span, later: list[Span]) -> list[Span]:
    """Return a loose time, together with a later one that makes it exact if there is one.

    In "tonight dinner 7:30", the later time says when tonight. In "tomorrow morning book the 15:00" it does not.
    """
    for span in later:
        if loose.part and loose.time and span.time and not (span.names_day or span.part):
            for hour in (span.time.hour % 12, span.time.hour % 12 + 12):
                if abs(hour - loose.time.hour) <= 3 and hour >= span.time.hour:
                    return [loose._replace(time=None), span._replace(time=span.time.replace(hour=hour))]
    return [loose]
