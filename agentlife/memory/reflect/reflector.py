"""When reflection happens: on new talk once it is due, and on past talk when the user asks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from msgspec import Struct

from agentlife.errors import AgentlifeError, Problem
from agentlife.llm.answers import estimated_tokens
from agentlife.llm.models import Models
from agentlife.memory.reflect.changes import Changes, Reflection, mark_as_read
from agentlife.memory.reflect.operations import is_cut_off, read_operations, says_nothing_to_do
from agentlife.memory.reflect.request import KNOWN_BUDGET, Request
from agentlife.memory.reflect.stretches import (
    DOZEN,
    Exchange,
    Stretch,
    conversations_on,
    excerpt,
    split,
    time_of,
    unread_by_day,
)
from agentlife.memory.view import MemoryView
from agentlife.results.home import ReflectionCost
from agentlife.store.local_files import JsonFile
from agentlife.store.records import LoggedExchange, Record
from agentlife.system.file_lock import file_lock
from agentlife.system.folders import make_private

_QUIET = timedelta(minutes=10)
_LEFT_TO_ITS_MACHINE = timedelta(days=7)
"""Another machine's talk is that machine's to read for this long."""
_REPORTED_FOR = timedelta(days=7)
_NEW_PER_TICK, _PAST_PER_TICK = 8, 2
_SHARE_FOR_PAST = 0.75
"""Past talk is read in the background only up to this share of the day's calls."""
_TRIED_LAST, _GIVEN_UP = 3, 8
"""After so many failures a stretch waits behind all others, and then until the user asks."""
_ANSWER_TOKENS, _USUAL_ANSWER_TOKENS = 4000, 400


class _State(Struct):
    """What reflection keeps in this machine's state folder. Which turns have been read is in the home."""

    days: set[str] = set()
    """The days with new talk that is waiting."""
    past_since: str | None = None
    """The first day of the past talk that the user asked to have read in the background."""
    failures: dict[str, int] = {}
    """By the first turn of a stretch."""
    held_back: dict[str, datetime] = {}
    messages: int = 0
    tokens: int = 0
    refused: int = 0


