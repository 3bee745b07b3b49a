"""What identifies a git repository. It is read from the files, as starting git costs more than a whole prompt."""

from __future__ import annotations

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from agentlife.store.layout import file_name, folded
from agentlife.text.ids import derived_id

_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE)
# "https://user@host:port/path" or "user@host:path". One letter before a colon is a Windows drive.
_ADDRESS = re.compile(r"(?:\w[\w+]*://(?:.*@)?([^/:@]+)(?::\d*)?/|(?:[^/@]*@)?([^/\\:]{2,}):(?!//))([^?]+)")
# What GitHub, GitLab, Azure DevOps and Bitbucket Server add for SSH alone or for HTTPS alone.
_ROUTE = re.compile(r"^(?:ssh|altssh|www)\.|/(?:v3|_git|scm)(?=/)")
_LONGEST_CHAIN = 3
"""How far a local clone of a local clone is followed."""
_GIT_SECONDS = 0.5
_HASH_LENGTH = 12


class Repository(Struct, frozen=True):
    """What the files of one git checkout say about which repository it is."""

    folder: Path
    """Its main checkout, which for a worktree is elsewhere."""
    checkout: str
    """Stays the same while this copy of it exists, also if it is moved. Its worktrees share it."""
    name: str
    """The last part of its remote, or else of its folder."""
    owner: str
    """What tells it from a namesake: the part before that name."""
    remote: str = ""
    """As `host/path`, however it is reached. For a clone of a local repository, that one's remote or checkout."""


def project_name(name: str) -> str:
    """Return a name in the form that it has as a project, which is also its file's name."""
    return folded(file_name(name))


def read_repository(root: Path, chain: int = _LONGEST_CHAIN) -> Repository:
    """Describe the repository whose `.git` lies in this folder."""
    git = root / ".git"
    folder = root
    url = ""
    with suppress(OSError, ValueError):
        if git.is_file():  # A worktree or a submodule.
            git = root / git.read_text("utf-8").removeprefix("gitdir:").strip()
            if (git / "commondir").exists():
                git = (git / (git / "commondir").read_text("utf-8").strip()).resolve()
                folder = git.parent if git.name.startswith(".") else git
        remotes = dict(_REMOTE.findall((git / "config").read_text("utf-8")))
        url = (remotes.get("origin") or next(iter(remotes.values()), "")).strip()
    path = (url or str(folder)).rstrip("/\\").removesuffix(".git").rstrip("/\\")
    *_, owner, name = "", *re.split(r"[/:\\]+", path)
    remote = _normal_remote(url, folder, chain) if url else ""
    return Repository(
        folder, checkout=_checkout_id(git), name=project_name(name), owner=project_name(owner), remote=remote
    )


def _normal_remote(url: str, folder: Path, chain: int) -> str:
    """Return the value of `Repository.remote` for a remote's address."""
    if address := _ADDRESS.match(url):
        return _ROUTE.sub(
            "", folded(f"{address[1] or address[2]}/{address[3].strip('/').removesuffix('.git')}")
        )
    source = Path(os.path.realpath(folder / url.removeprefix("file://").removesuffix("/.git")))
    if chain and os.path.exists(source / ".git"):
        original = read_repository(source, chain - 1)
        return original.remote or original.checkout
    return folded(source.as_posix().removesuffix(".git"))


def _checkout_id(git: Path) -> str:
    try:
        # Git writes this file once, and a path could later hold another repository.
        made = (git / "description").stat()
    except OSError:
        return derived_id(ascii(os.path.realpath(git)))
    return derived_id(made.st_ino, made.st_mtime_ns)


def first_commit(repository: Repository) -> str:
    """Return the start of its history, or nothing if it has none or git cannot tell at once."""
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            ["git", "-C", repository.folder, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_GIT_SECONDS,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout[:_HASH_LENGTH]
    return ""
