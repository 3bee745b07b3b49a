"""Which memories contradict each other, which of them wins, and the profile that the winners make."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache

from agentlife.memory.rules.findings import Claim
from agentlife.memory.rules.written import written_claims
from agentlife.store.records import Record
from agentlife.text.dates import find_dates
from agentlife.text.language import Language
from agentlife.text.strings import fold, words_and_signs

PROFILE = ("name", "city", "job", "age", "birthday", "pet", "likes", "dislikes", "allergy", "plan")
_MANY_VALUED = {"likes", "dislikes", "allergy", "rule", "pet", "person", "plan"}
"""The keys that hold many values at once. Under any other, a new value replaces the old."""
_BY_VALUE = {"likes": "taste", "dislikes": "taste", "allergy": "allergy", "rule": "rule"}
"""The families whose claims meet only if they are about the very same thing."""
_PROPER_NAMES = {"name", "city", "hometown", "person"}
"""The families in which every letter counts: Ann is not Anne."""
_ENDING = re.compile(r"(?<=\w\w)(?:ie|e|y|ies|es|s)$")
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)

Slot = tuple[str, str, str]
"""What a claim is about: its project, its key or family, and for some families its value."""
LineKey = tuple[str, str, str]
"""All that the claims of a typed line depend on: its text, its headings and its project."""
LineClaim = tuple[Claim, Record]
"""A claim, with the line that makes it."""


@lru_cache(maxsize=4)
def claims_by_line(language: Language) -> dict[LineKey, tuple[Claim, ...]]:
    """Return the table in which the claims that were read from typed lines are kept. `ClaimIndex` saves it."""
    return {}


def line_key(record: Record) -> LineKey:
    return record.text, record.context, record.project


def claims_of(record: Record, language: Language) -> tuple[Claim, ...]:
    """Return a memory's claims: from its stamp, or from its text if a person typed it or the stamp has none."""
    if not record.typed and (record.claims or record.author == "model"):
        return parse_field(record.claims)
    if record.due and record.claims.startswith("plan="):
        plan = parse_field(record.claims)[0]
        return (plan if plan.value in record.text else Claim("plan", record.text.strip(" .。")),)
    known, line = claims_by_line(language), line_key(record)
    if line not in known:
        known[line] = written_claims(record.text, language, record.context, in_project=bool(record.project))
    return known[line]


@lru_cache(maxsize=65536)
def parse_field(field: str) -> tuple[Claim, ...]:
    """Return the claims in a stamp's `claims` field."""
    return tuple(filter(None, map(Claim.parse, field.split("|"))))


def stamp_field(claims: Iterable[Claim]) -> str:
    """Return claims as a stamp's `claims` field holds them."""
    return "|".join(str(claim).replace("|", "/") for claim in claims)


@lru_cache(maxsize=65536)
def gist(claim: Claim, language: Language) -> str:
    """Return a claim's value as it is compared: "Drinking coffee" is "coffee", and "14 March" is "March 14th"."""
    if claim.key == "birthday" and (spans := find_dates(claim.value, _LONG_AGO, language, prefer="future")):
        return f"{spans[0].first:%m-%d}"
    plain = fold(claim.value)
    if claim.family in _PROPER_NAMES:
        return " ".join(re.findall(r"\w+", re.sub(r"(?<=..)(?:市| city)$", "", plain)))
    slight = language.words("learning.slight")
    if not plain.isascii() and plain[0] in slight:
        plain = plain[1:] or plain
    words = words_and_signs(plain)
    words = [word for word in words if word not in slight] or words
    return " ".join(_ENDING.sub("", word) for word in words)


def _is_within(part: str, whole: str) -> bool:
    """Return whether a value is part of another, as whole words unless one is Chinese."""
    return f" {part} " in f" {whole} " if part.isascii() and whole.isascii() else part in whole


def is_same(one: Claim, other: Claim, language: Language) -> bool:
    """Return whether two claims say the same. People and pets with a name are compared by that name."""
    if (one.key, one.holds) != (other.key, other.holds):
        return False
    if one.key in ("pet", "person") and "(" in one.value and "(" in other.value:
        return fold(one.value).partition(" (")[0] == fold(other.value).partition(" (")[0]
    return gist(one, language) == gist(other, language)


