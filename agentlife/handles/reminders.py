"""`agent.reminders`: reminders, and what became of each message that was sent."""

from __future__ import annotations

from collections.abc import Sequence

from agentlife.engine.engine import Folder
from agentlife.features.reminders.loading import load_reminders
from agentlife.handles.handle import Handle, require_on
from agentlife.results.features import Delivery, Reminder


class RemindersHandle(Handle):
    def list(self, *, cwd: Folder = None) -> Sequence[Reminder]:
        """Return every reminder as it is understood, in the order of the file."""
        with self._engine.within(cwd) as (space, _):
            reminders = load_reminders(space.context)
            return [reminders.shown(record) for record in reminders.records()]

    def add(self, when: str, text: str, *, session: str = "", cwd: Folder = None) -> Reminder:
        """Add a reminder. `when` is in words, such as "in 20 minutes". It wakes `session` if that is still open."""
        with self._engine.within(cwd) as (space, place):
            require_on(self._home.settings.life.reminders.enabled, "life.reminders.enabled")
            reminders = load_reminders(space.context)
            return reminders.shown(reminders.create(when, text, session, place))

    def delete(self, reminder_id: str, *, cwd: Folder = None) -> None:
        """Take a reminder out of its file. The log keeps its words."""
        with self._engine.within(cwd) as (space, _):
            load_reminders(space.context).delete(reminder_id)

    def deliveries(self, *, cwd: Folder = None) -> Sequence[Delivery]:
        """Return this machine's deliveries, the newest first."""
        with self._engine.within(cwd) as (space, _):
            return space.context.outbox.shown()

    def resend(self, delivery_id: str, *, cwd: Folder = None) -> str:
        """Send a failed or uncertain delivery again, and say how it went."""
        with self._engine.within(cwd) as (space, _):
            return space.context.outbox.outcome(space.context.outbox.resend(delivery_id))
