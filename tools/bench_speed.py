"""Times the public Agent beside its peers on generated homes.

python tools/bench_speed.py [LINES ...] [--log-share 0.5] [--seed 11] [--older CHECKOUT]

$AGENTLIFE_EMBEDDINGS names the model's folder. Every memory has its cues. Peers get the same lines and questions,
without the cues, and check no file for edits.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from homes import add_cues, make_home
from peers import peers

from agentlife import Agent

NOW = "2026-11-03T14:05+08:00"
ITEM = re.compile(r"^- (?:\d\d:\d\d \w+: )?(.*?)(?: <!--.*)?$", re.MULTILINE)
FIRST_PROMPT = "import sys; from agentlife import Agent; Agent.open(sys.argv[1]).prompt(sys.argv[2])"


def times(
    work: Callable[[int], object], rounds: int, before: Callable[[int], object] = lambda _: None
) -> list[float]:
    taken = []
    for number in range(rounds):
        before(number)
        start = time.perf_counter()
        work(number)
        taken.append((time.perf_counter() - start) * 1000)
    return taken


def spread(taken: list[float]) -> str:
    return f"{statistics.median(taken):.1f} / {statistics.quantiles(taken, n=20)[-1]:.1f} ms"


def process(*arguments: object, rounds: int) -> str:
    command = [sys.executable, *map(str, arguments)]
    taken = times(lambda _: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), rounds)
    return f"{statistics.median(taken) / 1000:.2f} s"


def cold_starts(home: Path, question: str, older: Path | None) -> dict[str, str]:
    """Time the start of a copy of the home with no cache, taking turns with an older release."""
    checkouts = {"start to first prompt, no cache": Path(__file__).parent.parent}
    checkouts |= {f"the same in `{older.name}`": older} if older else {}
    taken: dict[str, list[float]] = {name: [] for name in checkouts}
    for number in range(3):
        for at, (name, checkout) in enumerate(checkouts.items()):
            copy = shutil.copytree(home, home.with_name(f"{home.name}-{number}-{at}"))
            command = [sys.executable, "-c", FIRST_PROMPT, copy, question]
            start = time.perf_counter()
            subprocess.run(command, check=True, cwd=checkout)
            taken[name].append(time.perf_counter() - start)
            shutil.rmtree(copy)
    return {name: f"{statistics.median(seconds):.2f} s" for name, seconds in taken.items()}


def measure(home: Path, lines: int, options: argparse.Namespace) -> dict[str, str]:
    writer = make_home(home, lines, options.seed, options.log_share)
    questions = [writer.question() for _ in range(300)]
    texts = [text for path in sorted(home.rglob("*.md")) for text in ITEM.findall(path.read_text("utf-8"))]
    add_cues(home, writer)
    row = cold_starts(home, questions[0], options.older)
    with Agent.open(home, now=lambda: datetime.fromisoformat(NOW)) as agent:
        row["vectors"] = "on" if agent.warm() else "off"
    row["start to first prompt, with the cache"] = process("-c", FIRST_PROMPT, home, questions[0], rounds=5)
    row["`agentlife recall`, whole process"] = process(
        "-m", "agentlife", "recall", questions[1], "--home", home, rounds=5
    )
    with Agent.open(home, now=lambda: datetime.fromisoformat(NOW)) as agent:
        agent.warm()
        agent.prompt("hello")
        topics = sorted((home / "topics").iterdir())

        def edit(number: int) -> None:
            with topics[number * 7 % len(topics)].open("a", encoding="utf-8") as file:
                file.write(f"- {writer.line()}\n")

        def prompt(number: int) -> object:
            return agent.prompt(questions[number], session=f"s{number // 30}")

        def observe(number: int) -> None:
            said = f"I love {writer.english[5000 + number]}." if number % 4 == 0 else writer.line()
            agent.observe(said, writer.line(), session="talk")

        row["`recall`, p50 / p95"] = spread(times(lambda n: agent.recall(questions[n]), 300))
        row["`prompt`"] = spread(times(prompt, 300))
        row["`prompt` right after an edit"] = spread(times(lambda n: prompt(n + 1), 60, edit))
        row["`observe`"] = spread(times(observe, 200))
        row["`prompt` right after `observe`"] = spread(times(lambda n: prompt(n + 100), 100, observe))
        row |= peer_times(texts, questions)
    return row


def peer_times(lines: list[str], questions: list[str]) -> dict[str, str]:
    model = Path(os.environ.get("AGENTLIFE_EMBEDDINGS", "off"))
    row = {}
    for name, build in peers(model if model.is_dir() else None).items():
        if "method" not in name:  # The predecessors scan every line, for hundreds of milliseconds.
            search = build(lines)
            row[f"peer: {name}"] = spread(
                times(lambda n, search=search: search(questions[n], 10), len(questions))
            )
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", nargs="*", type=int, default=[1000, 100_000])
    parser.add_argument("--log-share", type=float, default=0.5, help="the share of files that are past logs")
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--older", type=Path, help="a checkout of another release, to time its start too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {name: f"{folder}/{name}" for name in ("XDG_STATE_HOME", "XDG_DATA_HOME", "DSH_HOME")}
        columns = [measure(Path(folder, str(n)), n, options) for n in options.lines]
    print("| |", " | ".join(f"{lines:,} lines" for lines in options.lines), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns), "|")


if __name__ == "__main__":
    main()
