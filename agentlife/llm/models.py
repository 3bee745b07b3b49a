"""The language model for background work: with a daily cap, a deadline, and pauses after failures."""

from __future__ import annotations

import threading
from datetime import timedelta
from queue import Empty, SimpleQueue

from msgspec.structs import replace

from agentlife.errors import AgentlifeError, Problem
from agentlife.llm.answers import Shape, decode, without_thinking
from agentlife.llm.usage import JobFailure, ModelUsage, changing_usage, read_usage
from agentlife.results.home import ModelFailure, ModelStatus
from agentlife.settings.model import Job as Job
from agentlife.settings.model import ModelSettings
from agentlife.store.home import Home
from agentlife.system.host import LONGEST_RETRY_AFTER, Answer, Question
from agentlife.text.ids import derived_id
from agentlife.text.language import Language
from agentlife.text.masking import mask
from agentlife.text.strings import clip

_LONGEST_CAUSE = 300


def _ask_endpoint(settings: ModelSettings, question: Question) -> Answer:
    from agentlife.llm import endpoint  # noqa: PLC0415 - It loads httpx, which a host's model does not need.

    return endpoint.ask(settings, question)


class Models:
    """Asks the endpoint in the settings, or else the host's model, on behalf of a job such as `learn`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._failures_before_answer: dict[str, int] = {}
        """By job, the failures in a row before its last answer. They still count if that answer is rejected."""

    @property
    def source(self) -> str:
        """Where answers come from: `endpoint`, `host`, or "" when there is no model."""
        settings = self._home.settings.model
        if not settings.enabled:
            return ""
        if settings.url:
            return "endpoint"
        return "host" if self._home.host.complete else ""

    def available(self, job: Job) -> bool:
        """Return whether there is a model, and this job may call it now."""
        return bool(self.source) and self._may_call(job, read_usage(self._home))

    def ask(self, job: Job, system: str, text: str, *, max_tokens: int) -> str | None:
        """Return the model's answer, or None if there is no model or it is capped, paused or has failed.

        Secrets are masked before sending. Other threads may work on the home meanwhile.
        """
        answer = self.answer(job, system, text, max_tokens=max_tokens)
        return answer.text if answer else None

    def answer(
        self, job: Job, system: str, text: str, *, max_tokens: int, may_be_cut: bool = False
    ) -> Answer | None:
        """Like `ask`, with the answer's cost. With `may_be_cut`, one that ran out of tokens is no failure."""
        if not self.available(job):
            return None
        with changing_usage(self._home) as usage:
            if not self._may_call(job, usage):
                return None
            usage.calls[job] = usage.calls.get(job, 0) + 1
        settings = self._home.settings
        system, text = (
            mask(part, keep_phones=settings.privacy.keep_phone_numbers).text for part in (system, text)
        )
        question = Question(system, text, max_tokens, settings.model.jobs.get(job) or settings.model.name)
        answer = self._call(question)
        with changing_usage(self._home) as usage:
            earlier = usage.failures.pop(job, None)
            self._failures_before_answer[job] = earlier.count if earlier else 0
            if not isinstance(answer, Answer):
                self._note_failure(usage, job, answer)
            elif answer.failure and not (may_be_cut and answer.failure == "length" and answer.text):
                key = "model.cut_off" if answer.failure == "length" else "model.unfinished"
                self._note_failure(usage, job, AgentlifeError(key, cause=answer.failure), answer.retry_after)
            elif said := without_thinking(answer.text):
                return replace(answer, text=said)
            else:
                self._note_failure(usage, job, AgentlifeError("model.empty"))
        return None

    def ask_for(
        self, job: Job, system: str, text: str, shape: type[Shape], *, max_tokens: int
    ) -> Shape | None:
        """Ask for JSON of this shape and return it decoded. Any other answer is rejected, and gives None."""
        answer = self.ask(job, system, text, max_tokens=max_tokens)
        decoded = None if answer is None else decode(answer, shape)
        if answer is not None and decoded is None:
            self.reject(job, AgentlifeError("model.garbage"))
        return decoded

    def reject(self, job: Job, cause: str | AgentlifeError) -> None:
        """Count this job's last answer as a failure. The cause is shown, so quote no memory in it."""
        with changing_usage(self._home) as usage:
            self._note_failure(usage, job, cause)

    def status(self) -> ModelStatus:
        usage = read_usage(self._home)
        settings = self._home.settings.model
        failures = {
            job: ModelFailure(f.cause, f.count, f.until.isoformat()) for job, f in usage.failures.items()
        }
        return ModelStatus(
            source=self.source or None,
            name=settings.name or None,
            calls_today=sum(usage.calls.values()),
            calls_per_day=settings.calls_per_day,
            calls_by_job=usage.calls,
            tokens_today=usage.tokens,
            failures=failures,
        )

    def problems(self) -> list[Problem]:
        usage = read_usage(self._home)
        settings = self._home.settings.model
        if not settings.enabled:
            return []
        found = [
            Problem.of("model.failed", job=job, cause=failure.cause, time=f"{failure.until:%H:%M}")
            for job, failure in usage.failures.items()
            if abs(self._home.now() - failure.at) < timedelta(days=1)
        ]
        if 0 < settings.calls_per_day <= sum(usage.calls.values()):
            found.append(Problem.of("model.capped", cap=settings.calls_per_day))
        return found

    def _may_call(self, job: Job, usage: ModelUsage) -> bool:
        """Return whether the daily cap is not yet reached, and no failure has paused this job."""
        now = self._home.now()
        for failed_job, failure in usage.failures.items():
            until = (
                failure.until if failed_job == job else failure.at + timedelta(seconds=failure.retry_after)
            )
            if failure.at <= now < until and failure.provider == self._provider():
                return False
        return sum(usage.calls.values()) < self._home.settings.model.calls_per_day

    def _provider(self) -> str:
        """Return an id for the endpoint, so that a pause ends when the user names another."""
        return derived_id(self._home.settings.model.url)

    def _call(self, question: Question) -> Answer | Exception:
        """Return the answer or the error, within the deadline.

        The call has a thread of its own, since a client's time-out is per read and a slow drip would never end.
        """
        settings = self._home.settings.model
        complete = self._home.host.complete
        outcome: SimpleQueue[Answer | Exception] = SimpleQueue()

        def work() -> None:
            try:
                answer = (
                    complete(question) if complete and not settings.url else _ask_endpoint(settings, question)
                )
                with changing_usage(
                    self._home
                ) as usage:  # Here, since an answer that comes too late is paid for too.
                    usage.tokens += answer.tokens
                outcome.put(answer)
            except Exception as error:
                outcome.put(error)

        threading.Thread(target=work, daemon=True).start()
        with self._home.thread_lock.released():
            try:
                return outcome.get(timeout=settings.timeout)
            except Empty:
                return AgentlifeError("model.slow", seconds=f"{settings.timeout:g}")

    def _note_failure(self, usage: ModelUsage, job: Job, cause: object, retry_after: float = 0) -> None:
        if isinstance(cause, AgentlifeError):
            cause = Language(self._home.settings.language).explain(cause)
        count = self._failures_before_answer.get(job, 0) + 1
        usage.failures[job] = JobFailure(
            count=count,
            at=self._home.now(),
            cause=clip(mask(str(cause)).text, _LONGEST_CAUSE),
            retry_after=min(retry_after, LONGEST_RETRY_AFTER),
            provider=self._provider(),
        )
