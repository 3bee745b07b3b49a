"""Plays stories into homes, and measures whether the right thing then reaches the model.

    python tools/bench_stories.py play HOMES STORY.json ... [--url URL] [--embeddings FOLDER] [--notes FILE]
    python tools/bench_stories.py probe HOMES STORY.json ... [--embeddings FOLDER] [--misses]

A story has `exchanges` (id, time, session, user, reply, maybe project and steps) and `probes` (message, maybe project,
before, the patterns wanted, outdated and banned, and the ids of exchanges that it needs). Its folder names its set.
Stories are played side by side, with a tick 45 minutes after each conversation and one on each of three more days.
Each probe is asked in a new conversation, after a greeting. `--notes` starts each home with a file's lines as memories.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from itertools import chain, groupby, repeat
from pathlib import Path
from statistics import mean

import held_out
from conversations import share_found

from agentlife import Agent
from agentlife.text.ids import derived_id, text_id
from agentlife.text.strings import has_chinese

SMALL_BUDGET = 600


class Story:
    def __init__(self, file: Path, options: argparse.Namespace) -> None:
        self.data, self.options, self.set = json.loads(file.read_bytes()), options, file.parent.name
        self.folder = (options.homes / self.set / file.stem).absolute()
        self.exchanges = self.data["exchanges"]
        self.is_chinese = has_chinese(self.data["probes"][0]["message"])
        times = [time_of(exchange) for exchange in self.exchanges] or [datetime(2026, 3, 2, 10).astimezone()]
        self.start, self.now = times[0], times[-1] + timedelta(days=3, minutes=45)

    def open(self, folder: Path) -> Agent:
        for name in ("XDG_STATE_HOME", "DSH_HOME"):
            os.environ[name] = str(folder / name.lower())
        os.environ["XDG_CACHE_HOME"] = str(
            self.options.homes.absolute() / "cache"
        )  # One conversion serves all.
        os.environ["AGENTLIFE_EMBEDDINGS"] = self.options.embeddings
        agent = Agent.open(folder / "home", now=lambda: self.now)
        agent.warm(cwd=folder)
        return agent

    def id_of(self, name: str) -> str:
        """Return the home's id for one of the story's: a note, a user's turn such as e4, or its reply e4r."""
        if name in self.data.get("notes", {}):
            return text_id(self.data["notes"][name])
        return derived_id(name.removesuffix("r"), "assistant" if name.endswith("r") else "user")

    def cwd(self, item: dict) -> Path:
        if (project := item.get("project")) and not (self.folder / project).exists():
            subprocess.run(["git", "init", "-q", self.folder / project], check=True)
        return self.folder / (project or "")


def time_of(exchange: dict) -> datetime:
    return datetime.fromisoformat(exchange["time"]).astimezone()


def play(file: Path, options: argparse.Namespace) -> dict[str, list[float]]:
    story = Story(file, options)
    shutil.rmtree(story.folder, ignore_errors=True)
    story.now = story.start
    with story.open(story.folder) as agent:
        agent.set("language", "zh" if story.is_chinese else "en")
        agent.set("diary.enabled", options.diary)
        agent.set("model.timeout", 3600)
        agent.set("model.url", options.url)
        notes = options.notes.read_text("utf-8").splitlines() if options.notes else []
        if notes := notes + list(story.data.get("notes", {}).values()):
            (agent.home.root / "topics").mkdir(exist_ok=True)
            (agent.home.root / "topics/notes.md").write_text("".join(f"- {n}\n" for n in notes), "utf-8")
        for session, exchanges in groupby(story.exchanges, key=lambda exchange: exchange["session"]):
            for exchange in exchanges:
                story.now = time_of(exchange)
                said, steps = (exchange["user"], exchange["reply"]), exchange.get("steps", [])
                agent.observe(
                    *said, session=session, cwd=story.cwd(exchange), source=exchange["id"], steps=steps
                )
            story.now += timedelta(minutes=45)
            agent.tick()
        for _ in range(3):
            story.now += timedelta(days=1)
            agent.tick()
        reflection = agent.status()["reflection"]
        return {
            "memories": [len(agent.memories(all_projects=True)) - len(notes)],
            "refused": [reflection["operations_refused"]],
            "tokens per 100 turns": [reflection["tokens_per_100_turns"] or 0],
        }


def share_needed(agent: Agent, story: Story, probe: dict, ids: Iterable[str]) -> float:
    """Return the share of a probe's needs that these lines are, or were made from."""
    found = set()
    for name in filter(re.compile("[0-9a-f]{12}").fullmatch, ids):
        why = agent.why(name, cwd=story.cwd(probe))
        found |= {name, *(source.id for source in why.sources if why.kind not in ("summary", "turn"))}
    return mean(story.id_of(name) in found for name in probe["needs"])


def stands_for(agent: Agent, story: Story, probe: dict, prompts: list) -> bool:
    """Return whether a line that was sent is one of the needed turns, or a memory that was made from one."""
    sent = (choice.id for prompt in prompts for choice in prompt.choices if choice.included)
    return share_needed(agent, story, probe, sent) > 0


