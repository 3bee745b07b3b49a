"""The files that have a special part in a merge: the tombstones, and those that keep what lost a conflict."""

from __future__ import annotations

from agentlife.store.conflicts import CONFLICTS
from agentlife.store.layout import is_read, role
from agentlife.store.tree import in_space
from agentlife.text.ids import digest


def set_aside(path: str, data: bytes) -> dict[str, bytes]:
    """Return a file in `archive/conflicts/` that keeps this content of `path`.

    It is named by its content, so that every machine, and a second run, picks the same name.
    """
    space, inner = in_space(path)
    folder, slash, name = inner.removeprefix(f"{CONFLICTS}/").rpartition("/")
    stem, dot, ending = name.rpartition(".") if "." in name[1:] else (name, "", "")
    return {f"{space}{CONFLICTS}/{folder}{slash}{stem}.{digest(data)[:8]}{dot}{ending}": data}


def is_tombstones(path: str) -> bool:
    inner = in_space(path)[1]
    return is_read(inner) and role(inner).kind == "tombstone"
