"""Reading as a feature: what was read lately, and the tools for books and the web."""

from __future__ import annotations

from collections import deque
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from agentlife.errors import AgentlifeError, Problem
from agentlife.features.feature import Caller, Feature, FeatureContext, Tool
from agentlife.features.reading.books import Books
from agentlife.features.reading.loading import load_web_lookup
from agentlife.features.reading.notes import lately_read
from agentlife.memory.log import MESSAGE_LIMIT
from agentlife.prompt.line import PromptLine, TurnContext

if TYPE_CHECKING:
    from agentlife.features.reading.lookup import WebLookup

_MESSAGES_KEPT = 20


class BookNextArguments(Struct):
    """Read on."""

    book: str = ""


class LookupArguments(Struct):
    """Look up a term, or read an address that the user or a search gave. search: list web results."""

    term: str
    search: bool = False


class PluginSearchArguments(Struct):
    """Find DSH plugins on GitHub. Installing one is up to the user."""

    query: str


class ReadingFeature(Feature):
    """It is always on, since books and earlier notes need no network. `life.reading.enabled` allows the web."""

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context)
        self._messages = deque[str](maxlen=_MESSAGES_KEPT)
        """What the user has just said. It reaches the log only once the reply is over."""

    @cached_property
    def _lookup(self) -> WebLookup:
        """One for all calls, since it remembers the addresses that its searches gave."""
        return load_web_lookup(self.context, self._messages)

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        if turn.session:
            self._messages.append(turn.message[:MESSAGE_LIMIT])
        return lately_read(self.view) if turn.needs_catch_up else []

    def problems(self) -> list[Problem]:
        """Return a problem if the latest round on the web found nothing."""
        rounds = [r for r in self.context.actions.recent(2) if r.action == "read" or r.round_failed]
        is_failing = self.home.settings.life.reading.enabled and rounds and rounds[-1].round_failed
        return [Problem.of("reading.failing", rounds[-1].path, rounds[-1].line)] if is_failing else []

    def tools(self) -> list[Tool[Any]]:
        settings = self.home.settings.life
        if not settings.hands.enabled:
            return []
        if not settings.reading.enabled:
            return [Tool("book_next", BookNextArguments, self._book_next, is_personal=True)]
        return [
            Tool("book_next", BookNextArguments, self._book_next, "goes_online", is_personal=True),
            Tool("lookup", LookupArguments, self._look_up, "goes_online", is_personal=True),
            Tool(
                "plugin_search", PluginSearchArguments, self._search_plugins, "goes_online", is_personal=True
            ),
        ]

    def _book_next(self, asked: BookNextArguments, _: Caller) -> str:
        books = Books(self.context)
        say = self.home.language.say
        if not (path := books.find(asked.book)):
            if not (found := books.in_catalogue(asked.book)):
                raise AgentlifeError("life.no_book")
            return say("life.in_catalogue", books="\n".join(found))
        action, passage = books.read_next_passage(path)
        return f"{action.text}\n{say('life.from_book', text=passage)}"

    def _look_up(self, asked: LookupArguments, caller: Caller) -> str:
        return self._lookup.answer(asked.term, caller.place.project, search=asked.search)

    def _search_plugins(self, asked: PluginSearchArguments, caller: Caller) -> str:
        return self._lookup.plugins(asked.query, caller.place.project)
