"""Writing a merge's result into the home."""

from __future__ import annotations

from agentlife.errors import AgentlifeError
from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.layout import folded
from agentlife.store.tree import Files
from agentlife.sync.merging.files import merge_files
from agentlife.sync.merging.paths import is_tombstones

_ATTEMPTS = 20


def apply_merge(home: Home, old: Files, new: Files) -> list[str]:
    """Turn the files `old` into `new`, and return the changed paths. What an editor saves meanwhile is merged in."""
    new = _as_spelled_here(home, old, new)
    paths = [path for path in old.keys() | new.keys() if old.get(path) != new.get(path)]
    with home.locked():
        for path in sorted(
            paths, key=lambda path: _write_order(path, old.get(path, b""), new.get(path, b""))
        ):
            _write_file(home, path, old, new)
    return sorted(paths)


def _write_order(path: str, old: bytes, new: bytes) -> tuple[int, bool, str]:
    """Sort files that gain lines before those that lose some, so that a crash leaves a moved line twice, not nowhere.

    The order is: archive files that only gain, tombstones, other files that only gain, files that lose.
    """
    loses_lines = bool(old) and not set(old.splitlines()) <= set(new.splitlines())
    is_archive = tree.in_space(path)[1].startswith("archive/")
    step = 1 if is_tombstones(path) else 3 if loses_lines else 0 if is_archive else 2
    return step, len(new) < len(old), path


def _as_spelled_here(home: Home, old: Files, new: Files) -> Files:
    """Return `new` with the old name of each file that was only renamed in letter case.

    On Windows and macOS `Pets.md` is `pets.md`, so deleting the old name would delete the renamed file.
    """
    deleted = {folded(path): path for path in old.keys() - new.keys()}
    old_names = {
        path: deleted[folded(path)]
        for path in new.keys() - old.keys()
        if folded(path) in deleted and (home.root / path).exists()
    }
    return {old_names.get(path, path): data for path, data in new.items()}


def _write_file(home: Home, path: str, old: Files, new: Files) -> None:
    """Write one file. Whenever it turns out to have changed on disk, merge that change in and try again."""
    found, wanted = old.get(path), new.get(path)
    for _ in range(_ATTEMPTS):
        if found == wanted or tree.swap(home, path, found, wanted):
            return
        on_disk = tree.read(home.root, [path])
        base, theirs = ({path: side[path]} if path in side else {} for side in (old, new))
        merged = merge_files(base, on_disk, theirs)
        found, wanted = on_disk.get(path), merged.pop(path, None)
        apply_merge(home, tree.read(home.root, list(merged)), merged)  # What the merge set aside.
    raise AgentlifeError("store.restless", path=path)
