"""What is on the agent's mind: the task items of `goals.md`."""

from __future__ import annotations

from datetime import date, timedelta
from math import inf
from typing import Literal

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.mood.formulas import after_time
from agentlife.features.shared.day_state import read_state_or_default
from agentlife.features.shared.raised_items import RaisedItems
from agentlife.memory.new_record import new_record
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine
from agentlife.results.features import Goal
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.system.clock import find_day
from agentlife.text.dates import find_dates
from agentlife.text.language import Language
from agentlife.text.strings import clip, fold, one_line

GOALS = "goals.md"
GoalPhase = Literal["passed", "ahead", "unsolved", "open"]
TEXT_LIMIT = 200
_MOST_LINES = 3
_BUDGET = 320
"""Characters for all goals in one block."""
_MARGIN = 16
"""Characters for a line's handle, and its share of the heading."""
_RAISED_WITHIN = timedelta(days=7)
"""A goal whose day is further off does not come up yet."""
_RAISED_AGAIN_AFTER = timedelta(days=3)
_LASTS = timedelta(days=7)
_UNDATED_LASTS = timedelta(days=14)
_SHORTEST_ID = 4


def due(goal: Record) -> date | None:
    return find_day(goal.due)


def phase(goal: Record, day: date) -> GoalPhase:
    """Return how a goal stands on a day: its date has passed or lies ahead, it is a problem, or it has no date."""
    if when := due(goal):
        return "passed" if when < day else "ahead"
    return "unsolved" if goal.goal_reason == "unsolved" else "open"


def is_done(goal: Record) -> bool:
    """Return whether it is ticked, struck out or marked as cancelled."""
    return bool(goal.done) or goal.text.startswith(("~~", "[-]"))


def is_users(goal: Record) -> bool:
    """Return whether a person typed it, reworded it or opened it again. No rule closes such a goal."""
    return goal.typed or (not goal.done and bool(goal.closed_on or goal.lapsed_on))


def last_day(goal: Record) -> date:
    """Return the last day on which it is open, unless it is closed before."""
    if is_users(goal) or not goal.day:
        return date.max
    start = due(goal) or date.fromisoformat(goal.day)
    return start + (_UNDATED_LASTS if phase(goal, start) == "open" else _LASTS)


def dated(text: str, first: date, last: date, language: Language) -> tuple[str, Stamp]:
    """Return the text and stamp of a goal for these days. "Next month" must not read as that month's last day."""
    if first == last:
        return language.say("goals.dated", text=text, day=last), {"due": str(last)}
    return language.say("goals.dated_by", text=text, day=last), {"due": str(last), "earliest": str(first)}


