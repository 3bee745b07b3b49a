"""Times the agent's own days: catching up, idle ticks and the tools. Run: python tools/bench_life.py [LINES]"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from homes import make_home

from agentlife import Agent
from agentlife.features.web.extract import from_html

SETTINGS = """life:
  body: {enabled: true}
  reminders: {enabled: true}
  notify: {desktop: false}
  hands: {room_per_day: 99, notes_per_day: 99, passages_per_day: 99}
"""


def milliseconds(work, runs=15):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def measure(home, lines):
    make_home(home, lines, 1)
    now = datetime.now().astimezone().replace(hour=12)
    rows = {}
    with Agent.open(home, now=lambda: now) as agent:
        agent.tick()
        rows["idle tick, default settings"] = milliseconds(agent.tick)
        (home / "config.yaml").write_text(SETTINGS)
        (home / "reminders.md").write_text("".join(f"- every day 08:{n:02} task {n}\n" for n in range(20)))
        (home / "books").mkdir(exist_ok=True)
        (home / "books/long.txt").write_text("It was a long and quiet afternoon. " * 30_000)
        agent.tick()
        rows["idle tick, body and 20 reminders"] = milliseconds(agent.tick)
        now += timedelta(days=365)
        rows["a tick after a year away, with body and 20 reminders"] = milliseconds(agent.tick, 1)
        now -= timedelta(days=365)
        for name, arguments in {
            "life_status": {},
            "life_days": {"days": 7},
            "room_list": {},
            "note_write": {"title": "Notes", "text": "A thought."},
            "book_next": {},
            "schedule": {"action": "list"},
        }.items():
            rows[f"`{name}`"] = milliseconds(lambda: agent.tools.call(name, arguments))  # noqa: B023
    page = "<html><body><article>" + "<p>It was a long and quiet afternoon.</p>" * 2000
    rows["parsing a page of 80 kB, in its own process"] = milliseconds(lambda: from_html("", page), 3)
    command = [sys.executable, "-m", "agentlife", "days", "--home", home]
    rows["`agentlife days`"] = milliseconds(
        lambda: subprocess.run(command, check=True, capture_output=True), 5
    )
    return rows


def main():
    sizes = [1000, int(sys.argv[1]) if sys.argv[1:] else 100_000]
    with tempfile.TemporaryDirectory() as folder:
        names = ("XDG_CACHE_HOME", "XDG_STATE_HOME", "DSH_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
        os.environ |= dict.fromkeys(names, folder) | {"AGENTLIFE_EMBEDDINGS": "off"}
        small, large = (measure(Path(folder, f"home {n}"), lines) for n, lines in enumerate(sizes))
    print(f"| median, ms | {sizes[0]:,} lines | {sizes[1]:,} lines |\n|---|--:|--:|")
    for name in small:
        print(f"| {name} | {small[name]:.1f} | {large[name]:.1f} |")


if __name__ == "__main__":
    main()
