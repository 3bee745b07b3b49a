"""Whether the words that a pattern caught can be a name, a place, a job or a thing.

`known` means that the wording around a value does not show what it is, as in "I am Priya", so the value itself must.
"""

from __future__ import annotations

import re
from datetime import datetime

from agentlife.memory.rules.grammar import Grammar, Text
from agentlife.text.dates import Span, find_dates, read_number

_QUOTES = " \"'“”「」『』`"
# GitHub, Spotify, Nextjs
_BRAND = re.compile(r"[a-z]{3}(?:[A-Z]|ify$|js$)")
# 《三体》, the Beatles, Pride and Prejudice
_TITLE = re.compile(r'[《“"].+|the [A-Z][a-z].*|[A-Z][a-z]+(?: (?:of |the |and |in )*[A-Z][a-z]+)+')
_DAY_OR_MONTH = (0, 27, 28, 29, 30)
"""The days from the first to the last of one day, or of one month."""


def _is_proper(value: Text, clause: Text) -> bool:
    """Return whether a value is written as a name is. Any is, if its clause has no capitals at all."""
    return not value.raw[:1].islower() or not any(map(str.isupper, clause.raw))


def _is_technical(value: Text, grammar: Grammar) -> bool:
    return value.plain in grammar.choices or grammar.mentions("work", value) or bool(_BRAND.search(value.raw))


def name(value: Text, grammar: Grammar, known: bool) -> Text | None:
    """Return the name of a person or a pet that a value holds, or None."""
    value = value.replace(grammar.pattern("name_end")).strip(_QUOTES)
    if not grammar.fits("name", value) or value.plain in grammar.words("kin") | grammar.words("jobs"):
        return None
    # "My name is Will", "My name is Van An" and 我叫上官婉 hold common words.
    is_shaped = value.raw.istitle() if value.plain.isascii() else grammar.fits("likely_name", value)
    if not known and is_shaped and value.plain.split()[0] not in grammar.words("not_names"):
        return value if value.plain.isascii() or not grammar.mentions("vague", value) else None
    if (
        grammar.mentions("vague", value)
        or grammar.mentions("not_names", value)
        or _is_technical(value, grammar)
    ):
        return None
    if not known:
        return value
    capitals = all(word[0].isupper() and not word.isupper() for word in value.raw.split())
    is_common = grammar.ending("jobs", value) or grammar.ending("kin", value)
    start = value.plain if value.plain.isascii() else value.plain[:2]
    is_place = start in grammar.words("places") or value.plain in grammar.words("not_places")
    if is_common or is_place or not grammar.fits("likely_name", value):
        return None
    return (
        value if capitals or not value.plain[0].isascii() or value.plain in grammar.words("names") else None
    )


def place(value: Text, grammar: Grammar, known: bool, clause: Text) -> Text | None:
    """Return the town or country that a value holds, or None."""
    if start := grammar.pattern("place_start").match(value.plain):
        value = value[start.end() :]
    if grammar.finds("passing", value):
        return None
    places = grammar.words("places")
    value = value if value.plain in places else value.replace(grammar.pattern("place_end")).strip()
    if value.plain in places:
        return value
    if not grammar.fits("place", value) or grammar.mentions("vague", value):
        return None
    if not value.plain.isascii() and (city := next((n for n in (4, 3, 2) if value.plain[:n] in places), 0)):
        return value[:city] if grammar.mentions("not_places", value[city:]) else value
    if known or grammar.mentions("not_places", value) or _is_technical(value, grammar):
        return None
    return value if _is_proper(value, clause) and not value.plain.startswith("the ") else None


def employer(value: Text, grammar: Grammar, clause: Text) -> Text | None:
    """Return the employer that a value names, or None."""
    value = value.replace(grammar.pattern("place_end")).strip()
    if not grammar.fits("job", value) or grammar.mentions("vague", value) or not _is_proper(value, clause):
        return None
    return None if grammar.mentions("not_employers", value) else value


def job(value: Text, grammar: Grammar, known: bool) -> Text | None:
    """Return the job that a value names, or None."""
    if grammar.finds("passing", value):
        return None
    value = value.replace(grammar.pattern("job_end")).strip()
    if not grammar.fits("job", value) or grammar.mentions("vague", value):
        return None
    title = grammar.ending("jobs", value) or ("" if grammar.code == "en" else grammar.ending("fields", value))
    if grammar.mentions("not_jobs", value[: len(value) - len(title)]):
        return None
    return value if title or not known or grammar.finds("likely_job", value) else None


def age(value: Text, grammar: Grammar, has_unit: bool) -> Text | None:
    """Return an age in digits, or None if it is unlikely. Without a word such as "years", fewer are likely."""
    parts = [read_number(part, grammar.language) for part in value.plain.split("-")]
    if None in parts or (len(parts) > 1 and value.plain[0].isdecimal()):
        return None
    years = sum(filter(None, parts))
    return Text(str(years)) if (5 <= years <= 110 if has_unit else 13 <= years <= 99) else None


def birthday(value: Text, grammar: Grammar, now: datetime, spoken_of: Span | None) -> Text | None:
    """Return a birthday in the user's words, or as a date if those are relative, or None.

    With an empty value, it is the day spoken of.
    """
    if grammar.fits("birthday", value):
        return value
    spans = find_dates(value.raw, now, grammar.language, prefer="future")
    span = next((span for span in spans if span.end - span.start == len(value)), None) if value else spoken_of
    if not span or (span.last - span.first).days not in _DAY_OR_MONTH:
        return None
    if value and not grammar.finds("relative", value):
        return value
    names = grammar.language.get("dates.names.month", grammar.code)
    month = names[span.first.month - 1].split()[0].title() if names else span.first.month
    day = grammar.say("day_of_year", value, day=span.first.day, month=month)
    return Text(day) if span.first == span.last else None


def _without_set_phrases(value: Text, grammar: Grammar) -> Text:
    """Blank out the set phrases in `plain`: there is no list in "fish and chips", and no 他 in 吉他."""
    plain = value.plain
    for phrase in grammar.words("set_phrases"):
        plain = plain.replace(phrase, "_" * len(phrase))
    return Text(value.raw, plain)


def items(value: Text, grammar: Grammar) -> list[Text]:
    """Return the things in a list. A longer phrase with an "and" in it is one thing."""
    parts, start = [], 0
    for found in grammar.pattern("list_break").finditer(_without_set_phrases(value, grammar).plain):
        parts.append(value[start : found.start()].strip())
        start = found.end()
    parts.append(value[start:].strip())
    is_list = all(part.plain.count(" ") < 3 for part in parts) and not grammar.finds("one_phrase", value)
    return [part for part in parts if part] if is_list else [value]


def things(value: Text, grammar: Grammar, excluded: str, *, may_share_words: bool = False) -> list[Text]:
    """Return the things that are liked, disliked or not tolerated.

    `excluded` names the list of what cannot be one.
    """
    found, value = [], value.replace(grammar.pattern("thing_end"))
    is_one = may_share_words and grammar.finds("shares_words", value)
    for item in [value] if is_one else items(value, grammar):
        is_title = _TITLE.fullmatch(item.raw)
        is_thing = grammar.fits("thing", item) and not grammar.mentions(
            "vague", _without_set_phrases(item, grammar)
        )
        if not is_title and (
            not is_thing or grammar.mentions(excluded, item) or grammar.finds("of_kin", item)
        ):
            break
        found.append(item.strip(_QUOTES))
    return [item for item in found if any(map(str.isalpha, item.plain))]
