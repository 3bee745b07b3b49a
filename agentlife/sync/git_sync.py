"""One round trip: commit, fetch, merge, push.

Git only stores and carries. The merge is ours and is written file by file in one step each, so there is never a
half-done git merge, a conflict marker or a half-written file in the home.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from agentlife.errors import AgentlifeError
from agentlife.results.home import Synced
from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.layout import TOMBSTONES
from agentlife.sync.apply_merge import apply_merge
from agentlife.sync.git import HomeRepository
from agentlife.sync.git_command import TIMEOUT, zero_separated
from agentlife.sync.merging.files import merge_files

_ATTEMPTS = 3
_UNATTENDED_TIMEOUT = 30
"""Seconds that the remote gets to answer when no person is waiting for the sync."""


class GitSync:
    """One sync of the home. `before_commit` is called under the home's lock before every commit."""

    def __init__(self, home: Home, before_commit: Callable[[], None], *, attended: bool) -> None:
        self._home = home
        self._repository = HomeRepository(home, attended=attended)
        self._git = self._repository.git
        self._before_commit = before_commit
        self._timeout = TIMEOUT if attended else _UNATTENDED_TIMEOUT

    def run(self) -> Synced:
        """Commit, and if there is a remote, fetch, merge and push."""
        done = Synced(remote=self._remote(), committed=self._commit())
        for attempt in range(1, _ATTEMPTS + 1) if done.remote else ():
            self._over_the_network("fetch", "--quiet", "--prune", done.remote)
            branch, theirs = self._upstream(done.remote)
            if theirs and self._git("merge-base", "HEAD", theirs, may_fail=True) != theirs:
                with self._home.locked():
                    done.committed |= self._commit()
                    done.received += self._merge(theirs)
                    self._commit()
            if self._git.commit_at("HEAD") == theirs:
                break
            try:
                refspec = f"{self._repository.branch}:refs/heads/{branch}"
                self._over_the_network("push", "--quiet", "-u", done.remote, refspec)
                done.pushed = True
                break
            except AgentlifeError as error:  # The other machine may have pushed in between.
                if attempt == _ATTEMPTS or error.key != "sync.git_failed":
                    raise
        return done

    def _commit(self) -> bool:
        with self._home.locked():
            self._before_commit()
            return self._repository.commit_all()

    def _over_the_network(self, *arguments: str) -> None:
        """Run a git command while other threads may use the home."""
        with self._home.thread_lock.released():
            self._git.raw(*arguments, timeout=self._timeout)

    def _remote(self) -> str:
        """Return the branch's remote, else `origin`, else the first one. Empty if there is none."""
        config = self._repository.config
        names = [
            key.removeprefix("remote.").removesuffix(".url")
            for key in config
            if key.startswith("remote.") and key.endswith(".url")
        ]
        preferred = (config.get(f"branch.{self._repository.branch}.remote"), "origin", *names)
        return next((name for name in preferred if name and name in names), "")

    def _upstream(self, remote: str) -> tuple[str, str]:
        """Return the remote's branch and its commit. Two machines may have named their only branch differently."""
        ours = self._repository.branch
        lines = self._git("for-each-ref", "--format=%(refname) %(objectname)", f"refs/remotes/{remote}/")
        heads = dict(line.removeprefix(f"refs/remotes/{remote}/").split() for line in lines.splitlines())
        heads.pop("HEAD", None)
        name = self._repository.config.get(f"branch.{ours}.merge", ours).removeprefix("refs/heads/")
        if name not in heads and len(heads) == 1 and {ours, *heads} <= {"main", "master"}:
            [name] = heads
        return name, heads.get(name, "")

    def _merge(self, theirs: str) -> int:
        """Merge a commit into the home, commit the result, and return how many files changed here."""
        git = self._git
        head = git.commit_at("HEAD")
        ancestor = git("merge-base", head, theirs, may_fail=True)
        changed_here = git.differences(ancestor or self._repository.empty_tree, head)
        changed_there = git.differences(ancestor or self._repository.empty_tree, theirs)
        for path in changed_there:
            if not tree.is_safe_path(path):
                raise AgentlifeError("sync.bad_name", path=path)
        for path, is_plain in changed_there.items():
            # Symlinks and submodules have nothing to merge: a change on their side alone is taken as it is.
            if not is_plain and path not in changed_here:
                with suppress(AgentlifeError):
                    git("restore", "--source", theirs, "--staged", "--worktree", "--", path)
        tombstones = [
            f"spaces/{space}/{TOMBSTONES}" if space else TOMBSTONES for space in self._home.spaces()
        ]
        paths = [
            path
            for path in dict.fromkeys([*changed_here, *changed_there, *tombstones])
            if changed_here.get(path, True) and changed_there.get(path, True)
        ]
        ours = git.files(head, paths)
        merged = merge_files(git.files(ancestor, paths), ours, git.files(theirs, paths))
        for path in merged.keys() & changed_there.keys():
            if tree.links_on(self._home.root, path):
                raise AgentlifeError("sync.behind_link", path=path)
        written = apply_merge(self._home, ours, merged)
        git.raw(
            "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=zero_separated(written)
        )
        new_tree = git("write-tree")
        if ancestor == head and not git.differences(theirs, new_tree):  # A fast-forward.
            git("update-ref", "-m", "agentlife sync", "HEAD", theirs, head)
        else:
            message = self._home.language.say("sync.merge", files=len(written))
            self._repository.commit(new_tree, [head, theirs], message)
        return len(written)
