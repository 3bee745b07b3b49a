"""How the rooms above memory take part in a turn. `Agent` calls each room of the space in use."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from agentlife.errors import Problem
from agentlife.store.records import Exchange, Place

Arguments = TypeVar("Arguments", bound=Struct)
Effect = Literal["reads", "writes", "goes_online", "deletes"]
"""The most that a call of a tool can do."""
Part = Literal[
    "now", "persona", "withdrawn", "instructions", "profile", "pinned", "core", "project", "relevant", "talk",
    "inbox", "recent", "mind", "reading", "topics",
]  # fmt: skip


class Offer(Struct, frozen=True):
    """One line for the block. It is sent only if the conversation does not yet hold that key with that text."""

    key: str
    """The id of the record that it shows, so that it is withdrawn with it; otherwise a name."""
    part: Part
    text: str
    reason: str
    """For `--explain`: the key of a message in the language data."""


class Moment(Struct, frozen=True):
    """The turn that a block is being built for."""

    session: str
    place: Place
    opening: bool
    """The conversation's first block, or the first after a compaction."""
    new_day: bool
    """The first block of a later day in the same conversation."""
    sent: Mapping[str, str]
    """The keys that the conversation already holds."""
    message: str = ""
    """What the user has just said, which is not yet in the log."""


class Caller(Struct, frozen=True):
    session: str
    place: Place


@dataclass(frozen=True)
class Tool(Generic[Arguments]):
    """The model reads the docstring and the fields of `arguments`."""

    name: str
    arguments: type[Arguments]
    run: Callable[[Arguments, Caller], str]
    effect: Effect = "writes"


class Room:
    def offers(self, moment: Moment) -> list[Offer]:
        """Lines for this turn's block. It runs before every reply: quick, and writing nothing."""
        return []

    def delivered(self, keys: list[str]) -> None:
        """These offers reached the model."""

    def heard(self, exchange: Exchange) -> None:
        """An exchange was logged. Quick, with no model."""

    def tick(self) -> list[str]:
        """Do what is due, and say in the user's language what was done. Idle, it is quick and writes nothing."""
        return []

    def tools(self) -> list[Tool[Any]]:
        """The tools of the features that are on."""
        return []

    def status(self) -> dict[str, Any]:
        return {}

    def problems(self) -> list[Problem]:
        return []
