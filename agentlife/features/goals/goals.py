"""What is on the agent's mind: the task items of `goals.md`."""

from __future__ import annotations

from datetime import date, timedelta
from typing import Literal

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.shared.raised_items import RaisedItems
from agentlife.memory.edits import new_record
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine
from agentlife.results.features import Goal
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.store.state import Drives
from agentlife.system.clock import find_day
from agentlife.text.dates import find_dates
from agentlife.text.language import Language
from agentlife.text.strings import clip, fold, one_line

GOALS = "goals.md"
Phase = Literal["passed", "ahead", "unsolved", "open"]
_MOST, _ROOM, _LONGEST = 3, 320, 200
_MARGIN = 16
"""For a line's handle, and its share of the heading."""
_NEAR = _PATIENCE = timedelta(7)
_ADDED_LASTS = timedelta(14)
_REST = timedelta(3)


def due(goal: Record) -> date | None:
    return find_day(goal.due)


def phase(goal: Record, day: date) -> Phase:
    if when := due(goal):
        return "passed" if when < day else "ahead"
    return "unsolved" if goal.goal_reason == "unsolved" else "open"


def is_done(goal: Record) -> bool:
    return bool(goal.done) or goal.text.startswith(("~~", "[-]"))


def is_users(goal: Record) -> bool:
    """Typed, reworded or opened again by a person: no rule closes it."""
    return goal.typed or (not goal.done and bool(goal.closed_on or goal.lapsed_on))


def last_day(goal: Record) -> date:
    if is_users(goal) or not goal.day:
        return date.max
    start = due(goal) or date.fromisoformat(goal.day)
    return start + (_ADDED_LASTS if phase(goal, start) == "open" else _PATIENCE)


def dated(text: str, first: date, last: date, language: Language) -> tuple[str, Stamp]:
    """A goal's text and fields. "Next month" must not read as that month's last day."""
    if first == last:
        return language.say("goals.dated", text=text, day=last), {"due": str(last)}
    return language.say("goals.dated_by", text=text, day=last), {"due": str(last), "earliest": str(first)}


