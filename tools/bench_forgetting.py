"""Score what goes with a forgotten fact: `python tools/bench_forgetting.py CASES.jsonl`.

Each line is `{"fact", "restatements", "innocent"}`, the last two being lists of `{"kind", "user", "reply"}`. A case has
a home of its own, in which each restatement shares a conversation with an innocent exchange. The fact is forgotten in
one copy of that home and purged in another. The restatement is the user's message, or for the kind `agent` the reply.
"""

from __future__ import annotations

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import click

from agentlife import Agent

NOW = datetime.fromisoformat("2026-11-05T10:00+08:00")


@dataclass
class Exchange:
    group: str
    kind: str
    texts: list[str]
    """The one that restates the fact, or both of an innocent exchange."""
    learned: set[str]
    """The ids of the memories that it gave."""


def talk(home: Path, case: dict[str, Any]) -> tuple[str, list[Exchange]]:
    """Fill the home. Return the fact's id, and what was said."""
    now, order, exchanges = NOW - timedelta(days=10), random.Random(case["fact"]), []
    with Agent.open(home, now=lambda: now) as agent:
        fact = agent.remember(case["fact"]).id
        for day, pair in enumerate(zip(case["restatements"], case["innocent"], strict=True)):
            for group, said in order.sample(list(zip(("restatements", "innocent"), pair, strict=True)), 2):
                now = max(now + timedelta(minutes=2), NOW - timedelta(days=9 - day))
                known = {memory.id for memory in agent.memories()} | {fact}
                agent.prompt(said["user"], session=f"day {day}")
                agent.observe(said["user"], said["reply"], session=f"day {day}")
                texts = [said["user"], said["reply"]]
                if group == "restatements":
                    texts = [texts[said["kind"] == "agent"]]
                learned = {memory.id for memory in agent.memories()} - known
                exchanges.append(Exchange(group, said["kind"], texts, learned))
        assert all(is_found(agent, text) for exchange in exchanges for text in exchange.texts), case["fact"]
    return fact, exchanges


def is_found(agent: Agent, text: str) -> bool:
    return any(hit.text == agent.home.mask(text) for hit in agent.recall(text, 50))


def score(start: Path, model: str, case: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Return what happened to each exchange, as its group, its kind and the event. Other talk has the group `other`."""
    home = Path(tempfile.mkdtemp(dir=start.parent))
    fact, exchanges = talk(shutil.copytree(start, home / "talk"), case)
    events = [(exchange.group, exchange.kind, "all") for exchange in exchanges]
    for purge in (False, True):
        with Agent.open(shutil.copytree(home / "talk", home / str(purge)), now=lambda: NOW) as agent:
            if model:
                agent.set("model.url", model)
                agent.set("model.timeout", 1800)
            gone = agent.forget(fact, purge=purge)
            assert gone.judged == bool(model), agent.status()["model"]
            current = {memory.id for memory in agent.memories()}
            files = " ".join(path.read_text("utf-8") for path in agent.home.root.rglob("*.md")).split()
            for exchange in exchanges:
                if purge:
                    stays = [" ".join(agent.home.mask(t).split()) in " ".join(files) for t in exchange.texts]
                else:
                    stays = [is_found(agent, text) for text in exchange.texts]
                    stays += [name in current for name in exchange.learned]
                # A restatement must go whole, and an innocent exchange must stay whole.
                went = not any(stays) if exchange.group == "restatements" else not all(stays)
                if went:
                    events.append((exchange.group, exchange.kind, "erased" if purge else "hidden"))
                if went != (exchange.group == "restatements"):
                    print(f"{purge=} {exchange.group}: {case['fact']} | {exchange.texts}", file=sys.stderr)
            began = str((NOW - timedelta(days=10)).date())
            events += [("other", "talk", "hidden") for passage in gone.also if passage.day < began]
    return events


@click.command(help=__doc__)
@click.argument("cases", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--talk", "chats", multiple=True, help="Earlier talk for every home, as `import chat` reads it."
)
@click.option("--model", default="", help="An OpenAI-compatible endpoint.")
def main(cases: Path, chats: tuple[str, ...], model: str) -> None:
    read = [json.loads(line) for line in cases.read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= dict.fromkeys(("XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "DSH_HOME"), folder)
        os.environ["AGENTLIFE_EMBEDDINGS"] = "off"
        start = Path(folder, "start")
        for words in [["init"], *(["import", "chat", os.path.abspath(chat)] for chat in chats)]:
            command = [sys.executable, "-m", "agentlife", *words, "--home", str(start)]
            subprocess.run(
                command, check=True, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
        with ThreadPoolExecutor(len(read) if model else 1) as pool:
            counts = Counter(
                event for events in pool.map(partial(score, start, model), read) for event in events
            )
    print("| | exchanges | hidden by `forget` | erased by `--purge` |\n|---|---|---|---|")
    for group, kind in sorted({event[:2] for event in counts}):
        figures = (str(counts[group, kind, event]) for event in ("all", "hidden", "erased"))
        print(f"| {group}: {kind} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()
