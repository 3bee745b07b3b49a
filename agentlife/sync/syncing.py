"""What sync, conflict copies and backups do on each tick, and what they add to `status`."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from agentlife.errors import AgentlifeError, Problem
from agentlife.memory.forget.old_talk import OldTalkCheck
from agentlife.memory.forget.purge.erase import finish_purges
from agentlife.memory.forget.trash import Trash
from agentlife.memory.log import latest_user_turn
from agentlife.memory.view import MemoryView
from agentlife.results.home import Synced
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.local_files import JsonFile
from agentlife.store.store import Store
from agentlife.sync.conflict_copies import ConflictCopies
from agentlife.sync.daily_backup import DailyBackup, daily_backups
from agentlife.sync.git import is_repository
from agentlife.sync.git_sync import GitSync
from agentlife.sync.whole_home import merge_home
from agentlife.system.folders import backup_folder

_IDLE_AFTER = 60
"""Seconds."""


class _LastSync(Struct):
    """When this machine last synced with a remote, or tried to."""

    succeeded: datetime | None = None
    tried: datetime | None = None
    failure: Problem | None = None


class Syncing:
    """Sync and backups as one space sees them. Only the main space's tick syncs and backs up the home."""

    def __init__(self, view: MemoryView) -> None:
        self.view = view
        self.store = view.store
        self.home = view.home
        self.conflict_copies = ConflictCopies(self.store)
        self._last_sync = JsonFile(self.home.local / "sync.json", _LastSync)
        self._daily = DailyBackup(self.home)
        self._has_ticked = False

    def tick(self) -> list[str]:
        """Sync and back up if that is due, merge conflict copies, and return a sentence for each change."""
        done = []
        if not self.store.space and self._is_sync_due():
            with suppress(AgentlifeError):  # It is in `problems`, and the home works without it.
                if received := self.sync(attended=False).received:
                    done.append(self.home.language.say("sync.received", count=received))
        self._has_ticked = True
        if merged := self.conflict_copies.merge_all():
            done.append(self.home.language.say("sync.folded", count=merged))
        if not self.store.space and self.home.settings.backup.enabled:
            self._daily.write_if_due()
        return done

    def _is_sync_due(self) -> bool:
        """Return whether to sync unasked: only after a first sync by hand, at start, and then when idle."""
        if not (self.home.settings.sync.enabled and is_repository(self.home)):
            return False
        last = self._last_sync.read()
        now = self.home.now()
        if not (last.succeeded and last.tried and self._has_ticked):
            return bool(last.succeeded)
        if timedelta() <= now - last.tried < timedelta(minutes=self.home.settings.sync.minutes):
            return False
        # A line that was just cut may be about to be pasted.
        active = [self.store.edits.pending.left[record.id].noticed for record in self.view.missing]
        turn = latest_user_turn(self.store, live=True)
        active += [turn.at.timestamp()] if turn and turn.at else []
        return not any(0 <= now.timestamp() - seconds < _IDLE_AFTER for seconds in active)

    def sync(self, *, attended: bool = True) -> Synced:
        """Commit, pull, merge and push the whole home."""
        last = _LastSync(succeeded=self._last_sync.read().succeeded, tried=self.home.now())
        try:
            done = GitSync(self.home, self.record_forgetting, attended=attended).run()
            last.succeeded = self.home.now() if done.remote else None
        except AgentlifeError as error:
            last.failure = Problem.from_error(error) if last.succeeded else None
            raise
        finally:
            self.home.refresh()
            with suppress(OSError):
                self._last_sync.write(last)
        return done

    def merge(self, folder: Path) -> list[str]:
        """Merge another home into this one, and return the paths that changed."""
        self.record_forgetting()
        changed = merge_home(self.home, folder)
        self.record_forgetting()
        return changed

    def record_forgetting(self) -> None:
        """Write down now what only this machine knows to be forgotten, so that a merge or a backup has it."""
        for space in self.home.spaces():
            view = self.view if space == self.store.space else MemoryView(Store(self.home, space))
            view.store.refresh(thorough=True)
            ConflictCopies(view.store).merge_all()
            Trash(view).settle(0)
            finish_purges(view)
            OldTalkCheck(view).check(save=True)

    def status(self) -> dict[str, object]:
        """Return the entries `sync` and `backup` of `status`, each only if there has been one."""
        report: dict[str, object] = {}
        if is_repository(self.home) and (synced := self._last_sync.read().succeeded):
            minutes = max(0, int((self.home.now() - synced).total_seconds() // 60))
            report["sync"] = {"last": synced.isoformat(timespec="minutes"), "minutes_ago": minutes}
        if backups := daily_backups(self.home):
            report["backup"] = {
                "last": backups[-1].stem.removeprefix("daily-"),
                "folder": str(backup_folder(self.home.root)),
            }
        return report

    def problems(self) -> list[Problem]:
        failure = (
            self._last_sync.read().failure if not self.store.space and is_repository(self.home) else None
        )
        return [failure, *self._rivals()] if failure else list(self._rivals())

    @cached_apart_from_log
    def _rivals(self) -> list[Problem]:
        """Return a problem for each line that two machines reworded differently, while both wordings stand."""
        pages = self.store.area("core", "inbox", "topics", "projects", "goals", "reminders")
        marked = self.view.current(r for page in pages for r in page.records if r.fields and r.rival)
        return [
            Problem.of("sync.rivals", record.path, record.line, other=f"{other.path}:{other.line}")
            for record in marked
            for other in self.view.current(self.store.find(record.rival))
            if not other.archive_part
        ]
