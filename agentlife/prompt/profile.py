"""The lines about the user that open a conversation."""

from __future__ import annotations

from agentlife.memory.profile import current_claims
from agentlife.memory.rules.findings import Claim
from agentlife.memory.rules.written import labelled_line
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine
from agentlife.store.records import Record

_IN_BLOCK = {
    "name": 3,
    "allergy": 30,
    "city": 2,
    "job": 3,
    "diet": 1,
    "age": 1,
    "birthday": 1,
    "plan": 4,
    "pet": 4,
    "person": 6,
    "hometown": 1,
    "dislikes": 4,
    "likes": 5,
}
"""What opens a conversation, in this order, and how many of each. The rest comes when it is relevant."""


def profile_lines(view: MemoryView, project: str) -> list[PromptLine]:
    families: dict[str, list[tuple[Claim, Record]]] = {family: [] for family in _IN_BLOCK}
    for claim, record in current_claims(view, project):
        if claim.family in families:
            families[claim.family].append((claim, record))
    lines: dict[str, PromptLine] = {}
    for family, held in families.items():
        held.sort(key=lambda pair: max(pair[1].last_seen, pair[1].day), reverse=True)
        held.sort(key=lambda pair: pair[1].due)
        for claim, record in held[: _IN_BLOCK[family]]:
            key, text = record.id, record.text
            if record.id in view.superseded:
                # Another part of the line is out of date.
                key, text = f"{record.id}:{claim}", labelled_line(claim, view.home.language)
            if record.stage in ("hazy", "impression"):
                text = view.home.language.say(f"prompt.hedges.{record.stage}", text=text)
            lines.setdefault(key, PromptLine(key, "profile", text, "learning.why_profile"))
    return list(lines.values())
