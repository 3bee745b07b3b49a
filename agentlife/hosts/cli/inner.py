"""Commands that show the inner life."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from agentlife.errors import AgentlifeError
from agentlife.hosts.cli.common import Run, dim, printable, with_run
from agentlife.hosts.cli.when import days

if TYPE_CHECKING:
    from agentlife.prompt.persona_check import Report

_HISTORY_LINES = 14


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
    from agentlife.prompt.persona import AGENT, UNTRUSTED, build_persona

    home = run.agent.home
    made = build_persona(home, home.place(run.cwd))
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
    from agentlife.prompt.persona import UNTRUSTED, layer_files, trust_name

    home = run.agent.home
    place = home.place(run.cwd)
    if not (path := dict(layer_files(home, place, [])).get(UNTRUSTED)):
        raise AgentlifeError("persona.nothing_to_trust")
    name = trust_name(place)
    run.agent.set("persona.trusted", [*home.settings.persona.trusted, name])
    run.report({"trusted": name}, [printable(run.say("persona.trusted", path=path, name=name))])


def _check(run: Run) -> None:
    from agentlife.prompt.persona_check import Check, probes

    agent = run.agent
    with agent.within(run.cwd) as (space, place):
        check = Check(space.store, agent.models, place, agent.persona(cwd=run.cwd))
        report = check.run(
            lambda asked: agent.prompt(asked, cwd=run.cwd).block, run.progress(probes(space.store))
        )
    run.report(report, map(printable, _check_lines(run, report)))


def _check_lines(run: Run, report: Report) -> Iterator[str]:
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


@click.command()
@with_run()
def mood(run: Run) -> None:
    """Show how the agent feels, its history, and what is on its mind."""
    with run.agent.within(run.cwd) as (space, place):
        for problem in space.inner.problems():
            raise AgentlifeError(problem.key, **problem.values)
        feeling, drives, goals = space.inner.feeling(), space.inner.drives(), space.inner.goals(place.project)
    lines = (
        list(_feeling_lines(run, feeling)) if feeling else [run.say("mood.is_off", setting="mood.enabled")]
    )
    if drives:
        lines += ["", click.style(run.say("mood.on_its_mind"), bold=True), dim(_values(drives))]
        lines += [f"{click.style(goal['id'], fg='cyan')}  {printable(goal['text'])}" for goal in goals]
    run.report(feeling | {"drives": drives, "goals": goals}, lines)


def _values(named: list[dict[str, Any]]) -> str:
    return " · ".join(f"{item['word']} {item['value']}" for item in named if item["value"])


def _bar(value: float) -> str:
    filled = min(20, max(0, round(value / 5)))
    return "█" * filled + dim("░" * (20 - filled))


def _feeling_lines(run: Run, feeling: dict[str, Any]) -> Iterator[str]:
    yield feeling["face"]
    for gauge, word in feeling["words"].items():
        yield f"{_bar(feeling[gauge])} {feeling[gauge]:3}  {run.say(f'mood.names.{gauge}')} · {word}"
    yield from filter(
        None, [_values(feeling["emotions"]), feeling["note"] and f"“{printable(feeling['note'])}”"]
    )
    if feeling["history"]:
        yield from ("", click.style(run.say("mood.history"), bold=True))
    words = {emotion["name"]: emotion["word"] for emotion in feeling["emotions"]}
    for point in feeling["history"][-_HISTORY_LINES:]:
        when = point["at"][:16].replace("T", " ")
        yield f"{_bar(point['mood'])} {point['mood']:3.0f}  {when}  {words.get(point['emotion'], '')}".rstrip()


@click.command()
@click.argument("day", required=False, metavar="[DATE]")
@click.option("--write", is_flag=True, help="Write the entry now, unless there is one.")
@click.option("--private", is_flag=True, help="Show the private entry instead.")
@with_run()
def diary(run: Run, day: str | None, write: bool, private: bool) -> None:
    """Show a day's diary entry and that night's dream. Without DATE, the latest."""
    with run.agent.within(run.cwd) as (space, _):
        inner, lines = space.inner, []
        chosen = days(run, day)[0] if day else inner.unwritten_day() if write else None
        written = bool(write and chosen and inner.write_diary(chosen))
        if write:
            lines.append(run.say("diary.wrote" if written else "diary.not_written", day=chosen))
        shown = str(chosen) if chosen else next(iter(inner.diary_days(private)), "")
        entry = inner.diary(shown, private) if shown else []
        dream = inner.dream(shown) if shown and not private else []
    if entry or dream:
        lines.append(click.style(f"{shown} {run.say('diary.private') * private}".rstrip(), bold=True))
    elif not write:
        lines.append(run.say("diary.no_entry", day=shown) if shown else run.say("diary.no_entries"))
    for paragraph in entry + dream:
        lines += ["", (dim if paragraph["snapshot"] else str)(printable(paragraph["text"]))]
        if paragraph["sources"] and not paragraph["snapshot"]:
            lines.append(dim(run.say("diary.sources", ids=printable(" ".join(paragraph["sources"])))))
    run.report({"day": shown or None, "written": written, "entry": entry, "dream": dream}, lines)
