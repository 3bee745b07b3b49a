"""The state of a home as a whole."""

from __future__ import annotations

from typing import Literal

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


class ImportCounts(Struct, frozen=True, omit_defaults=True):
    """How many items of one kind an import found, and what became of them."""

    found: int
    brought: int = 0
    here: int = 0
    """The home has them, or an earlier import brought them."""
    duplicate: int = 0
    forgotten: int = 0
    """Forgotten in the other program or in this home."""
    untrusted: int = 0
    """The user's own words do not bear them out."""
    left: int = 0
    unreadable: int = 0


class ImportRemark(Struct, frozen=True):
    """Why some items of an import fared as they did."""

    what: str
    """A key of `ImportReport.counts`."""
    fate: str
    """A field of `ImportCounts`."""
    why: str
    """The reason, in the user's language."""
    where: list[str]
    """Each item's place in the other program's data."""


class ImportReport(Struct, frozen=True, kw_only=True):
    """What an import did, or with `dry_run` would do."""

    source: str
    path: str
    dry_run: bool
    counts: dict[str, ImportCounts]
    """By kind of item, such as `memories` or `turns`."""
    learned: int
    """How many memories the imported turns taught."""
    remarks: list[ImportRemark]
    advice: list[str]


class ReflectionCost(Struct, frozen=True):
    """What it would take to read the unread talk. `tokens` is an estimate."""

    turns: int
    calls: int
    tokens: int
