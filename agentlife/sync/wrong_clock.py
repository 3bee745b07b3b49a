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

from agentlife.memory.archive import copy_to_archive
from agentlife.memory.fade import due_pages
from agentlife.store import files
from agentlife.store.changes.edit_tracker import PENDING_FILE
from agentlife.store.home import Home
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.store import Store
from agentlife.store.undo import UNDO_FOLDER, FileChange, recording
from agentlife.sync.merging.files import merge_files
from agentlife.system.folders import backup_folder

_DAYS_KEPT = 8
_TOLERANCE = 1
"""Days. A night, or a flight across time zones, is no jump."""
_CHANGED_BY_OTHERS = (PENDING_FILE, "model.json", "judged.json", "requests.json", "to_judge.json")
"""Files of the state folder that other work changes while a tick waits."""


class _RecordedTick(Struct):
    """What one tick changed in the home and in the state folder."""

    day: int = 0
    home: list[FileChange] = []
    state: list[FileChange] = []


class WrongClock:
    """Records the ticks after a jump of the date, and undoes them if the date comes back."""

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
        days = self._days.read() or [self._last_logged(store)]
        if days[-1] != self._today:
            days = [*days, self._today][-_DAYS_KEPT:]
            with suppress(OSError):  # A full disk is reported by whatever needs to write to the home.
                self._keep_days(days)
        if all(abs(later - earlier) <= _TOLERANCE for earlier, later in pairwise(days)):
            yield
            return
        tick = _RecordedTick(self._today)
        before = _state_files(store)
        try:
            with recording(tick.home):
                yield
        finally:
            after = _state_files(store)
            changed = (name for name in before | after if before.get(name) != after.get(name))
            tick.state = [
                FileChange(store.space, name, before.get(name), after.get(name)) for name in changed
            ]
            if tick.home or tick.state:
                with suppress(OSError):
                    self._save(tick)

    def _last_logged(self, store: Store) -> int:
        """Return the log's last day before today, which stands in for the last tick on a machine that had none."""
        days = (
            date.fromisoformat(day).toordinal() for page in store.area("log") if (day := role(page.path).day)
        )
        return max((day for day in days if day < self._today), default=0)

    def _save(self, tick: _RecordedTick) -> None:
        number = 1 + max((int(path.stem.partition("-")[0]) for path in self._tick_files()), default=0)
        JsonFile(self._folder / f"{number:09}-{tick.day}.json", _RecordedTick).write(tick)

    def _tick_files(self) -> list[Path]:
        """Return the files of the recorded ticks, oldest first. Each is named NUMBER-DAY.json."""
        return sorted(self._folder.glob("[0-9]*-[0-9]*.json"))

    def _keep_days(self, days: list[int]) -> None:
        """Save the days with a tick, and delete the recorded ticks of all other days."""
        self._days.write(days)
        for path in self._tick_files():
            if int(path.stem.partition("-")[2]) not in days:
                path.unlink(missing_ok=True)

    def wrong_days(self) -> list[int]:
        """Return the latest days with a tick, if the clock has since come back to where it was before them."""
        days = self._days.read()
        today = self._today
        for at in reversed(range(1, len(days))):
            before, since = days[at - 1], days[at:]
            were_ahead = min(since) > today + _TOLERANCE
            were_behind = max(since) < before - _TOLERANCE
            if before <= today + _TOLERANCE and (were_ahead or were_behind):
                return since
        return []

    def undo(self, store_of: Callable[[str], Store]) -> None:
        """Undo the ticks of the wrong days, the latest first. What people have changed since stays."""
        with self.home.locked():
            wrong = self.wrong_days()
            for path in reversed(self._tick_files()):
                if (tick := JsonFile(path, _RecordedTick).read()).day in wrong:
                    _undo_tick(tick, store_of)
                    path.unlink()
            for day in wrong:
                self._redate_backup(date.fromordinal(day))
            self._keep_days(self._days.read()[: -len(wrong) or None])

    def _redate_backup(self, day: date) -> None:
        """Rename the backup of a wrong day to today's, or delete it if today has one."""
        folder = backup_folder(self.home.root)
        wrong, right = (folder / f"daily-{name}.zip" for name in (day, self.home.now().date()))
        if right.exists():
            wrong.unlink(missing_ok=True)
        elif wrong.exists():
            wrong.rename(right)


def _state_files(store: Store) -> dict[str, bytes | None]:
    paths = (path for path in store.local.glob("*.json") if path.name not in _CHANGED_BY_OTHERS)
    return {path.name: files.read_bytes(path) for path in paths}


def _undo_tick(tick: _RecordedTick, store_of: Callable[[str], Store]) -> None:
    for change in tick.state:
        path = store_of(change.space).local / change.path
        if files.read_bytes(path) != change.after:
            continue
        if change.before is None:
            path.unlink()
        else:
            files.write(path, change.before)
    for change in reversed(tick.home):
        store = store_of(change.space)
        store.refresh()
        full_wordings = store.records(change.path) if role(change.path).archive_part == "faded" else []
        store.edit(change.path, partial(_undone, change))
        copy_to_archive(
            store, [record for record in full_wordings if _lacks_full_wording(store, record.id)], "faded"
        )
        if change.before is None and store.data(change.path) == b"":
            store.delete(change.path)
        (store.cache / due_pages.CACHE).unlink(missing_ok=True)


def _lacks_full_wording(store: Store, memory_id: str) -> bool:
    """Return whether a memory is still faded although its full wording has left the archive.

    The undo does not reach a line that was forgotten since, or that another machine faded too.
    """
    copies = store.find(memory_id)
    return bool(copies) and all(copy.stage != "vivid" and copy.archive_part != "faded" for copy in copies)


def _undone(change: FileChange, text: str) -> str:
    """Return a file's text without a change. What else has changed since is kept."""
    now = text.encode()
    if now == (change.after or b""):
        return (change.before or b"").decode()
    sides = ({change.path: data} if data else {} for data in (change.after, now, change.before))
    return merge_files(*sides).get(change.path, b"").decode()
