"""Small steps on arrays that the index takes often, on inputs too short for numpy's general routines to pay."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def find(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted value is in an ascending array, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    places = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def ranges(starts: Array, lengths: Array) -> Array:
    """All the numbers of several ranges."""
    ends = lengths.cumsum()
    places: Array = np.repeat(starts - ends + lengths, lengths)
    return places + np.arange(len(places))


def firsts(ordered: Array) -> Array:
    """Which values differ from the one before."""
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return is_first


def distinct(values: Array) -> Array:
    values = np.sort(values)
    kept: Array = values[firsts(values)]
    return kept


def extended(array: Array, more: Array) -> Array:
    """Use it in place of `array`. It is the start of a longer one, so that adding a row seldom copies all rows."""
    size, roomy = len(array) + len(more), array.base
    if not isinstance(roomy, np.ndarray) or len(roomy) < size:
        roomy = np.empty(size + size // 4, array.dtype)
        roomy[: len(array)] = array
    roomy[len(array) : size] = more
    return roomy[:size]
