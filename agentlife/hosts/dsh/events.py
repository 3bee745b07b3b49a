"""The plugin's queue. An event leaves it only once the agent has it, so a worker that is down loses none."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from agentlife import Agent, AgentlifeError
from agentlife.hosting import Step, read_file
from agentlife.hosts.dsh_install.layout import queue_folder


class QueuedEvent(Struct, kw_only=True):
    session: str
    cwd: str | None = None
    home: str = ""
    """$AGENTLIFE_HOME in the DSH that queued it. Two that share a folder may still have a home each."""


class QueuedExchange(QueuedEvent, tag="exchange"):
    message: str
    time: datetime
    user: str
    reply: str
    tools: list[str] = []
    """From a plugin that is still running from before an upgrade."""
    steps: list[Step] = []


class Compaction(QueuedEvent, tag="compaction"):
    pass


def observe(agent: Agent, exchange: QueuedExchange) -> None:
    agent.observe(
        exchange.user,
        exchange.reply,
        session=exchange.session,
        cwd=exchange.cwd,
        source=f"dsh:{exchange.session}:{exchange.message}",
        at=exchange.time.astimezone(),
        tools=exchange.tools,
        steps=exchange.steps,
    )


class Queue:
    def __init__(self, report: Callable[[Exception], None]) -> None:
        self._report = report
        self._folder = queue_folder()
        self._tried: set[Path] = set()

    def drain(self, agent: Agent, *, retry: bool = False) -> None:
        """Take what is new, in order, and with `retry` also what failed before."""
        with agent.home.exclusive():
            names = os.listdir(self._folder) if self._folder.exists() else []  # Quicker than a glob.
            paths = {self._folder / name for name in names if name.endswith(".json")}
            due = paths if retry else paths - self._tried
            self._tried = paths
            for path in sorted(due):
                try:
                    self._take(agent, path)
                except Exception as error:
                    self._report(error)

    def _take(self, agent: Agent, path: Path) -> None:
        if (data := read_file(path)) is None:
            return  # Another DSH's worker was first.
        try:
            event: QueuedExchange | Compaction = msgspec.json.decode(data, type=QueuedExchange | Compaction)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            path.replace(path.with_suffix(".unreadable"))
            raise AgentlifeError("dsh.unreadable_event", path=path) from error
        if event.home != os.environ.get("AGENTLIFE_HOME", ""):
            return
        if isinstance(event, Compaction):
            agent.conversation(event.session).compacted()
        else:
            observe(agent, event)
        path.unlink(missing_ok=True)
