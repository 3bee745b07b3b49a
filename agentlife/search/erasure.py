"""Removing the index's cache, in a way that other processes notice. It needs no index."""

from __future__ import annotations

import os
from pathlib import Path

from agentlife.store.files import read_bytes, write

FOLDER = "index"
_MARK = "erased"


def erase(cache: Path) -> None:
    """Delete the index's files, and leave a new mark that other processes will see.

    The caller must also drop any `Index` in memory, since it holds the words of lines that are gone.
    """
    for file in (cache / FOLDER).glob("*"):
        file.unlink(missing_ok=True)
    write(cache / FOLDER / _MARK, os.urandom(8), durable=False)


def latest_erasure(cache: Path) -> bytes | None:
    """Return the mark that the last `erase` left, if any."""
    return read_bytes(cache / FOLDER / _MARK)
