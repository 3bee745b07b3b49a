"""Persona, long-term memory, mood, diary and days of its own for an agent."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentlife.agent import Agent, AgentlifeError, Forgotten, Hit, Memory, Passage, Prompt, Remembered

__all__ = ["Agent", "AgentlifeError", "Forgotten", "Hit", "Memory", "Passage", "Prompt", "Remembered"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `agentlife --help` and the merge driver start quickly.
    if name in __all__:
        return getattr(import_module("agentlife.agent"), name)
    raise AttributeError(name)
