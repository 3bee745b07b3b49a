"""Goals that grow from plans, coming events and problems left unsolved."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Unpack

from agentlife.features.goals import matters
from agentlife.features.goals.goals import GOALS, Goals, dated, due
from agentlife.memory.claims import claims_of
from agentlife.memory.rules.plans import OPEN_PLAN
from agentlife.store.cache.derived import cached, cached_apart_from_log
from agentlife.store.layout import log_path
from agentlife.store.records import Exchange, Record
from agentlife.store.stamp import Stamp
from agentlife.system.clock import find_day
from agentlife.text.ids import derived_id
from agentlife.text.strings import has_chinese

_LEFT_AFTER = 3600
"""Seconds of silence after which a conversation's last problem counts as left unsolved."""
_LAST_WORDS = 3


class Growth:
    def __init__(self, goals: Goals) -> None:
        self.goals, self.view, self.store, self.home = goals, goals.view, goals.store, goals.home

    def hear(self, turn: Record, exchange: Exchange) -> None:
        found = [goal for memory in exchange.learned if (goal := self._from_plan(memory))]
        events = matters.coming_up(turn.text, turn.at or self.home.now(), self.home.language)
        self._grow(found or [self._dated(what, span.first, span.last, turn) for what, span in events])

    def tick(self) -> int:
        """Plans that came by another way than talk, and the problems that a conversation ended on."""
        today = self.goals.today
        ahead = self._plans_ahead(today)
        left = [
            goal for last, goal in self._unsolved(today) if self.home.now().timestamp() - last >= _LEFT_AFTER
        ]
        return self._grow([*filter(None, map(self._from_plan, ahead)), *left])

    @cached_apart_from_log
    def _plans_ahead(self, today: date) -> list[Record]:
        return [memory for memory in self.view.marked if memory.due >= str(today)]

    @cached
    def _unsolved(self, today: date) -> list[tuple[float, Record]]:
        """Return a goal for each conversation that ended on a problem, with the time of its last turn."""
        return list(self._hanging(today))

    def _goal(self, text: str, source: Record, **fields: Unpack[Stamp]) -> Record:
        name = derived_id("goal", source.id, fields.get("due", ""))
        return (
            Record(
                name,
                "goal",
                text,
                day=source.day,
                time=source.time,
                project=source.project,
                done=False,
            )
            .stamped(sources=[source.id])
            .stamped(**fields)
        )

    def _dated(self, what: str, first: date, last: date, source: Record) -> Record:
        what = re.sub(self.home.language.get("goals.lead", "zh" if has_chinese(what) else "en"), "", what)
        text, fields = dated(what[:1].upper() + what[1:], first, last, self.home.language)
        return self._goal(text, source, **fields)

    def _from_plan(self, memory: Record) -> Record | None:
        day = due(memory)
        if not day or day < self.goals.today:
            return None
        if memory.day == str(day - OPEN_PLAN) and str(day) not in self.view.full(memory).text:
            return None  # It names no day, so there is no "how did it go?".
        claims = claims_of(memory, self.home.language)
        what = next((claim.value for claim in claims if claim.key == "plan" and claim.holds), memory.text)
        if memory.day == str(day) and not matters.events_in(what, self.home.language):
            return None  # Tonight's dinner is not worth asking about tomorrow.
        # A plan's line begins with its first day, unless it is for a whole month or year.
        ends_month = (day + timedelta(1)).day == 1
        first = find_day(self.view.full(memory).text) or (day.replace(day=1) if ends_month else day)
        return self._dated(what.rstrip(".。"), min(first, day), day, memory)

    def _hanging(self, today: date) -> Iterator[tuple[float, Record]]:
        language, said = self.home.language, defaultdict[str, list[Record]](list)
        for back in (3, 2, 1, 0):
            for turn in self.store.records(log_path(str(today - timedelta(back)))):
                if turn.speaker == "user" and turn.machine:
                    said[f"{turn.day} {turn.project} {turn.session}"].append(turn)
        for turns in said.values():
            for turn in reversed(turns[-_LAST_WORDS:]):
                if problem := matters.unsolved(turn.text, language):
                    later = (t for others in said.values() for t in others if t.time > turn.time)
                    goal = self._goal(
                        language.say("goals.unsolved", text=problem), turn, goal_reason="unsolved"
                    )
                    if not (self._is_answered(turn) or any(self._settles(other, goal) for other in later)):
                        yield (turns[-1].at or self.home.now()).timestamp(), goal
                    break
                if matters.says_solved(turn.text, language):
                    break

    def _is_answered(self, turn: Record) -> bool:
        """At work people seldom say that it is fixed: the agent does, and they leave."""
        replies = (r for r in self.store.records(turn.path) if r.reply_to == turn.id)
        return any(matters.says_solved(reply.text, self.home.language) for reply in replies)

    def _settles(self, turn: Record, goal: Record) -> bool:
        language = self.home.language
        return matters.says_solved(turn.text, language) and bool(
            matters.aboutness(turn.text, goal.text, language)
        )

    def _grow(self, found: list[Record]) -> int:
        """Each grows once: one that is no longer in the file was deleted on purpose."""
        made = self.goals.raised_items.days() if found else {}
        fresh = [goal for goal in found if f"goal {goal.id}" not in made]
        new: list[Record] = []
        for goal in self.view.current(fresh):
            matter = self._matter(goal)
            was_deleted = matter in made and matter not in map(self._matter, self.store.records(GOALS))
            if not (was_deleted or any(self._is_same(goal, other) for other in self._rivals(goal) + new)):
                new.append(goal)
        if new:
            self.goals.write(new)
        names = ((name, goal) for goal in fresh for name in (f"goal {goal.id}", self._matter(goal)))
        self.goals.raised_items.note({name: goal.due or goal.day for name, goal in names})
        return len(new)

    def _matter(self, goal: Record) -> str:
        """The same when the user brings the thing up again."""
        subject = sorted(matters.subject_of(goal.text, self.home.language))
        return f"matter {derived_id(goal.project, goal.due, *subject)}"

    def _rivals(self, goal: Record) -> list[Record]:
        return self.goals.all(goal.project) if due(goal) else self.goals.open(goal.project)

    def _is_same(self, goal: Record, other: Record) -> bool:
        return due(goal) == due(other) and bool(matters.aboutness(goal.text, other.text, self.home.language))
