"""The language model for background work: with a daily cap, a deadline, and pauses after failures."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from queue import Empty, SimpleQueue

import msgspec
from msgspec import Struct

from agentlife.errors import AgentlifeError, Problem
from agentlife.llm.answers import Shape, decode, without_thinking
from agentlife.results.home import ModelFailure, ModelStatus
from agentlife.settings import Settings
from agentlife.settings.upkeep import Job as Job
from agentlife.settings.upkeep import ModelSettings
from agentlife.system.clock import Clock
from agentlife.system.fair_lock import FairLock
from agentlife.system.folders import make_private
from agentlife.system.host import Answer, Host, Question
from agentlife.system.http import LONGEST_RETRY_AFTER
from agentlife.text.ids import derived_id
from agentlife.text.language import Language
from agentlife.text.masking import mask
from agentlife.text.strings import clip

_LONGEST_PAUSE = 120
"""Minutes."""


class _Failure(Struct):
    count: int
    at: datetime
    cause: str
    retry_after: float = 0
    """Seconds for which the provider wants no call, whatever the job."""
    provider: str = ""

    @property
    def until(self) -> datetime:
        own_pause = 60 * min(_LONGEST_PAUSE, 2 ** (self.count - 1))
        return self.at + timedelta(seconds=max(own_pause, self.retry_after))


class _Usage(Struct):
    day: str = ""
    calls: dict[str, int] = {}
    tokens: int = 0
    failures: dict[str, _Failure] = {}


def _ask_endpoint(settings: ModelSettings, question: Question) -> Answer:
    from agentlife.llm import endpoint  # It loads httpx, which a host's own model does not need.

    return endpoint.ask(settings, question)


class Models:
    def __init__(
        self,
        settings: Callable[[], Settings],
        host: Callable[[], Host],
        now: Clock,
        folder: Path,
        thread_lock: FairLock,
    ) -> None:
        self._settings, self._host, self._now, self._turnstile = settings, host, now, thread_lock
        self._file = folder / "model.json"
        self._failures_before_answer: dict[str, int] = {}

    @property
    def source(self) -> str:
        """`endpoint`, `host`, or empty when there is no model."""
        chosen = self._settings().model
        if not chosen.enabled:
            return ""
        return "endpoint" if chosen.url else "host" if self._host().complete else ""

    def available(self, job: Job) -> bool:
        return bool(self.source) and self._may_call(job, self._usage())

    def is_set_for(self, job: Job) -> bool:
        return bool(self._settings().model.jobs.get(job))

    def ask(self, job: Job, system: str, text: str, *, max_tokens: int) -> str | None:
        """None if there is no model, or it is capped, backing off or failed. Secrets are not sent."""
        if not self.available(job):
            return None
        with self._changing() as usage:
            if not self._may_call(job, usage):
                return None
            usage.calls[job] = usage.calls.get(job, 0) + 1
        settings = self._settings()
        system, text = (
            mask(part, keep_phones=settings.privacy.keep_phone_numbers).text for part in (system, text)
        )
        question = Question(system, text, max_tokens, settings.model.jobs.get(job) or settings.model.name)
        answer = self._call(question)
        with self._changing() as usage:
            earlier = usage.failures.pop(job, None)
            self._failures_before_answer[job] = earlier.count if earlier else 0
            if not isinstance(answer, Answer):
                self._note_failure(usage, job, answer)
            elif answer.failure:
                key = "model.cut_off" if answer.failure == "length" else "model.unfinished"
                self._note_failure(usage, job, AgentlifeError(key, cause=answer.failure), answer.retry_after)
            elif said := without_thinking(answer.text):
                return said
            else:
                self._note_failure(usage, job, AgentlifeError("model.empty"))
        return None

    def ask_for(
        self, job: Job, system: str, text: str, shape: type[Shape], *, max_tokens: int
    ) -> Shape | None:
        """`ask`, for JSON of this shape. Any other answer is rejected."""
        answer = self.ask(job, system, text, max_tokens=max_tokens)
        decoded = None if answer is None else decode(answer, shape)
        if answer is not None and decoded is None:
            self.reject(job, AgentlifeError("model.garbage"))
        return decoded

    def reject(self, job: Job, cause: str | AgentlifeError) -> None:
        """The last answer for this job was of no use. The cause is shown: quote no memory in it."""
        with self._changing() as usage:
            self._note_failure(usage, job, cause)

    def status(self) -> ModelStatus:
        usage, chosen = self._usage(), self._settings().model
        failures = {
            job: ModelFailure(f.cause, f.count, f.until.isoformat()) for job, f in usage.failures.items()
        }
        return ModelStatus(
            source=self.source or None,
            name=chosen.name or None,
            calls_today=sum(usage.calls.values()),
            calls_per_day=chosen.calls_per_day,
            calls_by_job=usage.calls,
            tokens_today=usage.tokens,
            failures=failures,
        )

    def problems(self) -> list[Problem]:
        usage, chosen = self._usage(), self._settings().model
        if not chosen.enabled:
            return []
        found = [
            Problem.of("model.failed", job=job, cause=failure.cause, time=f"{failure.until:%H:%M}")
            for job, failure in usage.failures.items()
            if abs(self._now() - failure.at) < timedelta(days=1)
        ]
        if 0 < chosen.calls_per_day <= sum(usage.calls.values()):
            found.append(Problem.of("model.capped", cap=chosen.calls_per_day))
        return found

    def _may_call(self, job: Job, usage: _Usage) -> bool:
        now = self._now()
        for failed_job, failure in usage.failures.items():
            until = (
                failure.until if failed_job == job else failure.at + timedelta(seconds=failure.retry_after)
            )
            if failure.at <= now < until and failure.provider == self._provider():
                return False
        return sum(usage.calls.values()) < self._settings().model.calls_per_day

    def _provider(self) -> str:
        """Return an id for the endpoint, so that a pause ends when the user names another."""
        return derived_id(self._settings().model.url)

    def _call(self, question: Question) -> Answer | Exception:
        """In a thread of its own, since a client's time-out is per read and a slow drip would never end."""
        chosen, complete = self._settings().model, self._host().complete
        outcome: SimpleQueue[Answer | Exception] = SimpleQueue()

        def work() -> None:
            try:
                answer = (
                    complete(question) if complete and not chosen.url else _ask_endpoint(chosen, question)
                )
                with self._changing() as usage:  # Here, since an answer that comes too late is paid for too.
                    usage.tokens += answer.tokens
                outcome.put(answer)
            except Exception as error:
                outcome.put(error)

        threading.Thread(target=work, daemon=True).start()
        with self._turnstile.released():
            try:
                return outcome.get(timeout=chosen.timeout)
            except Empty:
                return AgentlifeError("model.slow", seconds=f"{chosen.timeout:g}")

    def _note_failure(self, usage: _Usage, job: Job, cause: object, retry_after: float = 0) -> None:
        if isinstance(cause, AgentlifeError):
            cause = Language(self._settings().language).explain(cause)
        count = self._failures_before_answer.get(job, 0) + 1
        shown, wait = clip(mask(str(cause)).text, 300), min(retry_after, LONGEST_RETRY_AFTER)
        usage.failures[job] = _Failure(count, self._now(), shown, wait, self._provider())

    def _usage(self) -> _Usage:
        try:
            usage = msgspec.json.decode(self._file.read_bytes(), type=_Usage)
        except (OSError, msgspec.DecodeError):
            usage = _Usage()
        today = self._now().date().isoformat()
        return usage if usage.day == today else _Usage(today, failures=usage.failures)

    @contextmanager
    def _changing(self) -> Iterator[_Usage]:
        from filelock import FileLock

        with FileLock(make_private(self._file.parent) / "model.lock"):
            usage = self._usage()
            yield usage
            # In place, since Windows would not replace it under a reader. One who sees half asks again here.
            self._file.write_bytes(msgspec.json.encode(usage))
