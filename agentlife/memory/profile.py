"""Who the user is, and who is in their life, as far as it holds today."""

from __future__ import annotations

from agentlife.memory.rules.findings import Claim
from agentlife.memory.view import MemoryView
from agentlife.results.memory import Person
from agentlife.store.records import Record


def current_claims(view: MemoryView, project: str) -> list[tuple[Claim, Record]]:
    """Return the claims that hold today, global and of this project, with the lines that make them."""
    today = view.home.now().date().isoformat()
    return [
        (claim, line)
        for claim, line in view.facts
        if line.project in ("", project) and not "" < line.due < today
    ]


def people(view: MemoryView) -> list[Person]:
    """Return the people and pets in the user's life, not yet masked."""
    found = []
    for claim, record in current_claims(view, ""):
        if claim.family in ("person", "pet"):
            name, named, relation = claim.value.partition(" (")
            found.append(Person(name if named else "", relation[:-1] or name, record.id))
    return found
