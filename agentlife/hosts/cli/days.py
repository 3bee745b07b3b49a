"""The command that shows the agent's own days."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

import click

from agentlife.hosts.cli.common import Run, dim, printable, with_run
from agentlife.results.features import Day


def _lines(run: Run, day: Day) -> Iterator[str]:
    yield click.style(day.day, bold=True) + (dim(f"  {run.say('life.phase.closed')}") if day.closed else "")
    for block in day.blocks:
        line, evidence = f"  {block.hours:<11}  {printable(block.text)}", block.evidence
        more = f" +{len(evidence) - 2}" if len(evidence) > 2 else ""
        yield f"{line}  {click.style(' '.join(evidence[:2]) + more, fg='cyan')}" if evidence else dim(line)
    if not day.blocks:
        yield dim(f"  {run.say('life.line.empty')}")
    if day.offline:
        yield dim(
            f"  {run.say('life.line.offline', hours=', '.join(stretch.hours for stretch in day.offline))}"
        )
    if day.body:
        yield dim(f"  {day.body.text}")


@click.command()
@click.argument("day", required=False, type=click.DateTime(["%Y-%m-%d", "%Y/%m/%d"]), metavar="[LAST_DAY]")
@click.option(
    "-n", "count", type=click.IntRange(1, 3660), help="How many days. Default: 3, or 1 with LAST_DAY."
)
@click.option("--reminders", is_flag=True, help="List the reminders instead, as they are understood.")
@click.option("--outbox", is_flag=True, help="List the deliveries instead.")
@click.option("--resend", metavar="ID", help="Send a failed or uncertain delivery again.")
@with_run()
def days(
    run: Run, day: datetime | None, count: int | None, reminders: bool, outbox: bool, resend: str | None
) -> None:
    """Show the life line: what really happened each day, with the ids of its evidence."""
    if day and not 1970 < day.year < 9999:
        raise click.BadParameter("write a day such as 2026-11-03")
    agent, cwd = run.agent, run.cwd
    if resend:
        run.report({"outcome": (outcome := agent.reminders.resend(resend, cwd=cwd))}, [outcome])
    elif reminders:
        listed = agent.reminders.list(cwd=cwd)
        lines = [f"{r.id}  {printable(r.summary)}" for r in listed]
        run.report(listed, lines or [run.say("reminders.none")])
    elif outbox:
        sent = agent.reminders.deliveries(cwd=cwd)
        lines = [
            f"{d.id}  {d.time[:16].replace('T', ' ')}  {printable(d.text)}  {dim(d.outcome)}" for d in sent
        ]
        run.report(sent, lines or [run.say("reminders.no_deliveries")])
    else:
        shown = agent.days.recent(count or (1 if day else 3), day.date() if day else None, cwd=cwd)
        run.report(shown, (line for one in reversed(shown) for line in _lines(run, one)))
