"""Wording any failure for a host that must carry on."""

from __future__ import annotations

from agentlife import AgentlifeError
from agentlife.hosting import Language, where_raised


def describe(error: Exception, language: Language) -> str:
    if isinstance(error, AgentlifeError):
        return language.explain(error)
    if isinstance(error, OSError):
        return language.say("cli.system", path=error.filename or "agentlife", cause=error.strerror or error)
    return language.say("agent.fault", step="agentlife", cause=where_raised(error))
