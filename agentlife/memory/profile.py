"""Who the user is, and who is in their life, as far as it holds today."""

from __future__ import annotations

from msgspec import Struct

from agentlife.memory.claim_index import ledger_of
from agentlife.memory.room import Offer
from agentlife.memory.rules.findings import Claim
from agentlife.memory.view import Library
from agentlife.store.records import Record

_IN_BLOCK = {
    "name": 3, "allergy": 30, "city": 2, "job": 3, "diet": 1, "age": 1, "birthday": 1, "plan": 4, "pet": 4,
    "person": 6, "hometown": 1, "dislikes": 4, "likes": 5,
}  # fmt: skip
"""What opens a conversation, in this order, and how many of each. The rest comes when it is relevant."""


class Person(Struct, frozen=True):
    name: str
    """Empty for a pet whose name is not known."""
    relation: str
    id: str


def standing_claims(library: Library, project: str) -> list[tuple[Claim, Record]]:
    def gather() -> list[tuple[Claim, Record]]:
        return list(ledger_of(library).held())

    today, store = library.home.now().date().isoformat(), library.store
    held = library.derived("held", gather, (store.memory_version, store.edits.pending))
    return [pair for pair in held if pair[1].project in ("", project) and not "" < pair[1].due < today]


def people(library: Library) -> list[Person]:
    found = []
    for claim, record in standing_claims(library, ""):
        if claim.family in ("person", "pet"):
            name, named, relation = claim.value.partition(" (")
            found.append(Person(name if named else "", relation[:-1] or name, record.id))
    return found


def opening_lines(library: Library, project: str) -> list[Offer]:
    families: dict[str, list[tuple[Claim, Record]]] = {family: [] for family in _IN_BLOCK}
    for claim, record in standing_claims(library, project):
        if claim.family in families:
            families[claim.family].append((claim, record))
    offers: dict[str, Offer] = {}
    for family, held in families.items():
        held.sort(key=lambda pair: max(pair[1].last_seen, pair[1].day), reverse=True)
        held.sort(key=lambda pair: pair[1].due)
        for claim, record in held[: _IN_BLOCK[family]]:
            key, text = record.id, record.text
            if record.id in library.superseded():
                from agentlife.memory.rules.written import labelled_line

                # Another part of the line is out of date.
                key, text = f"{record.id}:{claim}", labelled_line(claim, library.home.language)
            if record.stage in ("hazy", "impression"):
                text = library.home.language.say(f"prompt.hedges.{record.stage}", text=text)
            offers.setdefault(key, Offer(key, "profile", text, "learning.why_profile"))
    return list(offers.values())
