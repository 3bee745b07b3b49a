"""What all handles have in common."""

from __future__ import annotations

from agentlife.engine.engine import Engine
from agentlife.errors import AgentlifeError


class Handle:
    """A method that takes `cwd` works in the project and space of that folder."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._home = engine, engine.home


def require_on(is_on: bool, setting: str) -> None:
    if not is_on:
        raise AgentlifeError("mood.is_off", setting=setting)
