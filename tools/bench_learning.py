"""Score what is learned with no model: `python tools/bench_learning.py [CASES.jsonl ...]`.

Each line is `{"kind", "say", "has", "lacks"}`. The messages in `say` are observed in an empty home. Each text
in `has` must then occur in a value of that key of the profile, and none in `lacks` may; an empty text in
`lacks` means no value at all. The key `instruction` stands for the instructions that were learned.
With `"repo": true` the messages are said inside a git repository.
"""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from agentlife import Agent

SHIPPED = sorted((Path(__file__).parent.parent / "tests" / "memory").glob("*.jsonl"))
NOW = datetime.fromisoformat("2026-11-05T10:00+08:00")


def learned(case: dict[str, Any], home: Path) -> dict[str, list[str]]:
    cwd = home.parent / "shop"
    (cwd / ".git" if case.get("repo") else cwd).mkdir(parents=True)
    with Agent.open(home, now=lambda: NOW) as agent:
        for message in case["say"]:
            agent.observe(message, "OK.", session="s", cwd=cwd)
        instructions = [memory.text for memory in agent.memories(cwd=cwd) if memory.kind == "instruction"]
        profile = agent.profile(cwd=cwd)
    for leftover in (agent.home.state_folder, agent.home.cache_folder):
        shutil.rmtree(leftover, ignore_errors=True)
    return profile | {"instruction": instructions}


def is_right(case: dict[str, Any], profile: dict[str, list[str]]) -> bool:
    def occurrences(side: str) -> list[bool]:
        return [
            any(text.casefold() in value.casefold() for value in profile.get(key, []))
            for key, texts in case.get(side, {}).items()
            for text in ([texts] if isinstance(texts, str) else texts)
        ]

    return all(occurrences("has")) and not any(occurrences("lacks"))


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--misses", is_flag=True, help="List the cases that came out wrong.")
def main(files: tuple[Path, ...], misses: bool) -> None:
    os.environ["AGENTLIFE_EMBEDDINGS"] = "off"
    print("| cases | facts right | corrections right | traps taken |\n|---|---|---|---|")
    for file in files or SHIPPED:
        total: Counter[str] = Counter()
        right: Counter[str] = Counter()
        for case in map(json.loads, filter(str.strip, file.read_text("utf-8-sig").split("\n"))):
            with tempfile.TemporaryDirectory() as folder:
                profile = learned(case, Path(folder) / "home")
            total[case["kind"]] += 1
            right[case["kind"]] += is_right(case, profile)
            if misses and not is_right(case, profile):
                click.echo(
                    f"{case['kind']} {case['say']} { ({k: v for k, v in profile.items() if v}) }", err=True
                )
        right["trap"] = total["trap"] - right["trap"]
        cells = (
            f"{right[k]}/{total[k]} ({right[k] / (total[k] or 1):.1%})"
            for k in ("fact", "correction", "trap")
        )
        print(f"| {file.name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
