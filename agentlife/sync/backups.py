"""Archives of the home: a zip of its files with a manifest of their checksums and counts.

`zipfile` is imported where it is used, since it is slow to load and a hook call needs no archive.
"""

from __future__ import annotations

import hashlib
import io
import re
import zlib
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.store import files, tree
from agentlife.store.home import FORMAT, Home
from agentlife.store.layout import is_private, is_read, role
from agentlife.store.tree import Files

MANIFEST = "agentlife-backup.json"
LIMIT = 2 * 1024**3
"""Bytes of all files together."""
_DAMAGE = zlib.error, KeyError, ValueError, EOFError, RuntimeError
"""What `zipfile` raises on a damaged archive, besides `BadZipFile`."""
_ALLOWANCE_PER_FILE = 1024
"""Bytes above the limit, for the file's entry in the manifest."""
_ITEM = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*[-*+] ")
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)


class Manifest(Struct):
    """What an archive says of itself."""

    format: int
    made: str
    private: bool
    """Whether the private diary is in it."""
    counts: dict[str, int]
    files: dict[str, str]
    """The SHA-256 of each."""


def count(content: Files) -> dict[str, int]:
    """Count files, memories, turns and diaries, by a rule so simple that every later release gets the same numbers."""
    counts = Counter(files=len(content), memories=0, turns=0, diaries=0)
    for path, data in content.items():
        inner = tree.in_space(path)[1]
        area = role(inner).area if is_read(inner) and inner.split("/")[0] != "personas" else ""
        if inner.lower() in ("core.md", "inbox.md") or (area in ("topics", "projects") and "/" in inner):
            counts["memories"] += len(_ITEM.findall(_COMMENT.sub(b"", data)))
        counts["turns"] += data.count(b"<!-- t:") if area == "log" else 0
        counts["diaries"] += area == "diary"
    return dict(counts)


def _checksums(content: Files) -> dict[str, str]:
    return {path: hashlib.sha256(data).hexdigest() for path, data in content.items()}


def _is_backup(path: Path) -> bool:
    import zipfile  # noqa: PLC0415

    with suppress(OSError, zipfile.BadZipFile, *_DAMAGE), zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return False


def write_archive(home: Home, target: Path, *, private: bool = True) -> dict[str, int]:
    """Write the home to a zip, and return its counts. The zip is read back and checked before it takes its name."""
    import zipfile  # noqa: PLC0415

    if target.resolve().is_relative_to(home.root.resolve()):
        raise AgentlifeError("backup.inside_home", path=target)
    if target.exists() and not _is_backup(target):
        raise AgentlifeError("backup.in_the_way", path=target)
    home.require()
    if not home.root.is_dir():
        raise AgentlifeError("backup.no_home", path=home.root)
    with ExitStack() as lock:
        with suppress(AgentlifeError):  # A home that cannot be written needs its backup most.
            lock.enter_context(home.locked())
        sizes = {
            path: found.st_size for path, found in tree.walk(home.root) if private or not is_private(path)
        }
        if sum(sizes.values()) > LIMIT:
            raise AgentlifeError("backup.too_large", path=home.root)
        content = tree.read(home.root, [path for path in sizes if path != MANIFEST])
    with home.thread_lock.released():
        made = home.now().isoformat(timespec="seconds")
        manifest = Manifest(
            format=FORMAT, made=made, private=private, counts=count(content), files=_checksums(content)
        )
        content[MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest))
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path, data in content.items():
                archive.writestr(path, data)
        with zipfile.ZipFile(packed) as archive:
            if name := archive.testzip():
                raise AgentlifeError("backup.damaged", path=target, name=ascii(name))
        try:
            files.write(target, packed.getvalue())
        except OSError as error:
            raise AgentlifeError("store.cannot_write", path=target, cause=error.strerror) from error
    return manifest.counts


def read_archive(path: Path) -> tuple[Manifest, dict[str, bytes]]:
    """Return an archive's manifest and files. Refuse one that is damaged or names a place outside the home."""
    import zipfile  # noqa: PLC0415

    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            if sum(entry.file_size for entry in entries) > LIMIT + len(entries) * _ALLOWANCE_PER_FILE:
                raise AgentlifeError("backup.too_large", path=path)
            if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise zipfile.BadZipFile  # Other methods unpack past the size that they state.
            content = {entry.filename: archive.open(entry).read(entry.file_size + 1) for entry in entries}
        manifest = msgspec.json.decode(content.pop(MANIFEST), type=Manifest)
    except (zipfile.BadZipFile, *_DAMAGE) as error:
        raise AgentlifeError("backup.not_a_backup", path=path) from error
    if manifest.format > FORMAT:
        raise AgentlifeError("backup.newer", path=path)
    if differing := sorted(dict(_checksums(content).items() ^ manifest.files.items())):
        raise AgentlifeError("backup.damaged", path=path, name=ascii(differing[0]))
    check_counts(path, manifest.counts, content)
    for name in content:
        if not tree.is_safe_path(name) or any(parent.as_posix() in content for parent in Path(name).parents):
            raise AgentlifeError("backup.bad_name", path=path, name=ascii(name))
    return manifest, content


def check_counts(path: Path, expected: dict[str, int], content: Files) -> None:
    """Raise an error that names the archive at `path`, unless these files have the expected counts."""
    for name, found in count(content).items():
        if found != expected.get(name):
            raise AgentlifeError(
                "backup.miscounted", path=path, name=name, found=found, expected=expected.get(name)
            )
