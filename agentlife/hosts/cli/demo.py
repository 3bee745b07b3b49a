"""The whole loop, on a temporary copy of the sample home."""

from __future__ import annotations

import os
import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import click

import agentlife
from agentlife import Agent
from agentlife.hosting import system_language
from agentlife.hosts.cli.common import Run, dim, with_run

_SAMPLE_TODAY = datetime.fromisoformat("2026-11-06T19:30+08:00")


def sample_home() -> Path:
    """Return the sample home: inside the package when installed, and beside it in a checkout."""
    package = Path(agentlife.__file__).parent
    return next(path for path in (package / "sample_home", package.parent / "sample_home") if path.is_dir())


@click.command()
@with_run(reports=False)
def demo(run: Run) -> None:
    """Show the whole loop on a temporary copy of a sample home, offline."""
    folder = Path(run.cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
    # Neither the user's own DSH persona nor their model takes part.
    run.cleanup.enter_context(patch.dict(os.environ, DSH_HOME=str(folder), AGENTLIFE_EMBEDDINGS="off"))
    now = [_SAMPLE_TODAY]
    agent = Agent.open(shutil.copytree(sample_home(), folder / "home"), now=lambda: now[0])
    for own in (agent.home.state_folder, agent.home.cache_folder):
        run.cleanup.callback(shutil.rmtree, own, ignore_errors=True)
    agent.set("language", system_language())
    agent.set("life.reminders.enabled", False)  # Or half a year of them would fall due on this desktop.

    def text(name: str, **values: object) -> str:
        return agent.home.language.say(f"setup.demo.{name}", **values)

    def step(title: str, *shown: str) -> None:
        click.secho(f"\n{title}", bold=True)
        click.echo("\n".join(f"   {line}" for part in shown for line in part.splitlines()))

    def found(query: str) -> list[str]:
        hits = [f"{hit.text}  {dim(f'{hit.path}:{hit.line}  {hit.why}')}" for hit in agent.recall(query, 3)]
        return hits or [agent.home.language.say("agent.tool.nothing")]

    click.echo(text("start", home=agent.home.root))
    step(text("prompt", message=text("message")), agent.prompt(text("message"), session="demo").block)
    with (agent.home.root / "core.md").open("a", encoding="utf-8") as core:
        core.write(f"{text('typed')}\n")
    step(text("edit"), agent.prompt("ok", session="demo").block)
    cities = agent.profile()["city"]
    agent.observe(text("moved"), "", session="demo")
    step(text("learn", message=text("moved")), f"{', '.join(cities)} → {', '.join(agent.profile()['city'])}")
    step(text("recall", query=text("query")), *found(text("query")))
    before = {memory.id: memory.text for memory in agent.memories()}
    now[0] += timedelta(days=180)
    agent.tick()
    faded = [memory for memory in agent.memories() if before.get(memory.id, memory.text) != memory.text]
    step(text("fade"), *(f"{dim(before[m.id])}\n→ ({m.stage}) {m.text}" for m in faded))
    agent.forget(text("city"))
    step(text("forget"), *found(text("city")))
    click.echo(f"\n{text('end')}")
