"""Writing a merge's result into the home."""

from __future__ import annotations

from agentlife.errors import AgentlifeError
from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.layout import TOMBSTONES, folded
from agentlife.store.tree import Files
from agentlife.sync.merging.files import is_tombstones, merge_files

_ATTEMPTS = 20


def tombstone_paths(home: Home) -> list[str]:
    return [f"spaces/{space}/{TOMBSTONES}" if space else TOMBSTONES for space in home.spaces()]


def _order(path: str, old: bytes | None, new: bytes | None) -> tuple[int, int, str]:
    """Whatever gains lines goes before whatever loses some, so a crash leaves a moved line twice, not nowhere."""
    loses = bool(old) and not set((old or b"").splitlines()) <= set((new or b"").splitlines())
    is_archive = tree.in_space(path)[1].startswith("archive/")
    shrinks = len(new or b"") < len(old or b"")
    return 1 if is_tombstones(path) else 0 if is_archive and not loses else 2 + loses, shrinks, path


def _as_spelled_here(home: Home, old: Files, new: Files) -> Files:
    """On Windows and macOS `Pets.md` is `pets.md`, so deleting the old name would delete the renamed file."""
    gone = {folded(path): path for path in old.keys() - new.keys()}
    same = {
        p: gone[folded(p)] for p in new.keys() - old.keys() if folded(p) in gone and (home.root / p).exists()
    }
    return {same.get(path, path): data for path, data in new.items()}


def land(home: Home, old: Files, new: Files) -> list[str]:
    """Turn the files `old` into `new`, and name those that changed. What an editor saves meanwhile is merged in."""
    new = _as_spelled_here(home, old, new)
    paths = [path for path in old.keys() | new.keys() if old.get(path) != new.get(path)]
    with home.locked():
        for path in sorted(paths, key=lambda path: _order(path, old.get(path), new.get(path))):
            _land_file(home, path, old, new)
    return sorted(paths)


def _land_file(home: Home, path: str, old: Files, new: Files) -> None:
    found, wanted = old.get(path), new.get(path)
    for _ in range(_ATTEMPTS):
        if found == wanted or tree.swap(home, path, found, wanted):
            return
        now = tree.read(home.root, [path])
        base, theirs = ({path: side[path]} if path in side else {} for side in (old, new))
        merged = merge_files(base, now, theirs)
        found, wanted = now.get(path), merged.pop(path, None)
        land(home, tree.read(home.root, list(merged)), merged)
    raise AgentlifeError("store.restless", path=path)
