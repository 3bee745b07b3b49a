"""Making a memory's line from an operation: its fields, and the file and heading that it goes under."""

from __future__ import annotations

import re

from agentlife.memory.reflect.operations import Operation
from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.view import MemoryView
from agentlife.store.layout import CORE, INBOX, is_read, project_path, role, topic_path
from agentlife.store.records import Record
from agentlife.system.clock import find_day
from agentlife.text.strings import fold

_IMPORTANCE = (45, 55, 70, 80, 90)
"""For the model's grades from 1 to 5. The last never fades, and opens every conversation."""
_USUAL_GRADE = 3
_PROFILE_KEYS = frozenset(
    {"name", "city", "hometown", "job", "age", "birthday", "allergy", "pet", "person", "likes", "dislikes"}
)
_TOPIC = re.compile(r"[^\W\d_][\w -]{0,23}")
_HEADING = re.compile(r"[^\W_][\w '’.·()（）-]{0,39}")


def day_in(written: str, not_before: str) -> str:
    """Return the ISO day in a field, or "" if it has none or an earlier one."""
    day = find_day(written)
    return day.isoformat() if day and day.isoformat() >= not_before else ""


def finding_of(operation: Operation, replaced: list[Record], day: str) -> Finding:
    """Return the line that an operation asks for. What it leaves out is as in the lines that it replaces."""
    is_instruction = operation.kind == "instruction" or (
        not operation.kind and any(old.kind == "instruction" for old in replaced)
    )
    due, text = day_in(operation.until, day), operation.text
    claims = [
        Claim(key, value.strip())
        for key, value in operation.profile.items()
        if key in _PROFILE_KEYS and (name := fold(value).partition("(")[0].strip()) and name in fold(text)
    ]
    if operation.kind == "plan" and due:
        claims = [Claim("plan", text.rstrip(".。"))]
    # Some models answer on a scale of ten or a hundred, whatever they are asked.
    grade = operation.importance / (20 if operation.importance > 10 else 2 if operation.importance > 5 else 1)
    if 1 <= grade <= len(_IMPORTANCE):
        importance = _IMPORTANCE[round(grade) - 1]
    else:
        importance = max((old.importance for old in replaced), default=_IMPORTANCE[_USUAL_GRADE - 1])
    return Finding(
        text, tuple(claims), "instruction" if is_instruction else "memory", due=due, importance=importance
    )


def project_of(operation: Operation, replaced: list[Record], project: str) -> str:
    """Return the project that an operation's line belongs to. In doubt, what is said in a project stays there."""
    if operation.scope:
        return "" if operation.scope.lower() in ("user", "global") else project
    return max((old.project for old in replaced), default=project)


def place_of(
    view: MemoryView, operation: Operation, finding: Finding, replaced: list[Record], project: str
) -> tuple[str, str]:
    """Return the file and the heading for a line. All that is known of one subject gathers in one place."""
    if project:
        return project_path(project), ""
    if finding.kind == "instruction":
        return CORE, ""
    subject = operation.subject if _HEADING.fullmatch(operation.subject) else ""
    filed = [r for r in view.marked if r.author == "model" and role(r.path).area == "topics"]
    fellows = [r for r in filed if subject and fold(subject_of(r)) == fold(subject)]
    fellows += [r for r in replaced if r in filed and not subject]
    if fellows:
        return fellows[0].path, subject_of(fellows[0])
    path = topic_path(operation.topic.lower())
    return (path, subject) if _TOPIC.fullmatch(operation.topic) and is_read(path) else (INBOX, "")


def subject_of(memory: Record) -> str:
    """Return the heading that a line stands under in its topic."""
    return memory.context.partition(" > ")[2].partition(" > ")[0]
