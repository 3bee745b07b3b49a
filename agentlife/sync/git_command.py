"""Running the user's own git, on the home's own repository and never on one that merely contains the home."""

from __future__ import annotations

import io
import os
import signal
import sys

from agentlife.errors import AgentlifeError
from agentlife.store.home import Home
from agentlife.text.strings import one_line

_VARIABLES_OF_ANOTHER_REPOSITORY = (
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
TIMEOUT = 600
"""Seconds."""
_ERROR_BYTES_READ = 4000
_ERROR_LENGTH = 300
_PLAIN_FILE_OR_ABSENT = (b"100", b"000")
"""How such a mode starts. Symlinks and submodules have others."""


class Git:
    """Runs git commands. Only with `attended`, when a person is at the terminal, may git ask for a password."""

    def __init__(self, home: Home, *, attended: bool = False) -> None:
        self.home = home
        self._attended = attended
        self.environment = {
            name: value for name, value in os.environ.items() if name not in _VARIABLES_OF_ANOTHER_REPOSITORY
        }
        self.environment |= {"GIT_LITERAL_PATHSPECS": "1"} | ({} if attended else _NO_PROMPT)

    def raw(
        self, *arguments: str, stdin: bytes = b"", may_fail: bool = False, timeout: float = TIMEOUT
    ) -> bytes:
        """Run a command and return what it printed. If it fails, raise, or with `may_fail` return no bytes."""
        # Imported here, since they are slow to load and a hook call runs no git.
        import subprocess  # noqa: PLC0415
        import tempfile  # noqa: PLC0415

        root = self.home.root
        command = ["git", f"--git-dir={root / '.git'}", f"--work-tree={root}", "-c", "core.autocrlf=false"]
        # A file, as an ssh that outlives git would keep a pipe open.
        with tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    [*command, *arguments],
                    cwd=root,
                    env=self.environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    start_new_session=not self._attended,
                    creationflags=0 if self._attended else getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except FileNotFoundError as error:
                raise AgentlifeError("sync.no_git") from error
            except OSError as error:
                raise AgentlifeError("sync.git_failed", step=arguments[0], cause=error.strerror) from error
            try:
                output = process.communicate(stdin, timeout)[0]
            except subprocess.TimeoutExpired as error:
                if sys.platform != "win32" and not self._attended:
                    os.killpg(process.pid, signal.SIGTERM)
                process.terminate()
                process.wait()
                if process.stdout:
                    process.stdout.close()
                raise AgentlifeError("sync.timed_out", step=arguments[0], seconds=timeout) from error
            if process.returncode and not may_fail:
                errors.seek(0)
                cause = one_line(self.home.mask(errors.read(_ERROR_BYTES_READ).decode(errors="replace")).text)
                raise AgentlifeError(
                    "sync.git_failed", step=arguments[0], cause=cause[:_ERROR_LENGTH].rstrip(".")
                )
        return b"" if process.returncode else output

    def __call__(self, *arguments: str, may_fail: bool = False) -> str:
        """Run a command and return what it printed, as stripped text."""
        return os.fsdecode(self.raw(*arguments, may_fail=may_fail)).strip()

    def config(self) -> dict[str, str]:
        entries = (entry.partition("\n") for entry in self("config", "--list", "-z").split("\0"))
        return {name: value for name, _, value in entries}

    def commit_at(self, name: str) -> str:
        """Return the hash of the commit that a name such as `HEAD` points to, or an empty text."""
        return self("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", may_fail=True)

    def differences(self, old: str, new: str) -> dict[str, bool]:
        """Return the paths that differ between two trees, each with whether it is a plain file wherever it exists."""
        words = self.raw("diff-tree", "-r", "-z", "--no-renames", old, new).split(b"\0")
        return {
            os.fsdecode(path): all(mode[:3] in _PLAIN_FILE_OR_ABSENT for mode in header[1:].split()[:2])
            for header, path in zip(words[:-1:2], words[1::2], strict=True)
        }

    def files(self, tree: str, paths: list[str]) -> dict[str, bytes]:
        """Return these files of a tree as they would be checked out. Missing ones are left out."""
        paths = [path for path in paths if "\n" not in path]
        if not (tree and paths):
            return {}
        wanted = b"".join(os.fsencode(f"{tree}:{path}\n") for path in paths)
        output = io.BytesIO(self.raw("cat-file", "--batch", stdin=wanted))
        found = {}
        for path in paths:
            # For each, git prints "NAME missing", or "HASH TYPE SIZE" and then the content and a newline.
            *_, kind, size = output.readline().split()
            content = b"" if size == b"missing" else output.read(int(size) + 1)
            if content and kind == b"blob":
                found[path] = content[:-1]
        attributes = self.raw(
            "check-attr", "-z", "--stdin", "filter", stdin=zero_separated(list(found))
        ).split(b"\0")
        for name, filter_name in zip(attributes[:-1:3], attributes[2::3], strict=True):
            if filter_name not in (b"unspecified", b"unset"):  # Such as git-crypt.
                found[os.fsdecode(name)] = self.raw("cat-file", "--filters", f"{tree}:{os.fsdecode(name)}")
        return found


def zero_separated(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
