"""Mood as a feature: its tone lines, its tools, and how talk moves it."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from agentlife.errors import Problem
from agentlife.features.feature import Caller, Feature, FeatureContext, Tool
from agentlife.features.mood.feelings import Feelings
from agentlife.memory.forget.new_talk import NewTalkCheck
from agentlife.memory.reflect.changes import Reflection
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.store.records import LoggedExchange
from agentlife.store.state import state_problems

_DRIVE_WORTH_NAMING = 55


class HowIFeelArguments(Struct):
    """Your mood now."""


class FeelArguments(Struct):
    """Note how you feel."""

    note: str


class MoodFeature(Feature):
    """Moves the mood with each message, and tells the model when it is unusual."""

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context)
        self._feelings = Feelings(context.view)

    @property
    def is_enabled(self) -> bool:
        # The drives belong to goals, but are kept and moved with the mood.
        return self.home.settings.mood.enabled or self.home.settings.goals.enabled

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        return self._feelings.prompt_lines(turn) if self.home.settings.mood.enabled else []

    def on_exchange(self, exchange: LoggedExchange) -> None:
        if exchange.user:
            self._feelings.on_message(exchange.user)

    def on_reflection(self, reflection: Reflection) -> None:
        if self.home.settings.mood.enabled and reflection.feeling:
            self._feelings.on_reflection(reflection)

    def status(self) -> dict[str, object]:
        return {"mood": feeling.summary} if (feeling := self._feelings.report()) else {}

    def problems(self) -> list[Problem]:
        return state_problems(self.view.store)

    def tools(self) -> list[Tool[Any]]:
        if not self.home.settings.mood.enabled:
            return []
        # With a diary, that feature has a `feel` that can also write into it.
        feel = (
            []
            if self.home.settings.diary.enabled
            else [Tool("feel", FeelArguments, self._feel, is_personal=True)]
        )
        return [Tool("how_i_feel", HowIFeelArguments, self._how_i_feel, "reads", is_personal=True), *feel]

    def _how_i_feel(self, _: HowIFeelArguments, caller: Caller) -> str:
        say = self.home.language.say
        state = self._feelings.current()
        feeling = self._feelings.describe(state)
        strong = [drive for drive in self._feelings.drives() if drive.value >= _DRIVE_WORTH_NAMING]
        lines = [feeling.summary]
        if strong:
            lines.append(say("mood.drive", word=strong[0].word))
        if feeling.note and state.noted_in in ("", caller.place.project):
            lines.append(say("mood.note", day=(feeling.noted or "")[:10], text=feeling.note).strip())
        return "\n".join(lines)

    def _feel(self, asked: FeelArguments, caller: Caller) -> str:
        NewTalkCheck(self.view).refuse_repeat(asked.note, caller.session)
        self._feelings.note(asked.note, caller.place.project)
        return self.home.language.say("mood.noted")
