"""Merging a cloud drive's conflict copies into their originals."""

from __future__ import annotations

from agentlife.errors import AgentlifeError, Problem
from agentlife.store import tree
from agentlife.store.conflicts import named_like_copies
from agentlife.store.copy_names import originals
from agentlife.store.layout import TOMBSTONES, role
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown import splice
from agentlife.store.markdown.parse import is_blank, parse
from agentlife.store.store import Store
from agentlife.sync.apply_merge import apply_merge
from agentlife.sync.merging.files import merge_files
from agentlife.sync.merging.paths import set_aside

_UNSCANNED_FOLDERS = ("personas/", "diary/private/")
_WAIT_FOR_CONTENT = 3600
"""Seconds."""


class ConflictCopies:
    """The conflict copies in one space."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.home = store.home
        self._space_folder = f"spaces/{store.space}/" if store.space else ""

    def _candidates(self) -> dict[str, tuple[str, bool]]:
        """Return each file that is named like a copy, with its original and whether it is proved to be one."""
        folders = [*self.store.scanner.folders, *_UNSCANNED_FOLDERS]
        paths = (folder + name for folder in folders for name in tree.names(self.store.root / folder))
        return named_like_copies(self.store, paths)

    def problems(self) -> list[Problem]:
        """Return a problem for each file that is left alone, because nothing but its name says that it is a copy."""
        return [
            Problem.of("sync.unproved_copy", path, original=original)
            for path, (original, is_proved) in self._candidates().items()
            if not is_proved
        ]

    def merge_all(self) -> int:
        """Merge the proved copies, and return how many went to the archive."""
        found = {path: original for path, (original, is_proved) in self._candidates().items() if is_proved}
        if not found:
            return 0
        with self.home.locked():
            self.store.refresh(thorough=True)
            # Tombstones go first, then copies of copies, which have the longer names.
            order = sorted(found, key=lambda path: (role(path).kind != "tombstone", -len(path), path))
            return sum(self._merge(path, found[path]) for path in order)

    def _merge(self, path: str, original: str) -> bool:
        """Merge one copy into its original and archive it. Return False if that has to wait."""
        copy, target, tombstones = (self._space_folder + name for name in (path, original, TOMBSTONES))
        try:
            ours = tree.read(self.home.root, [copy, target, tombstones])
        except AgentlifeError:
            return False  # A placeholder. The store reports it, if it lasts.
        if copy not in ours or target not in ours or self._may_be_late(path, ours[copy], ours[target]):
            return False
        data = ours.pop(copy)
        ids = {r.id for version in (ours[target], data) for r in parse(original, version).records}
        merged = merge_files({}, ours, ours | {target: data})
        # The copy is kept whole, so text that lost in the merge needs no file of its own, unless it is the original's.
        if role(original).kind not in ("diary", "dream", "memory"):
            merged = {name: merged[name] for name in ours}
        merged |= set_aside(copy, self._without_purged(original, data))
        apply_merge(
            self.home, ours | tree.read(self.home.root, [name for name in merged if name not in ours]), merged
        )
        self.store.refresh(thorough=True)
        self.store.edits.dismiss(ids)
        self._drop_leftovers(ids)
        tree.swap(self.home, copy, data, None)
        self.store.refresh(thorough=True)
        return True

    def _may_be_late(self, path: str, *versions: bytes) -> bool:
        """Return whether to wait, because a version is empty or all zero bytes and may not have arrived yet."""
        waiting_file = JsonFile(self.store.local / "copies.json", dict[str, float])
        now = self.home.now().timestamp()
        since = waiting_file.read()
        has_blank = any(map(is_blank, versions))
        if is_late := has_blank and abs(now - since.get(path, now)) < _WAIT_FOR_CONTENT:
            waiting = {path: now} | since
        else:
            waiting = {name: time for name, time in since.items() if name != path}
        if waiting != since:
            waiting_file.write(waiting)
        return is_late

    def _without_purged(self, original: str, data: bytes) -> bytes:
        """Return a copy's bytes without the lines that have been purged."""
        records = parse(original, data).records if original.lower().endswith(".md") else []
        purged = [(r, None) for r in records if self.store.tombstones.is_purged(r.id)]
        return splice.apply(data.decode(), purged).encode() if purged else data

    def _drop_leftovers(self, ids: set[str]) -> None:
        """Remove the outdated lines with these ids that merging a copy brought back.

        Those are lines that one side had sorted out of the inbox or corrected, and wordings that a person replaced.
        A line goes only while another stands for it, since any other file may be out of date.
        """
        leftovers = []
        for line_id in ids:
            copies = [r for r in self.store.find(line_id) if r.is_memory and not originals(r.path)]
            lines = [r for r in copies if not r.archive_part]
            corrected = {(r.time, r.text) for r in copies if r.archive_part == "corrected"}
            is_doubled = len({r.path for r in lines}) > 1
            is_reworded = any(r.typed for r in lines)
            for line in (r for r in lines if not r.typed):
                has_moved_on = is_doubled and (is_reworded or role(line.path).area == "inbox")
                if has_moved_on or (line.time, line.text) in corrected:
                    leftovers.append(line)
        self.store.remove(leftovers)
