"""The home as a git repository: setting it up, and committing what has changed."""

from __future__ import annotations

import os
import shlex
import sys
from collections import Counter
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from agentlife.errors import AgentlifeError
from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.layout import is_read, role
from agentlife.store.markdown.parse import parse
from agentlife.store.tombstones import FORGOTTEN
from agentlife.store.tree import Files
from agentlife.sync.git_command import Git
from agentlife.sync.merging.paths import is_tombstones

_RULES = {
    ".gitattributes": [
        "* -text",
        *(f"{name} merge=agentlife" for name in ("*.md", "state.json", "config.yaml")),
    ],
    ".gitignore": [".agentlife-*.tmp", ".DS_Store", "Thumbs.db", "*~", ".*.sw?", ".*.icloud"],
}
_FALLBACK_AUTHOR = {"name": "agentlife", "email": "agentlife@localhost"}


def is_repository(home: Home) -> bool:
    return (home.root / ".git").exists()


def init_repository(home: Home) -> None:
    """Make the home a repository of its own, and commit what it holds."""
    with home.locked():
        if not is_repository(home):
            Git(home)("init", "--quiet")
        HomeRepository(home).commit_all()


def set_up_merge_driver(home: Home) -> None:
    """Tell this clone of the merge driver, since git does not clone its settings."""
    # -P keeps the home's own files off Python's import path.
    driver = f"{shlex.quote(Path(sys.executable).as_posix())} -P -m agentlife merge-driver %O %A %B %P"
    with suppress(OSError, AgentlifeError):
        config = home.root / ".git" / "config"
        if not (config.is_file() and os.fsencode(driver) in config.read_bytes()) and is_repository(home):
            Git(home)("config", "merge.agentlife.driver", driver)


class HomeRepository:
    """The home's repository. Opening it raises an error if there is none, or if it is not on a branch."""

    def __init__(self, home: Home, *, attended: bool = False) -> None:
        if not is_repository(home):
            raise AgentlifeError("sync.no_repository", home=home.root)
        self.home = home
        self.git = Git(home, attended=attended)
        self.config = self.git.config()
        for name, value in _FALLBACK_AUTHOR.items():
            if f"user.{name}" not in self.config:
                for who in ("AUTHOR", "COMMITTER"):
                    self.git.environment.setdefault(f"GIT_{who}_{name.upper()}", value)
        self.branch = self.git("symbolic-ref", "--quiet", "--short", "HEAD", may_fail=True)
        if not self.branch:
            raise AgentlifeError("sync.no_branch", home=home.root)
        set_up_merge_driver(home)

    @cached_property
    def empty_tree(self) -> str:
        return self.git("mktree")

    def commit_all(self) -> bool:
        """Commit every change, and return whether there was one. Call it under the home's lock.

        A merge that a plain `git pull` left unfinished is concluded.
        """
        self._add_rules()
        self.git("add", "--all")
        head = self.git.commit_at("HEAD")
        pulled = self.git.commit_at("MERGE_HEAD")
        new_tree = self.git("write-tree")
        changed = self.git.differences(head or self.empty_tree, new_tree)
        if not (changed or pulled):
            return False
        paths = [path for path in changed if _holds_memories(path) or is_tombstones(path)]
        counts = _count_changes(self.git.files(head, paths), tree.read(self.home.root, paths))
        self.commit(
            new_tree, [head, pulled], self.home.language.say("sync.commit", files=len(changed), **counts)
        )
        if pulled:
            self.git("merge", "--quit")
        return True

    def commit(self, new_tree: str, parents: list[str], message: str) -> None:
        """Commit a tree and move HEAD to it, if HEAD is still the first parent. Empty parents are skipped."""
        options = [word for parent in parents if parent for word in ("-p", parent)]
        commit = (
            self.git.raw("commit-tree", new_tree, *options, stdin=f"{message}\n".encode()).decode().strip()
        )
        self.git("update-ref", "-m", "agentlife sync", "HEAD", commit, parents[0])

    def _add_rules(self) -> None:
        """Have git keep every byte, use the merge driver, and pass over unfinished writes."""
        found = tree.read(self.home.root, list(_RULES))
        for path, rules in _RULES.items():
            old = found.get(path, b"")
            if missing := [rule for rule in rules if rule.encode() not in old.splitlines()]:
                # Ours go first, so that the user's own rules overrule them.
                tree.swap(self.home, path, found.get(path), "\n".join([*missing, ""]).encode() + old)


def _holds_memories(path: str) -> bool:
    inner = tree.in_space(path)[1]
    return is_read(inner) and role(inner).area in ("core", "inbox", "topics", "projects")


def _count_changes(old: Files, new: Files) -> dict[str, int]:
    """Count the memories that were learned, changed and forgotten, for the commit message."""
    before, after = (
        {r.id: r for path, data in side.items() for r in parse(tree.in_space(path)[1], data).records}
        for side in (old, new)
    )
    counts = Counter(learned=0, changed=0, forgotten=0)
    for record in after.values():
        if record.id in before:
            counts["changed"] += record.text != before[record.id].text
        elif record.kind == "tombstone":
            counts["forgotten"] += record.text == FORGOTTEN and not (record.purged or record.with_subject)
        else:
            counts["learned"] += record.is_memory
    return counts
