"""Small steps on arrays that the index takes often, on inputs too short for numpy's general routines to pay."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def find(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Return where each wanted value is in an ascending array, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    places = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def ranges(starts: Array, lengths: Array) -> Array:
    """Return all the numbers of several ranges, in one array."""
    places: Array = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return places + np.arange(len(places))


def firsts(ordered: Array) -> Array:
    """Return a mask of the values that differ from the one before."""
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return is_first


def distinct(values: Array) -> Array:
    """Return the values in ascending order, each once."""
    values = np.sort(values)
    kept: Array = values[firsts(values)]
    return kept


def extended(array: Array, more: Array) -> Array:
    """Return `array` with `more` after it, to be used in place of `array`.

    The result is the start of a longer buffer, so that adding a row seldom copies all rows.
    """
    size, buffer = len(array) + len(more), array.base
    if not isinstance(buffer, np.ndarray) or len(buffer) < size:
        buffer = np.empty(size + size // 4, array.dtype)
        buffer[: len(array)] = array
    buffer[len(array) : size] = more
    return buffer[:size]
