"""This machine's count of today's model calls, and each job's latest failure. All its processes share them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct

from agentlife.store.home import Home
from agentlife.system.file_lock import file_lock
from agentlife.system.folders import make_private

_FILE = "model.json"
_LONGEST_PAUSE_MINUTES = 120


class JobFailure(Struct):
    """The latest of a job's failures in a row."""

    count: int
    at: datetime
    cause: str
    retry_after: float = 0
    """Seconds for which the provider wants no call, whatever the job."""
    provider: str = ""

    @property
    def until(self) -> datetime:
        """When the job may call again. The pause doubles with each failure."""
        own_pause = 60 * min(_LONGEST_PAUSE_MINUTES, 2 ** (self.count - 1))
        return self.at + timedelta(seconds=max(own_pause, self.retry_after))


class ModelUsage(Struct):
    """One day's calls by job and its tokens. The failures carry over to the next day."""

    day: str = ""
    calls: dict[str, int] = {}
    tokens: int = 0
    failures: dict[str, JobFailure] = {}


def read_usage(home: Home) -> ModelUsage:
    """Return today's usage."""
    try:
        usage = msgspec.json.decode((home.local / _FILE).read_bytes(), type=ModelUsage)
    except (OSError, msgspec.DecodeError):
        usage = ModelUsage()
    today = home.now().date().isoformat()
    return usage if usage.day == today else ModelUsage(today, failures=usage.failures)


@contextmanager
def changing_usage(home: Home) -> Iterator[ModelUsage]:
    """Yield today's usage with other processes kept out, and then save it."""
    with file_lock(make_private(home.local) / "model.lock"):
        usage = read_usage(home)
        yield usage
        # In place, since Windows would not replace it under a reader. One who sees half asks again here.
        (home.local / _FILE).write_bytes(msgspec.json.encode(usage))
