"""An open home with its spaces, and the one way into them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from agentlife.engine.space import Space
from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.off_record.privacy import OffRecord
from agentlife.memory.view import MemoryView
from agentlife.prompt.prompter import Prompter
from agentlife.results.prompt import Prompt
from agentlife.search.vectors.embeddings import EmbeddingChoice
from agentlife.store.config.edit import set_value
from agentlife.store.home import Home
from agentlife.store.layout import CONFIG
from agentlife.store.records import Place
from agentlife.store.store import Store
from agentlife.sync.wrong_clock import WrongClock

Folder = str | os.PathLike[str] | None


class Engine:
    """What `Agent` and its handles share: the home, its models, and the spaces that have been opened."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.models = Models(home)
        self.embeddings = EmbeddingChoice(home)
        self.prompter = Prompter(home)
        self.off_record = OffRecord(home.local)
        self.open_spaces: dict[str, Space] = {}
        self._clock = WrongClock(home)

    def space(self, name: str = "") -> Space:
        """Return a space as it was last read. `within` brings it up to date."""
        if name not in self.open_spaces:
            view = MemoryView(Store(self.home, name), self.embeddings)
            self.open_spaces.setdefault(name, Space(view, self.models))
        return self.open_spaces[name]

    @contextmanager
    def within(
        self, cwd: Folder, *, writing: bool = False, thorough: bool = False
    ) -> Iterator[tuple[Space, Place]]:
        """Work in a folder's space, with every edit taken in and other threads kept out.

        `writing` keeps other processes out too. `thorough` also checks old logs and the archive for edits.
        """
        with self.home.thread_lock, self.home.locked() if writing else nullcontext():
            self._refresh()
            place = self.home.place(cwd)
            space = self.space(place.space)
            space.refresh(writing=writing, thorough=thorough)
            yield space, place

    def each_space(self) -> Iterator[Space]:
        """Yield every space of the home, up to date. Hold the home's `thread_lock` meanwhile."""
        self._refresh()
        for name in self.home.spaces():
            (space := self.space(name)).refresh(thorough=True)
            yield space

    def _refresh(self) -> None:
        self.home.refresh()
        if self._clock.wrong_days() and not self.home.is_missing:
            with suppress(AgentlifeError):  # A home that cannot be written still gives its prompts.
                self._clock.undo(lambda name: self.space(name).store)
                self.open_spaces.clear()  # They remember what they have done on those days.

    def prompt(
        self,
        message: str,
        *,
        session: str = "",
        budget: int | None = None,
        cwd: Folder,
        explain: bool = False,
    ) -> Prompt:
        with self.within(cwd) as (space, place):
            with suppress(OSError):  # On a full disk a prompt must still work.
                self.off_record.before_reply(session, message, self.home.language)
            budget = self.home.settings.prompt.budget if budget is None else budget
            turn, before = self.prompter.turn(message, session, place)
            offered = space.prompt_lines(turn)
            return self.prompter.prompt(
                space.view, turn, before, offered, 0 if place.is_ignored else budget, explain=explain
            )

    def tick(self) -> list[str]:
        self.home.require()
        with self.home.tick_lock() as is_ours, self.home.thread_lock:
            if not is_ours:
                return []
            self.prompter.conversations.prune()
            return [line for space in self.each_space() for line in space.tick(self._clock)]

    def set(self, name: str, value: object) -> None:
        with self.home.thread_lock:
            self.space().store.edit(CONFIG, lambda text: set_value(text, name, value))
            self.home.refresh()

    def save_caches(self) -> None:
        with self.home.thread_lock:
            for space in self.open_spaces.values():
                space.view.save()
