"""One round trip: commit, fetch, merge, push.

Git only stores and carries. The merge is ours and is written file by file in one step each, so there is never a
half-done git merge, a conflict marker or a half-written file in the home.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from agentlife.errors import AgentlifeError
from agentlife.results.home import Synced
from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.layout import is_read, role
from agentlife.store.markdown.parse import parse
from agentlife.store.tombstones import FORGOTTEN
from agentlife.store.tree import Files
from agentlife.sync.apply_merge import land, tombstone_paths
from agentlife.sync.git import Git, add_rules, is_repository, joined, set_up_driver
from agentlife.sync.merging.files import is_tombstones, merge_files

_ROUNDS = 3
_UNATTENDED_PATIENCE, _ATTENDED_PATIENCE = 30, 600


def _is_counted(path: str) -> bool:
    inner = tree.in_space(path)[1]
    return is_read(inner) and role(inner).area in ("core", "inbox", "topics", "projects")


def _counts(old: Files, new: Files) -> dict[str, int]:
    had, has = (
        {r.id: r for path, data in side.items() for r in parse(tree.in_space(path)[1], data).records}
        for side in (old, new)
    )
    counts = Counter(learned=0, changed=0, forgotten=0)
    for name, record in has.items():
        if name in had:
            counts["changed"] += record.text != had[name].text
        elif record.kind == "tombstone":
            counts["forgotten"] += record.text == FORGOTTEN and not (record.purged or record.with_subject)
        else:
            counts["learned"] += record.is_memory
    return counts


class Sync:
    def __init__(
        self, home: Home, settle: Callable[[], None] = lambda: None, *, attended: bool = False
    ) -> None:
        """`settle` is called under the lock before each commit, and after a merge."""
        if not is_repository(home):
            raise AgentlifeError("sync.no_repository", home=home.root)
        self.home, self.git, self._settle = home, Git(home, attended=attended), settle
        self._patience = _ATTENDED_PATIENCE if attended else _UNATTENDED_PATIENCE
        self._config = self.git.config()
        for name, value in (("name", "agentlife"), ("email", "agentlife@localhost")):
            if f"user.{name}" not in self._config:
                for who in ("AUTHOR", "COMMITTER"):
                    self.git.environment.setdefault(f"GIT_{who}_{name.upper()}", value)
        self._branch = self.git("symbolic-ref", "--quiet", "--short", "HEAD", may_fail=True)
        if not self._branch:
            raise AgentlifeError("sync.no_branch", home=home.root)
        set_up_driver(home)

    @cached_property
    def _empty_tree(self) -> str:
        return self.git("mktree")

    def remote(self) -> str:
        names = [name[7:-4] for name in self._config if name.startswith("remote.") and name.endswith(".url")]
        usual = (self._config.get(f"branch.{self._branch}.remote"), "origin", *names)
        return next((name for name in usual if name and name in names), "")

    def run(self) -> Synced:
        done = Synced(self.remote())
        done.committed = self.commit()
        for attempt in range(1, _ROUNDS + 1) if done.remote else ():
            self._over_the_network("fetch", "--quiet", "--prune", done.remote)
            branch, theirs = self._upstream(done.remote)
            if theirs and self.git("merge-base", "HEAD", theirs, may_fail=True) != theirs:
                with self.home.locked():
                    done.committed |= self.commit()
                    done.received += self._merge(theirs)
                    self.commit()
            if self.git.commit_at("HEAD") == theirs:
                break
            try:
                self._over_the_network(
                    "push", "--quiet", "-u", done.remote, f"{self._branch}:refs/heads/{branch}"
                )
                done.pushed = True
                break
            except AgentlifeError as error:  # The other machine may have pushed in between.
                if attempt == _ROUNDS or error.key != "sync.git_failed":
                    raise
        return done

    def _over_the_network(self, *arguments: str) -> None:
        with self.home.thread_lock.released():
            self.git.raw(*arguments, timeout=self._patience)

    def _upstream(self, remote: str) -> tuple[str, str]:
        """The remote's branch and its commit. Two machines may have named their only branch differently."""
        lines = self.git("for-each-ref", "--format=%(refname) %(objectname)", f"refs/remotes/{remote}/")
        heads = dict(line.removeprefix(f"refs/remotes/{remote}/").split() for line in lines.splitlines())
        heads.pop("HEAD", None)
        name = self._config.get(f"branch.{self._branch}.merge", self._branch).removeprefix("refs/heads/")
        if name not in heads and len(heads) == 1 and {self._branch, *heads} <= {"main", "master"}:
            [name] = heads
        return name, heads.get(name, "")

    def commit(self) -> bool:
        """False if nothing has changed. A merge that a plain `git pull` left unfinished is concluded."""
        with self.home.locked():
            self._settle()
            add_rules(self.home)
            self.git("add", "--all")
            head, pulled, written = (
                self.git.commit_at("HEAD"),
                self.git.commit_at("MERGE_HEAD"),
                self.git("write-tree"),
            )
            changed = self.git.differences(head or self._empty_tree, written)
            if not (changed or pulled):
                return False
            paths = [path for path in changed if _is_counted(path) or is_tombstones(path)]
            counts = _counts(self.git.files(head, paths), tree.read(self.home.root, paths))
            self._record(
                written, [head, pulled], self.home.language.say("sync.commit", files=len(changed), **counts)
            )
            if pulled:
                self.git("merge", "--quit")
            return True

    def _record(self, written: str, parents: list[str], message: str) -> None:
        named = [word for parent in parents if parent for word in ("-p", parent)]
        commit = self.git.raw("commit-tree", written, *named, given=f"{message}\n".encode()).decode().strip()
        self.git("update-ref", "-m", "agentlife sync", "HEAD", commit, parents[0])

    def _merge(self, theirs: str) -> int:
        git, head = self.git, self.git.commit_at("HEAD")
        ancestor = git("merge-base", head, theirs, may_fail=True)
        mine, others = (git.differences(ancestor or self._empty_tree, side) for side in (head, theirs))
        changed = {path: mine.get(path, True) and others.get(path, True) for path in mine | others}
        for path in others:
            if not tree.is_inside(path):
                raise AgentlifeError("sync.bad_name", path=path)
        self._take_links([path for path in others if not changed[path] and path not in mine], theirs)
        paths = [path for path, is_plain in changed.items() if is_plain]
        paths += [path for path in tombstone_paths(self.home) if path not in changed]
        ours = git.files(head, paths)
        merged = merge_files(git.files(ancestor, paths), ours, git.files(theirs, paths))
        for path in merged.keys() & others.keys():
            if tree.links_on(self.home.root, path):
                raise AgentlifeError("sync.behind_link", path=path)
        landed = land(self.home, ours, merged)
        git.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=joined(landed))
        written = git("write-tree")
        if ancestor == head and not git.differences(theirs, written):
            git("update-ref", "-m", "agentlife sync", "HEAD", theirs, head)
        else:
            self._record(written, [head, theirs], self.home.language.say("sync.merge", files=len(landed)))
        return len(landed)

    def _take_links(self, paths: list[str], theirs: str) -> None:
        """Symlinks and submodules have nothing to merge: a change on their side alone is taken as it is."""
        for path in paths:
            with suppress(AgentlifeError):
                self.git("restore", "--source", theirs, "--staged", "--worktree", "--", path)
