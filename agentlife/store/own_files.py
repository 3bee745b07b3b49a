"""The files that the agent's tools may open. A path is only ever picked from a listing, never followed."""

from __future__ import annotations

import os
from pathlib import Path

from agentlife.errors import AgentlifeError
from agentlife.store.layout import folded
from agentlife.store.store import Store

FOLDERS = ("diary", "notes", "reading", "books")


def is_free_of_links(store: Store, path: str) -> bool:
    """Return whether a path lies where its name says, with no link or junction on the way."""
    return Path(os.path.realpath(store.root / path)) == Path(os.path.realpath(store.root), path)


def files_in(store: Store, folder: str) -> list[str]:
    """Return the readable files directly in a folder, which leaves out the private diary and the dreams."""
    folder = store.path_on_disk(folder)
    if not is_free_of_links(store, folder):
        return []
    endings = (".md", ".txt", ".epub") if folder.lower() == "books" else (".md",)
    paths = (f"{folder}/{name}" for name in store.names(folder) if name.lower().endswith(endings))
    return [path for path in paths if not os.path.islink(store.root / path)]


def find_file(store: Store, path: str) -> str:
    """Return the listed file that a path means, in any letter case and with or without its ending."""
    wanted = folded(path.strip().replace("\\", "/"))
    folder = wanted.partition("/")[0]
    for found in files_in(store, folder) if folder in FOLDERS else []:
        if wanted in (folded(found), folded(found).rpartition(".")[0]):
            return found
    raise AgentlifeError("life.not_in_room", path=path[:100])
