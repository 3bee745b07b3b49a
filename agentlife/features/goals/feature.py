"""Goals as a feature: they are found in talk, come up in a first block, and close when they are settled."""

from __future__ import annotations

from datetime import date
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from agentlife.features.feature import Caller, Feature, FeatureContext, Tool
from agentlife.features.goals.finder import GoalFinder
from agentlife.features.goals.goals import TEXT_LIMIT, Goals, is_users
from agentlife.features.goals.outcomes import close_settled
from agentlife.memory.forget.new_talk import NewTalkCheck
from agentlife.memory.reflect.changes import Reflection
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.store.records import LoggedExchange

_LISTED = 20


class GoalArguments(Struct):
    """Things to follow up."""

    action: Literal["add", "done", "list"]
    text: str = ""


class GoalsFeature(Feature):
    """Keeps `goals.md` up to date with the talk, and brings its open goals up."""

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context)
        self._goals = Goals(context.view)
        self._finder = GoalFinder(self._goals)

    @property
    def is_enabled(self) -> bool:
        return self.home.settings.goals.enabled

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        return self._goals.prompt_lines(turn.place.project) if turn.needs_catch_up else []

    def on_sent(self, keys: list[str]) -> None:
        self._goals.on_sent(keys)

    def on_exchange(self, exchange: LoggedExchange) -> None:
        if exchange.user:
            close_settled(self._goals, exchange.user)
            self._finder.on_message(exchange.user, exchange.learned)

    def on_reflection(self, reflection: Reflection) -> None:
        day = date.fromisoformat(reflection.stretch.last.day)
        for goal in filter(None, map(self.view.get, reflection.closed)):
            if not (goal.done or is_users(goal)) and goal.day <= str(day):
                self._goals.close(goal, "closed", day)
        self._goals.follow_reworded_plans()
        self._finder.add_follow_ups(reflection.follow_ups)

    def tick(self) -> list[str]:
        counts = {"grew": self._finder.tick(), "lapsed": self._goals.lapse()}
        return [self.home.language.say(f"goals.{key}", count=count) for key, count in counts.items() if count]

    def status(self) -> dict[str, object]:
        return {"open_goals": len(self._goals.open())}

    def tools(self) -> list[Tool[Any]]:
        return [Tool("goal", GoalArguments, self._goal)]

    def _goal(self, asked: GoalArguments, caller: Caller) -> str:
        goals = self._goals
        project = caller.place.project
        say = self.home.language.say
        if asked.action == "list":
            listed = map(goals.shown, goals.open(project)[-_LISTED:])
            return "\n".join(f"[{goal.id}] {goal.text[:TEXT_LIMIT]}" for goal in listed) or say("goals.none")
        if asked.action == "add":
            NewTalkCheck(self.view).refuse_repeat(asked.text, caller.session)
            return say("goals.added", **asdict(goals.shown(goals.add(asked.text, project))))
        closed = goals.close(goals.resolve(asked.text, project), "closed", goals.today)
        return say("goals.closed", **asdict(goals.shown(closed)))
