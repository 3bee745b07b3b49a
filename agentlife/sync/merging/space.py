"""Merging the files of one space: Markdown piece by piece, and every other file as a whole."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from agentlife.store.layout import CONFIG
from agentlife.store.markdown.equal_lines import is_unstamped, suffixed_key
from agentlife.store.markdown.parse import FILE_LIMIT, parse
from agentlife.store.records import Record
from agentlife.store.state import STATE
from agentlife.store.tombstones import HAND, MISSING, Tombstones, file_hash
from agentlife.store.tree import Files
from agentlife.sync.merging.lines import LineMerge, TombstoneVerdict, merge_yaml
from agentlife.sync.merging.paths import is_tombstones, set_aside
from agentlife.sync.merging.pieces import PieceTree
from agentlife.sync.merging.state_file import merge_state


def merge_space(base: Files, ours: Files, theirs: Files) -> dict[str, bytes]:
    """Return the merged files, by path from the space."""
    merged: dict[str, bytes] = {}
    trees: list[dict[str, PieceTree]] = [{}, {}, {}]
    for path in sorted(base.keys() | ours.keys() | theirs.keys()):
        versions = [side.get(path) for side in (base, ours, theirs)]
        if cut := _cut_into_pieces(path, versions):
            for side, pieces in cut.items():
                trees[side][path] = pieces
            continue
        data, is_displaced = _merge_whole(path, *versions)
        if data is not None:
            merged[path] = data
        if is_displaced:
            merged |= set_aside(path, theirs[path])
    lines = LineMerge(trees, _tombstone_verdicts(ours, theirs))
    merged |= {path: text.encode() for path, text in lines.texts.items() if text is not None}
    for path, displaced in lines.displaced.items():
        merged |= set_aside(path, ("\n\n".join(displaced) + "\n").encode())
    return merged


def _cut_into_pieces(path: str, versions: list[bytes | None]) -> dict[int, PieceTree]:
    """Return a Markdown file's versions in pieces, by side. The result is empty if it has to be merged as a whole."""
    _, ours, theirs = versions
    is_settled = is_tombstones(path) and ours == theirs
    is_markdown = path.lower().endswith((".md", ".markdown"))
    if is_markdown and not is_settled and all(len(data or b"") <= FILE_LIMIT for data in versions):
        with suppress(UnicodeDecodeError):
            return {side: PieceTree(path, data) for side, data in enumerate(versions) if data is not None}
    return {}


def _merge_whole(
    path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None
) -> tuple[bytes | None, bool]:
    """Return the merged file (None: deleted), and whether a change of theirs lost to one of ours."""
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
            text, is_displaced = merge_yaml((base or b"").decode(), ours.decode(), theirs.decode())
            return text.encode(), is_displaced
        if path in (".gitattributes", ".gitignore"):
            known = {*(base or b"").splitlines(), *ours.splitlines()}
            added = [line for line in theirs.splitlines() if line not in known]
            return b"\n".join([*ours.splitlines(), *added, b""]), False
    return ours, True


def _tombstone_verdicts(ours: Files, theirs: Files) -> Callable[[Record], TombstoneVerdict]:
    """Return a function that tells what the tombstones of both sides together say of a record."""
    our_entries, their_entries = (
        [r for path, data in side.items() if is_tombstones(path) for r in parse(path, data).records]
        for side in (ours, theirs)
    )
    tombstones = Tombstones(our_entries + their_entries)
    dead = tombstones.forgotten
    dead_on_one_side = {*Tombstones(our_entries).forgotten, *Tombstones(their_entries).forgotten}

    def verdict(record: Record) -> TombstoneVerdict:
        line_id = suffixed_key(record) if is_unstamped(record) and suffixed_key(record) in dead else record.id
        if tombstones.is_purged(line_id):
            return "purged"
        entry = dead.get(line_id)
        if not entry and record.is_memory and not record.typed and (same := dead.get(record.key)):
            # The other machine learned the same by itself, before the user asked here to forget it.
            is_older = record.at and same.at and record.at < same.at and record.last_seen <= same.day
            if is_older and same.chosen_by not in (HAND, MISSING):
                return "purged" if tombstones.is_purged(record.key) else "forgotten"
        # A line that was deleted by hand may have been pasted elsewhere, and a missing file may have been late.
        if entry and entry.chosen_by != MISSING and entry.left_file in ("", file_hash(record.path)):
            return "forgotten"
        return "restored" if not entry and record.id in dead_on_one_side else ""

    return verdict
