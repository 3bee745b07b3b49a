"""The phase of the day, from the clock and from what really happened."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from itertools import pairwise

from agentlife.memory.view import MemoryView
from agentlife.results.features import DayPhase
from agentlife.store.layout import log_path
from agentlife.store.local_files import JsonFile

MINUTES_A_DAY = 24 * 60
_Interval = tuple[datetime, datetime]
_OFFLINE_AFTER = timedelta(minutes=15)
_A_WHILE = timedelta(minutes=10)
_NOTE_EVERY = timedelta(minutes=1)
_RUNS_KEPT = 200


def night_minutes(night: str) -> tuple[int, int]:
    """Return the start and end of the `life.night` setting, in minutes after midnight."""
    start, end = (int(hour) * 60 + int(minute or 0) for hour, minute in re.findall(r"(\d+):?(\d*)", night))
    return start % MINUTES_A_DAY, end % MINUTES_A_DAY


class Rhythm:
    """Knows when the clock has run on this machine, and when the user last spoke."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.home = view, view.home
        # When the clock ran is this machine's affair, and noting it in the home would never let a sync rest.
        self._runs = JsonFile(view.store.local / "runs.json", list[_Interval])
        self.last_prompt_at: datetime | None = None
        """When this process last saw a message. It reaches the log only once the reply is over."""

    def note_running(self) -> None:
        """Note that the clock is running: extend its latest run, or start a new one after a gap."""
        now = self.home.now()
        runs = self._runs.read()
        if runs and runs[-1][1] <= now < runs[-1][1] + _NOTE_EVERY:
            return
        runs = [(start, min(end, now)) for start, end in runs if start <= now]
        start = runs.pop()[0] if runs and now - runs[-1][1] <= _OFFLINE_AFTER else now
        self._runs.write([*runs[-_RUNS_KEPT:], (start, now)])

    def running_for(self) -> timedelta | None:
        """Return how long the clock has been ticking, or None if it is not."""
        now = self.home.now()
        runs = self._runs.read()
        return now - runs[-1][0] if runs and runs[-1][0] <= now <= runs[-1][1] + _OFFLINE_AFTER else None

    def has_run_a_while(self) -> bool:
        """Return whether the clock has run for some time, unlike one that has just started or ticks only once."""
        return (self.running_for() or timedelta()) >= _A_WHILE

    def offline_intervals(self) -> list[_Interval]:
        """Return the gaps between the clock's runs, up to now."""
        now = self.home.now()
        between = ((a[1], b[0]) for a, b in pairwise([*self._runs.read(), (now, now)]))
        return [(start, end) for start, end in between if end - start > _OFFLINE_AFTER]

    def silence(self) -> timedelta:
        """Return how long ago the user last spoke, or `timedelta.max` if they never have."""
        turn = self.view.latest_turn
        times = filter(None, (self.last_prompt_at, turn.at if turn else None))
        return min((abs(self.home.now() - time) for time in times), default=timedelta.max)

    def is_night(self) -> bool:
        now = self.home.now()
        start, end = night_minutes(self.home.settings.life.night)
        return (now.hour * 60 + now.minute - start) % MINUTES_A_DAY < (end - start) % MINUTES_A_DAY

    def phase(self) -> DayPhase:
        if log_path((self.home.now().date() + timedelta(1)).isoformat()) in self.view.store.pages:
            return "closed"  # The clock was put back, or the user flew west.
        if self.silence() < timedelta(minutes=self.home.settings.life.quiet_minutes):
            return "awake"
        if self.running_for() is None:
            return "offline"
        return "night" if self.is_night() else "quiet"