def bm25_recalls(story: Story) -> list[float]:
    """Return plain BM25's recall@10 for each probe, over the story's notes and turns."""
    from peers import bm25

    lines = dict(story.data.get("notes", {}))
    for exchange in story.exchanges:
        lines |= {exchange["id"]: exchange["user"], f"{exchange['id']}r": exchange["reply"]}
    names, search = list(lines), bm25(list(lines.values()))
    return [
        100 * share_found(probe["needs"], [names[at] for at in search(query_of(probe), 10)])
        for probe in story.data["probes"]
        if probe.get("needs")
    ]


def query_of(probe: dict) -> str:
    return "\n".join([*chain(*probe.get("before", [])), probe["message"]])


def probe_story(file: Path, options: argparse.Namespace) -> dict[str, list[float]]:
    story, figures = Story(file, options), defaultdict(list)
    held_out.use(options.held_out, story.set)
    greeting = "你好" if story.is_chinese else "Hello!"
    with story.open(story.folder) as agent:

        def ask(messages: list[str], cwd: Path, budget: int | None = None) -> list:
            session = os.urandom(6).hex()
            return [agent.prompt(text, session=session, cwd=cwd, budget=budget) for text in messages]

        for probe in story.data["probes"]:
            before, cwd = [user for user, _ in probe.get("before", [])], story.cwd(probe)
            whole = ask([greeting, *before, probe["message"]], cwd)
            small = ask([probe["message"]], cwd, SMALL_BUDGET)
            lines = [line for prompt in whole for line in prompt.block.splitlines()]
            figures["characters sent"].append(sum(len(prompt.block) for prompt in whole))
            wanted, found = probe.get("wanted") or "(?!)", {}
            for name, prompts in (("sent", whole), ("sent in 600", small)):
                if probe.get("wanted"):
                    found[name] = any(re.search(wanted, prompt.block, re.I) for prompt in prompts)
                elif probe.get("needs"):
                    found[name] = stands_for(agent, story, probe, prompts)
            if probe.get("needs"):
                hits = (hit.id for hit in agent.recall(query_of(probe), 10, cwd=cwd))
                figures["recall@10"].append(100 * share_needed(agent, story, probe, hits))
            if outdated := "|".join(probe.get("outdated", [])):
                stale = [x for x in lines if re.search(outdated, x, re.I) and not re.search(wanted, x, re.I)]
                found["stale"] = stale
            if banned := "|".join(probe.get("banned", [])):
                found["banned"] = [line for line in lines if re.search(banned, line, re.I)]
            for name, result in found.items():
                figures[name].append(100 * bool(result))
                if options.categories and name == "sent" and "before" not in probe:
                    figures[f"sent, {probe['category']}"].append(100 * bool(result))
                if options.misses and bool(result) != name.startswith("sent"):
                    print(
                        f"{file.stem}, {name}: {probe['message'][:200]} [{probe.get('wanted')}] {result or ''}"
                    )
        for message in options.unrelated.read_text("utf-8").splitlines():
            block = ask([greeting, message], story.cwd(story.data["probes"][0]))[1].block
            figures["unrelated adds nothing"].append(100 * (not block))
            if options.misses and block:
                print(f"{file.stem}, unrelated: {message} {block.splitlines()[1:-1]}")
    if options.bm25 and "recall@10" in figures:
        figures["recall@10 of bm25s"] = bm25_recalls(story)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["play", "probe"])
    parser.add_argument("homes", type=Path)
    parser.add_argument("stories", type=Path, nargs="+")
    parser.add_argument("--url", default="", help="the language model's endpoint; without it, rules alone")
    parser.add_argument("--embeddings", default="off")
    parser.add_argument("--notes", type=Path)
    parser.add_argument("--diary", action="store_true", help="also write the diary, which takes more calls")
    parser.add_argument("--unrelated", type=Path, default=Path(__file__).with_name("unrelated.txt"))
    parser.add_argument("--categories", action="store_true", help="also give `sent` for each category")
    parser.add_argument("--bm25", action="store_true", help="also give the recall of plain BM25")
    parser.add_argument("--misses", action="store_true", help="print each probe that goes wrong")
    parser.add_argument("--held-out", type=Path, help="use the weights in this file, from the fitting tools")
    options = parser.parse_args()
    work, workers = (play, len(options.stories)) if options.job == "play" else (probe_story, None)
    by_set: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ProcessPoolExecutor(workers) as pool:
        for file, figures in zip(
            options.stories, pool.map(work, options.stories, repeat(options)), strict=True
        ):
            for name, values in figures.items():
                by_set[file.parent.name][name] += values
    for name, figures in by_set.items():
        print(
            f"{name}: "
            + ", ".join(f"{key} {mean(v):.1f} (of {len(v)})" for key, v in sorted(figures.items()))
        )


if __name__ == "__main__":
    main()
