"""Times the installed plugin inside real DSH: `python tools/bench_plugin.py [--home DIR | --lines N]`.

A turn's time is all that DSH spends in the plugin's hooks and listeners, its waits for the worker included. The worker
also works while DSH does, so DSH's whole time up to a turn's first step is measured too, with and without the plugin.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from subprocess import PIPE, Popen

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from homes import Writer, add_cues, make_home
from support.dsh import PATIENT_MS, DshModel, Sandbox, SdkDsh

# Mounts the real plugin with a context that times its hooks, less the time of the hooks after it.
STOPWATCH = """
import * as plugin from './plugins/agentlife/plugin.mjs'
export const { name, inject } = plugin
export function apply(ctx, config) {
  const watch = (globalThis.stopwatch = { spent: 0, turns: [], steps: [], mounted: performance.now() })
  const timed = (hook) => async (...values) => {
    const next = values.pop()
    watch.spent -= performance.now()
    const result = await hook(...values, async () => {
      watch.spent += performance.now()
      return next().finally(() => (watch.spent -= performance.now()))
    })
    watch.spent += performance.now()
    return result
  }
  const timedListener = (listener) => (...values) => {
    watch.spent -= performance.now()
    listener(...values)
    watch.spent += performance.now()
  }
  const hooks = ['system-prompt/assemble', 'agent/pre-step']
  const on = (event, hook) => ctx.on(event, hooks.includes(event) ? timed(hook) : timedListener(hook))
  if (config.python) plugin.apply(new Proxy(ctx, { get: (_, key) => (key === 'on' ? on : ctx[key]) }), config)
  ctx.on('agent/inbox/inserted', () => void (watch.sent = performance.now()))
  ctx.on('session/event', (_session, { type }) => {
    if (type === 'step/start') watch.first ??= performance.now() - watch.mounted
    if (type === 'step/start') watch.steps.push(performance.now() - watch.sent)
    if (type === 'turn/end') watch.turns.push(watch.spent), (watch.spent = 0)
  })
}
"""


def start(box: Sandbox, *, plugin: bool = True) -> SdkDsh:
    config = {"python": box.python, "waitMs": PATIENT_MS} if plugin else {}
    timed = {"id": "timed", "name": str(box.dsh_home / "stopwatch.mjs"), "config": config}
    return SdkDsh(box, patches=[{"id": "agentlife", "disabled": True}, {"insert": [timed]}], wait_ms=None)


def settle(dsh: SdkDsh, limit: float) -> None:
    """Wait until the worker has finished its background work."""
    deadline = time.monotonic() + limit
    while dsh.worker().cpu_percent(3) > 10 and time.monotonic() < deadline:
        pass


def first_step(dsh: SdkDsh, session: str) -> str:
    dsh.say("hello", session)
    first, waited = dsh.js("return [stopwatch.first, stopwatch.turns[0]]")
    return f"{first / 1000:.2f} s, {waited / 1000:.2f} s of it in the plugin"


def talk(dsh: SdkDsh, writer: Writer, turns: int, name: str) -> None:
    for turn in range(turns):
        dsh.say(writer.question(), f"{name}-{turn // 20}", [writer.line()])
        time.sleep(0.15)  # Nobody answers sooner, and the worker logs and indexes meanwhile.


def spread(dsh: SdkDsh, series: str) -> str:
    times = dsh.js(f"return stopwatch.{series}")[1:]
    p95 = statistics.quantiles(times, n=20)[-1]
    return f"{statistics.median(times):.1f} / {p95:.1f} / {max(times):.1f} ms"


def worker_alone(box: Sandbox) -> float:
    """Seconds from its start to its first block, with no DSH starting beside it."""
    command = [box.python, "-P", "-m", "agentlife.hosts.dsh.worker"]
    request = {"id": 1, "method": "prompt", "params": {"session": "alone", "text": "hello"}}
    began = time.perf_counter()
    with Popen(command, env=box.env, stdin=PIPE, stdout=PIPE, encoding="utf-8") as worker:
        print(json.dumps(request), file=worker.stdin, flush=True)
        next(line for line in worker.stdout if "result" in json.loads(line))
        return time.perf_counter() - began


def measure(box: Sandbox, writer: Writer, turns: int, idle: float) -> dict[str, str]:
    figures = {}
    with start(box) as dsh:
        figures["DSH's start to its first step, no cache"] = first_step(dsh, "cold")
        settle(dsh, 40)
    figures["the worker alone: start to first block, cached"] = f"{worker_alone(box):.2f} s"
    with start(box, plugin=False) as dsh:
        figures["DSH's start to its first step, without the plugin"] = first_step(dsh, "bare")
        talk(dsh, writer, turns, "bare")
        figures["message to first step without the plugin: median / p95 / slowest"] = spread(dsh, "steps")
    with start(box) as dsh:
        figures["DSH's start to its first step, cached"] = first_step(dsh, "warm")
        settle(dsh, 15)
        talk(dsh, writer, turns, "talk")
        figures["message to first step: median / p95 / slowest"] = spread(dsh, "steps")
        figures["a turn's time in the plugin: median / p95 / slowest"] = spread(dsh, "turns")
        settle(dsh, 15)
        figures["worker's idle CPU, of one core"] = f"{dsh.worker().cpu_percent(idle):.2f}%"
        figures["worker's resident memory"] = f"{dsh.worker().memory_info().rss / 2**20:.0f} MB"
    if faults := box.faults():
        sys.exit(f"The worker failed, so the figures do not count: {json.dumps(faults)}")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="a home to measure; it is copied first")
    parser.add_argument("--lines", type=int, default=100_000, help="the size of the invented home")
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--idle", type=float, default=30, help="seconds over which idle CPU is measured")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, DshModel() as model:
        box = Sandbox(Path(folder), model)
        box.agentlife("install")
        box.env["AGENTLIFE_EMBEDDINGS"] = os.environ.get("AGENTLIFE_EMBEDDINGS", "off")
        (box.dsh_home / "stopwatch.mjs").write_text(STOPWATCH)
        if asked.home:
            shutil.copytree(asked.home, box.home, dirs_exist_ok=True)
        writer = Writer(1) if asked.home else make_home(box.home, asked.lines)
        if not asked.home:
            add_cues(box.home, writer)
        figures = measure(box, writer, asked.turns, asked.idle)
    size = asked.home or f"{asked.lines:,} lines"
    print(f"| through DSH | {size}, embeddings {Path(box.env['AGENTLIFE_EMBEDDINGS']).name} |\n|---|---|")
    print("\n".join(f"| {name} | {value} |" for name, value in figures.items()))


if __name__ == "__main__":
    main()
