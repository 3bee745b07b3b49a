"""Making goals from plans, coming events and problems that were left unsolved."""

from __future__ import annotations

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Unpack

from msgspec.structs import replace

from agentlife.features.goals import detection
from agentlife.features.goals.goals import GOALS, Goals, dated, due, last_day
from agentlife.memory.claims import claims_of
from agentlife.memory.reflect.changes import FollowUp
from agentlife.memory.rules.plans import OPEN_PLAN
from agentlife.store.cache.derived import cached, cached_apart_from_log
from agentlife.store.layout import log_path
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.system.clock import find_day
from agentlife.text.ids import derived_id, text_id
from agentlife.text.strings import has_chinese

_LEFT_AFTER = 3600
"""Seconds of silence after which a conversation's last problem counts as left unsolved."""
_LAST_TURNS = 3
"""How many of a conversation's last messages are searched for a problem."""
_DAYS_BACK = 3


class GoalFinder:
    """Finds new goals in the memories and the talk, and writes them."""

    def __init__(self, goals: Goals) -> None:
        self.goals, self.view, self.store, self.home = goals, goals.view, goals.store, goals.home

    def on_message(self, turn: Record, learned: list[Record]) -> None:
        """Add a goal for each plan that was learned from a message, or else for each event that it names."""
        found = [goal for memory in learned if (goal := self._from_plan(memory))]
        events = detection.coming_events(turn.text, turn.at or self.home.now(), self.home.language)
        if found := found or [self._dated(what, span.first, span.last, turn) for what, span in events]:
            self._add_new(found)

    def add_follow_ups(self, follow_ups: list[FollowUp]) -> None:
        """Add the goals that the model found, but for those of old talk whose time is over."""
        goals = []
        for text, day, project, sources, quote in follow_ups:
            named = (
                text
                if not day or day in text
                else self.home.language.say("goals.dated", text=text.rstrip(".。"), day=day)
            )
            goal = self._goal(named, sources[-1], due=day, author="model", quote=quote)
            goal = replace(goal, id=derived_id(goal.id, text), project=project)
            goals.append(goal.stamped(sources=[source.id for source in sources]))
        open_keys = {text_id(goal.text) for goal in self.goals.open()}
        if new := [g for g in goals if last_day(g) >= self.goals.today and text_id(g.text) not in open_keys]:
            self.goals.write(new)

    def tick(self) -> int:
        """Add goals for plans that did not come by talk and for problems that a conversation ended on. Count them."""
        today, now = self.goals.today, self.home.now().timestamp()
        found = [goal for plan in self._plans_ahead(today) if (goal := self._from_plan(plan))]
        found += [goal for last_turn, goal in self._unsolved(today) if now - last_turn >= _LEFT_AFTER]
        return self._add_new(found) if found else 0

    @cached_apart_from_log
    def _plans_ahead(self, today: date) -> list[Record]:
        return [
            memory for memory in self.view.marked if memory.due >= str(today) and memory.author != "model"
        ]

    def _goal(self, text: str, source: Record, **fields: Unpack[Stamp]) -> Record:
        """Return a goal that is made from `source`, with an id that is the same on every machine."""
        goal_id = derived_id("goal", source.id, fields.get("due", ""))
        goal = Record(
            goal_id, "goal", text, day=source.day, time=source.time, project=source.project, done=False
        )
        return goal.stamped(sources=[source.id]).stamped(**fields)

    def _dated(self, what: str, first: date, last: date, source: Record) -> Record:
        """Return a goal for something that happens between these days."""
        what = re.sub(self.home.language.get("goals.lead", "zh" if has_chinese(what) else "en"), "", what)
        text, fields = dated(what[:1].upper() + what[1:], first, last, self.home.language)
        return self._goal(text, source, **fields)

    def _from_plan(self, memory: Record) -> Record | None:
        """Return the goal for a memory, if it is a plan that is worth asking about afterwards."""
        day = due(memory)
        if not day or day < self.goals.today:
            return None
        if memory.day == str(day - OPEN_PLAN) and str(day) not in self.view.full(memory).text:
            return None  # It names no day, so there is no "how did it go?".
        claims = claims_of(memory, self.home.language)
        what = next((claim.value for claim in claims if claim.key == "plan" and claim.holds), memory.text)
        if memory.day == str(day) and not detection.events_in(what, self.home.language):
            return None  # Tonight's dinner is not worth asking about tomorrow.
        # A plan's line begins with its first day, unless it is for a whole month or year.
        ends_month = (day + timedelta(1)).day == 1
        first = find_day(self.view.full(memory).text) or (day.replace(day=1) if ends_month else day)
        return self._dated(what.rstrip(".。"), min(first, day), day, memory)

    @cached
    def _unsolved(self, today: date) -> list[tuple[float, Record]]:
        """Return a goal for each recent conversation that ended on a problem, after the time of its last turn."""
        conversations = defaultdict[str, list[Record]](list)
        for back in range(_DAYS_BACK, -1, -1):
            for turn in self.store.records(log_path(str(today - timedelta(back)))):
                if turn.speaker == "user" and turn.machine and turn.id not in self.view.read_on(turn.day):
                    conversations[f"{turn.day} {turn.project} {turn.session}"].append(turn)
        every_turn = [turn for turns in conversations.values() for turn in turns]
        return [
            ((turns[-1].at or self.home.now()).timestamp(), goal)
            for turns in conversations.values()
            if (goal := self._from_last_problem(turns, every_turn))
        ]

    def _from_last_problem(self, turns: list[Record], every_turn: list[Record]) -> Record | None:
        """Return the goal for the problem that these turns end on, unless anyone has since said that it is solved."""
        language = self.home.language
        for turn in reversed(turns[-_LAST_TURNS:]):
            if problem := detection.unsolved_problem(turn.text, language):
                goal = self._goal(language.say("goals.unsolved", text=problem), turn, goal_reason="unsolved")
                later = (other for other in every_turn if other.time > turn.time)
                is_solved = self._reply_says_solved(turn) or any(
                    self._settles(other, goal) for other in later
                )
                return None if is_solved else goal
            if detection.says_solved(turn.text, language):
                break
        return None

    def _reply_says_solved(self, turn: Record) -> bool:
        """Return whether the agent said that it is fixed. At work people seldom do: the agent does, and they leave."""
        replies = (r for r in self.store.records(turn.path) if r.reply_to == turn.id)
        return any(detection.says_solved(reply.text, self.home.language) for reply in replies)

    def _settles(self, turn: Record, goal: Record) -> bool:
        """Return whether the turn says that this goal's problem is solved."""
        language = self.home.language
        return (
            detection.says_solved(turn.text, language)
            and detection.relevance(turn.text, goal.text, language) > 0
        )

    def _add_new(self, found: list[Record]) -> int:
        """Write the goals that are new, and count them.

        Each is added once: one that is no longer in the file was deleted on purpose.
        """
        made = self.goals.raised_items.days()
        fresh = [goal for goal in found if f"goal {goal.id}" not in made]
        new: list[Record] = []
        for goal in self.view.current(fresh):
            key = self._subject_key(goal)
            if key in made and key not in map(self._subject_key, self.store.records(GOALS)):
                continue
            existing = self.goals.all(goal.project) if due(goal) else self.goals.open(goal.project)
            if not any(self._is_same(goal, other) for other in existing + new):
                new.append(goal)
        if new:
            self.goals.write(new)
        self.goals.raised_items.note(
            {
                key: goal.due or goal.day
                for goal in fresh
                for key in (f"goal {goal.id}", self._subject_key(goal))
            }
        )
        return len(new)

    def _subject_key(self, goal: Record) -> str:
        """Return a key for the goal's subject, which is the same when the user brings the thing up again."""
        subject = sorted(detection.subject_of(goal.text, self.home.language))
        return f"matter {derived_id(goal.project, goal.due, *subject)}"

    def _is_same(self, goal: Record, other: Record) -> bool:
        return due(goal) == due(other) and bool(
            detection.relevance(goal.text, other.text, self.home.language)
        )
