"""Folding a cloud drive's conflict copies into their originals."""

from __future__ import annotations

from agentlife.errors import AgentlifeError, Problem
from agentlife.store import tree
from agentlife.store.conflicts import named_like_copies
from agentlife.store.copy_names import originals
from agentlife.store.layout import TOMBSTONES, role
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.parse import is_blank, parse
from agentlife.store.store import Store

_UNSCANNED = ("personas/", "diary/private/")
_LATE_FOR = 3600


class ConflictCopies:
    def __init__(self, store: Store) -> None:
        self.store, self.home = store, store.home
        self._space = f"spaces/{store.space}/" if store.space else ""

    def _candidates(self) -> dict[str, tuple[str, bool]]:
        folders = [*self.store.scanner.folders, *_UNSCANNED]
        paths = (folder + name for folder in folders for name in tree.names(self.store.root / folder))
        return named_like_copies(self.store, paths)

    def problems(self) -> list[Problem]:
        """Name each file that is left alone, because nothing but its name says that it is a copy."""
        return [
            Problem.of("sync.unproved_copy", path, original=original)
            for path, (original, is_proved) in self._candidates().items()
            if not is_proved
        ]

    def fold(self) -> int:
        """The number of copies that went to the archive. Tombstones go first, then copies of copies."""
        found = {path: original for path, (original, is_proved) in self._candidates().items() if is_proved}
        if not found:
            return 0
        with self.home.locked():
            self.store.refresh(thorough=True)
            order = sorted(found, key=lambda path: (role(path).kind != "tombstone", -len(path), path))
            return sum(self._fold(path, found[path]) for path in order)

    def _fold(self, path: str, original: str) -> bool:
        from agentlife.sync.apply_merge import land
        from agentlife.sync.merging.files import merge_files, set_aside

        copy, target, stones = (self._space + name for name in (path, original, TOMBSTONES))
        try:
            ours = tree.read(self.home.root, [copy, target, stones])
        except AgentlifeError:
            return False  # A placeholder. The store names it, if it lasts.
        if copy not in ours or target not in ours or self._may_be_late(path, ours[copy], ours[target]):
            return False
        data = ours.pop(copy)
        names = {r.id for version in (ours[target], data) for r in parse(original, version).records}
        merged = merge_files({}, ours, ours | {target: data})
        # The copy is kept whole, so what gave way needs no file of its own, unless it is the original's.
        if role(original).kind not in ("diary", "dream", "memory"):
            merged = {name: merged[name] for name in ours}
        merged |= set_aside(copy, self._without_purged(original, data))
        land(
            self.home, ours | tree.read(self.home.root, [name for name in merged if name not in ours]), merged
        )
        self.store.refresh(thorough=True)
        self.store.edits.dismiss(names)
        self._drop_leftovers(names)
        tree.swap(self.home, copy, data, None)
        self.store.refresh(thorough=True)
        return True

    def _may_be_late(self, path: str, *versions: bytes) -> bool:
        """A file that is empty, or all zero bytes, may be one whose content has not arrived yet."""
        notebook = JsonFile(self.store.local / "copies.json", dict[str, float])
        now = self.home.now().timestamp()
        since = notebook.read()
        is_hollow = any(map(is_blank, versions))
        if is_late := is_hollow and abs(now - since.get(path, now)) < _LATE_FOR:
            waiting = {path: now} | since
        else:
            waiting = {name: time for name, time in since.items() if name != path}
        if waiting != since:
            notebook.write(waiting)
        return is_late

    def _without_purged(self, original: str, data: bytes) -> bytes:
        from agentlife.store.markdown import splice

        records = parse(original, data).records if original.lower().endswith(".md") else []
        purged = [(r, None) for r in records if self.store.tombstones.is_purged(r.id)]
        return splice.apply(data.decode(), purged).encode() if purged else data

    def _drop_leftovers(self, names: set[str]) -> None:
        """A union brings back what one side had sorted out of the inbox or corrected, and the wording that a person
        replaced. A line goes only while another stands for it, since any other file may be out of date."""
        leftovers = []
        for name in names:
            copies = [r for r in self.store.find(name) if r.is_memory and not originals(r.path)]
            lines = [r for r in copies if not r.shelf]
            corrected = {(r.time, r.text) for r in copies if r.shelf == "corrected"}
            is_doubled, is_reworded = len({r.path for r in lines}) > 1, any(r.typed for r in lines)
            for line in (r for r in lines if not r.typed):
                has_moved_on = is_doubled and (is_reworded or role(line.path).area == "inbox")
                if has_moved_on or (line.time, line.text) in corrected:
                    leftovers.append(line)
        self.store.remove(leftovers)
