"""The time zones that a reminder's words may name: offsets, IANA names, abbreviations and "London time"."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from agentlife.errors import AgentlifeError
from agentlife.search.word_patterns import word_pattern
from agentlife.text.dates import read_number
from agentlife.text.language import CODES, Language
from agentlife.text.strings import HAN, fold

_OFFSET = (
    r"(?:(?<![a-z])(?:utc|gmt) ?|(?<=\d:\d\d) ?(?=\+|-\d{4})|(?<=\dam|\dpm) (?=\+))"
    r"(?!(?<=[\dm] )\+(?:1|[2-9]\d) \w)"  # "+1 the PR", or a phone number.
    r"(?P<sign>[-+−–]) ?(?P<hours>\d\d?)(?::?(?P<minutes>\d\d)|(?P<half>\.5))?(?![\d.:])"
)
_IANA = re.compile(r"(?<![a-z/])([a-z]+)/[a-z](?:[a-z\d_/+-]*[a-z\d])?")
_LAST_NAME = re.compile(rf"(?:(?:[A-Z][\w.'’-]* )+ *|[a-z]+ +|[{HAN}]+ ?)$")
_TIME_SUFFIX = re.compile(" Time$| Standard Time$|(?:標準|标准)?(?:時間|时间)$")
_LONGEST_NAME = 40


class ZoneMention(NamedTuple):
    """Words that name a zone, if they stand where a zone does."""

    start: int
    end: int
    kind: Literal["name", "abbreviation", "guess"]
    """A guess is any other word before "time"."""
    meanings: list[tzinfo | None]
    """None is the user's own zone."""

    def zone(self, line: str, year: int) -> tzinfo | None:
        """Return the zone, if all its meanings keep the same time."""
        seasons = [datetime(year + 1, month, 1) for month in range(1, 13)]
        clocks = {tuple(zone and zone.utcoffset(day) for day in seasons) for zone in self.meanings}
        if len(clocks) != 1:
            cause = "unknown_zone" if self.kind == "guess" or not self.meanings else "ambiguous_zone"
            raise AgentlifeError(f"reminders.{cause}", name=line[self.start : self.end].strip())
        return self.meanings[0]


def find_zones(text: str, undated: str, language: Language) -> Iterator[ZoneMention]:
    """Yield the mentions in a folded line. `undated` is that line as typed, with its dates blanked out."""
    for found in _IANA.finditer(text):
        if name := _iana_names().get(found[0]):
            yield ZoneMention(*found.span(), "name", [ZoneInfo(name)])
        elif any(name.startswith(f"{found[1]}/") for name in _iana_names()):
            yield ZoneMention(*found.span(), "abbreviation", [])
    for pattern in (_OFFSET, *language.words("reminders.zones.offsets")):
        for found in re.finditer(pattern, text):
            yield ZoneMention(*found.span(), "name", _offset(found.groupdict(default=""), language))
    for found in re.finditer(language.pattern("reminders.zones.time"), text):
        yield from _before_time(found, undated, language)
    known = _listed(language, "abbreviations")
    ordinary = re.compile(language.pattern("reminders.zones.not_abbreviations"))
    for found in _abbreviations(language).finditer(text):
        if not ordinary.match(undated, found.start()):
            yield ZoneMention(*found.span(), "abbreviation", _zones(known[found[0].replace(".", "")]))


@lru_cache(maxsize=4)
def _abbreviations(language: Language) -> re.Pattern[str]:
    """Return a pattern for each of them, with or without full stops."""
    names = "|".join(r"\.?".join(name) for name in _listed(language, "abbreviations"))
    return re.compile(rf"(?<![a-z])(?:{names})(?![a-z'’])(?:(?<=\.[a-z])\.)?")


