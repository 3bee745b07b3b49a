"""What the plugin may ask of the worker, and what the agent may ask of DSH in turn."""

from __future__ import annotations

import base64
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import msgspec
from msgspec import Struct

from agentlife import Agent, AgentlifeError, Host
from agentlife.hosting import Answer, WebResult, write_file
from agentlife.hosts.dsh.channel import Channel, Message
from agentlife.hosts.dsh.commands import run_command
from agentlife.hosts.dsh.events import Queue, QueuedExchange, observe
from agentlife.hosts.dsh_install import layout

_calling_folder: ContextVar[str | None] = ContextVar("calling_folder", default=None)


class Asked(Struct, frozen=True):
    """The parameters of every request. Each uses some."""

    session: str = ""
    cwd: str | None = None
    text: str = ""
    name: str = ""
    arguments: Any = None
    method: str = "GET"
    query: dict[str, str] = {}
    body: str = ""
    exchange: QueuedExchange | None = None


def dsh_host(channel: Channel) -> Host:
    return Host(
        complete=lambda question: channel.ask("complete", Answer, **msgspec.structs.asdict(question)),
        search=lambda query: channel.ask("search", list[WebResult], query=query),
        wake=lambda session, text: channel.ask("wake", bool, session=session, text=text),
        # In the caller's folder, so that it belongs to the same project and space.
        open_conversation=lambda text: channel.ask("open", str, text=text, cwd=_calling_folder.get()),
    )


class Requests:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._definitions: tuple[object, list[dict[str, Any]]] = (None, [])
        self._handlers: dict[str | None, Callable[[Agent, Asked], object]] = {
            "begin": self._begin,
            "prompt": self._prompt,
            "confirm": _confirm,
            "failure": _after_failure,
            "private": _expect_reply,
            "drain": self._drain,
            "tool": _tool,
            "command": self._command,
            "http": _http,
        }

    def answer(self, agent: Agent, request: Message) -> object:
        if request.method not in self._handlers:
            raise AgentlifeError("dsh.unknown_request", name=request.method)
        return self._handlers[request.method](agent, msgspec.convert(request.params, Asked))

    def _begin(self, agent: Agent, asked: Asked) -> dict[str, Any]:
        persona = agent.persona.system_section(session=asked.session, cwd=asked.cwd)
        settings = agent.home.settings
        if self._definitions[0] is not settings:
            self._definitions = (
                settings,
                [
                    {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                    for tool in agent.tools.definitions()
                ],
            )
        companion = settings.persona.style == "companion"
        left_out = agent.tools.left_out(asked.cwd)
        return {
            "persona": persona,
            "companion": companion,
            "tools": self._definitions[1],
            "left_out": left_out,
        }

    def _prompt(self, agent: Agent, asked: Asked) -> str:
        self._queue.drain(agent)
        return agent.prompt(asked.text, session=asked.session, cwd=asked.cwd, confirm=False).block

    def _drain(self, agent: Agent, asked: Asked) -> None:
        """Log what is queued. An exchange that is off the record comes with the request, never by a file."""
        self._queue.drain(agent)
        if asked.exchange:
            observe(agent, asked.exchange)

    def _command(self, agent: Agent, asked: Asked) -> str:
        self._queue.drain(agent)  # A command may be about what was just said.
        return run_command(agent, asked.name, asked.text, asked.session, asked.cwd)


def _confirm(agent: Agent, asked: Asked) -> None:
    agent.conversation(asked.session).confirm()
    write_file(layout.turn_file(), msgspec.json.encode(agent.home.now()), durable=False)


def _after_failure(agent: Agent, asked: Asked) -> str:
    return agent.conversation(asked.session).after_failure(asked.text, cwd=asked.cwd)


def _expect_reply(agent: Agent, asked: Asked) -> bool:
    """Note that a reply to this message is coming, and return whether the exchange is private."""
    return agent.conversation(asked.session).expect_reply(asked.text)


def _tool(agent: Agent, asked: Asked) -> str:
    _calling_folder.set(asked.cwd)
    return agent.tools.call(asked.name, asked.arguments, session=asked.session, cwd=asked.cwd)


def _http(agent: Agent, asked: Asked) -> dict[str, Any]:
    from agentlife.hosts.web.api import handle  # noqa: PLC0415  It loads jinja2.

    query = dict(asked.query)
    response = handle(agent, asked.method, query.pop("route", ""), query, asked.body.encode())
    body = base64.b64encode(response.body).decode()
    return {"status": response.status, "type": response.content_type, "body": body}
