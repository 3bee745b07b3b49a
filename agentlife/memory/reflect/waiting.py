"""Which talk waits for the model: new talk that this machine logged, and past talk once the user asks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from msgspec import Struct

from agentlife.memory.reflect.stretches import DOZEN, Stretch, conversations_on, split, time_of, unread_by_day
from agentlife.memory.talk.sent import ConversationFiles
from agentlife.memory.view import MemoryView
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record

_QUIET = timedelta(minutes=10)
_LEFT_TO_ITS_MACHINE = timedelta(days=7)
"""Another machine's talk is that machine's to read for this long."""
_MOST_HALVINGS = 2
_GIVEN_UP = 8
"""After so many failures a stretch waits until the user asks."""


class ReflectionState(Struct):
    """What reflection keeps in this machine's state folder. Which turns have been read is in the home."""

    days: set[str] = set()
    """The days with new talk that is waiting."""
    past_since: str | None = None
    """The first day of the past talk that the user asked to have read in the background."""
    failures: dict[str, int] = {}
    """By the first turn of a stretch."""
    held_back: dict[str, datetime] = {}
    """The memories that one answer would have retired, and when."""
    folders: dict[str, str] = {}
    """Where each project was last worked on."""
    messages: int = 0
    tokens: int = 0
    refused: int = 0


class WaitingTalk:
    """Finds the unread stretches of one space, oldest first."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.home = view, view.home
        self._file = JsonFile(view.store.local / "reflection.json", ReflectionState)

    @property
    def state(self) -> ReflectionState:
        return self._file.read()

    @contextmanager
    def changing_state(self) -> Iterator[ReflectionState]:
        """Yield the state with other processes kept out, and save it if it was changed."""
        with self.home.locked():
            state = self.state
            yield state
            if state != self.state:
                self._file.write(state)

    def new(self) -> Iterator[Stretch]:
        """Yield the talk that this machine has logged while it had a model. No other machine reads that."""

        def is_ours(turn: Record) -> bool:
            return turn.machine == self.home.machine or turn.speaker == "assistant"

        return self._not_given_up(self._stretches(sorted(self.state.days), is_ours))

    def past(self, since: str) -> Iterator[Stretch]:
        """Yield all unread talk from this day on, but for what another machine is about to read."""
        lately = self.home.now() - _LEFT_TO_ITS_MACHINE

        def is_free(turn: Record) -> bool:
            return turn.machine in ("", self.home.machine) or time_of(turn) < lately

        return self._stretches((day for day in unread_by_day(self.view) if day >= since), is_free)

    def new_and_due(self) -> Iterator[Stretch]:
        return filter(self._is_due, self.new())

    def past_and_asked_for(self) -> Iterator[Stretch]:
        since = self.state.past_since
        return filter(self._is_due, () if since is None else self._not_given_up(self.past(since)))

    def drop_what_is_done(self) -> None:
        with self.changing_state() as state:
            self.view.store.refresh()
            state.days = {stretch.first.day for stretch in self.new()}
            if not next(self.past_and_asked_for(), None):
                state.past_since = None

    def _stretches(self, days: Iterable[str], is_wanted: Callable[[Record], bool]) -> Iterator[Stretch]:
        """Yield the unread exchanges whose first turn is wanted. After a failure, a stretch is half as long."""
        failures = self.state.failures
        for day in days:
            read = self.view.read_on(day)
            for conversation in conversations_on(self.view, day):
                wanted = (exchange for exchange in conversation if is_wanted(exchange[0]))
                if unread := [exchange for exchange in wanted if any(t.id not in read for t in exchange)]:
                    halvings = min(_MOST_HALVINGS, failures.get(unread[0][0].id, 0))
                    yield from split(conversation, unread, DOZEN // 2**halvings)

    def _not_given_up(self, stretches: Iterable[Stretch]) -> Iterator[Stretch]:
        failures = self.state.failures
        return (stretch for stretch in stretches if failures.get(stretch.first.id, 0) < _GIVEN_UP)

    def _is_due(self, stretch: Stretch) -> bool:
        """Return whether a stretch is full, or its conversation has gone quiet, been compacted or been left."""
        first, last = stretch.first, stretch.last
        if len(stretch.exchanges) >= DOZEN or abs(self.home.now() - time_of(last)) >= _QUIET:
            return True
        compacted = ConversationFiles(self.home.local).sent_state(first.session).read().compacted
        conversations = conversations_on(self.view, last.day)
        has_more_behind = any(last in exchange for talk in conversations for exchange in talk[:-1])
        newest = conversations[-1][0][0]
        another_began = newest.session != last.session and time_of(newest) >= time_of(last)
        return has_more_behind or another_began or compacted >= time_of(first).timestamp()
