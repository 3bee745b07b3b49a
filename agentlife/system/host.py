"""What the program that hosts the agent can do for it. DSH offers all of this; the command line, nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

LONGEST_RETRY_AFTER = 86400
"""Seconds. No service is waited for longer, whatever it asks."""


class Question(Struct, frozen=True):
    """One request to a language model."""

    system: str
    text: str
    max_tokens: int
    model: str = ""
    """Empty for the host's own choice."""


class Answer(Struct, frozen=True):
    """A language model's reply, with the tokens that the call cost."""

    text: str
    tokens: int = 0
    failure: str = ""
    """Why the text is not a whole answer, in the provider's words: `length` if it ran out of tokens."""
    retry_after: float = 0
    """Seconds for which the provider wants no further call."""


class WebResult(Struct, frozen=True):
    """One result of a web search."""

    url: str
    title: str = ""
    snippet: str = ""


@dataclass(frozen=True)
class Host:
    """The functions that a host lends to the agent. Each call blocks, and raises AgentlifeError when it fails."""

    complete: Callable[[Question], Answer] | None = None
    search: Callable[[str], list[WebResult]] | None = None
    wake: Callable[[str, str], bool] | None = None
    """(conversation, text): start a turn there. False if that conversation is not open."""
    open_conversation: Callable[[str], str] | None = None
    """(text): start a new conversation with it, and give its id."""