class Goals:
    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self.raised_items = RaisedItems(view.store)

    @property
    def today(self) -> date:
        return self.home.now().date()

    def all(self, project: str | None = None) -> list[Record]:
        """Closed ones too, each once, and none that rests on something forgotten or corrected."""
        return self._shown(list(map(self._on_day_of_plan, self.store.records(GOALS))), project)

    def _shown(self, goals: list[Record], project: str | None) -> list[Record]:
        ours = {goal.id: goal for goal in goals if project is None or goal.project in ("", project)}
        return self.view.current(ours.values())

    @cached_apart_from_log
    def _unticked(self) -> list[Record]:
        records = self.store.records(GOALS)
        done = {goal.id for goal in records if is_done(goal)}
        return [self._on_day_of_plan(goal) for goal in records if goal.id not in done]

    def _on_day_of_plan(self, goal: Record) -> Record:
        """Return the goal with the day of the plan that it grew from, if a person has changed that."""
        plan = self.view.get(goal.source) if goal.due and not (goal.typed or goal.done) else None
        if not (plan and plan.typed and plan.due) or plan.due == goal.due:
            return goal
        moved = replace(goal, text=goal.text.replace(goal.due, plan.due))
        return moved.stamped(due=plan.due, earliest="")

    def open(self, project: str | None = None) -> list[Record]:
        today = self.today
        return self._shown([goal for goal in self._unticked() if today <= last_day(goal)], project)

    def shown(self, goal: Record) -> Goal:
        return Goal(
            id=goal.id,
            text=self.home.mask(goal.text).text,
            done=is_done(goal) or self.today > last_day(goal),
            due=goal.due,
            day=goal.day,
            project=goal.project,
            closed=(goal.closed_on or goal.lapsed_on) if goal.done else "",
            typed=goal.typed,
        )

    # In the block

    def prompt_lines(self, project: str, drives: Drives) -> list[PromptLine]:
        if not (goals := self.open(project)):
            return []
        today, raised = self.today, self.raised_items.days()
        pull = {
            "passed": 200,
            "ahead": drives.care,
            "unsolved": drives.understanding,
            "open": drives.curiosity,
        }
        ready = [goal for goal in goals if self._may_come_up(goal, raised.get(goal.id, ""))]
        # Among equals, the one that has waited longest; those raised today stay for today's other conversations.
        ready.sort(
            key=lambda g: (-pull[phase(g, today)], g.due, raised.get(g.id, "").replace(str(today), ""))
        )
        lines, room = list[PromptLine](), _ROOM
        for goal in ready:
            matter = clip(self.home.mask(goal.text).text, _LONGEST)
            text = self.home.language.say(f"goals.lines.{phase(goal, today)}", text=matter)
            if len(text) + _MARGIN <= room:
                lines.append(PromptLine(goal.id, "mind", text, "goals.why"))
                room -= len(text) + _MARGIN
            if len(lines) == _MOST:
                break
        return lines

    def _may_come_up(self, goal: Record, raised: str) -> bool:
        today, when = self.today, due(goal)
        if when and when < today:
            return raised <= str(when)
        if when and when - today > _NEAR:
            return False
        if is_users(goal) or not raised:
            return True
        return phase(goal, today) != "unsolved" and not str(today - _REST) < raised < str(today)

    def on_sent(self, keys: list[str]) -> None:
        goals = [key for key in keys if (record := self.view.get(key)) and record.kind == "goal"]
        self.raised_items.note(dict.fromkeys(goals, str(self.today)))

    # Changing

    def write(self, goals: list[Record]) -> list[Record]:
        return self.store.add(GOALS, goals, title=self.home.language.say("goals.title"))

    def add(self, text: str, project: str) -> Record:
        """A duplicate gives the goal that is already open."""
        text = one_line(self.home.mask(text).text)
        if not 0 < len(text) <= _LONGEST:
            raise AgentlifeError("goals.bad_length", limit=_LONGEST)
        goal = replace(new_record(self.store, text, "goal", project=project), done=False)
        if twin := next((other for other in self.open(project) if other.key == goal.key), None):
            return twin
        spans = find_dates(text, self.home.now(), self.home.language, prefer="future")
        if spans and (when := spans[-1].last) >= self.today:
            with_day, fields = dated(text, spans[-1].first, when, self.home.language)
            goal = replace(goal, text=text if str(when) in text else with_day).stamped(**fields)
        return next((g for g in self.open(project) if g.text == goal.text), None) or self.write([goal])[0]

    def resolve(self, target: str, project: str | None) -> Record:
        goals, wanted = self.open(project), fold(target).strip("[] ")
        found = [goal for goal in goals if len(wanted) >= 4 and goal.id.startswith(wanted)]
        found = found or [goal for goal in goals if wanted == fold(goal.text)]
        found = found or [goal for goal in goals if wanted and wanted in fold(goal.text)]
        if len(found) != 1:
            raise AgentlifeError("goals.several" if found else "goals.no_match", target=clip(target, 60))
        return found[0]

    def close(self, goal: Record, how: Literal["closed", "lapsed"], day: date) -> Record:
        """A person's own line gets its tick and nothing more."""
        closed = replace(goal, done=True)
        if not goal.typed:
            closed = (
                closed.stamped(closed_on=str(day)) if how == "closed" else closed.stamped(lapsed_on=str(day))
            )
        self.store.change([(self.view.get(goal.id) or goal, closed)])
        return closed

    def lapse(self) -> int:
        """Close the goals whose time is over, and write down the day of each whose plan has moved."""
        today = self.today
        moved = ((goal, self._on_day_of_plan(goal)) for goal in self.store.records(GOALS))
        if changes := [(old, new) for old, new in moved if old is not new]:
            self.store.change(changes)
        stale = [goal for goal in self._unticked() if today > last_day(goal)]
        return len([self.close(goal, "lapsed", last_day(goal)) for goal in stale])
