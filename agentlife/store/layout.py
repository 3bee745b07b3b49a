"""What a file is, by where it lies in the home."""

from __future__ import annotations

import os
import re
import unicodedata
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from agentlife.store.records import Kind, Shelf
from agentlife.system.clock import find_day

CORE = "core.md"
INBOX = "inbox.md"
TOMBSTONES = "archive/tombstones.md"

_UNREAD_FOLDER = re.compile(r"(spaces|books|lang|personas|diary/private|archive/conflicts)$|(.*/)?\.")
_UNREAD_FILE = re.compile(r"(agent|agents|readme)\b[^/]*$|(.*/)?(\.|~\$|#)")
_LITTER = re.compile(r"\.(?!git$)|(?i:desktop\.ini|thumbs\.db|icon\r)$")
_SHELVES: dict[str, Shelf] = {"faded": "faded", "corrected": "corrected", "trash": "trash"}
_KINDS: list[tuple[re.Pattern[str], Kind]] = [
    (re.compile(r"archive/tombstones\b"), "tombstone"),
    (re.compile(r"(archive/)?log/|notes/"), "note"),
    (re.compile(r"diary/dreams/"), "dream"),
    (re.compile(r"diary/"), "diary"),
    (re.compile(r"reading/"), "reading"),
    (re.compile(r"goals\b[^/]*$"), "goal"),
    (re.compile(r"reminders\b[^/]*$"), "reminder"),
]
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class Role(Struct, frozen=True):
    kind: Kind
    """The kind of a line whose stamp names none."""
    area: str
    """`core`, `inbox`, or the first folder: `topics`, `projects`, `log`..."""
    name: str
    project: str
    day: str
    shelf: Shelf


def folded(path: str) -> str:
    """Windows ignores letter case in names, and macOS decomposes accents."""
    return unicodedata.normalize("NFC", path).lower()


def is_empty(folder: Path) -> bool:
    """But for what a sync client or a file manager puts into every folder."""
    return all(_LITTER.match(name) for name in os.listdir(folder))


def is_private(path: str) -> bool:
    return "/diary/private/" in f"/{folded(path)}"


def is_read(path: str, *, is_folder: bool = False) -> bool:
    """Whether a file holds records. The private diary, other spaces and editors' own files are never opened."""
    if is_folder:
        return not _UNREAD_FOLDER.match(path.lower()) and path.count("/") < 8
    return path.lower().endswith((".md", ".markdown")) and not _UNREAD_FILE.match(path.lower())


@lru_cache(maxsize=1 << 16)
def role(path: str) -> Role:
    plain = folded(path).rpartition(".")[0]
    area, *below = plain.split("/")
    if plain.startswith("archive/log/"):
        area = "log"
    elif not below and area not in ("core", "inbox", "goals", "reminders"):
        area = "topics"
    name = path.rpartition("/")[2].rpartition(".")[0]
    kind: Kind = next((found for pattern, found in _KINDS if pattern.match(plain)), "memory")
    day = find_day(name) if area in ("log", "diary", "reading", "notes") else None
    shelf = _SHELVES.get(below[0], "faded") if area == "archive" and below and kind == "memory" else ""
    project = below[0] if area == "projects" and below else ""
    return Role(kind, area, name, project, day.isoformat() if day and 1970 < day.year < 9999 else "", shelf)


def file_name(title: str) -> str:
    """A name, without its ending, that every system accepts and that cannot leave its folder."""
    name = re.sub(r'[\\/:*?"<>|#~\x00-\x1f]+', "-", unicodedata.normalize("NFC", title))[:60].strip(" .-")
    return f"_{name}" if not name or _RESERVED.match(name) else name


def log_path(day: str) -> str:
    return f"log/{day}.md"


def topic_path(topic: str) -> str:
    return f"topics/{file_name(topic.removeprefix('topics/').removesuffix('.md'))}.md"


def project_path(project: str) -> str:
    return f"projects/{project}.md"
