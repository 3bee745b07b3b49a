"""Each delivery and what became of it. It names its action in the log and holds no text, so forgetting reaches it."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError, Problem
from agentlife.features.shared.actions import Actions
from agentlife.features.shared.rhythm import Rhythm
from agentlife.results.features import Delivery, DeliveryState
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record

if TYPE_CHECKING:
    from agentlife.features.delivery.wake_registry import WakeRegistry

_KEPT = 200
_WAIT_FOR_WAKERS = timedelta(minutes=10)
_DRAFT_LASTS = timedelta(minutes=30)
_IN_FLIGHT = timedelta(minutes=1)


class Attempt(Struct, frozen=True, omit_defaults=True):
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
    def __init__(self, actions: Actions, rhythm: Rhythm) -> None:
        self.actions, self.view, self.home = actions, actions.view, actions.home
        self.rhythm = rhythm
        self._book = JsonFile(actions.store.local / "outbox.json", dict[str, Attempt])

    @cached_property
    def wakers(self) -> WakeRegistry:
        from agentlife.features.delivery.wake_registry import WakeRegistry

        return WakeRegistry(self.actions.store)

    def join_wakers(self) -> None:
        """Let other processes know that this one can wake a conversation, if it can."""
        if self.home.host.wake:
            self.wakers.join()

    def add(self, action_id: str, session: str = "") -> None:
        with self.home.locked():
            if action_id not in self._book.read():
                self._save(Attempt(action_id, self.home.now(), "pending", session))

    def pending(self) -> list[Attempt]:
        return [delivery for delivery in self._book.read().values() if delivery.state == "pending"]

    def send_pending(self) -> list[str]:
        """Say what became of each."""
        self.join_wakers()
        tried = (self.send(delivery.id) for delivery in self.pending())
        return [self.outcome(delivery) for delivery in tried if delivery.state != "pending"]

    def resend(self, action_id: str) -> Attempt:
        with self.home.locked():
            delivery = self._book.read().get(action_id)
            if not delivery or delivery.state not in ("uncertain", "failed"):
                raise AgentlifeError("reminders.not_resendable", id=action_id)
            self._save(Attempt(action_id, self.home.now(), "pending", delivery.session))
        return self.send(action_id)

    def send(self, action_id: str) -> Attempt:
        with self.home.locked():
            delivery, action = self._book.read()[action_id], self._action(action_id)
            if delivery.state != "pending" or (
                not self._may_wake(delivery) and self._is_for_others(delivery)
            ):
                return delivery
            if not action or self._has_lapsed(delivery, action):
                if action:
                    self.actions.failed(action, self._say("withdrawn"))
                return self._save(replace(delivery, state="failed", cause=self._say("withdrawn"), told=True))
            # Noted before it leaves, so that a crash cannot make it go twice.
            self._save(replace(delivery, state="uncertain", cause=self._say("interrupted")))
        with self.home.thread_lock.released():
            delivery = self._deliver(delivery, action)
        with self.home.locked():
            if delivery.state in ("uncertain", "failed"):
                self.actions.failed(action, self.outcome(delivery))
            return self._save(delivery)

    def outcome(self, delivery: Attempt) -> str:
        names = ", ".join(self._say(f"channels.{name}") for name in delivery.channel.split(", ") if name)
        return self._say(f"outcome.{delivery.state}", channel=names, cause=delivery.cause).strip()

    def went_to_channels(self, action_id: str) -> bool:
        delivery = self._book.read().get(action_id)
        return bool(delivery and delivery.state == "sent" and delivery.channel != "conversation")

    def missed(self) -> list[Record]:
        """The reminders that surely did not arrive, and that no block has mentioned yet."""
        failed = (d.id for d in self._book.read().values() if d.state == "failed" and not d.told)
        return [action for action in map(self._action, failed) if action and action.action == "reminder"]

    def told(self, action_ids: list[str]) -> None:
        with self.home.locked():
            for delivery in filter(None, map(self._book.read().get, action_ids)):
                self._save(replace(delivery, told=True))

    def shown(self) -> list[Delivery]:
        """Return the deliveries, the newest first."""
        return [
            Delivery(
                id=d.id,
                time=d.time.isoformat(timespec="seconds"),
                kind=action.action,
                text=self.home.mask(action.text).text,
                state=d.state,
                channel=d.channel,
                cause=d.cause,
                outcome=self.outcome(d),
            )
            for d in reversed(self._book.read().values())
            if (action := self._action(d.id))
        ]

    def problems(self) -> list[Problem]:
        return [
            Problem.of(f"reminders.trouble.{d.state}", id=d.id, time=f"{d.time:%H:%M}", cause=d.cause)
            for d in self._book.read().values()
            if d.cause and not d.told and self._age(d) < timedelta(days=1)
            if d.cause != self._say("interrupted") or self._age(d) > _IN_FLIGHT
        ][-3:]

    def _action(self, action_id: str) -> Record | None:
        action = self.view.get(action_id)
        return action if action and self.view.status(action) != "forgotten" else None

    def _age(self, delivery: Attempt) -> timedelta:
        return abs(self.home.now() - delivery.time)

    def _has_lapsed(self, delivery: Attempt, action: Record) -> bool:
        """A reminder is better late than never. A message of its own accord is for its moment."""
        age = self._age(delivery)
        if action.action == "initiative" and (
            self.rhythm.silence() <= age or not self.home.settings.life.initiative.enabled
        ):
            return True
        return action.action != "reminder" and (age > _DRAFT_LASTS or self.rhythm.is_night())

    def _say(self, key: str, **values: object) -> str:
        return self.home.language.say(f"reminders.{key}", **values)

    def _may_wake(self, delivery: Attempt) -> bool:
        return bool(delivery.session and self.home.host.wake) and self.wakers.name not in delivery.declined

    def _is_for_others(self, delivery: Attempt) -> bool:
        """Whether another process may have its conversation open, and has not had its turn yet."""
        is_fresh = delivery.session and self._age(delivery) < _WAIT_FOR_WAKERS
        return bool(is_fresh and self.wakers.others().difference(delivery.declined))

    def _deliver(self, delivery: Attempt, action: Record) -> Attempt:
        text = self.home.mask(action.text).text.removeprefix(
            self.home.language.say("life.did.notify", text="")
        )
        if (wake := self.home.host.wake) and self._may_wake(delivery):
            key = "reminders.wake" if action.action == "reminder" else "life.initiative.wake"
            try:
                if wake(delivery.session, self.home.language.say(key, text=text, id=action.id)):
                    return replace(delivery, state="sent", channel="conversation")
            except AgentlifeError as error:
                return replace(delivery, state="uncertain", cause=self.home.language.explain(error))
            delivery = replace(delivery, declined=[*delivery.declined, self.wakers.name])
            if self._is_for_others(delivery):
                return delivery
        return self._notify(delivery, action.action, text)

    def _notify(self, delivery: Attempt, kind: str, text: str) -> Attempt:
        from agentlife.features.delivery.channels import Uncertain, to_desktop

        settings, title = self.home.settings.life.notify, self.home.settings.persona.agent_name or "agentlife"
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
            from agentlife.features.delivery.webhooks import to_webhook

            channels["webhook"] = partial(to_webhook, settings.webhook, message)
        reached, faults = [], [] if channels else [AgentlifeError("reminders.no_channel")]
        for name, send in channels.items():
            try:
                send()
                reached.append(name)
            except AgentlifeError as error:
                faults.append(error)
        is_uncertain = any(isinstance(fault, Uncertain) for fault in faults)
        state: DeliveryState = "sent" if reached else "uncertain" if is_uncertain else "failed"
        cause = " ".join(map(self.home.language.explain, faults))
        return replace(delivery, state=state, channel=", ".join(reached), cause=cause)

    def _save(self, delivery: Attempt) -> Attempt:
        every = list((self._book.read() | {delivery.id: delivery}).values())
        kept = [d for d in every[:-_KEPT] if d.state == "pending"] + every[-_KEPT:]
        self._book.write({d.id: d for d in kept}, durable=True)
        return delivery