def repeats(new: Claim, old: Claim, language: Language) -> bool:
    """Return whether a new claim adds nothing, as "I have a dog" adds nothing to "Has a dog called Biscuit"."""
    return is_same(new, old, language) or _names_the_pet(old, new, language)


def _names_the_pet(named: Claim, unnamed: Claim, language: Language) -> bool:
    """Return whether the first claim gives a name to the pet of the second."""
    are_pets = named.key == unnamed.key == "pet" and named.holds and unnamed.holds
    is_fuller = "(" in named.value and "(" not in unnamed.value
    return are_pets and is_fuller and _is_within(gist(unnamed, language), gist(named, language))


def takes_back(retraction: Claim, claim: Claim, language: Language) -> bool:
    """Return whether a retraction covers a claim. One without a value covers every value."""
    if retraction.family != claim.family or ("." in retraction.key and retraction.key != claim.key):
        return False
    if not retraction.value:
        return True
    part, whole = gist(retraction, language), gist(claim, language)
    return part == whole if claim.family in _BY_VALUE else _is_within(part, whole)


@lru_cache(maxsize=65536)
def overrules(new: Claim, old: Claim, language: Language) -> bool:
    """Return whether the older claim must give way."""
    if not (new.holds and old.holds):
        retraction, claim = (old, new) if new.holds else (new, old)
        return claim.holds and takes_back(retraction, claim, language)
    if {new.family, old.family} == {"likes", "dislikes"}:
        return gist(new, language) == gist(old, language)
    if new.key != old.key or is_same(new, old, language):
        return False
    return new.key not in _MANY_VALUED or _names_the_pet(new, old, language)


def slots(claim: Claim, project: str, language: Language) -> list[Slot]:
    """Return what a claim is about. Two claims can only repeat or contradict each other if they share a slot."""
    if claim.family not in _BY_VALUE:
        return [(project, claim.key if claim.family == "uses" else claim.family, "")]
    by_value = (project, _BY_VALUE[claim.family], gist(claim, language))
    return [by_value, (project, claim.key, "")] if "." in claim.key else [by_value]


def age_of(record: Record) -> tuple[str, datetime, str]:
    """Return a sort key from the statement made longest ago to the latest, which is the same on every machine."""
    return max(record.last_seen, record.day), record.at or _LONG_AGO, record.id


def losses(rivals: Sequence[LineClaim], language: Language) -> list[tuple[Claim, Record, Record]]:
    """Return each of one slot's claims that is overruled, with its memory and the winner.

    Among the engine's lines the latest statement wins. A person's line has no date: it wins, unless the
    engine's line was learned over it and names it in `overrules`. Two of a person's lines both stand.
    """
    beaten = {key for _, record in rivals for key in record.overrules}
    learned = [rival for rival in rivals if not rival[1].typed]
    learned.sort(key=lambda rival: (rival[1].key not in beaten, age_of(rival[1])), reverse=True)
    lost = []
    latest: dict[Claim, Record] = {}
    for claim, record in learned:
        if winner := next((latest[new] for new in latest if overrules(new, claim, language)), None):
            lost.append((claim, record, winner))
        if not (claim.holds and claim.key in ("plan", "person")):  # These overrule no other of their kind.
            latest.setdefault(claim, record)
    for typed, line in (rival for rival in rivals if rival[1].typed):
        for claim, record in learned:
            if line.key not in record.overrules:
                if line.key not in beaten and overrules(typed, claim, language):
                    lost.append((claim, record, line))
            elif overrules(claim, typed, language) or len(claims_of(line, language)) == 1:
                lost.append((typed, line, record))
    return [loss for loss in lost if loss[1] is not loss[2]]


def profile(claims: Iterable[Claim]) -> dict[str, list[str]]:
    """Return the claims' values by family, for the families in `PROFILE`."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for claim in sorted(claims, key=lambda claim: claim.key):
        values[claim.family][claim.value] = None
    return {key: list(values[key]) for key in PROFILE if key in values}
