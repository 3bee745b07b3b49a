"""Times what forgotten lines cost in a large invented home: `python tools/bench_trash.py [--lines 100000]`."""

from __future__ import annotations

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import click
from homes import LAST_DAY, make_home

from agentlife import Agent

NOW = datetime.fromisoformat(f"{LAST_DAY}T20:00+08:00")
LATER = NOW + timedelta(minutes=5)
FORGOTTEN = 2000


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def forget_by_request(home: Path, count: int) -> None:
    with Agent.open(home, now=lambda: NOW) as agent:
        chosen = random.Random(1).sample([memory.id for memory in agent.memories()], count)
        spent = [milliseconds(partial(agent.forget, name)) for name in chosen]
        assert len(agent.trash()) >= count
    first, last = statistics.median(spent[:100]), statistics.median(spent[-100:])
    print(f"`forget`, median of the first and of the last 100 of {count:,}: {first:.0f} and {last:.0f} ms")


def delete_by_hand(home: Path, count: int) -> None:
    """Cut 20 stamped lines from each of some files, and time what the agent then does about it."""
    now = NOW
    with Agent.open(home, now=lambda: now) as agent:
        agent.tick()
        agent.prompt("hello")
        stamped = [path for path in sorted(home.glob("topics/*.md")) if b"<!--" in path.read_bytes()]
        for path in stamped[: count // 20]:
            path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[20:]))
        spent = milliseconds(partial(agent.prompt, "hello again"))
        now = LATER
        spent += milliseconds(agent.tick)
        assert len(agent.trash()) == count
    print(f"{count:,} lines deleted by hand, the next prompt and tick: {spent:.0f} ms")


def prompt_as_process(home: Path, question: str) -> None:
    command = [
        sys.executable,
        "-m",
        "agentlife",
        "prompt",
        question,
        "--home",
        home,
        "--now",
        LATER.isoformat(),
    ]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def compare_prompts(homes: list[Path], questions: list[str]) -> None:
    """The homes take turns, so that a busy moment of the machine falls on all of them."""
    with ExitStack() as stack:
        agents = [stack.enter_context(Agent.open(home, now=lambda: LATER)) for home in homes]
        for agent in agents:
            agent.tick()
        row("in a running agent", [[milliseconds(partial(a.prompt, q)) for a in agents] for q in questions])
    spent = [[milliseconds(partial(prompt_as_process, home, q)) for home in homes] for q in questions[:15]]
    row("as a whole process", spent)


def row(name: str, rounds: list[list[float]]) -> None:
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print(f"| {name} |", " | ".join(f"{ms:.2f} ms ({ms / medians[0] - 1:+.1%})" for ms in medians), "|")


@click.command(help=__doc__)
@click.option("--lines", default=100_000, show_default=True)
@click.option("--seed", default=5, show_default=True)
def main(lines: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= dict.fromkeys(("XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "DSH_HOME"), folder)
        os.environ["AGENTLIFE_EMBEDDINGS"] = "off"
        writer = make_home(whole := Path(folder, "whole"), lines, seed)
        asked, few, many = (shutil.copytree(whole, Path(folder, name)) for name in ("asked", "few", "many"))
        forget_by_request(asked, FORGOTTEN)
        delete_by_hand(few, FORGOTTEN // 10)
        delete_by_hand(many, FORGOTTEN)
        print(f"\n| median prompt | nothing forgotten | {FORGOTTEN:,} by request | {FORGOTTEN:,} by hand |")
        print("|---|---|---|---|")
        compare_prompts([whole, asked, many], [writer.question() for _ in range(1000)])


if __name__ == "__main__":
    main()
