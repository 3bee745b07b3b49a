"""One call to an OpenAI-compatible endpoint."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

import httpx
import msgspec
from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.settings.model import ModelSettings
from agentlife.system.host import Answer, Question
from agentlife.system.http import OWN_HOSTS, retry_after

# The first is DashScope's and ModelScope's, the second vLLM's.
_QWEN: dict[str, object] = {"enable_thinking": False, "chat_template_kwargs": {"enable_thinking": False}}
# Servers turn thinking off in different ways, and some ignore the other ways while some refuse them. An address does
# not tell which server is behind it, so these are tried in order. A refused request costs no tokens.
_THINKING_SWITCHES: list[dict[str, object]] = [
    {"thinking": {"type": "disabled"}, "reasoning_effort": "none", **_QWEN},
    {"thinking": {"type": "disabled"}, **_QWEN},  # DeepSeek, and others that refuse this effort
    {"thinking": {"type": "disabled"}},
    {"reasoning_effort": "none"},  # Ollama, OpenAI
    {"reasoning_effort": "low"},  # Models that always think
    {},
]
_THINKING_TOKENS = 4000
_LONGEST_DETAIL = 160
_NORMAL_ENDS = ("", "stop", "stop_sequence", "end_turn", "eos", "eos_token")


class _Dialect(NamedTuple):
    """How a server wants to be asked."""

    switch: int = 0
    """A position in `_THINKING_SWITCHES`."""
    limit: str = "max_tokens"
    """What the server calls the limit on an answer's tokens."""
    thinks: bool = False
    """Whether it needs tokens for thinking."""

    def fields(self, max_tokens: int) -> dict[str, object]:
        """Return the fields of a request that differ between servers."""
        tokens = max_tokens + _THINKING_TOKENS if self.thinks else max_tokens
        return _THINKING_SWITCHES[self.switch] | {self.limit: tokens}

    def after(self, refusal: str) -> _Dialect | None:
        """Return the dialect to try once this one is refused, if there is another."""
        if self.limit == "max_tokens" and "max_completion_tokens" in refusal:
            return self._replace(limit="max_completion_tokens")
        if not _THINKING_SWITCHES[self.switch]:
            return None
        thinks = _THINKING_SWITCHES[self.switch + 1].get("reasoning_effort") == "low"
        return self._replace(switch=self.switch + 1, thinks=thinks)


_OPENAI = _Dialect(switch=3, limit="max_completion_tokens")
_dialects: dict[tuple[str, str], _Dialect] = {}
"""By address and model: the dialect of the last call, if that was answered in full."""


class _Message(Struct):
    content: str | None = None
    reasoning_content: object = None
    reasoning: object = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Tokens(Struct):
    total_tokens: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    """The fields of a server's reply that are read. Servers leave out any of them."""

    choices: list[_Choice] | None = None
    usage: _Tokens | None = None
    error: object = None

    @property
    def tokens(self) -> int:
        used = self.usage or _Tokens()
        return used.total_tokens or (used.prompt_tokens or 0) + (used.completion_tokens or 0)

    @property
    def ran_out_thinking(self) -> bool:
        """Whether the model used up its tokens on thinking."""
        if not self.choices or self.choices[0].finish_reason != "length":
            return False
        said = self.choices[0].message or _Message()
        return bool(said.reasoning_content or said.reasoning or not said.content or "<think>" in said.content)


def ask(settings: ModelSettings, question: Question) -> Answer:
    """Send a question, in one dialect after another until the server accepts it, and return the answer."""
    key = os.environ.get(settings.key_env, "").strip()
    usual = _OPENAI if re.match(r"gpt-[5-9]|o\d", question.model) else _Dialect()
    dialect = _dialects.pop((settings.url, question.model), usual)
    response = _post(settings, key, question, dialect)
    while response.status_code in (400, 422) and (another := dialect.after(response.text)):
        dialect = another
        response = _post(settings, key, question, dialect)
    spent = 0
    if not dialect.thinks and (first := _completion(response)).ran_out_thinking:  # It ignored the switch.
        spent = first.tokens
        dialect = dialect._replace(thinks=True)
        response = _post(settings, key, question, dialect)
    answer = _answer_from(response, settings, key)
    if not answer.failure:
        _dialects[settings.url, question.model] = dialect
    return msgspec.structs.replace(answer, tokens=answer.tokens + spent)


def _post(settings: ModelSettings, key: str, question: Question, dialect: _Dialect) -> httpx.Response:
    messages = [{"role": "system", "content": question.system}, {"role": "user", "content": question.text}]
    try:
        url = httpx.URL(settings.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        return httpx.post(
            url,
            json={"model": question.model, "messages": messages, **dialect.fields(question.max_tokens)},
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=settings.timeout + 1,
            trust_env=url.host not in OWN_HOSTS,
        )
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise AgentlifeError("model.unreachable", cause=type(error).__name__) from error


def _completion(response: httpx.Response) -> _Completion:
    """Return a response's body, or an empty completion if it is something else."""
    try:
        return msgspec.json.decode(response.content, type=_Completion)
    except ValueError:
        return _Completion()


def _answer_from(response: httpx.Response, settings: ModelSettings, key: str) -> Answer:
    completion = _completion(response)
    if not response.is_success or completion.error:  # Gateways also send errors with status 200.
        wait = retry_after(response.headers)
        if response.status_code in (401, 403) and not wait:
            raise AgentlifeError("model.unauthorised", variable=settings.key_env)
        detail = response.text.replace(key, "…") if key else response.text
        failure = f"HTTP {response.status_code}: {detail.strip()[:_LONGEST_DETAIL]}"
        return Answer("", completion.tokens, failure, retry_after=wait)
    if not completion.choices:
        raise AgentlifeError("model.not_a_completion")
    choice = completion.choices[0]
    text = (choice.message or _Message()).content or ""
    end = (choice.finish_reason or "").lower()
    return Answer(text, completion.tokens, "" if end in _NORMAL_ENDS else end)
