"""Goals as a feature: they grow from talk, come up in a first block, and close when they are settled."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from agentlife.features.feature import Caller, Feature, FeatureContext, Tool
from agentlife.features.goals.goals import Goals
from agentlife.features.goals.growth import Growth
from agentlife.features.goals.outcomes import close_settled
from agentlife.features.mood.feelings import Feelings
from agentlife.memory.forget.echoes import Echoes
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.store.records import Exchange
from agentlife.store.state import Drives, state_problems

_LISTED = 20


class GoalTool(Struct):
    """Things to follow up."""

    action: Literal["add", "done", "list"]
    text: str = ""


class GoalsFeature(Feature):
    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context)
        self._goals = Goals(context.view)
        self._growth = Growth(self._goals)
        self._feelings = Feelings(context.view, context.models)

    @property
    def is_enabled(self) -> bool:
        return self.home.settings.goals.enabled

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        if not turn.needs_catch_up:
            return []
        drives = Drives() if state_problems(self.view.store) else self._feelings.now().drives
        return self._goals.prompt_lines(turn.place.project, drives)

    def on_sent(self, keys: list[str]) -> None:
        self._goals.on_sent(keys)

    def on_exchange(self, exchange: Exchange) -> None:
        if exchange.user:
            close_settled(self._goals, exchange.user)
            self._growth.hear(exchange.user, exchange)

    def tick(self) -> list[str]:
        counts = {"grew": self._growth.tick(), "lapsed": self._goals.lapse()}
        return [self.home.language.say(f"goals.{key}", count=n) for key, n in counts.items() if n]

    def status(self) -> dict[str, object]:
        return {"open_goals": len(self._goals.open())}

    def tools(self) -> list[Tool[Any]]:
        return [Tool("goal", GoalTool, self._run_tool)]

    def _run_tool(self, asked: GoalTool, caller: Caller) -> str:
        goals, project, say = self._goals, caller.place.project, self.home.language.say
        if asked.action == "list":
            listed = map(goals.shown, goals.open(project)[-_LISTED:])
            return "\n".join(f"[{goal.id}] {goal.text[:200]}" for goal in listed) or say("goals.none")
        if asked.action == "add":
            Echoes(self.view).refuse_echo(asked.text, caller.session)
            return say("goals.added", **asdict(goals.shown(goals.add(asked.text, project))))
        closed = goals.close(goals.resolve(asked.text, project), "closed", goals.today)
        return say("goals.closed", **asdict(goals.shown(closed)))
