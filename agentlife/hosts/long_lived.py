"""The agent of a long-lived host, which follows the home when `agentlife home DIR` moves it."""

from __future__ import annotations

import threading
from pathlib import Path

from agentlife import Agent
from agentlife.hosting import find_home
from agentlife.hosts.faults import describe


class LongLivedAgent:
    def __init__(self, agent: Agent, given: Path | None = None) -> None:
        self._agent = agent
        self._given = given
        """The home named on the command line, which stays where it is."""
        self._moving = threading.Lock()

    def describe(self, error: Exception) -> str:
        return describe(error, self._agent.home.language)

    @property
    def agent(self) -> Agent:
        """The agent of the home's present folder. Ask for each request and tick, or the old folder is made again."""
        with self._moving:
            old = self._agent
            if (root := find_home(self._given)) != old.home.root:
                self._agent = Agent.open(root, now=old.home.now, host=old.home.host)
                self._agent.watch()
                threading.Thread(target=old.close, daemon=True).start()
            return self._agent
