"""`agent.sync`: git, merging and backups. These work on the whole home."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from agentlife.errors import AgentlifeError
from agentlife.handles.handle import Handle
from agentlife.results.home import Archive, RestoredBackup, Synced
from agentlife.sync.backups import write_archive
from agentlife.sync.git import init_repository
from agentlife.sync.whole_home import restore_backup
from agentlife.system.folders import backup_folder, make_private


class SyncHandle(Handle):
    def init_git(self) -> None:
        """Make the home a git repository that merges by agentlife's rules."""
        init_repository(self._home)

    def run(self) -> Synced:
        """Commit, pull, merge and push."""
        with self._home.thread_lock:
            return self._engine.space().syncing.sync()

    def merge(self, folder: Path) -> list[str]:
        """Fold another home into this one, and return the files that changed. That home is only read."""
        with self._home.thread_lock:
            return self._engine.space().syncing.merge(folder)

    def backup(self, path: Path | None = None) -> Archive:
        """Write a checked zip of the whole home to a file or into a folder, by default beside the daily ones."""
        return self._archive(path or make_private(backup_folder(self._home.root)), "backup", private=True)

    def export(self, path: Path, *, private: bool = False) -> Archive:
        """Like `backup`, but with the private diary only on request."""
        return self._archive(path, "agentlife", private=private)

    def restore(self, archive: Path, *, force: bool = False) -> RestoredBackup:
        """Unpack a backup or an export. `force` replaces what the home holds, after backing that up."""
        with self._home.thread_lock:
            return restore_backup(self._home, archive, force=force)

    def _archive(self, path: Path, name: str, *, private: bool) -> Archive:
        target = (
            path / f"{name}-{self._home.now():%Y-%m-%d-%H%M%S}.zip" if path.is_dir() else path
        ).absolute()
        with self._home.thread_lock:
            with suppress(AgentlifeError):  # A home that cannot be written needs its backup most.
                self._engine.space().syncing.record_forgetting()
            return Archive(str(target), write_archive(self._home, target, private=private))
