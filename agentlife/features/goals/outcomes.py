"""Closing a goal when the user says how it went, that it is solved, or that it is off."""

from __future__ import annotations

from datetime import date, timedelta

from agentlife.features.goals import detection
from agentlife.features.goals.goals import Goals, due, is_users, phase
from agentlife.memory.view import MemoryView
from agentlife.store.layout import log_path
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.system.clock import find_day


def close_settled(goals: Goals, turn: Record) -> None:
    """Close the one open goal that a message settles, if there is one."""
    if not (candidates := [goal for goal in goals.open(turn.project) if not is_users(goal)]):
        return
    language = goals.home.language
    day = date.fromisoformat(turn.day)
    is_called_off = detection.says(turn.text, "called_off", language)
    tells_outcome = detection.says(turn.text, "outcome", language)
    is_solved = detection.says_solved(turn.text, language)

    def could_end(goal: Record) -> bool:
        if not (when := find_day(goal.earliest) or due(goal)):
            return is_solved
        return is_called_off or (
            tells_outcome and (when <= day or detection.tells_verdict(turn.text, goal.text, language))
        )

    candidates = [
        goal for goal in candidates if could_end(goal) and turn.id not in _origins(goals.view, goal)
    ]
    if not candidates:
        return
    # "It went well" is about whatever the agent has just asked about.
    for text in (turn.text, _question_before(goals.store, turn)):
        best = max(candidates, key=lambda goal: detection.relevance(text, goal.text, language))
        if detection.relevance(text, best.text, language):
            goals.close(best, "lapsed" if phase(best, day) == "ahead" and is_called_off else "closed", day)
            return


def _origins(view: MemoryView, goal: Record) -> list[str]:
    """Return the ids of what a goal was made from, and of their sources."""
    sources = filter(None, map(view.get, goal.sources))
    return [record_id for source in sources for record_id in (source.id, *source.sources)]


def _question_before(store: Store, turn: Record) -> str:
    """Return the agent's reply before this turn, if it asked something. Otherwise ""."""
    day_before = store.records(log_path(str(date.fromisoformat(turn.day) - timedelta(1))))
    earlier = reversed(day_before + [r for r in store.records(turn.path) if r.line < turn.line])
    reply = next((r for r in earlier if r.session == turn.session and r.speaker == "assistant"), None)
    return reply.text if reply and ("?" in reply.text or "？" in reply.text) else ""