def _offset(said: dict[str, str], language: Language) -> list[tzinfo | None]:
    """Return the zone that an offset's named groups give, or none if there is no such offset."""
    hours = read_number(said["hours"], language) or 0
    minutes = 30 if said.get("half") else int(said.get("minutes") or 0)
    sign = 1 if said["sign"] in "+东" else -1
    return [timezone(sign * timedelta(hours=hours, minutes=minutes))] if hours < 15 and minutes < 60 else []


def _before_time(time: re.Match[str], undated: str, language: Language) -> Iterator[ZoneMention]:
    """Yield the place that stands before the word "time", unless it is an everyday word, as in "lunch time"."""
    text = time.string
    abbreviations = _listed(language, "abbreviations")

    def place(end: int) -> tuple[int, list[str]] | None:
        """Return the start and the zones of the longest known name that ends here."""
        for start in range(max(0, end - _LONGEST_NAME), end):
            name = text[start:end].rstrip()
            if not name or re.fullmatch("[a-z]{2}", text[start - 1 : start + 1]):
                continue
            if names := abbreviations.get(name) or _place(name, language):
                return start, names
        return None

    if found := place(time.start()):
        start, names = found
        # The country in 美国纽约时间 belongs to it.
        yield ZoneMention((place(start) or found)[0], time.end(), "name", _zones(names))
        if re.compile(language.pattern("reminders.zones.about")).match(text, start):
            return
    if (word := _LAST_NAME.search(undated, 0, time.start())) and not _is_everyday(word[0], language):
        yield ZoneMention(word.start(), time.end(), "guess", [])


def zones_of_place(name: str, language: Language) -> list[tzinfo | None]:
    """Return the zones of a city, country or region, or none for any other words."""
    return _zones(_place(fold(name), language))


def _place(name: str, language: Language) -> list[str]:
    """Return the IANA names of a place's zones. An everyday word is no place, unless the language data lists it."""
    listed = _listed(language, "places").get(name)
    return listed or ([] if _is_everyday(name, language) else _places().get(name, []))


def _is_everyday(words: str, language: Language) -> bool:
    rest = word_pattern(language, "forgetting.everyday_words").without(words)
    rest = word_pattern(language, "reminders.zones.not_places").without(rest)
    return not rest.strip() if words.isascii() else rest != fold(words)


def _zones(names: list[str]) -> list[tzinfo | None]:
    return [None if name == "local" else ZoneInfo(name) for name in names]


@lru_cache(maxsize=8)
def _listed(language: Language, table: str) -> dict[str, list[str]]:
    """Return the zones of each name in one of the wording's tables."""
    tables = (language.get(f"reminders.zones.{table}", code) for code in CODES)
    return {
        name.lower(): zones.split() for rows in tables for zones in rows for name in rows[zones].split(", ")
    }


@cache
def _iana_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


@cache
def _places() -> dict[str, list[str]]:
    """Return the zones of each city, country and region that the Unicode CLDR names in either language."""
    from babel import Locale  # noqa: PLC0415 (slow to load)
    from babel.core import get_global  # noqa: PLC0415

    countries, regions = get_global("territory_zones"), get_global("meta_zones")
    aliases = get_global("zone_aliases")
    known = set(_iana_names().values())
    zones = sorted({zone for some in countries.values() for zone in some if zone in known})
    in_region = defaultdict(list)
    for zone in zones:
        in_region[regions.get(zone)].append(zone)
    places: dict[str, list[str]] = {}
    for locale in map(Locale.parse, ("en", "zh_Hant", "zh")):
        for region, names in locale.meta_zones.items():
            for name in names.get("long", {}).values():
                places[_TIME_SUFFIX.sub("", name)] = in_region[region]
        places |= {
            locale.territories.get(code, ""): sorted(known & {*some}) for code, some in countries.items()
        }
        places |= {zone.rpartition("/")[2].replace("_", " "): [zone] for zone in zones}
        for zone, names in locale.time_zones.items():
            places[names.get("city", "")] = sorted(known & {aliases.get(zone, zone)})
    return {fold(name): zones for name, zones in places.items() if name and zones}