class Reflector:
    """Has the model read one space's talk. A machine reads only the new talk that it logged itself."""

    def __init__(self, view: MemoryView, models: Models, compacted_at: Callable[[str], float]) -> None:
        """`compacted_at` gives the time of a conversation's latest compaction, in seconds."""
        self.view, self.store, self.home, self._models = view, view.store, view.home, models
        self._compacted_at = compacted_at
        self._state = JsonFile(self.store.local / "reflection.json", _State)

    @property
    def is_on(self) -> bool:
        return bool(self._models.source) and self.home.settings.learning.refine

    @property
    def has_new_talk(self) -> bool:
        return bool(self._state.read().days)

    def on_exchange(self, exchange: LoggedExchange) -> None:
        turn = exchange.user or exchange.reply
        if turn and self.is_on and turn.day not in self._state.read().days:
            with self._changing_state() as state:
                state.days.add(turn.day)

    def read_past_later(self, since: str) -> None:
        """Have the ticks of a process that has a model read the past talk."""
        with self._changing_state() as state:
            state.past_since, state.failures = since, {}

    # Reading

    def tick(self) -> Iterator[Reflection]:
        """Read the new talk that is due, and then a little of the past talk if that was asked for."""
        state = self._state.read()
        if not ((state.days or state.past_since is not None) and self.is_on):
            return
        with suppress(TimeoutError), self._alone(wait=False):
            for _ in range(_NEW_PER_TICK):
                due = (stretch for stretch in self._new_talk() if self._is_due(stretch))
                if not (reflection := self._read_first(due)):
                    break
                yield reflection
            for _ in range(_PAST_PER_TICK):
                if not (reflection := self._read_first(self._past_talk_for_tick())):
                    break
                yield reflection
            self._drop_what_is_done()

    def read_all(self, since: str) -> Iterator[Reflection]:
        """Read all unread talk from this day on, oldest first. Raise if the model fails or the day's calls run out."""
        if not self.is_on:
            raise AgentlifeError("reflection.no_model")
        with self._alone(wait=True):
            while reflection := self._read_first(self._past_talk(since)):
                yield reflection
            self._drop_what_is_done()
        if left := sum(len(stretch.turns) for stretch in self._past_talk(since)):
            failure = self._models.status().failures.get("learn")
            if failure:
                raise AgentlifeError("reflection.stopped", count=left, cause=failure.cause)
            self.read_past_later(since)
            raise AgentlifeError("reflection.capped", count=left)

    def _read_first(self, stretches: Iterable[Stretch]) -> Reflection | None:
        """Read the first stretch that has not failed often, or else one that has. None means that none was read."""
        if not self._models.available("learn"):
            return None
        failures, chosen = self._state.read().failures, None
        for stretch in stretches:
            if failures.get(stretch.first.id, 0) < _TRIED_LAST:
                return self._read(stretch)
            chosen = chosen or stretch
        return chosen and self._read(chosen)

    def _read(self, stretch: Stretch) -> Reflection | None:
        request = Request(self.view, stretch)
        if not request.messages:  # It is forgotten, or only the agent spoke.
            mark_as_read(self.store, stretch, [])
            return Reflection(stretch)
        system, text = self._system_prompt(), request.text()
        answer = self._models.answer("learn", system, text, max_tokens=_ANSWER_TOKENS, may_be_cut=True)
        operations = read_operations(answer.text) if answer else []
        with self.home.locked(), self._changing_state() as state:
            self.store.refresh(thorough=True)
            failures = state.failures[stretch.first.id] = state.failures.get(stretch.first.id, 0) + 1
            if not answer:
                return None
            state.tokens += answer.tokens or estimated_tokens(system + text + answer.text)
            if not (operations or says_nothing_to_do(answer.text)):
                self._models.reject("learn", AgentlifeError("model.garbage"))
                return None
            if any(self.view.status(record) == "forgotten" for record in request.shown):
                return Reflection(stretch)  # Forgotten meanwhile. The answer may tell of it, so ask again.
            reflection = Changes(request).apply(operations)
            state.refused += reflection.refused
            state.held_back |= dict.fromkeys(reflection.held_back, self.home.now())
            if reflection.refused >= max(2, len(operations)):
                self._models.reject("learn", AgentlifeError("reflection.all_refused"))
                return None
            is_cut = (
                (answer.failure or is_cut_off(answer.text))
                and operations[-1:]
                and operations[-1].op != "summary"
            )
            if not is_cut or failures >= _TRIED_LAST:  # Otherwise a shorter stretch is read next.
                mark_as_read(self.store, stretch, reflection.skipped)
                del state.failures[stretch.first.id]
                state.messages += len(request.messages)
            return reflection

    def _system_prompt(self) -> str:
        """Return the start of every request. It never changes, so that a provider can cache it."""
        say = self.home.language.say
        return say("reflection.prompt", cues=say("reflection.about_cues"))

    # What is waiting

    def _stretches(self, days: Iterable[str], is_wanted: Callable[[Record], bool]) -> Iterator[Stretch]:
        """Yield the unread exchanges whose first turn is wanted. After a failure, a stretch is half as long."""
        failures = self._state.read().failures
        for day in days:
            read = self.view.read_on(day)
            for conversation in conversations_on(self.view, day):
                unread: list[Exchange] = [
                    exchange
                    for exchange in conversation
                    if is_wanted(exchange[0]) and not all(turn.id in read for turn in exchange)
                ]
                if unread:
                    yield from split(conversation, unread, DOZEN >> min(2, failures.get(unread[0][0].id, 0)))

    def _new_talk(self) -> Iterator[Stretch]:
        def is_ours(turn: Record) -> bool:
            return turn.machine == self.home.machine or turn.speaker == "assistant"

        return self._not_given_up(self._stretches(sorted(self._state.read().days), is_ours))

    def _past_talk(self, since: str) -> Iterator[Stretch]:
        def is_free(turn: Record) -> bool:
            return (
                turn.machine in ("", self.home.machine)
                or time_of(turn) < self.home.now() - _LEFT_TO_ITS_MACHINE
            )

        return self._stretches((day for day in unread_by_day(self.view) if day >= since), is_free)

    def _asked_past_talk(self) -> Iterator[Stretch]:
        """Yield the past talk that is to be read in the background, which leaves out conversations under way."""
        since = self._state.read().past_since
        stretches = () if since is None else self._not_given_up(self._past_talk(since))
        return (stretch for stretch in stretches if self._is_due(stretch))

    def _past_talk_for_tick(self) -> Iterable[Stretch]:
        used = self._models.status()
        return self._asked_past_talk() if used.calls_today < used.calls_per_day * _SHARE_FOR_PAST else ()

    def _not_given_up(self, stretches: Iterable[Stretch]) -> Iterator[Stretch]:
        failures = self._state.read().failures
        return (stretch for stretch in stretches if failures.get(stretch.first.id, 0) < _GIVEN_UP)

    def _is_due(self, stretch: Stretch) -> bool:
        """Return whether a stretch is full, or its conversation has gone quiet, been compacted or been left."""
        if (
            len(stretch.exchanges) >= DOZEN
            or self._compacted_at(stretch.first.session) >= time_of(stretch.first).timestamp()
        ):
            return True
        last = stretch.last
        if abs(self.home.now() - time_of(last)) >= _QUIET:
            return True
        conversations = conversations_on(self.view, last.day)
        goes_on = any(last in exchange for talk in conversations for exchange in talk[:-1])
        return goes_on or time_of(conversations[-1][0][0]) > time_of(last)

    def _drop_what_is_done(self) -> None:
        with self._changing_state() as state:
            self.store.refresh()
            state.days = {stretch.first.day for stretch in self._new_talk()}
            if not next(self._asked_past_talk(), None):
                state.past_since = None

    # Reporting

    def cost(self, since: str) -> ReflectionCost:
        """Estimate what `read_all` would take, if every request held as much memory as it may."""
        stretches = list(self._past_talk(since))
        turns = [turn for stretch in stretches for turn in stretch.turns]
        per_call = estimated_tokens(self._system_prompt() + "x" * KNOWN_BUDGET) + _USUAL_ANSWER_TOKENS
        tokens = len(stretches) * per_call + sum(estimated_tokens(excerpt(turn)) for turn in turns)
        return ReflectionCost(turns=len(turns), calls=len(stretches), tokens=tokens)

    def status(self) -> dict[str, object]:
        state, waiting = self._state.read(), [turn for stretch in self._new_talk() for turn in stretch.turns]
        return {
            "turns_waiting_for_model": sum(turn.speaker == "user" for turn in waiting),
            "reflection": {
                "past_turns_unread": max(0, sum(unread_by_day(self.view).values()) - len(waiting)),
                "reading_past": state.past_since is not None,
                "tokens_per_100_turns": round(100 * state.tokens / state.messages)
                if state.messages
                else None,
                "operations_refused": state.refused,
            },
        }

    def problems(self) -> list[Problem]:
        recent = (
            name for name, at in self._state.read().held_back.items() if self.home.now() - at < _REPORTED_FOR
        )
        held = self.view.current(filter(None, map(self.view.get, recent)))
        ids = ", ".join(memory.id for memory in held)
        return [Problem.of("reflection.held_back", count=len(held), ids=ids)] if held else []

    # Plumbing

    @contextmanager
    def _changing_state(self) -> Iterator[_State]:
        """Yield the state with other processes kept out, and save it if it was changed."""
        with self.home.locked():
            state = self._state.read()
            yield state
            if state != self._state.read():
                self._state.write(state)

    @contextmanager
    def _alone(self, *, wait: bool) -> Iterator[None]:
        """Keep this machine's other processes and threads from reading too. Without `wait`, raise TimeoutError."""
        lock = file_lock(make_private(self.store.local) / "reflection.lock")
        with self.home.thread_lock.released():
            lock.acquire(blocking=wait)
        try:
            self.store.refresh(thorough=True)
            yield
        finally:
            lock.release()
