"""Merging another home into this one, and restoring a backup."""

from __future__ import annotations

from itertools import count
from pathlib import Path

from agentlife.errors import AgentlifeError
from agentlife.results.home import RestoredBackup
from agentlife.store import tree
from agentlife.store.changes.edit_tracker import PendingEdits
from agentlife.store.home import Home
from agentlife.store.layout import CONFIG, is_private, role
from agentlife.store.store import Store
from agentlife.store.tree import Files
from agentlife.sync import backups
from agentlife.sync.apply_merge import apply_merge
from agentlife.sync.merging.files import merge_files
from agentlife.sync.merging.paths import is_tombstones, set_aside
from agentlife.system.folders import backup_folder

_FORMAT_FILE = "format.json"


def _is_hidden(path: str) -> bool:
    return "/." in f"/{path}"


def merge_home(home: Home, folder: Path) -> list[str]:
    """Merge another home into this one, and return the changed paths. Persona and settings stay this one's."""
    here, there = home.root.resolve(), folder.resolve()
    if here.is_relative_to(there) or there.is_relative_to(here):
        raise AgentlifeError("backup.same_home", path=folder)
    if not any((folder / name).exists() for name in (_FORMAT_FILE, "core.md", "inbox.md", "topics", "log")):
        raise AgentlifeError("backup.no_home", path=folder)
    if any(problem.key == "store.newer_format" for problem in Home(there).problems()):
        raise AgentlifeError("backup.newer", path=folder)
    paths = [path for path, _ in tree.walk(folder) if not _is_hidden(path) and path != _FORMAT_FILE]
    theirs = tree.read(folder, [path for path in paths if tree.is_safe_path(path)])
    with home.locked():
        ours = tree.read(home.root, [path for path, _ in tree.walk(home.root) if not _is_hidden(path)])
        for path in [path for path in theirs if path in ours and not is_tombstones(path)]:
            if theirs[path] == ours[path]:
                del theirs[path], ours[path]
            elif path.lower() in (CONFIG, "agent.md") or path.startswith("personas/"):
                theirs |= set_aside(path, theirs.pop(path))
        return apply_merge(home, ours, merge_files({}, ours, theirs))


def _records_forgetting(path: str) -> bool:
    return is_tombstones(path) or role(tree.in_space(path)[1]).archive_part == "trash"


def restore_backup(home: Home, archive: Path, *, force: bool = False) -> RestoredBackup:
    """Put a backup in place of the home. What has been forgotten since stays forgotten, and in the trash."""
    manifest, content = backups.read_archive(archive)
    with home.locked():
        old = tree.read(home.root)
        done = RestoredBackup(manifest.counts)
        if any(not _is_hidden(path) and path != _FORMAT_FILE for path in old):
            if not force:
                raise AgentlifeError("backup.not_empty", home=home.root)
            done.replaced = str(_unused_backup_path(home))
            backups.write_archive(home, Path(done.replaced))
        kept = {
            path: data
            for path, data in old.items()
            if path not in content
            and (_is_hidden(path) or path == _FORMAT_FILE or (is_private(path) and not manifest.private))
        }
        forgetting = {path: data for path, data in old.items() if _records_forgetting(path)}
        new = kept | (merge_files({}, content, forgetting) if forgetting else content)
        _replace_files(home, old, new)
        backups.check_counts(archive, backups.count(new), tree.read(home.root, list(new)))
    return done


def _unused_backup_path(home: Home) -> Path:
    names = (f"replaced-{home.now():%Y-%m-%d-%H%M%S}{f'-{n}' if n else ''}.zip" for n in count())
    return next(path for name in names if not (path := backup_folder(home.root) / name).exists())


def _replace_files(home: Home, old: Files, new: Files) -> None:
    """Turn the home's files from `old` into `new`, without taking the removed lines for a person's deletions."""
    # A symlink that leads to a file to be changed goes itself, so that nothing outside the home is written.
    for path in [path for path in old.keys() | new.keys() if old.get(path) != new.get(path)]:
        for link in tree.links_on(home.root, path)[:1]:
            link.unlink()
    apply_merge(home, tree.read(home.root), new)
    for space in home.spaces():
        store = Store(home, space)
        store.refresh(thorough=True)
        store.edits.record(PendingEdits())
