"""One line for a block, and the turn that it is wanted for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from agentlife.store.records import Place

Part = Literal[
    "now",
    "persona",
    "withdrawn",
    "instructions",
    "profile",
    "pinned",
    "core",
    "project",
    "handoff",
    "relevant",
    "talk",
    "inbox",
    "recent",
    "mind",
    "reading",
    "topics",
]


class PromptLine(Struct, frozen=True):
    """One line for the block. It is sent only if the conversation does not yet hold that key with that text."""

    key: str
    """The id of the record that it shows, so that it is withdrawn with it; otherwise a name."""
    part: Part
    text: str
    reason: str
    """For `--explain`: the key of a message in the language data."""


class TurnContext(Struct, frozen=True):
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

    @property
    def needs_catch_up(self) -> bool:
        """Whether the block should say how things stand, since the conversation or the day is new."""
        return self.opening or self.new_day
