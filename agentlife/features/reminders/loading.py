"""The way into the reminders. It loads their grammar of times and dateutil only when they are needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agentlife.features.feature import FeatureContext

if TYPE_CHECKING:
    from agentlife.features.reminders.reminders import Reminders


def load_reminders(context: FeatureContext) -> Reminders:
    from agentlife.features.reminders.reminders import Reminders  # noqa: PLC0415 (loads dateutil)

    return Reminders(context.actions, context.outbox)


def has_reminder_file(context: FeatureContext) -> bool:
    return bool(context.store.area("reminders"))


def fire_reminders(context: FeatureContext) -> list[str]:
    """Fire the reminders that are due, send all that waits in the outbox, and say what became of each."""
    if has_reminder_file(context):
        load_reminders(context).tick()
    return context.outbox.send_pending()
