"""Times reflection and work in a project, in generated homes, with a stand-in for the model that answers at once.

python tools/bench_reflection.py [LINES ...]

Half of a home's lines are logs. Every memory has its cues, and a tenth of the lines in the topics are by a model.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from bench_speed import NOW, process, times
from homes import add_cues, make_home

from agentlife import Agent, Host
from agentlife.hosting import Answer


def median(work, rounds: int, before=lambda _: None) -> str:
    return f"{statistics.median(times(work, rounds, before)):.1f} ms"


def measure_work(agent: Agent, project: Path) -> dict[str, str]:
    subprocess.run(["git", "init", "-q", project], check=True)
    error = "ImportError: cannot import name 'soft_unicode' from 'markupsafe'"
    failed = {"tool": "bash", "input": "make docs", "ok": False, "output": error}
    many = [{**failed, "input": f"make part{n}", "ok": n % 5 > 0} for n in range(500)]
    long = [{**failed, "output": "compiling one more file\n" * 430_000 + error}]

    def observe(steps):
        return lambda n: agent.observe(f"Build {n}", "Pinned it.", session="work", cwd=project, steps=steps)

    def paste(number: int) -> None:
        assert "Pinned it." in agent.prompt(error, session=f"pasted{number}", cwd=project).block

    def fail(number: int) -> None:
        assert agent.conversation(f"failed{number}").after_failure(error, cwd=project)

    return {
        "`observe` with 500 tool calls": median(observe(many), 10),
        "`observe` with an output of 10 MB": median(observe(long), 10),
        "a first `prompt` with a known error": median(paste, 20),
        "the fix after a failed call": median(fail, 20),
    }


def measure(home: Path, lines: int) -> dict[str, str]:
    writer, now = make_home(home, lines), [datetime.fromisoformat(NOW)]
    for topic in sorted(home.glob("topics/*"))[::5]:
        topic.write_text(topic.read_text("utf-8").replace("by:tool", "by:model"), "utf-8")
    said = [writer.line() for _ in range(12 * 20)]

    def answer(question) -> Answer:
        lines = (line for line in said if line in question.text.rpartition("\n\n")[2])
        added = [{"op": "add", "text": line, "quote": line, "topic": "new", "cues": ["x"]} for line in lines]
        return Answer(json.dumps([*added[:4], {"op": "summary", "text": "Talk."}]))

    def converse(number: int) -> None:
        for line in said[number * 12 :][:12]:
            agent.observe(line, writer.line(), session=f"talk{number}")

    def prompt(number: int) -> None:
        agent.prompt(writer.question(), session=f"s{number // 30}")

    with Agent.open(home, now=lambda: now[0], host=Host(complete=answer)) as agent:
        for setting in ("diary.enabled", "fading.enabled", "backup.enabled"):
            agent.set(setting, False)
        agent.warm()
        row = {"`prompt`, before there are cues": median(prompt, 200)}
        add_cues(home, writer)
        agent.tick()
        row["`prompt`"] = median(prompt, 200)
        row["`prompt`, a conversation's first"] = median(lambda n: agent.prompt("hi", session=f"f{n}"), 20)
        row["a tick that reads a dozen exchanges"] = median(lambda _: agent.tick(), 10, converse)
        row["`prompt` right after that tick"] = median(prompt, 10, lambda n: (converse(10 + n), agent.tick()))
        assert len(agent.recall(said[0], kinds="memory")) and not agent.status()["turns_waiting_for_model"]
        now[0] += timedelta(hours=1)
        row["an idle tick"] = median(lambda _: agent.tick(), 10)
        row |= measure_work(agent, home.with_name(f"project{lines}"))
    for words in (["prompt", writer.question()], ["status"], ["reflect", "--dry-run"]):
        name = words[0] if words[0] == "prompt" else " ".join(words)
        row[f"`agentlife {name}`"] = process(
            "-m", "agentlife", *words, "--home", home, "--now", NOW, rounds=3
        )
    return row


if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [100, 100_000]
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(Path(folder, str(size)), size) for size in sizes]
    print("| |", " | ".join(f"{size:,} lines" for size in sizes), "|\n|---" + "|---" * len(sizes) + "|")
    for name in rows[0]:
        print(f"| {name} |", " | ".join(row[name] for row in rows), "|")
