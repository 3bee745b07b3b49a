"""Telling a reminder's own time zone from one that its text only speaks of."""

from __future__ import annotations

import re
from datetime import timedelta, tzinfo

from agentlife.errors import AgentlifeError
from agentlife.features.reminders.when_words import EDGES, ISO, ReminderWords, blanked
from agentlife.features.reminders.zones import ZoneMention, find_zones, zones_of_place
from agentlife.text.dates import Span, find_dates
from agentlife.text.strings import HAN

_BESIDE = re.compile(r"[\s,()\[\]【】*_的]*(?:in|at|on|按)?[\s(]*")
# With NUL for the day and the time: words between them, or in brackets beside one.
_AMID = re.compile(
    r"(?<=\0)[ ,]*(?:in |在)?([^\0 ,(][^\0,]{1,30}?)(?: at| on|的)?[ ,]*\0"
    r"|(?<=\0) ?[(\[【]([^\0)\]】]+)|[(\[【]([^\0(\[【]+)[)\]】] ?\0"
)


def take_zone(words: ReminderWords) -> tzinfo | None:
    """Take the zone out of the words and return it. None is the user's own."""
    undated = "".join(
        " " if plain == " " else char for char, plain in zip(words.line, words.unread, strict=True)
    )
    for span in words.spans(words.unread):
        undated = blanked(undated, span.start, span.end)
    for mention in find_zones(words.unread, undated, words.language):
        if _is_its_zone(words, mention, undated):
            zone = mention.zone(words.line, words.wall_time.year)
            before = re.search(r"(?:\bin |按|[(\[【] ?)?$", words.unread[: mention.start])
            after = re.match(r" ?[)\]】]|", words.unread[mention.end :])
            assert before and after
            words.take(before.start(), mention.end + after.end())
            return zone
    _refuse_bare_place(words)
    return None


def _refuse_bare_place(words: ReminderWords) -> None:
    """Refuse "10am (Sydney)", which may give the zone, a destination or a person, unless the clocks agree."""
    spans = words.timing_spans(words.spans(words.unread), words.unread)
    if not (timed := next((span for span in spans if span.time is not None), None)):
        return
    marked = words.folded
    for start, end in [(span.start, span.end) for span in spans] + words.taken:
        marked = marked[:start] + "\0" * (end - start) + marked[end:]
    for found in _AMID.finditer(marked):
        name = words.line[slice(*found.span(found.lastindex or 0))].strip()
        if (found[1] and name.islower()) or _is_relative(words, timed, words.unread):
            continue
        offsets = {words.written.astimezone(z).utcoffset() for z in zones_of_place(name, words.language) if z}
        if offsets and words.written.utcoffset() not in offsets:
            raise AgentlifeError("reminders.bare_place", name=name)


def _is_its_zone(words: ReminderWords, mention: ZoneMention, undated: str) -> bool:
    """Return whether the words give the reminder's zone, and are not what it is about. If unsure, refuse."""
    start, end, kind, _ = mention
    unread = blanked(words.unread, start, end)
    name = words.line[start:end]
    spans = words.spans(unread)
    # In 2026-11-04T09:00+01:00 and "in 2 hours", a zone would change nothing.
    is_exact = (iso := ISO.search(words.line)) and re.search("T.*[-+Z]", iso[0])
    if not spans or is_exact or _is_relative(words, spans[0], unread):
        return False
    if words.is_time_only:
        return True
    timing = [(span.start, span.end) for span in words.timing_spans(spans, unread)] + words.taken
    timing += [found.span() for found in ISO.finditer(words.line)]
    follows = any(first < start and _BESIDE.fullmatch(unread[last:start]) for first, last in timing)
    precedes = any(last > end and _BESIDE.fullmatch(unread[end:first]) for first, last in timing)
    is_bracketed = bool(re.search(r"[(\[【] ?$", unread[:start]) and re.match(r" ?[)\]】]", unread[end:]))
    is_last = not unread[end:].strip(EDGES + ".。")
    is_alone = not re.search(r"\w", re.sub(r"\b(?:at|on)\b", "", blanked(undated, start, end)))
    opens_text = follows and not precedes and not undated[:start].strip(EDGES)
    if kind == "guess":
        # As in "Request time off" and 提交请款时间表.
        may_be_word = opens_text or not name[0].isupper()
        runs_on = may_be_word and words.matches_at("reminders.zones.runs_on", unread, end)
        # As in "Departure time: 9:00" and 答辩时间 周五.
        is_label = unread[end : end + 1] in (":" if name.isascii() else ": ")
        is_beside = (precedes and not (name[0].islower() or is_label)) or (follows and not runs_on)
        return (is_beside or is_bracketed or (follows and precedes)) and not is_alone
    if (
        kind == "abbreviation"
        and opens_text
        and words.matches_at("reminders.zones.subjects", words.unread, start)
    ):
        return False
    if kind == "abbreviation" and (len(name) < 3 or not name.isupper()) and name.isascii():
        return (follows or is_bracketed) and not (is_alone and len(name) < 3)
    if follows or precedes:
        return True
    if any(span.time and span.end <= start and _BESIDE.fullmatch(unread[span.end : start]) for span in spans):
        return False  # That of a time in its text, as in "9am prepare the 4pm CET call".
    if is_bracketed or (is_last and re.search(rf"(?:[,;]|[{HAN}] ) ?$", unread[:start])):
        return True
    if (kind == "name" or is_last) and not words.matches_at("reminders.zones.about", words.unread, start):
        raise AgentlifeError("reminders.loose_zone", name=name)
    return False


def _is_relative(words: ReminderWords, span: Span, text: str) -> bool:
    """Return whether it moves with the clock, as "in 2 hours" does, and so is the same in every zone."""
    later = words.written + timedelta(minutes=1)
    again = find_dates(text[span.start : span.end], later, words.language, prefer="future")
    return bool(span.time and again and again[0].time and again[0].time != span.time)