class Goals:
    """Reads and changes the goals of one space. A `project` of None stands for every project."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self.raised_items = RaisedItems(view.store)

    @property
    def today(self) -> date:
        return self.home.now().date()

    def all(self, project: str | None = None) -> list[Record]:
        """Return each goal once, closed ones too, but none that rests on something forgotten or corrected."""
        return self._current_in(list(map(self._on_day_of_plan, self.store.records(GOALS))), project)

    def _current_in(self, goals: list[Record], project: str | None) -> list[Record]:
        """Return those of this project or of none that still hold, each once."""
        ours = {goal.id: goal for goal in goals if project is None or goal.project in ("", project)}
        return self.view.current(ours.values())

    @cached_apart_from_log
    def _unticked(self) -> list[Record]:
        """Return the goals of which no copy is done."""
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
        """Like `all`, without those that are done or whose time is over."""
        today = self.today
        return self._current_in([goal for goal in self._unticked() if today <= last_day(goal)], project)

    def shown(self, goal: Record) -> Goal:
        """Return the goal as the public API gives it."""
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

    def prompt_lines(self, project: str) -> list[PromptLine]:
        """Return lines for the few most pressing goals that may come up today."""
        if not (goals := self.open(project)):
            return []
        lines: list[PromptLine] = []
        budget = _BUDGET
        for goal in self._most_pressing_first(goals):
            words = clip(self.home.mask(goal.text).text, TEXT_LIMIT)
            text = self.home.language.say(f"goals.lines.{phase(goal, self.today)}", text=words)
            if len(text) + _MARGIN <= budget:
                lines.append(PromptLine(goal.id, "mind", text, "goals.why"))
                budget -= len(text) + _MARGIN
            if len(lines) == _MOST_LINES:
                break
        return lines

    def _most_pressing_first(self, goals: list[Record]) -> list[Record]:
        """Return those that may come up: first the ones whose day has passed, then by the drive behind each."""
        today = self.today
        state = read_state_or_default(self.store)
        raised = self.raised_items.days(state)
        drives = after_time(state, self.home.now(), self.home.settings.mood.floor).drives
        urgency = {
            "passed": inf,
            "ahead": drives.care,
            "unsolved": drives.understanding,
            "open": drives.curiosity,
        }
        ready = (goal for goal in goals if self._may_come_up(goal, raised.get(goal.id, "")))
        # Among equals, the one that has waited longest. Those raised today stay for today's other conversations.
        return sorted(
            ready,
            key=lambda g: (-urgency[phase(g, today)], g.due, raised.get(g.id, "").replace(str(today), "")),
        )

    def _may_come_up(self, goal: Record, raised: str) -> bool:
        """Return whether a block may bring the goal up today. `raised` is the day on which one last did, if any."""
        today, when = self.today, due(goal)
        if when and when < today:
            return raised <= str(when)
        if when and when - today > _RAISED_WITHIN:
            return False
        if is_users(goal) or not raised:
            return True
        return phase(goal, today) != "unsolved" and not str(today - _RAISED_AGAIN_AFTER) < raised < str(today)

    def on_sent(self, keys: list[str]) -> None:
        """Note that the goals among these keys were raised today."""
        if goals := [key for key in keys if (record := self.view.get(key)) and record.kind == "goal"]:
            self.raised_items.note(dict.fromkeys(goals, str(self.today)))

    # Changing

    def write(self, goals: list[Record]) -> list[Record]:
        return self.store.add(GOALS, goals, title=self.home.language.say("goals.title"))

    def add(self, text: str, project: str) -> Record:
        """Add a goal, with the day that its text names. For a duplicate, return the goal that is already open."""
        text = one_line(self.home.mask(text).text)
        if not 0 < len(text) <= TEXT_LIMIT:
            raise AgentlifeError("goals.bad_length", limit=TEXT_LIMIT)
        goal = replace(new_record(self.store, text, "goal", project=project), done=False)
        if duplicate := next((other for other in self.open(project) if other.key == goal.key), None):
            return duplicate
        spans = find_dates(text, self.home.now(), self.home.language, prefer="future")
        if spans and (span := spans[-1]).last >= self.today:
            with_day, fields = dated(text, span.first, span.last, self.home.language)
            goal = replace(goal, text=text if str(span.last) in text else with_day).stamped(**fields)
        return next((g for g in self.open(project) if g.text == goal.text), None) or self.write([goal])[0]

    def resolve(self, target: str, project: str | None) -> Record:
        """Return the one open goal that `target` names: by the start of its id, its whole text, or a part of it."""
        goals = self.open(project)
        wanted = fold(target).strip("[] ")
        found = [goal for goal in goals if len(wanted) >= _SHORTEST_ID and goal.id.startswith(wanted)]
        found = found or [goal for goal in goals if wanted == fold(goal.text)]
        found = found or [goal for goal in goals if wanted and wanted in fold(goal.text)]
        if len(found) != 1:
            raise AgentlifeError("goals.several" if found else "goals.no_match", target=clip(target, 60))
        return found[0]

    def close(self, goal: Record, how: Literal["closed", "lapsed"], day: date) -> Record:
        """Tick a goal, and note the day in its stamp. A person's own line gets its tick and nothing more."""
        closed = replace(goal, done=True)
        if not goal.typed:
            closed = (
                closed.stamped(closed_on=str(day)) if how == "closed" else closed.stamped(lapsed_on=str(day))
            )
        self.store.change([(self.view.get(goal.id) or goal, closed)])
        return closed

    def follow_reworded_plans(self) -> None:
        """Tie each dated goal whose plan was replaced to the new plan, if that is for the same day."""
        changes = []
        for goal in self._unticked():
            if goal.due and not goal.typed and self.view.status(goal) == "outdated":
                sources = filter(None, map(self.view.get, goal.sources))
                plans = (plan for source in sources for plan in (source, *self.view.learned_from(source)))
                latest = (self.view.successor(plan) for plan in plans if plan.is_memory)
                if plan := next((plan for plan in latest if plan and plan.due == goal.due), None):
                    changes.append((goal, goal.stamped(sources=[plan.id])))
        self.store.change(changes)

    def lapse(self) -> int:
        """Write down the day of each goal whose plan has moved. Close those whose time is over, and count them."""
        moved = ((goal, self._on_day_of_plan(goal)) for goal in self.store.records(GOALS))
        if changes := [(old, new) for old, new in moved if old is not new]:
            self.store.change(changes)
        today = self.today
        stale = [goal for goal in self._unticked() if today > last_day(goal)]
        for goal in stale:
            self.close(goal, "lapsed", last_day(goal))
        return len(stale)
