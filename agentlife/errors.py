"""What can go wrong. Each case names a message in the language data, which gives cause and cure."""

from __future__ import annotations

import traceback

from msgspec import Struct

from agentlife.lang import filled, shipped, value_at


class AgentlifeError(Exception):
    """A failure that the user can act on. `Language.explain` words it in their language."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = {name: str(value) for name, value in values.items()}

    def __str__(self) -> str:
        subject, *names = self.key.split(".")
        return filled(value_at(shipped("en", subject), names), self.values)


def where_raised(error: Exception) -> str:
    """Names a bug by its place, since its message may quote the user."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.name}, line {frame.lineno}"


class Problem(Struct, frozen=True):
    """A fault that the engine works around, for `status`, `doctor` and the page."""

    key: str
    values: dict[str, str] = {}
    path: str = ""
    line: int = 0

    @classmethod
    def from_error(cls, error: AgentlifeError) -> Problem:
        return cls(error.key, error.values)

    @classmethod
    def of(cls, key: str, path: str = "", line: int = 0, /, **values: object) -> Problem:
        return cls(key, {name: str(value) for name, value in values.items()}, path, line)
