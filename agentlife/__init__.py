"""Persona, long-term memory, mood, diary and days of its own for an agent.

`Agent` is the way in, `results` has the types that it returns, and `hosting` what a host needs besides.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from agentlife import hosting, results
from agentlife.errors import AgentlifeError, Problem
from agentlife.results.memory import Forgotten, Hit, Memory, Passage, Remembered
from agentlife.results.prompt import Prompt
from agentlife.system.host import Host

if TYPE_CHECKING:
    from agentlife.agent import Agent
    from agentlife.sync.merge_driver import merge_for_git

__all__ = [
    "Agent",
    "AgentlifeError",
    "Forgotten",
    "Hit",
    "Host",
    "Memory",
    "Passage",
    "Problem",
    "Prompt",
    "Remembered",
    "hosting",
    "merge_for_git",
    "results",
]

# Git starts the merge driver once for each file, and it must not wait for the whole engine to load.
_LOADED_ON_USE = {"Agent": "agentlife.agent", "merge_for_git": "agentlife.sync.merge_driver"}


def __getattr__(name: str) -> object:
    if name not in _LOADED_ON_USE:
        raise AttributeError(name)
    return getattr(import_module(_LOADED_ON_USE[name]), name)
