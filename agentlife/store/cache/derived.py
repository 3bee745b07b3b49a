"""Values that are worked out from a space's files, and the one rule that says when they are stale.

A cached value is dropped when a file, a pending edit, a setting or the language changes. Anything else that it
depends on, such as today's date, must be one of its arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar


class _Store(Protocol):
    def derived_values(self, *, reads_log: bool) -> dict[Hashable, Any]: ...


class _HasStore(Protocol):
    @property
    def store(self) -> _Store: ...


Owner = TypeVar("Owner", bound=_HasStore)
Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Method = Callable[Concatenate[Owner, Arguments], Value]


def cached(compute: Method[Owner, Arguments, Value]) -> Method[Owner, Arguments, Value]:
    """Cache a function by its positional arguments. The first one, such as a `MemoryView`, gives the store."""
    return _with_cache(compute, reads_log=True)


def cached_apart_from_log(compute: Method[Owner, Arguments, Value]) -> Method[Owner, Arguments, Value]:
    """Like `cached`, for a value that no line appended to a log can change. It outlasts ordinary turns."""
    return _with_cache(compute, reads_log=False)


def _with_cache(compute: Callable[..., Value], *, reads_log: bool) -> Callable[..., Value]:
    @wraps(compute)
    def read(owner: _HasStore, *arguments: Hashable) -> Value:
        values: dict[Hashable, Value] = owner.store.derived_values(reads_log=reads_log)
        if (key := (compute, arguments)) not in values:
            values[key] = compute(owner, *arguments)
        return values[key]

    return read
