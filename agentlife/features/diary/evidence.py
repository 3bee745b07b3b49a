"""What really happened on a day, for the diary and for dreams, and how a model writes from it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Job, Models
from agentlife.memory.view import MemoryView
from agentlife.prompt.persona import build_persona
from agentlife.search.terms import content_terms
from agentlife.store.markdown.outline import BULLET
from agentlife.store.records import Place, Record
from agentlife.text.language import Language
from agentlife.text.strings import clip, one_line

LOOKED_AT = 200
"""The most turns that a rule reads for one passage."""
PAINFUL = frozenset({"sorrow", "insult", "wrong", "worry"})
_INPUT = 6000
"""Characters of evidence in one call."""
_LONGEST_PARAGRAPH = 1200
_DEEDS = ("search", "read", "book", "download", "note", "lookup")
"""Rereading its own files is not among them, or each diary would give rise to the next."""
_ID = re.compile(r"(?<![0-9a-z])[0-9a-f]{12}(?![0-9a-z])")
_CITATION = re.compile(r"\s*[\[【(（][^\[\]【】()（）]{0,20}[0-9a-f]{12}[^\[\]【】()（）]*[\]】)）]")


class Passage(NamedTuple):
    text: str
    sources: Sequence[Record]
    by_model: bool = False


def happened(view: MemoryView, day: str) -> dict[str, list[Record]]:
    """A day's talk and actions, by project and in order, without what was forgotten or corrected since."""
    by_project, log = defaultdict[str, list[Record]](list), view.store.day(day)
    failed = {name for record in log if record.action == "failure" for name in record.sources}
    for record in log:
        if is_event(record) and record.id not in failed and view.status(record) == "current":
            by_project[record.project].append(record)
    # A reply alone makes no day: it may only echo what was left out.
    return {name: found for name, found in by_project.items() if any(r.speaker != "assistant" for r in found)}


def is_event(record: Record) -> bool:
    return record.kind == "turn" or (record.kind == "action" and record.action in _DEEDS)


def drawn_on(text: str, evidence: Iterable[Record], language: Language) -> list[Record]:
    """What a model uses without saying so is a source too, or forgetting would not reach its text."""
    used = content_terms(text, language)
    terms = ((record, content_terms(record.text[:300], language)) for record in evidence)
    return [record for record, own in terms if len(own & used) >= max(1, min(3, len(own) / 2))]


def _line(view: MemoryView, record: Record) -> str:
    labels = view.home.language.get("diary.labels")
    label = labels.get(record.speaker if record.kind == "turn" else record.kind, record.label)
    when = "" if record.kind == "goal" else f"{record.time[11:16]} "
    return f"[{record.id}] {when}{label}: {clip(record.text, 120 if record.speaker == 'assistant' else 300)}"


def _chosen(view: MemoryView, evidence: Sequence[Record]) -> dict[str, str]:
    """The lines that fit, by id and in their order. What taught something goes in first, and replies last."""
    lines, room = {}, _INPUT
    for record in sorted(evidence, key=lambda r: (r.speaker == "assistant", r.kind == "turn", not r.taught)):
        if (room := room - len(line := _line(view, record))) < 0:
            break
        lines[record.id] = line
    return {record.id: lines[record.id] for record in evidence if record.id in lines}


def written_by_model(
    view: MemoryView, models: Models, job: Job, task: str, evidence: Sequence[Record], project: str
) -> list[Passage]:
    """The paragraphs that cite something real, in the persona's voice. Empty if the model gave none."""
    home, lines = view.home, _chosen(view, evidence)
    persona = build_persona(home, Place(view.store.space, project)).text
    system = "\n\n".join(filter(None, [persona, task, home.language.say("diary.prompts.rules")]))
    if (answer := models.ask(job, system, "\n".join(lines.values()), max_tokens=800)) is None:
        return []
    given = {record.id: record for record in evidence if record.id in lines}
    passages = []
    for paragraph in re.split(r"\n+(?![\[【][0-9a-f, \[\]【】]+(?:\n|$))", answer):
        cited = [name for name in _ID.findall(paragraph) if name in given]
        text = one_line(_ID.sub("", _CITATION.sub("", paragraph)))
        text = text[bullet.end() :] if (bullet := BULLET.match(text)) else text
        if cited and 0 < len(text) <= _LONGEST_PARAGRAPH:
            cited += [record.id for record in drawn_on(text, given.values(), home.language)]
            passages.append(Passage(text, [given[name] for name in dict.fromkeys(cited)], by_model=True))
    if not passages:
        models.reject(job, AgentlifeError("diary.cites_nothing"))
    return passages[:8]
