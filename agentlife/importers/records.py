"""Turning an imported line into a masked record."""

from __future__ import annotations

import re
from datetime import datetime

from msgspec.structs import replace

from agentlife.importers.imported_data import ImportedLine
from agentlife.memory.claims import stamp_field
from agentlife.memory.learn.filing import importance_of
from agentlife.memory.log import loggable
from agentlife.memory.rules.findings import Finding
from agentlife.memory.rules.given import read_given
from agentlife.memory.rules.reader import read
from agentlife.store.home import Home
from agentlife.store.layout import CORE, role
from agentlife.store.markdown.lines import escape
from agentlife.store.records import Record
from agentlife.text.ids import derived_id, text_id
from agentlife.text.strings import has_chinese, one_line, well_formed

_TIME_TOLERANCE = 300
"""Seconds by which two programs that logged one message may disagree on its time."""
_CHARACTERS_COMPARED = 200
"""One of the two may have cut the message short."""


def to_record(line: ImportedLine, home: Home, user_names: list[str]) -> Record:
    """Return the record that the home would hold for this line, with its secrets masked."""
    text = loggable(home, line.text)
    is_logged = line.kind in ("turn", "action")
    time = line.at.isoformat(timespec="seconds" if is_logged else "minutes") if line.at else ""
    record = Record(
        id=line.id,
        kind=line.kind,
        text=text,
        path=line.path,
        context=escape(one_line(home.mask(line.heading).text)),
        key="" if is_logged else text_id(text, line.project),
        typed=not time,
        day=time[:10],
        time=time,
        project=line.project,
        stage=line.stage,
        archive_part=line.archive_part,
        pinned=line.pinned,
        done=line.done,
        speaker=line.speaker,
        action=line.action,
        session=well_formed(line.session),
    ).stamped(**line.stamp)
    if line.kind != "memory" or not line.at:
        return record
    record = record.stamped(author="import")
    return _with_claims(record, line.at, home, user_names) if line.about_user and text else record


def _with_claims(memory: Record, at: datetime, home: Home, user_names: list[str]) -> Record:
    """Write what a memory says of the user into its stamp, where a later fact can overrule it. Its words stay."""
    # The rules read the first person, while the plugins name the user. `(?!)` never matches.
    user = rf"(?:{'|'.join(map(re.escape, user_names)) or '(?!)'})(?![a-z'们])\s*"
    said = re.sub(f"^{user}", "我" if has_chinese(memory.text) else "", memory.text)
    file = role(memory.path)
    headings = (file.name if file.area == "topics" else "", re.sub(user, "我", memory.context))
    finding = read_given(
        said, at, home.language, " > ".join(filter(None, headings)), in_project=bool(file.project)
    )
    if finding.due and (memory.pinned or memory.path == CORE):
        finding = Finding(said)  # What was always in the prompt does not lapse.
    if finding.kind == "instruction" and memory.stage != "archived":
        memory = replace(memory, kind="instruction", stage="vivid")
    importance = memory.importance if memory.has_importance else importance_of(finding)
    return memory.stamped(importance=importance, claims=stamp_field(finding.claims), due=finding.due)


def findings_in(turn: Record, home: Home) -> list[Finding]:
    """Return what the rules draw from a turn. Only the user's turns give anything."""
    if turn.speaker != "user":
        return []
    return read(turn.text, turn.at or home.now(), home.language, at_work=bool(turn.project))


def signatures(turn: Record) -> list[str]:
    """Return the hashes under which another program's copy of this message is found. The first is its own."""
    period = int(turn.at.timestamp() // _TIME_TOLERANCE) if turn.at else 0
    start = text_id(turn.text[:_CHARACTERS_COMPARED])
    return [derived_id(turn.label, start, period + offset) for offset in (0, -1, 1)]
