"""Merging two sets of a home's files. It never fails: what has to give way goes to `archive/conflicts/`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from agentlife.store.conflicts import CONFLICTS
from agentlife.store.layout import CONFIG, is_read, role
from agentlife.store.markdown.equal_lines import is_unstamped, suffixed_key
from agentlife.store.markdown.parse import FILE_LIMIT, parse
from agentlife.store.records import Record
from agentlife.store.state import STATE
from agentlife.store.tombstones import HAND, MISSING, Tombstones, file_mark
from agentlife.store.tree import Files, in_space
from agentlife.sync.merging.fields import merge_state
from agentlife.sync.merging.lines import Fate, LineMerge, merge_yaml
from agentlife.sync.merging.pieces import Sheet
from agentlife.text.ids import digest


def set_aside(path: str, data: bytes) -> dict[str, bytes]:
    """Named by its content, so that every machine, and a second run, picks the same file."""
    space, inner = in_space(path)
    folder, slash, name = inner.removeprefix(f"{CONFLICTS}/").rpartition("/")
    stem, dot, ending = name.rpartition(".") if "." in name[1:] else (name, "", "")
    return {f"{space}{CONFLICTS}/{folder}{slash}{stem}.{digest(data)[:8]}{dot}{ending}": data}


def is_tombstones(path: str) -> bool:
    inner = in_space(path)[1]
    return is_read(inner) and role(inner).kind == "tombstone"


def _entries(files: Files) -> list[Record]:
    return [r for path, data in files.items() if is_tombstones(path) for r in parse(path, data).records]


def _fates(ours: Files, theirs: Files) -> Callable[[Record], Fate]:
    sides = [_entries(ours), _entries(theirs)]
    tombstones = Tombstones(sides[0] + sides[1])
    dead, once_dead = tombstones.dead, {name for side in sides for name in Tombstones(side).dead}

    def fate(record: Record) -> Fate:
        name = suffixed_key(record) if is_unstamped(record) and suffixed_key(record) in dead else record.id
        if tombstones.is_purged(name):
            return "purged"
        entry = dead.get(name)
        if not entry and record.is_memory and not record.typed and (same := dead.get(record.key)):
            # The other machine learned the same by itself, before the user asked here to forget it.
            said, gone = record.at, same.at
            is_older = said and gone and said < gone and record.last_seen <= same.day
            if is_older and same.author not in (HAND, MISSING):
                return "purged" if tombstones.is_purged(record.key) else "forgotten"
        # A line that was deleted by hand may have been pasted elsewhere, and a missing file may have been late.
        if entry and entry.chosen_by != MISSING and entry.left_file in ("", file_mark(record.path)):
            return "forgotten"
        return "restored" if not entry and record.id in once_dead else ""

    return fate


def _whole(
    path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None
) -> tuple[bytes | None, bool]:
    """The merged file, and whether something of theirs had to give way."""
    if theirs in (ours, base):
        return ours, False
    if ours == base:
        return theirs, False
    if not ours or not theirs:
        return ours or theirs, False
    with suppress(ValueError, RecursionError):
        if path == STATE:
            return merge_state(base, ours, theirs), False
        if path == CONFIG:
            text, is_displaced = merge_yaml(*((data or b"").decode() for data in (base, ours, theirs)))
            return text.encode(), is_displaced
        if path in (".gitattributes", ".gitignore"):
            known = {*(base or b"").splitlines(), *ours.splitlines()}
            added = [line for line in theirs.splitlines() if line not in known]
            return b"\n".join([*ours.splitlines(), *added, b""]), False
    return ours, True


def _is_cut(path: str, versions: list[bytes | None]) -> bool:
    is_settled = is_tombstones(path) and versions[1] == versions[2]
    is_markdown = path.lower().endswith((".md", ".markdown"))
    return is_markdown and not is_settled and all(len(data or b"") <= FILE_LIMIT for data in versions)


def _merge_space(base: Files, ours: Files, theirs: Files) -> dict[str, bytes]:
    merged: dict[str, bytes] = {}
    sheets: list[dict[str, Sheet]] = [{}, {}, {}]
    for path in sorted(base.keys() | ours.keys() | theirs.keys()):
        versions = [side.get(path) for side in (base, ours, theirs)]
        if _is_cut(path, versions):
            with suppress(UnicodeDecodeError):
                for side, sheet in [(n, Sheet(path, v)) for n, v in enumerate(versions) if v is not None]:
                    sheets[side][path] = sheet
                continue
        data, is_displaced = _whole(path, *versions)
        merged |= {} if data is None else {path: data}
        merged |= set_aside(path, theirs[path]) if is_displaced else {}
    lines = LineMerge(sheets, _fates(ours, theirs))
    merged |= {path: text.encode() for path, text in lines.texts.items() if text is not None}
    for path, displaced in lines.displaced.items():
        merged |= set_aside(path, ("\n\n".join(displaced) + "\n").encode())
    return merged


def merge_files(base: Files, ours: Files, theirs: Files) -> dict[str, bytes]:
    """The files that stand, by path from the home. A path missing from a side is a file that it does not have.
    Files that are alike on all sides may be left out, but for the tombstones."""
    spaces: dict[str, list[dict[str, bytes]]] = defaultdict(lambda: [{}, {}, {}])
    for side, files in enumerate((base, ours, theirs)):
        for path, data in files.items():
            space, inner = in_space(path)
            spaces[space][side][inner] = data
    return {
        space + path: data for space, sides in spaces.items() for path, data in _merge_space(*sides).items()
    }
