"""The forgettings that wait for the model's judgement. It is this machine's own, and holds only ids."""

from __future__ import annotations

from msgspec import Struct

from agentlife.store.local_files import JsonFile
from agentlife.store.store import Store

_MOST_WAITING = 200


class Job(Struct):
    subject: str
    passages: list[str] = []
    """Those to judge. With none, search proposes them."""


class JudgeQueue:
    def __init__(self, store: Store) -> None:
        self._home = store.home
        self._notebook = JsonFile(store.local / "to_judge.json", list[Job])

    def jobs(self) -> list[Job]:
        return self._notebook.read()

    def add(self, job: Job) -> None:
        with self._home.locked():
            self._notebook.write([*(other for other in self.jobs() if other != job), job][-_MOST_WAITING:])

    def remove(self, job: Job) -> None:
        with self._home.locked():
            self._notebook.write([other for other in self.jobs() if other != job])
