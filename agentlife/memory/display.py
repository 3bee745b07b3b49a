"""Turning records into the results that people and programs get."""

from __future__ import annotations

from agentlife.memory.view import MemoryView
from agentlife.results.memory import Memory
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.records import Record


def path_from_home(view: MemoryView, path: str) -> str:
    """Return a path inside the view's space as it reads from the root of the home."""
    return f"spaces/{view.store.space}/{path}" if view.store.space else path


def as_memory(view: MemoryView, record: Record) -> Memory:
    """Return a record with its texts masked, and without the store's bookkeeping."""
    return Memory(
        id=record.id,
        text=view.home.mask(record.text).text,
        stage=record.stage,
        path=path_from_home(view, record.path),
        line=record.line,
        kind=record.kind,
        pinned=record.pinned,
        day=record.day,
        project=record.project,
        context=record.context and _masked_headings(view, record.context),
        speaker=record.label,
        source_id=record.imported_id or None,
    )


@cached_apart_from_log
def _masked_headings(view: MemoryView, context: str) -> str:
    """Mask the headings above a line. Thousands of lines may share them."""
    return view.home.mask(context).text
