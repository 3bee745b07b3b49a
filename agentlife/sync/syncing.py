"""Sync, conflict copies and backups, as they take part in the clock and in `status`."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from msgspec import Struct

from agentlife.errors import AgentlifeError, Problem
from agentlife.memory.forget.arrivals import Arrivals
from agentlife.memory.log import latest_user_turn
from agentlife.memory.view import MemoryView
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.local_files import JsonFile
from agentlife.store.store import Store
from agentlife.sync.cloud import ConflictCopies
from agentlife.sync.daily_backup import DailyBackup, daily_backups
from agentlife.sync.git import is_repository
from agentlife.system.folders import backup_folder

if TYPE_CHECKING:
    from pathlib import Path

    from agentlife.results.home import Synced

_IDLE_AFTER = 60


class _Syncs(Struct):
    """This machine's syncs with a remote."""

    succeeded: datetime | None = None
    tried: datetime | None = None
    failure: Problem | None = None


class Syncing:
    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self.copies = ConflictCopies(self.store)
        self._syncs = JsonFile(self.home.local / "sync.json", _Syncs)
        self._daily = DailyBackup(self.home)
        self._has_ticked = False

    def tick(self) -> list[str]:
        say, done = self.home.language.say, list[str]()
        if not self.store.space and self._is_sync_due():
            with suppress(AgentlifeError):  # It is in `problems`, and the home works without it.
                if received := self.sync(attended=False).received:
                    done.append(say("sync.received", count=received))
        self._has_ticked = True
        if folded := self.copies.fold():
            done.append(say("sync.folded", count=folded))
        if not self.store.space and self.home.settings.backup.enabled:
            self._daily.write_if_due()
        return done

    def _is_sync_due(self) -> bool:
        if not (self.home.settings.sync.enabled and is_repository(self.home)):
            return False
        last, now = self._syncs.read(), self.home.now()
        if not (last.succeeded and last.tried and self._has_ticked):
            return bool(last.succeeded)
        if timedelta() <= now - last.tried < timedelta(minutes=self.home.settings.sync.minutes):
            return False
        turn, left = latest_user_turn(self.store, live=True), self.store.edits.pending.left
        # A line that was just cut may be about to be pasted.
        active = [left[record.id].noticed for record in self.view.missing]
        active += [turn.at.timestamp()] if turn and turn.at else []
        return not any(0 <= now.timestamp() - moment < _IDLE_AFTER for moment in active)

    def sync(self, *, attended: bool = True) -> Synced:
        """Commit, pull, merge and push the whole home."""
        from agentlife.sync.git_sync import Sync

        last = self._syncs.read()
        last.tried, last.failure = self.home.now(), None
        try:
            done = Sync(self.home, self.settle, attended=attended).run()
            last.succeeded = self.home.now() if done.remote else None
        except AgentlifeError as error:
            last.failure = Problem.from_error(error) if last.succeeded else None
            raise
        finally:
            self.home.refresh()
            with suppress(OSError):
                self._syncs.write(last)
        return done

    def merge(self, folder: Path) -> list[str]:
        """Fold another home into this one, and name the files that changed."""
        from agentlife.sync.homes import merge_home

        self.settle()
        changed = merge_home(self.home, folder)
        self.settle()
        return changed

    def settle(self) -> None:
        """Write down now what only this machine knows to be forgotten, so that a merge or a backup has it."""
        from agentlife.memory.forget.purge.erase import follow_purges
        from agentlife.memory.forget.trash import Trash

        for space in self.home.spaces():
            view = self.view if space == self.store.space else MemoryView(Store(self.home, space))
            view.store.refresh(thorough=True)
            ConflictCopies(view.store).fold()
            Trash(view).settle(0)
            follow_purges(view)
            Arrivals(view).judge(save=True)

    def status(self) -> dict[str, object]:
        report: dict[str, object] = {}
        if is_repository(self.home) and (synced := self._syncs.read().succeeded):
            minutes = max(0, int((self.home.now() - synced).total_seconds() // 60))
            report["sync"] = {"last": synced.isoformat(timespec="minutes"), "minutes_ago": minutes}
        if backups := daily_backups(self.home):
            report["backup"] = {
                "last": backups[-1].stem.removeprefix("daily-"),
                "folder": str(backup_folder(self.home.root)),
            }
        return report

    def problems(self) -> list[Problem]:
        failure = self._syncs.read().failure if not self.store.space and is_repository(self.home) else None
        return [*([failure] if failure else []), *self._rivals()]

    @cached_apart_from_log
    def _rivals(self) -> list[Problem]:
        pages = self.store.area("core", "inbox", "topics", "projects", "goals", "reminders")
        marked = self.view.current(r for page in pages for r in page.records if r.fields and r.rival)
        return [
            Problem.of("sync.rivals", record.path, record.line, other=f"{other.path}:{other.line}")
            for record in marked
            for other in self.view.current(self.store.find(record.rival))
            if not other.shelf
        ]
