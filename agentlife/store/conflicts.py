"""What proves that a file is a cloud drive's conflict copy of another. Its name alone never does."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from agentlife.errors import AgentlifeError
from agentlife.store.copy_names import originals
from agentlife.store.layout import role
from agentlife.store.markdown.equal_lines import is_unstamped
from agentlife.store.records import Record
from agentlife.store.state import STATE, State
from agentlife.store.store import Store

CONFLICTS = "archive/conflicts"

_OWN_AREAS = ("inbox", "goals", "reminders", "log", "diary", "archive")


def named_like_copies(store: Store, paths: Iterable[str]) -> dict[str, tuple[str, bool]]:
    """Return each of these files that is named after another, with that other and whether it is proved a copy."""
    present = set(paths)
    found: dict[str, tuple[str, bool]] = {}
    for path in sorted(present):
        for original, by_drive in originals(path):
            _, is_proved = found.get(path, ("", False))
            if original in present and not is_proved:
                # A file that the drive has not downloaded yet cannot be read. The store reports that.
                with suppress(AgentlifeError):
                    found[path] = original, _is_copy(store, path, original, by_drive)
    return found


def _is_copy(store: Store, path: str, original: str, by_drive: bool) -> bool:
    """Return whether the content of a file shows it to be a copy of the one that it is named after."""
    if not path.lower().endswith((".md", ".markdown", ".json", ".yaml")):
        return False
    ours, theirs = store.data(original) or b"", store.data(path) or b""
    if original == STATE:
        return _is_state(theirs)
    if original == "format.json":
        return ours == theirs
    if store.edits.was_displaced(path, theirs):
        return True
    if _share_stamps(original, store.parsed(original), store.parsed(path), by_drive):
        return True
    if not by_drive:
        return False
    # A file that went missing here is known only by its deleted lines.
    deleted = (
        line.raw.encode() for line in store.edits.pending.left.values() if line.record.path == original
    )
    known = _lines(b"\n".join([ours, *deleted]))
    return not (known and _lines(theirs) and known.isdisjoint(_lines(theirs)))


def _is_state(data: bytes) -> bool:
    """Return whether the bytes are JSON with a field of `state.json`."""
    with suppress(ValueError, TypeError, RecursionError):
        return any(name in State.__struct_fields__ for name in json.loads(data))
    return False


def _share_stamps(original: str, ours: Sequence[Record], theirs: Sequence[Record], by_drive: bool) -> bool:
    """Return whether the stamped lines of the supposed copy (`theirs`) come from the original."""
    if by_drive or role(original).area in _OWN_AREAS:
        # The engine writes to no file of such a name, so a stamped line comes from the original.
        return any(record.fields or record.time for record in theirs)
    stamped = {record.id for record in theirs if not is_unstamped(record)}
    shared = [record for record in ours if record.id in stamped]
    return len(shared) > 0 and 2 * len(shared) >= min(len(stamped), len(ours))


def _lines(data: bytes) -> set[bytes]:
    return {line.strip(b"\0 \t") for line in data.splitlines()} - {b"", b"---"}
