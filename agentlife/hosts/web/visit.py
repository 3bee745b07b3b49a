"""One request from the page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec import Struct

from agentlife import Agent
from agentlife.results.home import Place
from agentlife.results.memory import Paged

Item = TypeVar("Item")
Context = dict[str, Any]
"""What a view hands to its template."""


class Done(Struct, omit_defaults=True):
    """The answer to a button."""

    note: str = ""
    go: str = ""
    """The address to show next, if another."""
    undo: dict[str, str] = {}
    """The `route` and the fields of the action that takes it back."""
    lasting: bool = False
    """The note is long, and stays longer."""


@dataclass(frozen=True)
class Visit:
    agent: Agent
    place: Place
    fields: Mapping[str, str]
    """The address's query, and the form that was sent."""

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    @property
    def cwd(self) -> str | None:
        return self.place.cwd or None

    def say(self, key: str, /, **values: object) -> str:
        return self.agent.home.language.say(f"web.{key}", **values)

    def number(self, name: str, default: int) -> int:
        return int(self[name]) if self[name].isdecimal() and len(self[name]) < 10 else default

    @property
    def page(self) -> int:
        return self.number("page", 1)

    def paged(self, items: Sequence[Item], size: int = 40) -> Paged[Item]:
        return Paged.of(items, self.page, size)
