"""The user's own git, run on the home's own repository and never on one that merely contains the home."""

from __future__ import annotations

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from agentlife.errors import AgentlifeError
from agentlife.store.home import Home

_RULES = {
    ".gitattributes": [
        "* -text",
        *(f"{name} merge=agentlife" for name in ("*.md", "state.json", "config.yaml")),
    ],
    ".gitignore": [".agentlife-*.tmp", ".DS_Store", "Thumbs.db", "*~", ".*.sw?", ".*.icloud"],
}
_OF_ANOTHER_REPOSITORY = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
)
_NO_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}
_PATIENCE = 600


def is_repository(home: Home) -> bool:
    return (home.root / ".git").exists()


class Git:
    def __init__(self, home: Home, *, attended: bool = False) -> None:
        """Only an attended git may ask for a password."""
        self.home = home
        self._attended = attended
        self.environment = {
            name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY
        }
        self.environment |= {"GIT_LITERAL_PATHSPECS": "1"} | ({} if attended else _NO_PROMPT)

    def raw(
        self, *arguments: str, given: bytes = b"", may_fail: bool = False, timeout: float = _PATIENCE
    ) -> bytes:
        """What it printed; nothing if it failed and may."""
        import subprocess
        import tempfile

        root = self.home.root
        command = ["git", f"--git-dir={root / '.git'}", f"--work-tree={root}", "-c", "core.autocrlf=false"]
        # A file, as an ssh that outlives git would keep a pipe open.
        with tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    [*command, *arguments], cwd=root, env=self.environment, stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, stderr=errors, start_new_session=not self._attended,
                    creationflags=0 if self._attended else getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )  # fmt: skip
            except FileNotFoundError as error:
                raise AgentlifeError("sync.no_git") from error
            except OSError as error:
                raise AgentlifeError("sync.git_failed", step=arguments[0], cause=error.strerror) from error
            try:
                output = process.communicate(given, timeout)[0]
            except subprocess.TimeoutExpired as error:
                if sys.platform != "win32" and not self._attended:
                    os.killpg(process.pid, 15)
                process.terminate()
                process.wait()
                raise AgentlifeError("sync.timed_out", step=arguments[0], seconds=timeout) from error
            if process.returncode and not may_fail:
                errors.seek(0)
                cause = " ".join(self.home.mask(errors.read(4000).decode(errors="replace")).text.split())
                raise AgentlifeError("sync.git_failed", step=arguments[0], cause=cause[:300].rstrip("."))
        return b"" if process.returncode else output

    def __call__(self, *arguments: str, may_fail: bool = False) -> str:
        return os.fsdecode(self.raw(*arguments, may_fail=may_fail)).strip()

    def config(self) -> dict[str, str]:
        entries = (entry.partition("\n") for entry in self("config", "--list", "-z").split("\0"))
        return {name: value for name, _, value in entries}

    def commit_at(self, name: str) -> str:
        """Empty if there is none."""
        return self("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", may_fail=True)

    def differences(self, old: str, new: str) -> dict[str, bool]:
        """The paths that differ between two trees, each with whether it is a plain file wherever it exists."""
        words = self.raw("diff-tree", "-r", "-z", "--no-renames", old, new).split(b"\0")
        return {
            os.fsdecode(path): all(mode[:3] in (b"100", b"000") for mode in about[1:].split()[:2])
            for about, path in zip(words[:-1:2], words[1::2], strict=True)
        }

    def files(self, tree: str, paths: list[str]) -> dict[str, bytes]:
        """As they would be checked out. Missing ones are left out."""
        paths = [path for path in paths if "\n" not in path]
        if not (tree and paths):
            return {}
        output = self.raw("cat-file", "--batch", given=b"".join(os.fsencode(f"{tree}:{p}\n") for p in paths))
        found, at = dict[str, bytes](), 0
        for path in paths:
            start = output.index(b"\n", at) + 1
            about, at = output[at:start].split(), start
            if about[-1] != b"missing":
                at += int(about[-1]) + 1
                found |= {path: output[start : at - 1]} if about[-2] == b"blob" else {}
        names = self.raw("check-attr", "-z", "--stdin", "filter", given=joined(list(found))).split(b"\0")
        for name, tool in zip(names[:-1:3], names[2::3], strict=True):
            if tool not in (b"unspecified", b"unset"):  # Such as git-crypt.
                found[os.fsdecode(name)] = self.raw("cat-file", "--filters", f"{tree}:{os.fsdecode(name)}")
        return found


def joined(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def set_up_driver(home: Home) -> None:
    """Git does not clone its settings, so each clone has to be told of the merge driver."""
    # -P keeps the home's own files off Python's import path.
    driver = f"{shlex.quote(Path(sys.executable).as_posix())} -P -m agentlife merge-driver %O %A %B %P"
    with suppress(OSError, AgentlifeError):
        config = home.root / ".git" / "config"
        if not (config.is_file() and os.fsencode(driver) in config.read_bytes()) and is_repository(home):
            Git(home)("config", "merge.agentlife.driver", driver)


def add_rules(home: Home) -> None:
    """Have git keep every byte, use the merge driver, and pass over unfinished writes."""
    from agentlife.store import tree

    found = tree.read(home.root, list(_RULES))
    for path, rules in _RULES.items():
        old = found.get(path, b"")
        if missing := [rule for rule in rules if rule.encode() not in old.splitlines()]:
            # Ours go first, so that the user's own rules overrule them.
            tree.swap(home, path, found.get(path), "\n".join([*missing, ""]).encode() + old)


def init_repository(home: Home) -> None:
    """Make the home a repository of its own, and commit what it holds."""
    from agentlife.sync.git_sync import Sync

    with home.locked():
        if not is_repository(home):
            Git(home)("init", "--quiet")
        Sync(home).commit()
