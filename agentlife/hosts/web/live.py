"""Tells an open page when to ask for its view again."""

from __future__ import annotations

from agentlife.hosting import derived_id
from agentlife.hosts.web.visit import Visit


def version(visit: Visit) -> str:
    """Return a text that changes with any file that the page shows, and each minute, as moods move by themselves."""
    home = visit.agent.home
    files = home.version(private=bool(visit["private"]), cwd=visit.cwd)
    return derived_id(files, home.now().isoformat(timespec="minutes"))
