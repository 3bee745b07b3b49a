"""The `Feature` protocol: how a feature takes part in a turn, in the clock and in the table of tools."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from msgspec import Struct

from agentlife.errors import Problem
from agentlife.features.delivery.outbox import Outbox
from agentlife.features.shared.actions import Actions
from agentlife.features.shared.rhythm import Rhythm
from agentlife.llm.models import Models
from agentlife.memory.reflect.changes import Reflection
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.results.prompt import Effect
from agentlife.store.home import Home
from agentlife.store.records import LoggedExchange, Place

if TYPE_CHECKING:
    from agentlife.features.web.services import Web

Arguments = TypeVar("Arguments", bound=Struct)


class Caller(Struct, frozen=True):
    """The conversation that calls a tool, and where it works."""

    session: str
    place: Place


@dataclass(frozen=True)
class Tool(Generic[Arguments]):
    """The model reads the docstring and the fields of `arguments` with every request, so keep them short."""

    name: str
    arguments: type[Arguments]
    run: Callable[[Arguments, Caller], str]
    effect: Effect = "writes"
    is_personal: bool = False
    """It is for books, days or feelings, and is not offered at work."""


class FeatureContext:
    """What the features of one space share. It knows none of them."""

    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.store, self.home, self.models = view, view.store, view.home, models
        self.actions = Actions(view)
        self.rhythm = Rhythm(view)
        self.outbox = Outbox(self.actions, self.rhythm)

    @cached_property
    def web(self) -> Web:
        """One client for all features, so that each site's pauses are kept. It loads httpx."""
        from agentlife.features.web.fetch import Fetcher, user_agent  # noqa: PLC0415
        from agentlife.features.web.services import Web  # noqa: PLC0415

        return Web(Fetcher(lambda: user_agent(self.home.settings.life.reading.contact)))


class Feature(Protocol):
    """Subclass it, override what the feature needs, and name the class in `registry.FEATURES`.

    Each space has one instance. An exception in a method is kept for `doctor`, and stops no other feature.
    """

    context: FeatureContext
    view: MemoryView
    home: Home

    def __init__(self, context: FeatureContext) -> None:
        self.context, self.view, self.home = context, context.view, context.home

    @property
    def is_enabled(self) -> bool:
        """Whether the settings switch it on. If not, it is only asked for its `problems`."""
        return True

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        """Return lines for this turn's block. It runs before every reply, so be quick and write nothing."""
        return []

    def on_sent(self, keys: list[str]) -> None:
        """Take note that the lines with these keys reached the model."""
        return

    def on_exchange(self, exchange: LoggedExchange) -> None:
        """Take note of an exchange that was just logged. Be quick, and ask no model."""
        return

    def on_reflection(self, reflection: Reflection) -> None:
        """Take note of what the model made of a stretch of talk."""
        return

    def tick(self) -> list[str]:
        """Do what is due, and say what was done. With nothing due, be quick and write nothing."""
        return []

    def tools(self) -> list[Tool[Any]]:
        return []

    def status(self) -> dict[str, object]:
        """Return JSON-ready entries for `Agent.status`."""
        return {}

    def problems(self) -> list[Problem]:
        return []
