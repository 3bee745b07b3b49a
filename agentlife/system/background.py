"""Starting a process that goes on after this one has ended."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path


def start_module(module: str, *arguments: str | Path) -> subprocess.Popen[bytes]:
    """Run a Python module with no window and none of this process's streams."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
