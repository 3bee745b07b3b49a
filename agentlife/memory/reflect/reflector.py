"""Having the model read the talk that waits, one stretch to a call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from agentlife.errors import AgentlifeError, Problem
from agentlife.llm.answers import estimated_tokens
from agentlife.llm.models import Models
from agentlife.memory.reflect.changes import Changes, Reflection, mark_as_read
from agentlife.memory.reflect.operations import is_cut_off, read_operations, says_nothing_to_do
from agentlife.memory.reflect.request import KNOWN_BUDGET, Request, system_prompt
from agentlife.memory.reflect.stretches import Stretch, excerpt, unread_by_day
from agentlife.memory.reflect.waiting import ReflectionState, WaitingTalk
from agentlife.memory.view import MemoryView
from agentlife.results.home import ReflectionCost
from agentlife.store.records import LoggedExchange, Place
from agentlife.system.file_lock import file_lock
from agentlife.system.folders import make_private
from agentlife.system.host import Answer

_NEW_PER_TICK, _PAST_PER_TICK = 8, 2
_SHARE_FOR_PAST = 0.75
"""Past talk is read in the background only up to this share of the day's calls."""
_TRIED_LAST = 3
"""After so many failures a stretch waits behind all others."""
_ANSWER_TOKENS, _USUAL_ANSWER_TOKENS = 4000, 400
_REPORTED_FOR = timedelta(days=7)


