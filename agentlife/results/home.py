"""The state of a home as a whole."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from agentlife.store.records import Place as Place
from agentlife.text.language import Code

Style = Literal["companion", "work", "plain"]


class SetupAnswers(Struct, kw_only=True):
    """Each field is asked with the message `setup.ask.<field>`."""

    language: Code
    style: Style = "plain"
    agent_name: str = ""
    user_title: str = ""
    reading: bool = False
    notify: bool = False
    reminders: bool = False


class File(Struct, frozen=True):
    text: str
    digest: str
    """Of the version that was read. A save names it, so that a change in between is noticed."""
    kept: str = ""
    """After a clashing save: where the other version now lies."""


class Privacy(Struct, frozen=True):
    """What is off the record in one conversation."""

    latest: bool = False
    """The user's latest message, and whatever the agent says or does until the next."""
    next: bool = False
    """The message that the user has announced."""
    rest: bool = False
    """All the rest of the conversation."""


class ModelFailure(Struct, frozen=True):
    cause: str
    count: int
    retry_at: str


class ModelStatus(Struct, frozen=True, kw_only=True):
    """The language model that does background work, and its use today."""

    source: str | None
    name: str | None
    calls_today: int
    calls_per_day: int
    calls_by_job: dict[str, int]
    tokens_today: int
    failures: dict[str, ModelFailure]
    """By job."""


class SearchStatus(Struct, frozen=True):
    mode: Literal["hybrid", "lexical"]
    model: str | None
    """The embedding model."""
    state: str
    message: str


class Counts(Struct, frozen=True):
    files: int
    memories: int
    inbox: int
    turns: int


class WordedProblem(Struct, frozen=True):
    path: str
    line: int
    message: str
    """Its place, cause and cure, in the user's language."""


class Synced(Struct):
    remote: str = ""
    """Empty if there is none, and the changes were only committed."""
    committed: bool = False
    received: int = 0
    """Files that the other side changed here."""
    pushed: bool = False


class RestoredBackup(Struct):
    counts: dict[str, int]
    replaced: str = ""
    """The archive that holds what was there before."""


class Archive(Struct, frozen=True):
    """A backup or an export that was written."""

    path: str
    counts: dict[str, int]


class ImportReport(Struct, frozen=True):
    source: str
    path: str
    dry_run: bool
    data: dict[str, Any]
    """JSON-ready: the `counts` of each kind of item by what became of it, with `remarks` and `advice`."""
    lines: list[str]
    """The same in words."""
