"""Taking back what was done under a wrong clock.

A jump of the date looks just like a holiday, so the tick goes ahead. But for a week of ticks after a jump their changes
are recorded, and if the date comes back to where it was, they are undone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from agentlife.memory.archive import shelve
from agentlife.store import files
from agentlife.store.changes.edit_tracker import PENDING_FILE
from agentlife.store.home import Home
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.store import Store
from agentlife.store.undo import UNDO_FOLDER, Change, recording
from agentlife.system.folders import backup_folder

_DAYS_KEPT = 8
_SLACK = 1
"""Days. A night, or a flight across time zones, is no jump."""
_NOT_THE_TICKS = (PENDING_FILE, "model.json", "judged.json", "requests.json", "to_judge.json")
"""Files of the state folder that other work changes while a tick waits."""


class _Tick(Struct):
    day: int = 0
    home: list[Change] = []
    state: list[Change] = []


class WrongClock:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._days = JsonFile(home.local / "ticked.json", list[int])
        """The latest days with a tick, as ordinals, in the order that the clock gave them."""
        self._folder = home.local / UNDO_FOLDER

    @property
    def _today(self) -> int:
        return self.home.now().toordinal()

    @contextmanager
    def recorded(self, store: Store) -> Iterator[None]:
        """Record what this thread changes in a space, if the date has jumped lately."""
        if (days := self._days.read() or [self._last_logged(store)])[-1] != self._today:
            with suppress(OSError):  # A full disk is reported by whatever needs to write to the home.
                self._keep(days := [*days, self._today][-_DAYS_KEPT:])
        if all(abs(later - earlier) <= _SLACK for earlier, later in pairwise(days)):
            yield
            return
        tick, before = _Tick(self._today), _state_of(store)
        try:
            with recording(tick.home):
                yield
        finally:
            after = _state_of(store)
            changed = (name for name in before | after if before.get(name) != after.get(name))
            tick.state = [Change(store.space, name, before.get(name), after.get(name)) for name in changed]
            if tick.home or tick.state:
                with suppress(OSError):
                    self._record(tick)

    def _last_logged(self, store: Store) -> int:
        """Stands in for the day of the last tick, on a machine that has had none."""
        days = (
            date.fromisoformat(day).toordinal() for page in store.area("log") if (day := role(page.path).day)
        )
        return max((day for day in days if day < self._today), default=0)

    def _record(self, tick: _Tick) -> None:
        number = 1 + max((int(path.stem.partition("-")[0]) for path in self._records()), default=0)
        JsonFile(self._folder / f"{number:09}-{tick.day}.json", _Tick).write(tick)

    def _records(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*-[0-9]*.json"))

    def _keep(self, days: list[int]) -> None:
        self._days.write(days)
        for path in self._records():
            if int(path.stem.partition("-")[2]) not in days:
                path.unlink(missing_ok=True)

    def wrong_days(self) -> list[int]:
        """Return the latest days with a tick, if the clock has since come back to where it was before them."""
        days, today = self._days.read(), self._today
        for at in reversed(range(1, len(days))):
            before, since = days[at - 1], days[at:]
            were_ahead, were_behind = min(since) > today + _SLACK, max(since) < before - _SLACK
            if before <= today + _SLACK and (were_ahead or were_behind):
                return since
        return []

    def undo(self, store_of: Callable[[str], Store]) -> None:
        """Undo the ticks of the wrong days, the latest first. What people have changed since stays."""
        with self.home.locked():
            wrong = self.wrong_days()
            for path in reversed(self._records()):
                if (tick := JsonFile(path, _Tick).read()).day in wrong:
                    _undo_tick(tick, store_of)
                    path.unlink()
            for day in wrong:
                self._redate_backup(date.fromordinal(day))
            self._keep(self._days.read()[: -len(wrong) or None])

    def _redate_backup(self, day: date) -> None:
        folder = backup_folder(self.home.root)
        wrong, right = (folder / f"daily-{name}.zip" for name in (day, self.home.now().date()))
        if wrong.exists():
            wrong.unlink() if right.exists() else wrong.rename(right)


def _state_of(store: Store) -> dict[str, bytes | None]:
    paths = (path for path in store.local.glob("*.json") if path.name not in _NOT_THE_TICKS)
    return {path.name: files.read_bytes(path) for path in paths}


def _undo_tick(tick: _Tick, store_of: Callable[[str], Store]) -> None:
    for change in tick.state:
        if files.read_bytes(path := store_of(change.space).local / change.path) == change.after:
            path.unlink() if change.before is None else files.write(path, change.before)
    for change in reversed(tick.home):
        (store := store_of(change.space)).refresh()
        full_wordings = store.records(change.path) if role(change.path).shelf == "faded" else []
        store.edit(change.path, partial(_undone, change))
        shelve(store, [record for record in full_wordings if _lacks_full_wording(store, record.id)], "faded")
        if change.before is None and store.data(change.path) == b"":
            store.delete(change.path)
        (store.cache / "agenda").unlink(missing_ok=True)


def _lacks_full_wording(store: Store, memory_id: str) -> bool:
    """True of a faded line that the undo did not reach: it was forgotten since, or another machine faded it too."""
    copies = store.find(memory_id)
    return bool(copies) and all(copy.stage != "vivid" and copy.shelf != "faded" for copy in copies)


def _undone(change: Change, text: str) -> str:
    from agentlife.sync.merging.files import merge_files

    now = text.encode()
    if now == (change.after or b""):
        return (change.before or b"").decode()
    sides = ({change.path: data} if data else {} for data in (change.after, now, change.before))
    return merge_files(*sides).get(change.path, b"").decode()
