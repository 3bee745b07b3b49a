"""What a file is, by where it lies in the home."""

from __future__ import annotations

import os
import re
import unicodedata
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from agentlife.store.records import ArchivePart, Kind
from agentlife.system.clock import find_day

CONFIG = "config.yaml"
CORE = "core.md"
INBOX = "inbox.md"
TOMBSTONES = "archive/tombstones.md"
CUES = "archive/cues"
REFLECTED = "archive/reflected"

_UNREAD_FOLDER = re.compile(r"(spaces|books|lang|personas|diary/private|archive/conflicts)$|(.*/)?\.")
_UNREAD_FILE = re.compile(r"(agent|agents|readme)\b[^/]*$|(.*/)?(\.|~\$|#)")
_SYSTEM_FILE = re.compile(r"\.(?!git$)|(?i:desktop\.ini|thumbs\.db|icon\r)$")
_ARCHIVE_PARTS: dict[str, ArchivePart] = {"faded": "faded", "corrected": "corrected", "trash": "trash"}
_KINDS: list[tuple[re.Pattern[str], Kind]] = [
    (re.compile(r"archive/tombstones\b"), "tombstone"),
    (re.compile(f"{CUES}/"), "cues"),
    (re.compile(f"{REFLECTED}/"), "reflected"),
    (re.compile(r"(archive/)?log/|notes/"), "note"),
    (re.compile(r"diary/dreams/"), "dream"),
    (re.compile(r"diary/"), "diary"),
    (re.compile(r"reading/"), "reading"),
    (re.compile(r"goals\b[^/]*$"), "goal"),
    (re.compile(r"reminders\b[^/]*$"), "reminder"),
]
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_DEEPEST_FOLDER = 8
_LONGEST_NAME = 60
USABLE_YEARS = range(1971, 9999)
"""Every system can give these a local time, in any time zone."""


class Role(Struct, frozen=True):
    """What a file's path says about it and its lines."""

    kind: Kind
    """The kind of a line whose stamp names none."""
    area: str
    """`core`, `inbox`, or the first folder: `topics`, `projects`, `log`..."""
    name: str
    project: str
    day: str
    archive_part: ArchivePart


def folded(path: str) -> str:
    """Return a path in the form in which to compare it: Windows ignores letter case, and macOS decomposes accents."""
    return unicodedata.normalize("NFC", path).lower()


def is_empty(folder: Path) -> bool:
    """Return whether a folder holds nothing but what a sync client or a file manager puts into every folder."""
    return all(_SYSTEM_FILE.match(name) for name in os.listdir(folder))


def is_private(path: str) -> bool:
    """Return whether a path lies in the private diary of any space."""
    return "/diary/private/" in f"/{folded(path)}"


def is_read(path: str, *, is_folder: bool = False) -> bool:
    """Return whether a file holds records. The private diary, other spaces and editors' own files do not."""
    if is_folder:
        return not _UNREAD_FOLDER.match(path.lower()) and path.count("/") < _DEEPEST_FOLDER
    return path.lower().endswith((".md", ".markdown")) and not _UNREAD_FILE.match(path.lower())


@lru_cache(maxsize=1 << 16)
def role(path: str) -> Role:
    """Return what a path, relative to its space, says about the file."""
    plain = folded(path).rpartition(".")[0]
    area, *below = plain.split("/")
    if plain.startswith("archive/log/"):
        area = "log"
    elif not below and area not in ("core", "inbox", "goals", "reminders"):
        area = "topics"
    name = path.rpartition("/")[2].rpartition(".")[0]
    kind: Kind = next((found for pattern, found in _KINDS if pattern.match(plain)), "memory")
    day = find_day(name) if area in ("log", "diary", "reading", "notes") else None
    archive_part = (
        _ARCHIVE_PARTS.get(below[0], "faded") if area == "archive" and below and kind == "memory" else ""
    )
    project = below[0] if area == "projects" and below else ""
    iso_day = day.isoformat() if day and day.year in USABLE_YEARS else ""
    return Role(kind=kind, area=area, name=name, project=project, day=iso_day, archive_part=archive_part)


def file_name(title: str) -> str:
    """Return a name, without its ending, that every system accepts and that cannot leave its folder."""
    name = re.sub(r'[\\/:*?"<>|#~\x00-\x1f]+', "-", unicodedata.normalize("NFC", title))[
        :_LONGEST_NAME
    ].strip(" .-")
    return f"_{name}" if not name or _RESERVED_ON_WINDOWS.match(name) else name


def log_path(day: str) -> str:
    return f"log/{day}.md"


def topic_path(topic: str) -> str:
    return f"topics/{file_name(topic.removeprefix('topics/').removesuffix('.md'))}.md"


def project_path(project: str) -> str:
    return f"projects/{project}.md"
