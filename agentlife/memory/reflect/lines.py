"""Making a memory's line from an operation: its fields, and the file and heading that it goes under."""

from __future__ import annotations

import re
from datetime import date, timedelta

from agentlife.memory.reflect.operations import Operation
from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.view import MemoryView
from agentlife.store.layout import CORE, INBOX, is_read, project_path, role, topic_path
from agentlife.store.markdown.equal_lines import section_of
from agentlife.store.records import Record
from agentlife.store.stamp import FOUND, HANDOFF
from agentlife.system.clock import find_day
from agentlife.text.language import Language
from agentlife.text.strings import fold

_IMPORTANCE = (45, 55, 70, 80, 90)
"""For the model's grades from 1 to 5. The last never fades, and opens every conversation."""
_USUAL_GRADE = 3
_PROFILE_KEYS = frozenset(
    {"name", "city", "hometown", "job", "age", "birthday", "allergy", "pet", "person", "likes", "dislikes"}
)
_HANDOFF_LASTS = timedelta(days=60)
_DATED_START = re.compile(r"^\D{0,12}\d{4}-\d\d-\d\d\D{0,4}[:：] ?")
"""The start that a found line is given here, and that a model copies when it updates one."""
_TOPIC = re.compile(r"[^\W\d_][\w -]{0,23}")
_HEADING = re.compile(r"[^\W_][\w '’.·()（）-]{0,39}")


def day_in(written: str, not_before: str) -> str:
    """Return the ISO day in a field, or "" if it has none or an earlier one."""
    day = find_day(written)
    return day.isoformat() if day and day.isoformat() >= not_before else ""


def finding_of(operation: Operation, replaced: list[Record], day: str) -> Finding:
    """Return the line that an operation asks for. What it leaves out is as in the lines that it replaces."""
    is_instruction = operation.kind in ("instruction", "convention") or (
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


def form_of(operation: Operation, replaced: list[Record], project: str) -> str:
    """Return which sort of thing the agent found, or "" if the line is to rest on the user's words."""
    form = operation.kind or next((old.form for old in replaced), "")
    return form if project and form in FOUND else ""


def found_line(operation: Operation, form: str, day: str, language: Language) -> Finding:
    """Return the line for something that the agent found. It says so, with the day, and is never an order."""
    wording = "reflection.left_off" if form == HANDOFF else "reflection.found"
    text = language.say(wording, day=day, text=_DATED_START.sub("", operation.text))
    due = str(date.fromisoformat(day) + _HANDOFF_LASTS) if form == HANDOFF else ""
    return Finding(text, due=due, importance=_IMPORTANCE[_USUAL_GRADE - 1])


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
        headings = view.home.language.get("reflection.headings")
        kind = "convention" if finding.kind == "instruction" else operation.kind
        earlier = next((section_of(old) for old in replaced if old.project and old.author == "model"), "")
        return project_path(project), headings.get(kind, earlier)
    if finding.kind == "instruction":
        return CORE, ""
    subject = operation.subject if _HEADING.fullmatch(operation.subject) else ""
    filed = [r for r in view.marked if r.author == "model" and role(r.path).area == "topics"]
    fellows = [r for r in filed if subject and fold(section_of(r)) == fold(subject)]
    fellows += [r for r in replaced if r in filed and not subject]
    if fellows:
        return fellows[0].path, section_of(fellows[0])
    path = topic_path(operation.topic.lower())
    return (path, subject) if _TOPIC.fullmatch(operation.topic) and is_read(path) else (INBOX, "")
