"""Conflict copies: the names that cloud drives give them, and what proves that a file is one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from agentlife.errors import AgentlifeError
from agentlife.store.layout import role
from agentlife.store.markdown.equal_lines import is_unstamped
from agentlife.store.records import Record
from agentlife.store.state import STATE, State

if TYPE_CHECKING:
    from agentlife.store.store import Store

CONFLICTS = "archive/conflicts"

_WORD = r"(?i:conflict|conflit|konflikt|冲突|衝突|競合|충돌)"
_DATED = rf" ?[(（][^()（）]*{_WORD}[^()（）]*\d{{4}}-\d\d-\d\d"
_ONLY_BY_DRIVES = (
    r"\.sync-conflict-\d{8}-\d{6}.*",  # Syncthing
    rf"{_DATED} \d{{6}}.*[)）]",  # Nextcloud, which translates it
    r" ?[(（](?:.* )?(?i:conflicted copy|(?:case|sync|encoding) conflict|.*冲突副本).*[)）]",  # Dropbox
    r"_冲突文件_.*\d{14}",  # Baidu Netdisk
    r"_conflict-\d{8}-\d{6}",  # Older Nextcloud
    r"-NSConflict.*|-(?:冲突|conflict)-.*_Win.*",  # Nutstore
    r"-[^-]+-safeBackup-\d{4}",  # OneDrive on Linux
)
_ALSO_BY_PEOPLE = (
    r" \d{1,2}| ?\(\d{1,2}\)",  # iCloud and Google Drive
    rf"{_DATED}.*[)）]",  # Dropbox in other languages
    r" ?\[(?i:conflict(?:ed)?)(?: \d+)?\]| \(conflicted(?: \d+)?\)",  # Google Drive and pCloud
    r"-(?:冲突|conflict).*",  # Nutstore
    r"-(?=.*[A-Z])[A-Z0-9][A-Z0-9-]{1,17}(?:-\d+)?|-[^-]*(?:MacBook|iMac|Mac[ -]|-?PC\b).*",  # OneDrive
    r"-.+-safeBackup-\d{4}",
)
# A computer may have any name, which counts only on the files that nobody copies by hand.
_ENGINES = re.compile(r"(state|archive/tombstones|log/\d{4}-\d\d-\d\d)-.*[^\W\d_]")
_OWN_AREAS = ("inbox", "goals", "reminders", "log", "diary", "archive")


@lru_cache(maxsize=1)
def _endings() -> tuple[re.Pattern[str], re.Pattern[str]]:
    by_drives, by_people = (
        re.compile(f"(?:{'|'.join(names)})$") for names in (_ONLY_BY_DRIVES, _ALSO_BY_PEOPLE)
    )
    return by_drives, by_people


@lru_cache(maxsize=1 << 16)
def originals(path: str) -> list[tuple[str, bool]]:
    """The files that this is named after, the longest name first, and whether only a drive gives such a name."""
    start, (stem, dot, ending) = path.rfind("/") + 1, path.rpartition(".")
    if len(stem) <= start or not stem[start:].strip("abcdefghijklmnopqrstuvwxyz"):
        return []
    if stem[start:].replace("-", "").isdecimal():
        return []
    by_drives, by_people = _endings()
    cuts = (
        at for at in range(len(stem) - 1, start, -1) if stem[at] in " (（[-" and by_people.match(stem, at)
    )
    others = [(f"{stem[:at]}{dot}{ending}", False) for at in cuts]
    if found := by_drives.search(stem, start + 1):
        return [(f"{stem[: found.start()]}{dot}{ending}", True), *others]
    if found := _ENGINES.match(stem):
        return [(f"{found[1]}{dot}{ending}", False)]
    return others


def named_like_copies(store: Store, paths: Iterable[str]) -> dict[str, tuple[str, bool]]:
    """Return each of these files that is named after another, with that other and whether it is proved a copy."""
    present, found = set(paths), dict[str, tuple[str, bool]]()
    for path in sorted(present):
        for original, by_drive in originals(path):
            if original in present and not found.get(path, ("", False))[1]:
                with suppress(AgentlifeError):  # A placeholder. The store names it, if it lasts.
                    found[path] = original, _is_copy(store, path, original, by_drive)
    return found


def _is_copy(store: Store, path: str, original: str, by_drive: bool) -> bool:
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
    with suppress(ValueError, TypeError, RecursionError):
        return any(name in State.__struct_fields__ for name in json.loads(data))
    return False


def _share_stamps(original: str, ours: Sequence[Record], theirs: Sequence[Record], by_drive: bool) -> bool:
    if by_drive or role(original).area in _OWN_AREAS:
        # The engine writes to no file of such a name, so a stamped line comes from the original.
        return any(record.fields or record.time for record in theirs)
    stamped = {record.id for record in theirs if not is_unstamped(record)}
    shared = [record for record in ours if record.id in stamped]
    return len(shared) > 0 and 2 * len(shared) >= min(len(stamped), len(ours))


def _lines(data: bytes) -> set[bytes]:
    return {line.strip(b"\0 \t") for line in data.splitlines()} - {b"", b"---"}
