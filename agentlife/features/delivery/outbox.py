"""The messages to send, and what became of each.

An entry names its action in the log and holds no text, so forgetting reaches it.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError, Problem
from agentlife.features.delivery.channels import UncertainDelivery, to_desktop
from agentlife.features.shared.actions import Actions
from agentlife.features.shared.rhythm import Rhythm
from agentlife.results.features import Delivery, DeliveryState
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record

if TYPE_CHECKING:
    from agentlife.features.delivery.wake_registry import WakeRegistry

_KEPT = 200
_WAIT_FOR_OTHERS = timedelta(minutes=10)
_STALE_AFTER = timedelta(minutes=30)
_IN_FLIGHT = timedelta(minutes=1)
_PROBLEMS_SHOWN = 3


class OutboxEntry(Struct, frozen=True, omit_defaults=True):
    """One delivery in `outbox.json`. Its id is that of its action."""

    id: str
    time: datetime
    state: DeliveryState
    session: str = ""
    """The conversation to wake, if any."""
    channel: str = ""
    cause: str = ""
    declined: list[str] = []
    """The processes in which that conversation is not open."""
    told: bool = False
    """It failed, and a block has made up for that."""


class Outbox:
    """Sends each message at most once: to its conversation if that is open, and otherwise to the channels."""

    def __init__(self, actions: Actions, rhythm: Rhythm) -> None:
        self.actions, self.view, self.home = actions, actions.view, actions.home
        self.rhythm = rhythm
        self._file = JsonFile(actions.store.local / "outbox.json", dict[str, OutboxEntry])

    @cached_property
    def _wake_registry(self) -> WakeRegistry:
        from agentlife.features.delivery.wake_registry import WakeRegistry  # noqa: PLC0415 (loads filelock)

        return WakeRegistry(self.actions.store)

    def register_for_waking(self) -> None:
        """Let other processes know that this one can wake a conversation, if it can."""
        if self.home.host.wake:
            self._wake_registry.join()

    def add(self, action_id: str, session: str = "") -> None:
        """Queue an action's text, unless it is in the outbox already. `session` is the conversation to wake."""
        with self.home.locked():
            if action_id not in self._file.read():
                self._save(OutboxEntry(action_id, self.home.now(), "pending", session))

    def pending(self) -> list[OutboxEntry]:
        return [delivery for delivery in self._file.read().values() if delivery.state == "pending"]

    def send_pending(self) -> list[str]:
        """Send all that is waiting, and say what became of each."""
        self.register_for_waking()
        tried = (self.send(delivery.id) for delivery in self.pending())
        return [self.outcome(delivery) for delivery in tried if delivery.state != "pending"]

    def resend(self, action_id: str) -> OutboxEntry:
        """Send a failed or uncertain delivery again."""
        with self.home.locked():
            delivery = self._file.read().get(action_id)
            if not delivery or delivery.state not in ("uncertain", "failed"):
                raise AgentlifeError("reminders.not_resendable", id=action_id)
            self._save(OutboxEntry(action_id, self.home.now(), "pending", delivery.session))
        return self.send(action_id)

    def send(self, action_id: str) -> OutboxEntry:
        """Send a pending delivery, and return its new entry. It stays pending if another process should try first."""
        with self.home.locked():
            delivery = self._file.read()[action_id]
            action = self._action(action_id)
            if delivery.state != "pending":
                return delivery
            if not self._may_wake(delivery) and self._is_for_others(delivery):
                return delivery
            if not action or self._has_lapsed(delivery, action):
                if action:
                    self.actions.log_failure(action, self._say("withdrawn"))
                return self._save(replace(delivery, state="failed", cause=self._say("withdrawn"), told=True))
            # Noted before it leaves, so that a crash cannot make it go twice.
            self._save(replace(delivery, state="uncertain", cause=self._say("interrupted")))
        with self.home.thread_lock.released():
            delivery = self._deliver(delivery, action)
        with self.home.locked():
            if delivery.state in ("uncertain", "failed"):
                self.actions.log_failure(action, self.outcome(delivery))
            return self._save(delivery)

    def outcome(self, delivery: OutboxEntry) -> str:
        """Say what became of a delivery."""
        names = ", ".join(self._say(f"channels.{name}") for name in delivery.channel.split(", ") if name)
        return self._say(f"outcome.{delivery.state}", channel=names, cause=delivery.cause).strip()

    def went_to_channels(self, action_id: str) -> bool:
        """Return whether it was sent to the desktop or a webhook, so that no conversation has seen it."""
        delivery = self._file.read().get(action_id)
        return bool(delivery and delivery.state == "sent" and delivery.channel != "conversation")

    def missed_reminders(self) -> list[Record]:
        """Return the reminders that surely did not arrive, and that no block has mentioned yet."""
        failed = (
            entry.id for entry in self._file.read().values() if entry.state == "failed" and not entry.told
        )
        return [action for action in map(self._action, failed) if action and action.action == "reminder"]

    def mark_told(self, action_ids: list[str]) -> None:
        """Note that a block has mentioned these missed reminders."""
        with self.home.locked():
            for delivery in filter(None, map(self._file.read().get, action_ids)):
                self._save(replace(delivery, told=True))

    def shown(self) -> list[Delivery]:
        """Return the deliveries, the newest first."""
        return [
            Delivery(
                id=entry.id,
                time=entry.time.isoformat(timespec="seconds"),
                kind=action.action,
                text=self.home.mask(action.text).text,
                state=entry.state,
                channel=entry.channel,
                cause=entry.cause,
                outcome=self.outcome(entry),
            )
            for entry in reversed(self._file.read().values())
            if (action := self._action(entry.id))
        ]

    def problems(self) -> list[Problem]:
        """Return the last few faults of the past day. A delivery that is on its way just now is none."""
        return [
            Problem.of(
                f"reminders.trouble.{entry.state}", id=entry.id, time=f"{entry.time:%H:%M}", cause=entry.cause
            )
            for entry in self._file.read().values()
            if entry.cause and not entry.told and self._age(entry) < timedelta(days=1)
            if entry.cause != self._say("interrupted") or self._age(entry) > _IN_FLIGHT
        ][-_PROBLEMS_SHOWN:]

    def _action(self, action_id: str) -> Record | None:
        action = self.view.get(action_id)
        return action if action and self.view.status(action) != "forgotten" else None

    def _age(self, delivery: OutboxEntry) -> timedelta:
        return abs(self.home.now() - delivery.time)

    def _has_lapsed(self, delivery: OutboxEntry, action: Record) -> bool:
        """Return whether it is too late to send. A reminder is better late than never, but other messages go stale."""
        age = self._age(delivery)
        if action.action == "initiative" and (
            self.rhythm.silence() <= age or not self.home.settings.life.initiative.enabled
        ):
            return True
        return action.action != "reminder" and (age > _STALE_AFTER or self.rhythm.is_night())

    def _say(self, key: str, **values: object) -> str:
        return self.home.language.say(f"reminders.{key}", **values)

    def _may_wake(self, delivery: OutboxEntry) -> bool:
        """Return whether this process can wake conversations, and has not tried this delivery's yet."""
        return (
            bool(delivery.session and self.home.host.wake)
            and self._wake_registry.name not in delivery.declined
        )

    def _is_for_others(self, delivery: OutboxEntry) -> bool:
        """Return whether another process may have its conversation open, and has not had its turn yet."""
        is_fresh = delivery.session and self._age(delivery) < _WAIT_FOR_OTHERS
        return bool(is_fresh and self._wake_registry.others().difference(delivery.declined))

    def _deliver(self, delivery: OutboxEntry, action: Record) -> OutboxEntry:
        """Wake the conversation, or else notify. Return the entry with its outcome."""
        log_prefix = self.home.language.say("life.did.notify", text="")
        text = self.home.mask(action.text).text.removeprefix(log_prefix)
        if (wake := self.home.host.wake) and self._may_wake(delivery):
            key = "reminders.wake" if action.action == "reminder" else "life.initiative.wake"
            try:
                if wake(delivery.session, self.home.language.say(key, text=text, id=action.id)):
                    return replace(delivery, state="sent", channel="conversation")
            except AgentlifeError as error:
                return replace(delivery, state="uncertain", cause=self.home.language.explain(error))
            delivery = replace(delivery, declined=[*delivery.declined, self._wake_registry.name])
            if self._is_for_others(delivery):
                return delivery
        return self._notify(delivery, action.action, text)

    def _notify(self, delivery: OutboxEntry, kind: str, text: str) -> OutboxEntry:
        """Send the text to every channel in the settings. It counts as sent if one of them took it."""
        settings = self.home.settings.life.notify
        title = self.home.settings.persona.agent_name or "agentlife"
        message = {
            "id": delivery.id,
            "kind": kind,
            "time": delivery.time.isoformat(),
            "title": title,
            "text": text,
        }
        channels: dict[str, Callable[[], None]] = {}
        if settings.desktop:
            channels["desktop"] = partial(to_desktop, title, text)
        if settings.webhook:
            from agentlife.features.delivery.webhooks import to_webhook  # noqa: PLC0415 (loads httpx)

            channels["webhook"] = partial(to_webhook, settings.webhook, message)
        reached = []
        faults = [] if channels else [AgentlifeError("reminders.no_channel")]
        for name, send in channels.items():
            try:
                send()
                reached.append(name)
            except AgentlifeError as error:
                faults.append(error)
        is_uncertain = any(isinstance(fault, UncertainDelivery) for fault in faults)
        state: DeliveryState = "sent" if reached else "uncertain" if is_uncertain else "failed"
        cause = " ".join(map(self.home.language.explain, faults))
        return replace(delivery, state=state, channel=", ".join(reached), cause=cause)

    def _save(self, delivery: OutboxEntry) -> OutboxEntry:
        """Write an entry, and drop the oldest ones that are not pending."""
        every = list((self._file.read() | {delivery.id: delivery}).values())
        kept = [entry for entry in every[:-_KEPT] if entry.state == "pending"] + every[-_KEPT:]
        self._file.write({entry.id: entry for entry in kept}, durable=True)
        return delivery
