"""Reminders as a feature: firing them, their tool, and telling of those that did not arrive."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from agentlife.errors import Problem
from agentlife.features.feature import Caller, Feature, FeatureContext, Tool
from agentlife.prompt.line import PromptLine, TurnContext

if TYPE_CHECKING:
    from agentlife.features.reminders.reminders import Reminders

_MISSED = "missed:"
_MISSED_TOLD = 3
_LISTED = 40


class ScheduleTool(Struct):
    """Reminders that wake this chat. when: "2026-11-04 09:00 CET", "in 20 minutes", "工作日 8:30", "每年腊月初八"."""

    action: Literal["create", "list", "update", "delete"]
    when: str = ""
    text: str = ""
    id: str = ""


def open_reminders(context: FeatureContext) -> Reminders:
    """Load the reminders and their grammar of times, which a home without any never needs."""
    from agentlife.features.reminders.reminders import Reminders

    return Reminders(context.actions, context.outbox)


class RemindersFeature(Feature):
    @property
    def is_enabled(self) -> bool:
        return self.home.settings.life.reminders.enabled

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        say = self.home.language.say
        return [
            PromptLine(
                _MISSED + action.id, "now", say("reminders.missed", text=action.text), "life.why.missed"
            )
            for action in self.context.outbox.missed()[-_MISSED_TOLD:]
        ]

    def on_sent(self, keys: list[str]) -> None:
        if told := [key.removeprefix(_MISSED) for key in keys if key.startswith(_MISSED)]:
            self.context.outbox.told(told)

    def tick(self) -> list[str]:
        open_reminders(self.context).tick()
        return self.context.outbox.send_pending()

    def status(self) -> dict[str, object]:
        return {"reminders": len(open_reminders(self.context).waiting())}

    def problems(self) -> list[Problem]:
        of_lines = open_reminders(self.context).problems() if self.view.store.area("reminders") else []
        return of_lines + self.context.outbox.problems()

    def tools(self) -> list[Tool[Any]]:
        self.context.outbox.join_wakers()  # DSH asks for tools as it starts, maybe long before its first tick.
        return [Tool("schedule", ScheduleTool, self._schedule, "deletes")]

    def _schedule(self, asked: ScheduleTool, caller: Caller) -> str:
        say, reminders = self.home.language.say, open_reminders(self.context)
        if asked.action == "delete":
            reminders.delete(asked.id)
            return say("reminders.deleted")
        if asked.action == "create":
            shown = [reminders.shown(reminders.create(asked.when, asked.text, caller.session, caller.place))]
        elif asked.action == "update":
            shown = [reminders.shown(reminders.update(asked.id, asked.when, asked.text))]
        else:
            shown = reminders.waiting()
        lines = [f"[{reminder.id}] {reminder.summary}" for reminder in shown[:_LISTED]]
        if len(shown) > len(lines):
            lines.append(say("reminders.more", count=len(shown) - len(lines)))
        return "\n".join(lines) or say("reminders.none")
