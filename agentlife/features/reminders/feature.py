"""Reminders as a feature: firing them, their tool, and telling of those that did not arrive."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from agentlife.errors import Problem
from agentlife.features.feature import Caller, Feature, Tool
from agentlife.features.reminders.loading import fire_reminders, has_reminder_file, load_reminders
from agentlife.prompt.line import PromptLine, TurnContext

_MISSED_PREFIX = "missed:"
_MISSED_TOLD = 3
_LISTED = 40


class ScheduleArguments(Struct):
    """Reminders that wake this chat. when: "2026-11-04 09:00 CET", "in 20 minutes", "工作日 8:30", "每年腊月初八"."""

    action: Literal["create", "list", "update", "delete"]
    when: str = ""
    text: str = ""
    id: str = ""


class RemindersFeature(Feature):
    """Fires the reminders of `reminders.md`, and tells the model of those that did not reach the user."""

    @property
    def is_enabled(self) -> bool:
        return self.home.settings.life.reminders.enabled

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        say = self.home.language.say
        return [
            PromptLine(
                _MISSED_PREFIX + action.id,
                "now",
                say("reminders.missed", text=action.text),
                "life.why.missed",
            )
            for action in self.context.outbox.missed_reminders()[-_MISSED_TOLD:]
        ]

    def on_sent(self, keys: list[str]) -> None:
        if told := [key.removeprefix(_MISSED_PREFIX) for key in keys if key.startswith(_MISSED_PREFIX)]:
            self.context.outbox.mark_told(told)

    def tick(self) -> list[str]:
        return fire_reminders(self.context)

    def status(self) -> dict[str, object]:
        return {
            "reminders": len(load_reminders(self.context).waiting()) if has_reminder_file(self.context) else 0
        }

    def problems(self) -> list[Problem]:
        of_lines = load_reminders(self.context).problems() if has_reminder_file(self.context) else []
        return of_lines + self.context.outbox.problems()

    def tools(self) -> list[Tool[Any]]:
        # DSH asks for tools as it starts, maybe long before its first tick.
        self.context.outbox.register_for_waking()
        return [Tool("schedule", ScheduleArguments, self._schedule, "deletes")]

    def _schedule(self, asked: ScheduleArguments, caller: Caller) -> str:
        say = self.home.language.say
        reminders = load_reminders(self.context)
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
