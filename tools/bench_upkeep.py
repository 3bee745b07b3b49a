"""Times fading, summaries and the audit in a large invented home, in CPU milliseconds and without a model."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import click
from homes import LAST_DAY, make_home

from agentlife import Agent


def row(name: str, work: Callable[[], object], times: int = 1) -> None:
    spent = []
    for _ in range(times):
        start = time.process_time()
        work()
        spent.append((time.process_time() - start) * 1000)
    print(f"| {name} | {sorted(spent)[int(0.95 * times)]:.1f}{' (p95)' if times > 1 else ''} |", flush=True)


def measure(home: Path, lines: int) -> None:
    writer, now = make_home(home, lines), datetime.fromisoformat(f"{LAST_DAY}T20:00+08:00")
    texts = [writer.line() for _ in range(lines)]
    with Agent.open(home, now=lambda: now) as agent:
        for feature in ("mood", "goals", "diary", "backup"):  # They would share each tick.
            agent.set(f"{feature}.enabled", False)
        row(f"mask {lines:,} lines", lambda: [agent.home.mask(text) for text in texts])
        name = next(memory.id for memory in agent.memories() if memory.day)
        row("first tick", agent.tick)
        agent.tick()
        row("idle tick", agent.tick, 40)
        row("list a week's changes, of every stamped line", lambda: agent.browse.changes(now.date()))
        row("why", lambda: agent.why(name))
        now += timedelta(days=30)
        row("tick on the day that every stamped line fades", agent.tick)
        agent.prompt(writer.question())
        row(
            "observe, with faded lines to revive",
            lambda: agent.observe(writer.question(), writer.line()),
            100,
        )
        row(
            "observe, and the tick that revives",
            lambda: (agent.observe(writer.question(), writer.line()), agent.tick()),
            40,
        )
    with Agent.open(home, now=lambda: now) as agent:
        agent.browse.counts()
        row("idle tick in a new process, the home once read", agent.tick)


@click.command(help=__doc__)
@click.option("--lines", default=100_000, show_default=True)
def main(lines: int) -> None:
    print("| step | ms |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= dict.fromkeys(("XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "DSH_HOME"), folder)
        os.environ["AGENTLIFE_EMBEDDINGS"] = "off"
        measure(Path(folder) / "home", lines)


if __name__ == "__main__":
    main()
