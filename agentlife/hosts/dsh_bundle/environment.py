"""Finds an installed agentlife, or else installs the bundle's source in a private environment, and runs `prepare`.

Any Python may run this file, so it imports only the standard library.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
import subprocess
import sys
import tomllib
import venv
from contextlib import closing
from pathlib import Path

PYTHON = "python.exe" if os.name == "nt" else "python"
LOCK_SECONDS = 3600


def succeeds(*command: str | Path) -> bool:
    print(">", *command, flush=True)
    try:
        return subprocess.call(command, env=os.environ | {"PYTHONUTF8": "1"}) == 0
    except OSError as error:
        print(error, flush=True)
        return False


def installed_pythons() -> list[Path]:
    """Return the Pythons that may have agentlife: the one beside its command, and this one."""
    command = shutil.which("agentlife")
    return [*([Path(command).resolve().with_name(PYTHON)] if command else []), Path(sys.executable)]


def install(source: Path, python: Path) -> bool:
    if uv := shutil.which("uv"):
        return succeeds(uv, "pip", "install", "--python", python, "--reinstall-package", "agentlife", source)
    return succeeds(python, "-m", "ensurepip") and succeeds(python, "-m", "pip", "install", source)


def set_up(source: Path, folder: Path, digest: str) -> bool:
    version = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    os.environ["DSH_HOME"] = str(folder.parent)
    prepare = ["-P", "-m", "agentlife.hosts.dsh_bundle.prepare", version, digest]
    environment = folder / "env"
    python = environment / ("Scripts" if os.name == "nt" else "bin") / PYTHON
    stamp = environment / "source-digest.txt"  # Written last, so an environment without it is unfinished.
    if not (stamp.exists() and succeeds(python, "-c", "")):
        if any(succeeds(other, *prepare) for other in installed_pythons()):
            return True
        venv.create(environment, clear=True, symlinks=os.name != "nt")
    if not stamp.exists() or stamp.read_text() != digest:
        if not install(source, python):
            return False
        stamp.write_text(digest)
    return succeeds(python, *prepare)


def main(source: str, folder: str, digest: str) -> None:
    # Two profiles may start at once. SQLite has the standard library's only lock for every system.
    with closing(sqlite3.connect(Path(folder, "lock"), timeout=LOCK_SECONDS)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        sys.exit(not set_up(Path(source), Path(folder), digest))


if __name__ == "__main__":
    main(*sys.argv[1:])
