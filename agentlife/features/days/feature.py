"""The agent's own days as a feature: its pastimes, its body, its notes and speaking first."""

from __future__ import annotations

from typing import Any

from agentlife.errors import Problem
from agentlife.features.days.body import body_of
from agentlife.features.days.initiative import Initiative
from agentlife.features.days.living import live
from agentlife.features.days.notes import note_titles
from agentlife.features.days.tools import days_tools
from agentlife.features.feature import Feature, FeatureContext, Tool
from agentlife.features.shared.holidays import Holidays
from agentlife.prompt.line import PromptLine, TurnContext


class DaysFeature(Feature):
    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context)
        self._initiative = Initiative(context)

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        settings = self.home.settings.life
        if turn.session:
            self.context.rhythm.prompted = self.home.now()
        lines = self._initiative.prompt_lines() if self._initiative.is_enabled else []
        if turn.needs_catch_up and settings.holidays:
            lines += Holidays(self.home).prompt_lines()
        if turn.opening and settings.hands.enabled:
            lines += note_titles(self.view, turn.place.project)
        # Being up is no news, unless the conversation was told otherwise.
        if (body := body_of(self.view.store)) and ((now := body.now()).state != "up" or "body" in turn.sent):
            lines.append(PromptLine("body", "now", now.text, "life.why.body"))
        return lines

    def tick(self) -> list[str]:
        return live(self.context)

    def tools(self) -> list[Tool[Any]]:
        if self._initiative.is_enabled:
            self.context.outbox.join_wakers()  # DSH asks for tools as it starts, maybe long before its first tick.
        return days_tools(self.context)

    def status(self) -> dict[str, object]:
        body = body_of(self.view.store)
        return {"phase": self.context.rhythm.phase(), **({"body": body.now().text} if body else {})}

    def problems(self) -> list[Problem]:
        return Holidays(self.home).problems() if self.home.settings.life.holidays else []
