"""Days of its own. Each part is loaded when first needed, since every start of the program comes through here."""

from __future__ import annotations

from collections import deque
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from agentlife.errors import Problem
from agentlife.features.days.listings import lately_read, note_titles, own_notes, reading_notes
from agentlife.features.delivery.outbox import Outbox
from agentlife.features.shared.actions import Actions
from agentlife.features.shared.rhythm import Phase, Rhythm
from agentlife.memory.room import Moment, Offer, Room, Tool
from agentlife.memory.talk.log import MESSAGE_LIMIT

if TYPE_CHECKING:
    from agentlife.features.days.body import Body
    from agentlife.features.days.hands import Hands
    from agentlife.features.days.initiative import Initiative
    from agentlife.features.inner import Inner
    from agentlife.features.reading.books import Books
    from agentlife.features.reading.lookup import Lookup
    from agentlife.features.reading.reading import Reading
    from agentlife.features.reading.web.services import Web
    from agentlife.features.reminders.reminders import Reminders
    from agentlife.features.shared.holidays import Holidays
    from agentlife.llm.models import Models
    from agentlife.memory.view import Library

_MISSED = "missed:"


class Life(Room):
    def __init__(self, library: Library, models: Models, inner: Inner, web: Web | None = None) -> None:
        self.library, self.store, self.home = library, library.store, library.home
        self.models, self.inner, self._web = models, inner, web
        self.actions = Actions(library)
        self.rhythm = Rhythm(library)
        self.deliveries = Outbox(self.actions, self.rhythm)
        self._messages = deque[str](maxlen=20)

    # Its parts

    def web(self) -> Web:
        from agentlife.features.reading.web.fetch import Fetcher, user_agent
        from agentlife.features.reading.web.services import Web

        self._web = self._web or Web(Fetcher(lambda: user_agent(self.home.settings.life.reading.contact)))
        return self._web

    @cached_property
    def reading(self) -> Reading:
        from agentlife.features.reading.reading import Reading

        return Reading(self.actions, self.models, self.web())

    @cached_property
    def lookup(self) -> Lookup:
        from agentlife.features.reading.lookup import Lookup

        return Lookup(self.reading, self._messages)

    @cached_property
    def initiative(self) -> Initiative:
        from agentlife.features.days.initiative import Initiative

        return Initiative(self)

    @cached_property
    def books(self) -> Books:
        from agentlife.features.reading.books import Books

        return Books(self.actions, self.web)

    @cached_property
    def hands(self) -> Hands:
        from agentlife.features.days.hands import Hands

        return Hands(self.actions, self.books)

    @cached_property
    def schedule(self) -> Reminders:
        from agentlife.features.reminders.reminders import Reminders

        return Reminders(self.actions, self.deliveries)

    def _body(self) -> Body | None:
        if not self.home.settings.life.body.enabled:
            return None
        from agentlife.features.days.body import Body

        return Body(self.store)

    def _holidays(self) -> Holidays | None:
        if not self.home.settings.life.holidays:
            return None
        from agentlife.features.shared.holidays import Holidays

        return Holidays(self.home)

    def is_at_leisure(self) -> bool:
        """Whether it may do something of its own accord."""
        return self.phase() == "quiet" and not ((body := self.body()) and body["state"] == "asleep")

    def speaks_first(self) -> bool:
        return self.home.settings.life.initiative.enabled and not self.store.space

    def _wakes(self) -> bool:
        return self.home.settings.life.reminders.enabled or self.speaks_first()

    # As a room

    def tick(self, *, forced: bool = False) -> list[str]:
        from agentlife.features.days.pastimes import pass_time

        self.rhythm.beat()
        settings, done = self.home.settings.life, []
        if settings.reminders.enabled:
            self.schedule.tick()
        if self.speaks_first() and not forced:
            self.initiative.tick()
        if self._wakes():
            self.deliveries.wakers.join()
            done += self.deliveries.send_pending()
        if holidays := self._holidays():
            holidays.tick()
        if body := self._body():
            body.save()
        actions = pass_time(self, forced=forced)
        done += [action.text for action in actions]
        if actions and settings.notify.enabled and not forced:
            done += self.initiative.announce(actions)
        return done

    def tick_now(self) -> list[str]:
        with self.home.running_the_clock() as is_ours:
            return self.tick(forced=True) if is_ours else []

    def offers(self, moment: Moment) -> list[Offer]:
        if moment.session:
            self.rhythm.prompted = self.home.now()
            self._messages.append(moment.message[:MESSAGE_LIMIT])
        offers = self.initiative.offers() if self.speaks_first() else []
        if moment.opening or moment.new_day:
            offers += lately_read(self.library) + (days.offers() if (days := self._holidays()) else [])
        if moment.opening and self.home.settings.life.hands.enabled:
            offers += note_titles(self.library, moment.place.project)
        if self.home.settings.life.reminders.enabled:
            say = self.home.language.say
            offers += [
                Offer(_MISSED + r.id, "now", say("reminders.missed", text=r.text), "life.why.missed")
                for r in self.deliveries.missed()[-3:]
            ]
        if (body := self.body()) and (body["state"] != "up" or "body" in moment.sent):
            offers.append(Offer("body", "now", body["text"], "life.why.body"))
        return offers

    def delivered(self, keys: list[str]) -> None:
        if told := [key.removeprefix(_MISSED) for key in keys if key.startswith(_MISSED)]:
            self.deliveries.told(told)

    def tools(self) -> list[Tool[Any]]:
        from agentlife.features.days.tools import table

        # DSH asks for these as it starts, maybe long before it gets a turn at the clock.
        if self.home.host.wake and self._wakes():
            self.deliveries.wakers.join()
        return table(self)

    def status(self) -> dict[str, Any]:
        status: dict[str, Any] = {"phase": self.phase()}
        if body := self.body():
            status["body"] = body["text"]
        if self.home.settings.life.reminders.enabled:
            status["reminders"] = len(self.schedule.waiting())
        return status

    def problems(self) -> list[Problem]:
        found = [
            *(self.schedule.problems() if self.store.area("reminders") else []),
            *self.deliveries.problems(),
            *(holidays.problems() if (holidays := self._holidays()) else []),
        ]
        rounds = [
            action for action in self.actions.recent(2) if action.action == "read" or action.round_failed
        ]
        if self.home.settings.life.reading.enabled and rounds and rounds[-1].round_failed:
            found.append(Problem.of("reading.failing", rounds[-1].path, rounds[-1].line))
        return found

    # For the page and the command line: JSON-ready, filtered and masked

    def phase(self) -> Phase:
        return self.rhythm.phase()

    def day(self, day: str) -> dict[str, Any]:
        from agentlife.features.days.life_line import life_line

        now, body = self.home.now(), self._body()
        dawn = datetime.combine(date.fromisoformat(day), time(), now.tzinfo)
        stretches = (
            (max(a, dawn), min(b, dawn + timedelta(days=1, seconds=-1))) for a, b in self.rhythm.offline()
        )
        shown: dict[str, Any] = to_builtins(
            {
                "day": day,
                "closed": dawn.date() < now.date(),
                "blocks": life_line(self.library, day),
                "offline": [{"start": start, "end": end} for start, end in stretches if start < end],
                "body": body and body.on(dawn.date()),
            }
        )
        return shown

    def days(self, count: int, last: date | None = None) -> list[dict[str, Any]]:
        """Newest first, from today unless `last` is given."""
        last = last or self.home.now().date()
        return [self.day((last - timedelta(back)).isoformat()) for back in range(count)]

    def body(self) -> dict[str, Any] | None:
        body = self._body()
        return body.now() if body else None

    def reading_notes(self) -> list[dict[str, Any]]:
        return reading_notes(self.library)

    def notes(self) -> list[dict[str, str]]:
        return own_notes(self.library)

    def shelf(self) -> list[dict[str, Any]]:
        return self.books.shelf()

    def reminders(self) -> list[dict[str, Any]]:
        return [self.schedule.shown(record) for record in self.schedule.records()]

    def outbox(self) -> list[dict[str, Any]]:
        return self.deliveries.shown()

    def resend(self, delivery_id: str) -> str:
        """Send a failed or uncertain delivery again, and say how it went."""
        return self.deliveries.outcome(self.deliveries.resend(delivery_id))
