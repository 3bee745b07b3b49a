"""The names that cloud drives give to conflict copies."""

from __future__ import annotations

import re
from functools import lru_cache

_CONFLICT_WORD = r"(?i:conflict|conflit|konflikt|冲突|衝突|競合|충돌)"
_DATED = rf" ?[(（][^()（）]*{_CONFLICT_WORD}[^()（）]*\d{{4}}-\d\d-\d\d"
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
_ENGINE_FILE_WITH_SUFFIX = re.compile(r"(state|archive/tombstones|log/\d{4}-\d\d-\d\d)-.*[^\W\d_]")
_NEVER_A_COPY = re.compile(r"[a-z]*|-*\d[\d-]*")
"""The usual names: a word or a date."""


@lru_cache(maxsize=1 << 16)
def originals(path: str) -> list[tuple[str, bool]]:
    """Return the files that this is named after, longest first, each with whether only a drive gives such a name."""
    stem, dot, ending = path.rpartition(".")
    start = path.rfind("/") + 1
    if _NEVER_A_COPY.fullmatch(stem[start:]):
        return []
    by_drives, by_people = _any_ending(_ONLY_BY_DRIVES), _any_ending(_ALSO_BY_PEOPLE)
    cuts = (
        at for at in range(len(stem) - 1, start, -1) if stem[at] in " (（[-" and by_people.match(stem, at)
    )
    others = [(f"{stem[:at]}{dot}{ending}", False) for at in cuts]
    if found := by_drives.search(stem, start + 1):
        return [(f"{stem[: found.start()]}{dot}{ending}", True), *others]
    if found := _ENGINE_FILE_WITH_SUFFIX.match(stem):
        return [(f"{found[1]}{dot}{ending}", False)]
    return others


def _any_ending(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(patterns)})$")
