"""Memories and hits as programs and people get them: masked, and without the store's bookkeeping."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from agentlife.memory.standing import Standing
from agentlife.memory.view import Library
from agentlife.store.records import Kind, Record, Stage


class Memory(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    stage: Stage
    path: str
    """Relative to the home."""
    line: int
    kind: Kind
    pinned: bool
    day: str
    project: str
    context: str
    speaker: str
    source_id: str | None
    masked: list[str] = []
    """From `remember`: the kinds of secret that were taken out."""


class Remembered(Memory, frozen=True, kw_only=True):
    known: bool = False
    """It was there already, perhaps in other words, and nothing was added."""
    replaced: list[Memory] = []
    """What no longer holds because of it."""


class Passage(Struct, frozen=True):
    """Some words, and where they stand."""

    path: str
    line: int
    """0 for the file's name."""
    text: str


class Forgotten(Memory, frozen=True, kw_only=True):
    also: list[Memory] = []
    """The other memories, and the passages, that went with it."""
    replaced: list[Memory] = []
    """What it had corrected. If the correction was wrong, `restore` brings that back."""
    judged: bool = False
    """Whether a model has looked for other wordings. If not, it does so at a later tick."""
    purged: bool = False
    erased: list[Passage] = []
    """By a purge. It is what `confirm` is shown."""
    spared: list[str] = []
    """The ids of what a purge left in the trash, since it is hidden with the memory but does not state it."""
    words: list[str] = []
    """What a purge then searched the home for."""
    left: list[Passage] = []
    """Where those words still stand."""


class Hit(Memory, frozen=True, kw_only=True):
    score: float
    why: str
    standing: Standing


def path_from_home(library: Library, path: str) -> str:
    return f"spaces/{library.store.space}/{path}" if library.store.space else path


def shown(library: Library, record: Record) -> dict[str, Any]:
    mask = library.home.mask
    contexts: dict[str, str] = library.derived("masked contexts", dict, library.home.settings.privacy)
    if record.context not in contexts:
        contexts[record.context] = mask(record.context).text
    return {
        "id": record.id,
        "text": mask(record.text).text,
        "stage": record.stage,
        "path": path_from_home(library, record.path),
        "line": record.line,
        "kind": record.kind,
        "pinned": record.pinned,
        "day": record.day,
        "project": record.project,
        "context": contexts[record.context],
        "speaker": record.label,
        "source_id": record.imported_id or None,
    }
