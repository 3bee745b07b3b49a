"""The command that has the model read past talk."""

from __future__ import annotations

import sys

import click
from msgspec.structs import asdict
from tqdm import tqdm

from agentlife.hosts.cli.audit import change_line
from agentlife.hosts.cli.common import Run, with_run
from agentlife.hosts.cli.dates import days
from agentlife.hosts.cli.questions import confirm, on_terminal
from agentlife.hosts.dsh_install import health as dsh


@click.command()
@click.option("--since", metavar="DATE", help="Leave out talk before this day: a date, or 30d, 6m, 1y.")
@click.option("--dry-run", is_flag=True, help="Show what it would cost, and read nothing.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@with_run()
def reflect(run: Run, since: str | None, dry_run: bool, yes: bool) -> None:
    """Have the model read past and imported talk, oldest first. If it is interrupted, run it again."""
    agent, first = run.agent, days(run, since)[0] if since else None
    cost = agent.past_talk.cost(first)
    if not cost.turns or dry_run:
        run.report(
            cost, [run.say("reflection.cost" if cost.turns else "reflection.all_read", **asdict(cost))]
        )
        return
    click.echo(run.say("reflection.cost", **asdict(cost)), err=True)
    if on_terminal() and not (yes or confirm(run.language, "reflect")):
        return
    if not agent.models.status().source and dsh.report(agent.home.now()).installed:
        agent.past_talk.read_later(first)
        run.report([], [run.say("reflection.left_to_dsh")])
        return
    with tqdm(total=cost.turns, unit=" turns", leave=False, disable=not sys.stderr.isatty()) as bar:
        changes = agent.reflect(first, progress=bar.update)
    done = run.say("reflection.done", turns=cost.turns, count=len(changes))
    run.report(changes, [*(change_line(run, change) for change in changes), done])
