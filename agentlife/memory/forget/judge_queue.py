"""The forgettings that wait for the model's judgement. It is this machine's own, and holds only ids."""

from __future__ import annotations

from msgspec import Struct

from agentlife.store.local_files import JsonFile
from agentlife.store.store import Store

_MOST_WAITING = 200


class JudgeJob(Struct):
    """One request to the model: what else gives this forgotten subject away?"""

    subject: str
    passages: list[str] = []
    """Those to judge. With none, search proposes them."""


class JudgeQueue:
    """The waiting jobs, oldest first."""

    def __init__(self, store: Store) -> None:
        self._home = store.home
        self._file = JsonFile(store.local / "to_judge.json", list[JudgeJob])

    def jobs(self) -> list[JudgeJob]:
        return self._file.read()

    def add(self, job: JudgeJob) -> None:
        """Put a job at the back. In a full queue the oldest is dropped."""
        with self._home.locked():
            self._file.write([*(other for other in self.jobs() if other != job), job][-_MOST_WAITING:])

    def remove(self, job: JudgeJob) -> None:
        with self._home.locked():
            self._file.write([other for other in self.jobs() if other != job])
