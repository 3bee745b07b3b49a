"""Times each command as a whole process, with its peak memory, and each tool in a running agent. POSIX only.

python tools/bench_commands.py [LINES ...] [--seed 23]
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from homes import make_home

NOW = "2026-11-03T14:05+08:00"


def run(home: Path, *words: object, given: str = "", rounds: int = 1) -> str:
    taken, peak = [], 0
    for _ in range(rounds):
        start = time.perf_counter()
        command = [sys.executable, "-m", "agentlife", *map(str, words), "--home", str(home), "--now", NOW]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=home.parent
        ) as process:
            process.stdin.write(given.encode())
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
        taken.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss)
        if status and words[0] != "doctor":
            sys.exit(f"{words} failed")
    return f"{statistics.median(taken):.2f} s, {peak // 1024} MB"


def tool_times(home: str, question: str) -> None:
    """Runs in a process of its own, since a child's peak memory starts at its parent's."""
    from agentlife import Agent

    calls = {
        "remember": lambda n: {"text": f"Owns quokka{n}."},
        "recall": lambda n: {"query": question},
        "memory_read": lambda n: {"id": f"Owns quokka{n}."},
        "memory_list": lambda n: {},
        "forget": lambda n: {"target": f"Owns quokka{n}."},
        "how_i_feel": lambda n: {},
        "feel": lambda n: {"note": f"calm {n}"},
        "goal": lambda n: {"action": "list"},
        "life_status": lambda n: {},
        "life_days": lambda n: {},
    }
    row = {}
    with Agent.open(home, now=lambda: datetime.fromisoformat(NOW)) as agent:
        agent.warm()
        for name, arguments in calls.items():
            taken = []
            for number in range(5):
                start = time.perf_counter()
                agent.tools.call(name, arguments(number), session="s")
                taken.append(time.perf_counter() - start)
            row[f"tool `{name}`"] = f"{statistics.median(taken) * 1000:.0f} ms"
    print(json.dumps(row))


def measure(folder: Path, lines: int, seed: int) -> dict[str, str]:
    home = folder / "home"
    writer = make_home(home, lines, seed)
    question, row = writer.question(), {}
    turns = (
        {
            "id": n,
            "time": f"2026-10-{1 + n // 100:02}T09:00",
            "speaker": ("user", "assistant")[n % 2],
            "text": writer.line(),
        }
        for n in range(1000)
    )
    (folder / "chat.jsonl").write_text("\n".join(map(json.dumps, turns)))

    def event(name: str) -> str:
        fields = {"prompt": question} if name == "UserPromptSubmit" else {"last_assistant_message": "Noted."}
        return json.dumps({"hook_event_name": name, "session_id": "s", "cwd": str(folder)} | fields)

    def step(name: str, *words: object, given: str = "", rounds: int = 1) -> None:
        row[name] = run(home, *(words or [name.strip("`")]), given=given, rounds=rounds)

    step("`recall`, no cache", "recall", question)
    step("`recall`", "recall", question, rounds=5)
    step("`prompt`", "prompt", question, rounds=5)
    for _ in range(2):  # The first round also writes the caches that a turn needs.
        step("`hook`, before a reply", "hook", given=event("UserPromptSubmit"))
        step("`hook`, after it", "hook", given=event("Stop"))
    step("`remember`", "remember", "Plays the oboe.")
    for name in ("pin", "why", "forget", "restore"):
        step(f"`{name}`", name, "Plays the oboe.")
    for name in ("list", "status", "doctor", "diff", "persona", "mood", "diary", "days", "tidy"):
        step(f"`{name}`", rounds=3 if lines < 10_000 else 1)
    code = f"import bench_commands as b; b.tool_times({str(home)!r}, {question!r})"
    row |= json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent))
    step("`tick`, the first: summarises every day", "tick")
    step("`tick`, idle", "tick", rounds=3)
    step("`backup`")
    step("`export`", "export", folder / "export.zip")
    subprocess.run(["git", "init", "-q", "--bare", folder / "remote"], check=True)
    step("`init --git`", "init", "--git")
    subprocess.run(["git", "remote", "add", "origin", folder / "remote"], cwd=home, check=True)
    step("`sync`, the first", "sync")
    run(home, "remember", "Owns a kayak.")
    step("`sync`, one change", "sync")
    step("`import chat`, 1,000 turns", "import", "chat", folder / "chat.jsonl")
    step("`forget --purge`", "forget", "Plays the oboe.", "--purge")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", nargs="*", type=int, default=[100, 100_000])
    parser.add_argument("--seed", type=int, default=23)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {name: f"{folder}/{name}" for name in ("XDG_STATE_HOME", "XDG_DATA_HOME", "DSH_HOME")}
        columns = [measure(Path(folder, str(lines)), lines, options.seed) for lines in options.lines]
    print("| |", " | ".join(f"{lines:,} lines" for lines in options.lines), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")


if __name__ == "__main__":
    main()
