"""Tells an open page when to ask for its view again."""

from __future__ import annotations

import os

from agentlife.hosts.web.visit import Visit
from agentlife.prompt.persona import layer_files
from agentlife.store.changes.scanner import stamp_of
from agentlife.store.config.load import CONFIG
from agentlife.store.state import STATE
from agentlife.text.ids import derived_id


def version(visit: Visit) -> str:
    """Changes with any file that the page shows, and each minute, since moods and days move by themselves."""
    home, store = visit.agent.home, visit.space.store
    private = store.unread_files("diary/private") if visit["private"] else []
    unindexed = [
        home.root / CONFIG,
        *(store.root / path for path in (STATE, *private)),
        *(path for _, path in layer_files(home, visit.place, [])),
    ]
    minute = home.now().isoformat(timespec="minutes")
    return derived_id(
        os.getpid(), store.space, store.version, id(home.language), minute, *map(stamp_of, unindexed)
    )
