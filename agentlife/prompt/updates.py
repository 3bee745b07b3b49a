"""Telling a conversation what has changed in the lines and the persona that it was sent."""

from __future__ import annotations

from textwrap import wrap

from agentlife.memory.talk.sent import SentLine, SystemSection
from agentlife.memory.view import MemoryView
from agentlife.prompt.block import as_line
from agentlife.prompt.draft import Draft
from agentlife.prompt.line import PromptLine
from agentlife.results.prompt import Persona
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.records import Record
from agentlife.text.ids import checksum

_WITHDRAWN_A_LINE = 20
_SHORTEST_PART = 40

PersonaChanges = dict[tuple[str, str], list[PromptLine]]
"""The lines that tell of each changed section, by its key and new checksum."""


@cached_apart_from_log
def _unchanged_lines(view: MemoryView) -> set[tuple[str, str]]:
    """Return the sent lines, by id and text id, that were found to hold. Most turns need not check them again."""
    return set()


def withdraw_stale(draft: Draft, project: str) -> list[Record]:
    """Take back each sent line that was deleted, corrected or reworded, and return the new wordings."""
    stale, replacements = [], []
    unchanged = _unchanged_lines(draft.view)
    for key, held in draft.before.held.items():
        if not held.handle or (key, held.key) in unchanged:
            continue
        record = draft.view.get(key)
        if record and not _has_changed(draft.view, record, held):
            unchanged.add((key, held.key))
            continue
        stale.append(key)
        # A bare line's id is its text, so an edited one is known only by where it stands.
        there = (r for r in draft.store.records(held.path) if r.line == held.line and r.id != held.next_id)
        new = record or next(there, None)
        if new and new.typed and new.is_memory and new.project in ("", project):
            replacements.append(new)
    for at in range(0, len(stale), _WITHDRAWN_A_LINE):
        draft.withdraw(stale[at : at + _WITHDRAWN_A_LINE])
    return replacements


def _has_changed(view: MemoryView, record: Record, held: SentLine) -> bool:
    return view.status(record) in ("forgotten", "outdated") or (record.typed and record.key != held.key)


def persona_changes(draft: Draft, persona: Persona, system: SystemSection) -> PersonaChanges:
    """Return what differs from the system section. A long section is cut into parts, which may take several turns."""
    known = system.sections | draft.before.persona_changes
    texts = {section.key: section.text for section in persona.sections}
    width, longest = max(_SHORTEST_PART, draft.space_left // 2), draft.view.home.settings.persona.budget
    changes = {}
    for key in {**known, **texts}:
        state = checksum(texts[key]) if key in texts else ""
        if state != known.get(key, ""):
            text = as_line(texts.get(key) or draft.language.say("prompt.section_gone", name=key.lstrip(":")))
            changes[key, state] = [
                PromptLine(f"persona:{key}:{state}:{checksum(part)}", "persona", part, "prompt.why.persona")
                for part in wrap(text[:longest], width)
            ]
    return changes


def note_told(draft: Draft, changes: PersonaChanges) -> None:
    """Count each change as known once all of its parts have been sent."""
    for (key, state), lines in changes.items():
        if all(line.key in draft.after.held for line in lines):
            draft.after.persona_changes[key] = state
            for line in lines:
                del draft.after.held[line.key]
