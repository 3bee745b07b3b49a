"""From an entry to its masked record."""

from __future__ import annotations

import re
from datetime import datetime

from msgspec.structs import replace

from agentlife.importers.imported_data import Entry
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

_SPELL = 300
"""Seconds. Two programs that logged one message may disagree on its time by this much."""


def record_of(entry: Entry, home: Home, user_names: list[str]) -> Record:
    text, is_spoken = loggable(home, entry.text), entry.kind in ("turn", "action")
    time = entry.at.isoformat(timespec="seconds" if is_spoken else "minutes") if entry.at else ""
    key = "" if is_spoken else text_id(text, entry.project)
    record = Record(
        entry.id,
        entry.kind,
        text,
        entry.path,
        context=escape(one_line(home.mask(entry.heading).text)),
        key=key,
        typed=not time,
        day=time[:10],
        time=time,
        project=entry.project,
        stage=entry.stage,
        shelf=entry.shelf,
        pinned=entry.pinned,
        done=entry.done,
        speaker=entry.speaker,
        action=entry.action,
        session=well_formed(entry.session),
    )
    record = record.stamped(**entry.fields)
    if entry.kind != "memory" or not entry.at:
        return record
    record = record.stamped(author="import")
    return _with_claims(record, entry.at, home, user_names) if entry.about_user and text else record


def _with_claims(memory: Record, at: datetime, home: Home, user_names: list[str]) -> Record:
    """Its words stay. What it says of the user goes into its stamp, where a later fact can overrule it."""
    file, user = role(memory.path), rf"(?:{'|'.join(map(re.escape, user_names)) or '(?!)'})(?![a-z'们])\s*"
    said = re.sub(f"^{user}", "我" if has_chinese(memory.text) else "", memory.text)
    above = [file.name * (file.area == "topics"), re.sub(user, "我", memory.context)]
    finding = read_given(
        said, at, home.language, " > ".join(filter(None, above)), in_project=bool(file.project)
    )
    if finding.due and (memory.pinned or memory.path == CORE):
        finding = Finding(said)  # What was always in the prompt does not lapse.
    if finding.kind == "instruction" and memory.stage != "archived":
        memory = replace(memory, kind="instruction", stage="vivid")
    importance = memory.importance if memory.has_importance else importance_of(finding)
    return memory.stamped(importance=importance, claims=stamp_field(finding.claims), due=finding.due)


def findings_in(turn: Record, home: Home) -> list[Finding]:
    """What today's rules draw from it."""
    is_users = turn.speaker == "user"
    return (
        read(turn.text, turn.at or home.now(), home.language, at_work=bool(turn.project)) if is_users else []
    )


def signatures(turn: Record) -> list[str]:
    """Names for one message as any program may have logged it, cut short or a moment apart. Its own is first."""
    spell, start = int(turn.at.timestamp() // _SPELL) if turn.at else 0, text_id(turn.text[:200])
    return [derived_id(turn.label, start, spell + off) for off in (0, -1, 1)]
