"""The simulated body. Each day follows from the seed and the days before it, whenever it is worked out."""

from __future__ import annotations

from contextlib import suppress
from datetime import date, datetime, time, timedelta
from random import Random

from agentlife.errors import AgentlifeError
from agentlife.features.shared.day_state import BodyDay, read_day_state, save_day_state
from agentlife.features.shared.rhythm import MINUTES_A_DAY, Rhythm, night_minutes
from agentlife.results.features import BodyNow, BodyState, BodyTimes
from agentlife.settings.life import BodySettings
from agentlife.store.store import Store

_HABIT_DAYS = 7
_DAYS_KEPT = 14
_LONGEST_CATCH_UP = timedelta(3660)
# These are minutes.
_USUAL_SLEEP = 510
_BREAKFAST_AFTER = 25
_MEAL_LASTS = 25
_HUNGRY_FOR = 30
_SLEEPY_FOR = 60


def _clamp(value: float, least: float, most: float) -> int:
    return round(min(most, max(least, value)))


def _next_day(before: list[BodyDay], day: date, settings: BodySettings, morning: int) -> BodyDay:
    """Draw the times of one day, within the limits of the settings."""
    least_sleep, most_sleep, most_awake, least_gap, most_gap = (
        round(60 * hours)
        for hours in (
            settings.least_sleep,
            settings.most_sleep,
            settings.most_awake,
            settings.least_between_meals,
            settings.most_between_meals,
        )
    )
    random = Random(f"{settings.seed} {day}")
    week = before[-_HABIT_DAYS:]
    number = week[-1].number + 1 if week else 0
    wake = week[-1].bed + week[-1].sleep - MINUTES_A_DAY if week else morning
    # Its own last week counts most, and it strays less the longer it has lived.
    spread = 12 + 40 / (1 + number / 7)
    usual_wake = (sum(earlier.wake for earlier in week) + wake + 2 * morning) / (len(week) + 3)
    usual_sleep = (sum(earlier.sleep for earlier in week) + 2 * _USUAL_SLEEP) / (len(week) + 2)
    cycle = MINUTES_A_DAY + _clamp(random.gauss(usual_wake, spread) - wake, -60, 60)
    sleep = _clamp(random.gauss(usual_sleep, spread), max(least_sleep, cycle - most_awake), most_sleep)
    bed = wake + cycle - sleep
    first = wake + _BREAKFAST_AFTER
    last = bed - min(random.randint(90, 180), most_gap - sleep - _BREAKFAST_AFTER)
    gaps = min(3, (last - first) // least_gap)
    gap = (last - first) // gaps
    leeway = min(20, (gap - least_gap) // 2)
    between = [first + gap * meal + random.randint(-leeway, leeway) for meal in range(1, gaps)]
    return BodyDay(day=day, number=number, wake=wake, meals=[first, *between, last], bed=bed, sleep=sleep)


def caught_up(known: list[BodyDay], today: date, settings: BodySettings, morning: int) -> list[BodyDay]:
    """Return the known days and all that follow, up to today. `morning` is the minute at which it tends to wake."""
    days = list(known) if known and known[0].day <= today < known[-1].day + _LONGEST_CATCH_UP else []
    # It starts a day early, so that the first night has a bedtime.
    day = days[-1].day if days else today - timedelta(2)
    while (day := day + timedelta(1)) <= today:
        days.append(_next_day(days, day, settings, morning))
    return days


def _state_at(days: list[BodyDay], now: datetime) -> BodyState:
    """Return what the body is doing at this time."""
    for plan in days:
        minute = (now.replace(tzinfo=None) - datetime.combine(plan.day, time())) // timedelta(minutes=1)
        if not plan.wake <= minute < plan.bed:
            continue
        if minute < plan.meals[0]:
            return "waking"
        if any(0 <= minute - meal < _MEAL_LASTS for meal in plan.meals):
            return "eating"
        if any(0 < meal - minute <= _HUNGRY_FOR for meal in plan.meals):
            return "hungry"
        return "sleepy" if plan.bed - minute <= _SLEEPY_FOR else "up"
    return "asleep"


def _clock_time(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


class Body:
    """The body's days up to now. Only `save` writes, and it writes the same days that were shown before."""

    def __init__(self, store: Store) -> None:
        self.store, self.home = store, store.home
        settings = self.home.settings.life
        self._saved: list[BodyDay] = []
        with suppress(AgentlifeError):  # Saving reports a broken state.json; showing need not fail on it.
            self._saved = read_day_state(store).body
        self.days = caught_up(
            self._saved, self.home.now().date(), settings.body, night_minutes(settings.night)[1]
        )

    def save(self) -> None:
        if self.days != self._saved:
            save_day_state(self.store, body=self.days[-_DAYS_KEPT:])

    def now(self) -> BodyNow:
        state = _state_at(self.days, self.home.now())
        say = self.home.language.say
        return BodyNow(state=state, text=say("life.body.now", state=say(f"life.body.{state}")))

    def on(self, day: date) -> BodyTimes | None:
        """Return the times of a day, or None if they are no longer kept."""
        if not (plan := next((plan for plan in self.days if plan.day == day), None)):
            return None
        wake, sleep, *meals = map(_clock_time, (plan.wake, plan.bed, *plan.meals))
        comma = self.home.language.say("life.comma")
        text = self.home.language.say("life.body.day", wake=wake, meals=comma.join(meals), sleep=sleep)
        return BodyTimes(wake=wake, meals=meals, sleep=sleep, text=text)


def body_of(store: Store) -> Body | None:
    """Return the body as of now, or None if it is switched off."""
    return Body(store) if store.home.settings.life.body.enabled else None


def is_at_leisure(rhythm: Rhythm) -> bool:
    """Return whether the agent may do something of its own accord: all is quiet, and it is not asleep."""
    if rhythm.phase() != "quiet":
        return False
    body = body_of(rhythm.view.store)
    return not body or body.now().state != "asleep"
