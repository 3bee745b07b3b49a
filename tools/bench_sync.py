"""Times sync, backup and merge on a generated home: python tools/bench_sync.py [LINES]"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from homes import make_home

from agentlife import Agent


def main(folder, lines):
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "DSH_HOME"):
        os.environ[name] = str(folder / name)
    os.environ["AGENTLIFE_EMBEDDINGS"] = "off"

    def timed(label, work, times=1):
        wall, cpu = time.perf_counter(), time.process_time()
        for _ in range(times):
            work()
        wall, cpu = (
            1000 * spent / times for spent in (time.perf_counter() - wall, time.process_time() - cpu)
        )
        print(f"| {label} | {wall:.1f} | {cpu:.1f} |", flush=True)

    def git(*arguments):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)

    make_home(folder / "a", lines, 1)
    print(f"| {lines:,} lines | ms | CPU ms, without git |\n|---|---|---|")
    a = Agent.open(folder / "a")
    timed("`init --git`", a.sync.init_git)
    git("clone", "--bare", "a", "remote.git")
    git("clone", "remote.git", "b")
    git("-C", "a", "remote", "add", "origin", folder / "remote.git")
    b = Agent.open(folder / "b")
    a.sync.run(), b.sync.run()
    timed("sync, nothing new", a.sync.run, 3)
    for agent, text in ((a, "Remember that I own a kayak."), (b, "Remember that I keep bees.")):
        agent.observe(text, "Noted.")
    timed("sync, one exchange to send", a.sync.run)
    timed("sync, an exchange on each side", b.sync.run)
    timed("backup", lambda: a.sync.backup(folder / "backup.zip"))
    timed("`merge` of the other home", lambda: a.sync.merge(folder / "b"))
    a.tick()
    timed("idle tick, with sync, copies and backup", a.tick, 100)
    shutil.copy(folder / "b/inbox.md", folder / "a/inbox-NSConflict-1.md")
    a.browse.counts()  # Reading the copy is not timed.
    timed("a tick that folds a copy of the inbox", a.tick)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 100_000)