class Reflector:
    """Reflects on the talk of one space."""

    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.store, self.home, self._models = view, view.store, view.home, models
        self._waiting = WaitingTalk(view)

    @property
    def is_on(self) -> bool:
        return bool(self._models.source) and self.home.settings.learning.refine

    @property
    def has_new_talk(self) -> bool:
        return bool(self._waiting.state.days)

    def on_exchange(self, exchange: LoggedExchange) -> None:
        turn = exchange.user or exchange.reply
        if turn and self.is_on and turn.day not in self._waiting.state.days:
            with self._waiting.changing_state() as state:
                state.days.add(turn.day)

    def note_folder(self, place: Place) -> None:
        if place.project and self.is_on and self._waiting.state.folders.get(place.project) != place.root:
            with self._waiting.changing_state() as state:
                state.folders[place.project] = place.root

    def read_past_later(self, since: str) -> None:
        """Have the ticks of a process that has a model read the past talk."""
        with self._waiting.changing_state() as state:
            state.past_since, state.failures = since, {}

    # Reading

    def tick(self) -> Iterator[Reflection]:
        """Read the new talk that is due, and then a little of the past talk if that was asked for."""
        state = self._waiting.state
        if not ((state.days or state.past_since is not None) and self.is_on):
            return
        with self._alone(wait=False) as is_alone:
            if not is_alone:
                return
            for waiting, most in (
                (self._waiting.new_and_due, _NEW_PER_TICK),
                (self._past_talk, _PAST_PER_TICK),
            ):
                for _ in range(most):
                    if not (reflection := self._read_first(waiting())):
                        break
                    yield reflection
            self._waiting.drop_what_is_done()

    def read_all(self, since: str) -> Iterator[Reflection]:
        """Read all unread talk from this day on. Raise if the model fails or the day's calls run out."""
        if not self.is_on:
            raise AgentlifeError("reflection.no_model")
        with self._alone(wait=True):
            while reflection := self._read_first(self._waiting.past(since)):
                yield reflection
        if left := sum(len(stretch.turns) for stretch in self._waiting.past(since)):
            used = self._models.status()
            if used.calls_today < used.calls_per_day:
                failure = used.failures.get("learn") or next(iter(used.failures.values()), None)
                raise AgentlifeError(
                    "reflection.stopped", count=left, cause=failure.cause if failure else "?"
                )
            self.read_past_later(since)
            raise AgentlifeError("reflection.capped", count=left)

    def _past_talk(self) -> Iterable[Stretch]:
        used = self._models.status()
        has_calls_to_spare = used.calls_today < used.calls_per_day * _SHARE_FOR_PAST
        return self._waiting.past_and_asked_for() if has_calls_to_spare else ()

    def _read_first(self, stretches: Iterable[Stretch]) -> Reflection | None:
        """Read the first stretch that has not failed often, or else one that has. None means that none was read."""
        if not self._models.available("learn"):
            return None
        failures, failing = self._waiting.state.failures, None
        for stretch in stretches:
            if failures.get(stretch.first.id, 0) < _TRIED_LAST:
                return self._read(stretch)
            failing = failing or stretch
        return self._read(failing) if failing else None

    def _read(self, stretch: Stretch) -> Reflection | None:
        request = Request(self.view, stretch, self._waiting.state.folders.get(stretch.first.project, ""))
        if not request.messages:  # It is forgotten, or only the agent spoke.
            mark_as_read(self.store, stretch, [])
            return Reflection(stretch, turns_read=len(stretch.turns))
        system, text = system_prompt(self.home.language, in_project=bool(request.project)), request.text()
        answer = self._models.answer("learn", system, text, max_tokens=_ANSWER_TOKENS, may_be_cut=True)
        with self._waiting.changing_state() as state:
            state.failures[stretch.first.id] = (
                state.failures.get(stretch.first.id, 0) + 1
            )  # Until it is read.
            if not answer:
                return None
            state.tokens += answer.tokens or estimated_tokens(system + text + answer.text)
            self.store.refresh(thorough=True)
            return self._apply(request, answer, state)

    def _apply(self, request: Request, answer: Answer, state: ReflectionState) -> Reflection | None:
        """Carry out an answer, and mark its stretch as read if it was whole. Return None for a useless one."""
        stretch, operations = request.stretch, read_operations(answer.text)
        if not (operations or says_nothing_to_do(answer.text)):
            self._models.reject("learn", AgentlifeError("model.garbage"))
            return None
        if any(self.view.status(record) == "forgotten" for record in request.shown):
            return Reflection(
                stretch
            )  # It went during the call, and the answer may tell of it. So ask again.
        reflection = Changes(request).apply(operations)
        state.refused += reflection.refused
        state.held_back |= dict.fromkeys(reflection.held_back, self.home.now())
        if reflection.refused >= max(2, len(operations)):
            self._models.reject("learn", AgentlifeError("reflection.all_refused"))
            return None
        has_ending = any(operation.op == "summary" for operation in operations)
        is_whole = has_ending or not (answer.failure or is_cut_off(answer.text))
        if (
            is_whole or state.failures[stretch.first.id] >= _TRIED_LAST
        ):  # Otherwise a shorter stretch is read next.
            mark_as_read(self.store, stretch, reflection.skipped)
            del state.failures[stretch.first.id]
            state.messages += len(request.messages)
            reflection.turns_read = len(stretch.turns)
        return reflection

    @contextmanager
    def _alone(self, *, wait: bool) -> Iterator[bool]:
        """Keep this machine's other processes and threads from reading too. Yield False if one is at it."""
        lock = file_lock(make_private(self.store.local) / "reflection.lock")
        with self.home.thread_lock.released(), suppress(TimeoutError):
            lock.acquire(blocking=wait)
        try:
            self.store.refresh(thorough=True)
            yield lock.is_locked
        finally:
            lock.release()

    # Reporting

    def cost(self, since: str) -> ReflectionCost:
        """Estimate what `read_all` would take, if every request held as much memory as it may."""
        stretches = list(self._waiting.past(since))
        turns = [turn for stretch in stretches for turn in stretch.turns]
        per_call = (
            estimated_tokens(system_prompt(self.home.language) + "x" * KNOWN_BUDGET) + _USUAL_ANSWER_TOKENS
        )
        tokens = len(stretches) * per_call + sum(estimated_tokens(excerpt(turn)) for turn in turns)
        return ReflectionCost(turns=len(turns), calls=len(stretches), tokens=tokens)

    def status(self) -> dict[str, object]:
        state = self._waiting.state
        new = [turn for stretch in self._waiting.new() for turn in stretch.turns]
        return {
            "turns_waiting_for_model": sum(turn.speaker == "user" for turn in new),
            "reflection": {
                "past_turns_unread": max(0, sum(unread_by_day(self.view).values()) - len(new)),
                "reading_past": state.past_since is not None,
                "tokens_per_100_turns": round(100 * state.tokens / state.messages)
                if state.messages
                else None,
                "operations_refused": state.refused,
            },
        }

    def problems(self) -> list[Problem]:
        since = self.home.now() - _REPORTED_FOR
        recent = (self.view.get(name) for name, at in self._waiting.state.held_back.items() if at > since)
        ids = [memory.id for memory in self.view.current(filter(None, recent))]
        return [Problem.of("reflection.held_back", count=len(ids), ids=", ".join(ids))] if ids else []
