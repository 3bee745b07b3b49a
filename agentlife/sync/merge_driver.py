"""The merge that a plain `git pull` runs on one file."""

from __future__ import annotations

import os
from pathlib import Path

from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.layout import TOMBSTONES
from agentlife.sync.git_command import Git
from agentlife.sync.merging.files import merge_files


def merge_for_git(root: Path, base: Path, ours: Path, theirs: Path, path: str) -> None:
    """Merge three versions of a file into `ours`, as git wants it. It takes no lock: git is writing the home."""
    home = Home(root)
    tombstones = tree.in_space(path)[0] + TOMBSTONES
    our_tombstones = tree.read(home.root, [tombstones])
    # Git tells a driver which commit is being merged only by the name of this variable.
    incoming = next((name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")), "")
    their_tombstones = Git(home).files(incoming, [tombstones]) or our_tombstones
    merged = merge_files(
        {path: base.read_bytes()},
        our_tombstones | {path: ours.read_bytes()},
        their_tombstones | {path: theirs.read_bytes()},
    )
    ours.write_bytes(merged.pop(path))
    for name in merged.keys() - {tombstones}:  # What the merge set aside.
        tree.swap(home, name, None, merged[name])
