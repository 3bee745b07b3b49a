"""Times the commands, with their peak memory, in a home that is one paragraph of nearly the largest size read.

python tools/bench_long_line.py [MEGABYTES ...]
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from homes import Writer

NEEDLE = "The spare key is under the zinc bucket."


def write_home(home: Path, megabytes: float) -> None:
    writer, size = Writer(1), 0
    (home / "topics").mkdir(parents=True)
    (home / "format.json").write_text('{"format": 1}')
    with (home / "topics/long.md").open("wb") as file:
        while size < megabytes * 2**20:
            size += file.write(f"{writer.line()} ".encode())
        file.write(f"{NEEDLE} {writer.line()}\n".encode())


def measure(home: Path, *words: str) -> str:
    start = time.perf_counter()
    with (home.parent / "output").open("w+b") as output:
        child = subprocess.Popen([sys.executable, "-m", "agentlife", *words, "--home", home], stdout=output)
        usage, seconds = os.wait4(child.pid, 0)[2], time.perf_counter() - start
        output.seek(max(0, output.tell() - 5000))
        found = "" if NEEDLE.encode() in output.read() else ", not found"
    return f"{seconds:.1f} s, {usage.ru_maxrss // 1024} MB{found}"


if __name__ == "__main__":
    print("| | `prompt`, no cache | `prompt` | `recall` |\n|---|---|---|---|")
    for megabytes in list(map(float, sys.argv[1:])) or [4, 31.9]:
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {name: f"{folder}/{name}" for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME")}
            write_home(home := Path(folder, "home"), megabytes)
            figures = [measure(home, job, "Where is my spare key?") for job in ("prompt", "prompt", "recall")]
        print(f"| {megabytes:g} MB |", " | ".join(figures), "|")
