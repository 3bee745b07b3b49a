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
"""The most turns that a rule reads for one paragraph."""
PAINFUL = frozenset({"sorrow", "insult", "wrong", "worry"})
_EVIDENCE_BUDGET = 6000
"""Characters of evidence in one call."""
_LONGEST_PARAGRAPH = 1200
_MOST_PARAGRAPHS = 8
_TURN_LENGTH, _REPLY_LENGTH = 300, 120
"""How much of each the model is shown."""
_TOLD_ACTIONS = ("search", "read", "book", "download", "note", "lookup")
"""Rereading its own files is not among them, or each diary would give rise to the next."""
_ID = re.compile(r"(?<![0-9a-z])[0-9a-f]{12}(?![0-9a-z])")
_PARAGRAPH_BREAK = re.compile(r"\n+(?![\[【][0-9a-f, \[\]【】]+(?:\n|$))")
"""A line that holds only citations belongs to the paragraph before it."""
_CITATION = re.compile(r"\s*[\[【(（][^\[\]【】()（）]{0,20}[0-9a-f]{12}[^\[\]【】()（）]*[\]】)）]")


class DraftParagraph(NamedTuple):
    """A paragraph that is not yet a record, with the records that it rests on."""

    text: str
    sources: Sequence[Record]
    by_model: bool = False


def happened(view: MemoryView, day: str) -> dict[str, list[Record]]:
    """Return a day's talk and actions, by project and in order, as far as `held_on_its_day`."""
    by_project = defaultdict[str, list[Record]](list)
    log = view.store.day(day)
    failed = {name for record in log if record.action == "failure" for name in record.sources}
    for record in log:
        if is_event(record) and record.id not in failed and held_on_its_day(view, record):
            by_project[record.project].append(record)
    # A reply alone makes no day: it may only echo what was left out.
    return {name: found for name, found in by_project.items() if any(r.speaker != "assistant" for r in found)}


def held_on_its_day(view: MemoryView, record: Record) -> bool:
    """Return whether a record is not forgotten, and still held when its day ended.

    A scare belongs in that day's diary, even if the good news has come by the time that this is written.
    """
    if (status := view.status(record)) != "outdated" or record.kind == "goal":
        return status == "current"
    turns = filter(None, (record, *map(view.get, record.rests_on)))
    ended = [m for turn in turns for m in view.learned_from(turn) if view.status(m) == "outdated"]
    return bool(ended) and all(memory.author == "model" and memory.until > record.day for memory in ended)


def is_event(record: Record) -> bool:
    """Return whether it is a turn, or an action that a diary tells of."""
    return record.kind == "turn" or (record.kind == "action" and record.action in _TOLD_ACTIONS)


def drawn_on(text: str, evidence: Iterable[Record], language: Language) -> list[Record]:
    """Return the records whose words a text uses.

    What a model uses without saying so is a source too, or forgetting would not reach its text.
    """
    used = content_terms(text, language)
    terms = ((record, content_terms(record.text[:_TURN_LENGTH], language)) for record in evidence)
    return [record for record, own in terms if len(own & used) >= max(1, min(3, len(own) / 2))]


def _line_for_model(view: MemoryView, record: Record) -> str:
    labels = view.home.language.get("diary.labels")
    label = labels.get(record.speaker if record.kind == "turn" else record.kind, record.label)
    if record.kind == "summary":
        label = view.home.language.nth("diary.felt", 1 + (record.feeling > 0) - (record.feeling < 0))
    when = "" if record.kind == "goal" else f"{record.time[11:16]} "
    length = _REPLY_LENGTH if record.speaker == "assistant" else _TURN_LENGTH
    return f"[{record.id}] {when}{label}: {clip(record.text, length)}"


def _lines_for_model(view: MemoryView, evidence: Sequence[Record]) -> dict[str, str]:
    """Return the lines that fit in one call, by id and in their order.

    Summaries and what taught something go in first, replies last.
    """
    lines = {}
    budget = _EVIDENCE_BUDGET
    for record in sorted(evidence, key=lambda r: (r.speaker == "assistant", r.kind == "turn", not r.taught)):
        line = _line_for_model(view, record)
        budget -= len(line)
        if budget < 0:
            break
        lines[record.id] = line
    return {record.id: lines[record.id] for record in evidence if record.id in lines}


def written_by_model(
    view: MemoryView, models: Models, job: Job, task: str, evidence: Sequence[Record], project: str
) -> list[DraftParagraph]:
    """Ask the model to write in the persona's voice, and return those of its paragraphs that cite something real."""
    home = view.home
    citing = {r.id: r for turn in evidence for r in view.store.citing(turn.id)}.values()
    summaries = [r for r in citing if (r.kind, r.author) == ("summary", "model") and held_on_its_day(view, r)]
    evidence = [*evidence, *summaries]
    lines = _lines_for_model(view, evidence)
    persona = build_persona(home, Place(view.store.space, project)).text
    system = "\n\n".join(filter(None, [persona, task, home.language.say("diary.prompts.rules")]))
    if (answer := models.ask(job, system, "\n".join(lines.values()), max_tokens=800)) is None:
        return []
    given = {record.id: record for record in evidence if record.id in lines}
    paragraphs = []
    for paragraph in _PARAGRAPH_BREAK.split(answer):
        cited = [name for name in _ID.findall(paragraph) if name in given]
        text = one_line(_ID.sub("", _CITATION.sub("", paragraph)))
        text = text[bullet.end() :] if (bullet := BULLET.match(text)) else text
        if cited and 0 < len(text) <= _LONGEST_PARAGRAPH:
            cited += [record.id for record in drawn_on(text, given.values(), home.language)]
            paragraphs.append(
                DraftParagraph(text, [given[name] for name in dict.fromkeys(cited)], by_model=True)
            )
    if not paragraphs:
        models.reject(job, AgentlifeError("diary.cites_nothing"))
    return paragraphs[:_MOST_PARAGRAPHS]
