"""`agentlife persona`: show, check or trust the persona."""

from __future__ import annotations

from collections.abc import Iterator

import click

from agentlife.hosts.cli.common import Run, dim, printable, with_run
from agentlife.results.prompt import AGENT, UNTRUSTED, PersonaCheck


@click.command()
@click.argument("action", type=click.Choice(["check", "trust"]), required=False, metavar="[check|trust]")
@with_run()
def persona(run: Run, action: str | None) -> None:
    """Show the merged persona, and the layer that each section came from.

    `persona check` puts a set of questions to the configured model, with and without the memory block, and
    reports how well the answers fit. Add your own to personas/check/probes.md.

    `persona trust` lets this repository's AGENT.md replace sections of yours.
    """
    if action:
        (_check if action == "check" else _trust)(run)
        return
    home = run.agent.home
    made = run.agent.persona.merged(cwd=run.cwd)
    over = next((section.path for section in made.sections if section.layer == "project"), "")
    replaced = {section.key for section in made.sections if section.layer == "project"}
    warnings = [
        run.say("probes.hides", path=over, hidden=s.path, heading=s.heading or run.say("probes.untitled"))
        for s in made.hidden
        if over and (s.key in replaced or home.settings.persona.mode == "exclusive")
    ]
    warnings += {run.say("persona.only_adds", path=s.path) for s in made.sections if s.layer == UNTRUSTED}
    warnings += map(home.language.explain, made.problems)
    lines = [
        f"{dim('[' + run.say(f'probes.layers.{s.layer}') + '] ' + printable(s.path))}\n{printable(s.text)}\n"
        for s in made.sections
    ]
    run.report(
        {"persona": made.text, "sections": made.sections, "hidden": made.hidden, "warnings": warnings},
        (lines or [run.say("probes.no_persona", path=home.root / AGENT)])
        + [click.style(printable(warning), fg="yellow") for warning in warnings],
    )


def _trust(run: Run) -> None:
    trusted = run.agent.persona.trust(cwd=run.cwd)
    run.report(
        {"trusted": trusted.name},
        [printable(run.say("persona.trusted", path=trusted.path, name=trusted.name))],
    )


def _check(run: Run) -> None:
    report = run.agent.persona.check(cwd=run.cwd, progress=run.progress)
    run.report(report, map(printable, _check_lines(run, report)))


def _check_lines(run: Run, report: PersonaCheck) -> Iterator[str]:
    for name, score in (("with_memory", report.with_memory), ("without_memory", report.without_memory)):
        line = run.say("probes.score", name=run.say(f"probes.{name}"), passed=score.passed, total=score.total)
        if last := report.last_run.get(name):
            line += run.say("probes.before", at=report.last_run_at[:10], passed=last.passed, total=last.total)
        yield line
        for result in report.results:
            if not result.passed and result.memory == (name == "with_memory"):
                new = f" ({run.say('probes.new')})" if result.passed_before else ""
                yield f"  ✗ {result.question}{new}\n    > {' '.join(result.answer.split())}"
                yield f"    {result.fault}: {result.reason}"
