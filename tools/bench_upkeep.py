"""Times fading, summaries and the audit in a large invented home, in CPU milliseconds and without a model."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import click
from homes import LAST_DAY, make_home

from agentlife import Agent
from agentlife.system.folders import cache_folder, state_folder
from agentlife.text.masking import mask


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
    row(f"mask {lines:,} lines", lambda: [mask(text) for text in texts])
    with Agent.open(home, now=lambda: now) as agent:
        upkeep = agent.space().upkeep
        name = next(memory.id for memory in agent.memories() if memory.day)
        row("first tick", upkeep.tick)
        upkeep.tick()
        row("idle tick", upkeep.tick, 40)
        row("list a week's changes, of every stamped line", lambda: upkeep.audit().events(now.date(), None))
        row("why", lambda: upkeep.why(name))
        now += timedelta(days=30)
        row("tick on the day that every stamped line fades", upkeep.tick)
        agent.prompt(writer.question())
        row(
            "observe, with faded lines to revive",
            lambda: agent.observe(writer.question(), writer.line()),
            100,
        )
        row(
            "observe, and the tick that revives",
            lambda: (agent.observe(writer.question(), writer.line()), upkeep.tick()),
            40,
        )
    with Agent.open(home, now=lambda: now) as agent:
        row("idle tick in a new process, the home once read", agent.space().upkeep.tick)


@click.command(help=__doc__)
@click.option("--lines", default=100_000, show_default=True)
def main(lines: int) -> None:
    os.environ["AGENTLIFE_EMBEDDINGS"] = "off"
    print("| step | ms |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        try:
            measure(home := Path(folder) / "home", lines)
        finally:
            for leftover in (state_folder(home), cache_folder(home)):
                shutil.rmtree(leftover, ignore_errors=True)


if __name__ == "__main__":
    main()
