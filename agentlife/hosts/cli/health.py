"""Commands that show how the home is doing."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import click
from msgspec.structs import asdict

from agentlife.hosting import worded
from agentlife.hosts.cli.common import Run, dim, printable, with_run
from agentlife.hosts.dsh_install import health as dsh
from agentlife.results.memory import LineChange


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")


def _plugin(plugin: dsh.PluginStatus, run: Run) -> str:
    state = "absent" if not plugin.installed else "working" if plugin.last_hook else "waiting"
    return run.say(f"cli.plugin.{state}", time=_minute(plugin.last_hook or ""))


def _reflection(figures: dict[str, Any], run: Run) -> str:
    """Return what reflection costs, and an offer to read the past talk if there is some."""
    past = "reading_past" if figures.get("reading_past") else "past_turns_unread"
    shown = [name for name in ("tokens_per_100_turns", past) if figures.get(name)]
    is_on = run.agent.home.settings.learning.refine
    return " ".join(run.say(f"reflection.status.{name}", **figures) for name in shown if is_on)


def _rows(report: dict[str, Any], run: Run) -> dict[str, object]:
    """Return what a person wants to know of the status, by label. `--json` has the rest."""
    model, sync, backup = report["model"], report.get("sync"), report.get("backup")
    has_model = model["source"] or (report["dsh"].installed and run.agent.home.settings.model.enabled)
    name, waiting = model["name"] or run.say("cli.status.dsh_model"), report.get("turns_waiting_for_model", 0)
    use = run.say("cli.status.model", **model | {"name": name, "waiting": waiting})
    return {
        "home": report["home"],
        "space": report["space"],
        "project": report["project"],
        "dsh": _plugin(report["dsh"], run),
        "memory": run.say("cli.status.memory", **report),
        "search": report["search"]["message"],
        "model": use if has_model else run.say("cli.status.no_model"),
        "reflection": has_model and _reflection(report.get("reflection", {}), run),
        **{key: report.get(key) for key in ("mood", "body", "open_goals", "reminders", "last_diary")},
        "sync": sync and _minute(sync["last"]),
        "backup": backup and run.say("cli.status.backup", **backup),
    }


def _row(label: str, value: object, run: Run) -> str:
    return dim(run.say(f"cli.labels.{label}")) + printable(str(value))


def _problem_lines(messages: Iterable[str]) -> list[str]:
    return [f"{click.style('!', fg='red', bold=True)} {printable(message)}" for message in messages]


@click.command()
@with_run()
def status(run: Run) -> None:
    """Show the state of the home."""
    report: dict[str, Any] = run.agent.status(cwd=run.cwd) | {"dsh": dsh.report(run.agent.home.now())}
    problems = report.pop("problems") + [
        asdict(worded(p, run.language)) for p in dsh.problems(run.agent.home.now())
    ]
    lines = [_row(label, value, run) for label, value in _rows(report, run).items() if value]
    run.report(report | {"problems": problems}, [*lines, *_problem_lines(p["message"] for p in problems)])


@click.command()
@with_run()
def doctor(run: Run) -> None:
    """Name every problem with its file, line and cure. Exits with 1 if there is one."""
    now = run.agent.home.now()
    found = run.agent.problems(cwd=run.cwd, thorough=True) + dsh.problems(now)
    problems, plugin = [worded(problem, run.language) for problem in found], dsh.report(now)
    lines = [_row("dsh", _plugin(plugin, run), run), *_problem_lines(p.message for p in problems)]
    run.report({"problems": problems, "dsh": plugin}, lines if problems else [*lines, run.say("cli.healthy")])
    if problems:
        click.echo(f"agentlife: {run.say('cli.unhealthy', count=len(problems))}", err=True)
        sys.exit(1)


@click.command()
@with_run(reports=False)
def watch(run: Run) -> None:
    """Follow changes to the home as they happen, until Ctrl-C."""

    def show(changes: list[LineChange], problems: list[str]) -> None:
        for change in changes:
            sign = click.style("+", fg="green") if change.added else click.style("-", fg="red")
            text = printable(change.text.partition("\n")[0][:200])
            click.echo(f"{sign} {dim(f'{change.path}:{change.line}')} {text}")
        for line in _problem_lines(problems):
            click.echo(line)

    run.agent.follow(show, cwd=run.cwd)
    click.echo(run.say("cli.watching", home=run.agent.home.root))
    with suppress(KeyboardInterrupt):
        while not threading.Event().wait(1):  # Windows delivers Ctrl-C only between waits.
            pass
