"""Closing a goal when the user says how it went, that it is solved, or that it is off."""

from __future__ import annotations

from datetime import date, timedelta

from agentlife.features.goals import matters
from agentlife.features.goals.goals import Goals, due, is_users, phase
from agentlife.memory.view import MemoryView
from agentlife.store.layout import log_path
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.system.clock import find_day


def close_settled(goals: Goals, turn: Record) -> None:
    if not (ours := [goal for goal in goals.open(turn.project) if not is_users(goal)]):
        return
    language, day = goals.home.language, date.fromisoformat(turn.day)
    is_off = matters.says(turn.text, "called_off", language)
    is_told = matters.says(turn.text, "outcome", language)
    is_solved = matters.says_solved(turn.text, language)

    def could_end(goal: Record) -> bool:
        if not (when := find_day(goal.earliest) or due(goal)):
            return is_solved
        return is_off or (is_told and (when <= day or matters.tells_verdict(turn.text, goal.text, language)))

    if not (ours := [g for g in ours if could_end(g) and turn.id not in _origins(goals.view, g)]):
        return
    # "It went well" is about whatever the agent has just asked about.
    for text in (turn.text, _question_before(goals.store, turn)):
        best = max(ours, key=lambda goal: matters.aboutness(text, goal.text, language))
        if matters.aboutness(text, best.text, language):
            goals.close(best, "lapsed" if phase(best, day) == "ahead" and is_off else "closed", day)
            return


def _origins(view: MemoryView, goal: Record) -> list[str]:
    sources = filter(None, map(view.get, goal.sources))
    return [name for source in sources for name in (source.id, *source.sources)]


def _question_before(store: Store, turn: Record) -> str:
    day_before = store.records(log_path(str(date.fromisoformat(turn.day) - timedelta(1))))
    earlier = reversed(day_before + [r for r in store.records(turn.path) if r.line < turn.line])
    reply = next((r for r in earlier if r.session == turn.session and r.speaker == "assistant"), None)
    return reply.text if reply and ("?" in reply.text or "？" in reply.text) else ""
