"""Arrays in a cache file. Zip's checksums catch a damaged one, and nothing in it is ever executed."""

from __future__ import annotations

import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from agentlife.search.rows.arrays import Array
from agentlife.store.files import write


def load(path: Path, made_for: str) -> dict[str, Array] | None:
    """Return the arrays of a file, or None unless it is whole and was saved with the same `made_for`."""
    # Damage can surface as almost any error of zipfile, zlib or numpy's header parser.
    with suppress(Exception), path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        if str(arrays["made_for"]) == made_for and len(arrays) == arrays["count"] + 2:
            return dict(arrays)
    return None


def save(path: Path, made_for: str, arrays: Mapping[str, Array]) -> None:
    """Write the arrays to a file. A failure is ignored, since a missing cache costs only time."""
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, made_for=made_for, count=len(arrays), **arrays)
    with suppress(OSError):
        write(path, file.getvalue(), durable=False)
