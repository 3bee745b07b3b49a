"""The merge that a plain `git pull` runs on one file."""

from __future__ import annotations

import os
from pathlib import Path

from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.layout import TOMBSTONES
from agentlife.sync.git import Git
from agentlife.sync.merging.files import merge_files


def merge_for_git(root: Path, base: Path, ours: Path, theirs: Path, path: str) -> None:
    """Merge three versions of a file into `ours`, as git wants it. It takes no lock: git is writing the home."""
    home = Home(root)
    stones = tree.in_space(path)[0] + TOMBSTONES
    known = tree.read(home.root, [stones])
    # Git tells a driver which commit is being merged only by the name of this variable.
    incoming = next((name[8:] for name in os.environ if name.startswith("GITHEAD_")), "")
    sides = [{}, known, Git(home).files(incoming, [stones]) or known]
    versions = (
        side | {path: file.read_bytes()} for side, file in zip(sides, (base, ours, theirs), strict=True)
    )
    merged = merge_files(*versions)
    ours.write_bytes(merged.pop(path))
    for name in merged.keys() - {stones}:
        tree.swap(home, name, None, merged[name])
