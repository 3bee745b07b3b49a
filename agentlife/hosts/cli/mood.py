"""Commands that show the mood and the diary."""

from __future__ import annotations

from collections.abc import Iterator

import click
from msgspec import to_builtins

from agentlife import AgentlifeError
from agentlife.hosts.cli.common import Run, dim, printable, with_run
from agentlife.hosts.cli.dates import days
from agentlife.results.features import Feeling, Level

_HISTORY_LINES = 14


@click.command()
@with_run()
def mood(run: Run) -> None:
    """Show how the agent feels, its history, and what is on its mind."""
    agent, cwd = run.agent, run.cwd
    for problem in agent.mood.problems(cwd=cwd):
        raise AgentlifeError(problem.key, **problem.values)
    feeling, drives, goals = agent.mood.now(cwd=cwd), agent.mood.drives(cwd=cwd), agent.goals.list(cwd=cwd)
    lines = (
        list(_feeling_lines(run, feeling)) if feeling else [run.say("mood.is_off", setting="mood.enabled")]
    )
    if drives:
        lines += ["", click.style(run.say("mood.on_its_mind"), bold=True), dim(_values(drives))]
        lines += [f"{click.style(goal.id, fg='cyan')}  {printable(goal.text)}" for goal in goals]
    run.report(to_builtins(feeling or {}) | {"drives": drives, "goals": goals}, lines)


def _values(named: list[Level]) -> str:
    return " · ".join(f"{item.word} {item.value}" for item in named if item.value)


def _bar(value: float) -> str:
    filled = min(20, max(0, round(value / 5)))
    return "█" * filled + dim("░" * (20 - filled))


def _feeling_lines(run: Run, feeling: Feeling) -> Iterator[str]:
    yield feeling.face
    for gauge, word in feeling.words.items():
        yield f"{_bar(getattr(feeling, gauge))} {getattr(feeling, gauge):3}  {run.say(f'mood.names.{gauge}')} · {word}"
    yield from filter(None, [_values(feeling.emotions), feeling.note and f"“{printable(feeling.note)}”"])
    if feeling.history:
        yield from ("", click.style(run.say("mood.history"), bold=True))
    words = {emotion.name: emotion.word for emotion in feeling.emotions}
    for point in feeling.history[-_HISTORY_LINES:]:
        when = f"{point.at:%Y-%m-%d %H:%M}"
        yield f"{_bar(point.mood)} {point.mood:3.0f}  {when}  {words.get(point.emotion, '')}".rstrip()


@click.command()
@click.argument("day", required=False, metavar="[DATE]")
@click.option("--write", is_flag=True, help="Write the entry now, unless there is one.")
@click.option("--private", is_flag=True, help="Show the private entry instead.")
@with_run()
def diary(run: Run, day: str | None, write: bool, private: bool) -> None:
    """Show a day's diary entry and that night's dream. Without DATE, the latest."""
    book, cwd, lines = run.agent.diary, run.cwd, []
    chosen = days(run, day)[0] if day else book.unwritten_day(cwd=cwd) if write else None
    written = bool(write and chosen and book.write(chosen, cwd=cwd))
    if write:
        lines.append(run.say("diary.wrote" if written else "diary.not_written", day=chosen))
    shown = str(chosen) if chosen else next(iter(book.days(private=private, cwd=cwd)), "")
    entry = book.entry(shown, private=private, cwd=cwd) if shown else []
    dream = book.dream(shown, cwd=cwd) if shown and not private else []
    if entry or dream:
        lines.append(
            click.style(f"{shown} {run.say('diary.private') if private else ''}".rstrip(), bold=True)
        )
    elif not write:
        lines.append(run.say("diary.no_entry", day=shown) if shown else run.say("diary.no_entries"))
    for paragraph in entry + dream:
        lines += ["", (dim if paragraph.snapshot else str)(printable(paragraph.text))]
        if paragraph.sources and not paragraph.snapshot:
            lines.append(dim(run.say("diary.sources", ids=printable(" ".join(paragraph.sources)))))
    run.report({"day": shown or None, "written": written, "entry": entry, "dream": dream}, lines)
