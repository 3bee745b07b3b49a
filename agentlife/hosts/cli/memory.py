"""Commands that read and change memories."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

import click
import msgspec
from msgspec.structs import replace

from agentlife.hosting import clip, one_line, purge_note, remembered_note, restore_hints
from agentlife.hosts.cli.common import TARGET, Run, dim, printable, with_run
from agentlife.hosts.cli.dates import days
from agentlife.results.memory import BOOKKEEPING, Forgotten, Hit, Kind, Memory, Passage

_LISTED = 30


def _line(run: Run, memory: Memory) -> str:
    stage = "" if memory.stage == "vivid" else dim(f"({run.say(f'upkeep.stages.{memory.stage}')}) ")
    who = (
        f"{run.language.get('cli.speakers').get(memory.speaker, memory.speaker)}: " if memory.speaker else ""
    )
    pin = click.style(" #pin", fg="yellow") if memory.pinned else ""
    return f"{click.style(memory.id, fg='cyan')}  {stage}{printable(who + clip(memory.text, 600))}{pin}"


@click.command()
@click.argument("message")
@click.option("--budget", type=click.IntRange(0), help="Characters in the block at most.")
@click.option("--explain", is_flag=True, help="Give the reason for each line, in or out.")
@with_run()
def prompt(run: Run, message: str, budget: int | None, explain: bool) -> None:
    """Show what a first turn would get. It writes nothing."""
    made = run.agent.prompt(message, budget=budget, cwd=run.cwd, explain=explain)
    lines = [printable(f"{text}\n") for text in (made.persona, made.block) if text]
    if explain:
        size = run.agent.home.settings.prompt.budget if budget is None else budget
        lines.append(run.say("cli.budget", used=len(made.block), budget=size))
        for choice in made.choices:
            mark = click.style("+", fg="green") if choice.included else click.style("-", fg="red")
            lines.append(f"{mark} {printable(clip(choice.text, 80))}  {dim(choice.reason)}")
    run.report(
        {"persona": made.persona, "block": made.block} | ({"explain": made.choices} if explain else {}), lines
    )


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--to", default="inbox", help="core, inbox (the default), project, or a topic's name.")
@click.option("--pin", is_flag=True, help="Keep it in every conversation, and never let it fade.")
@with_run()
def remember(run: Run, text: tuple[str, ...], to: str, pin: bool) -> None:
    """Keep one fact or instruction."""
    memory = run.agent.remember(" ".join(text), to, pin, cwd=run.cwd)
    run.report(memory, [printable(remembered_note(run.agent.home.language, memory))])


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("-k", type=click.IntRange(0), default=10, help="Hits at most.")
@click.option("--since", metavar="DATE", help="From this day on: a date, 7d, or words such as yesterday.")
@click.option("--until", metavar="DATE", help="Up to this day.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice([k for k in get_args(Kind) if k not in ("dream", *BOOKKEEPING)]),
)
@click.option("--all-projects", is_flag=True, help="Search other projects too.")
@click.option("--project", default="", metavar="NAME", help="Search only this project, from anywhere.")
@with_run()
def recall(
    run: Run,
    query: tuple[str, ...],
    k: int,
    since: str | None,
    until: str | None,
    kinds: tuple[Kind, ...],
    all_projects: bool,
    project: str,
) -> None:
    """Search memories and past talk."""
    # A command has no later moment at which vectors could be ready.
    run.agent.warm(cwd=run.cwd, unpack=False)
    hits = run.agent.recall(
        " ".join(query),
        k,
        cwd=run.cwd,
        since=days(run, since)[0] if since else None,
        until=days(run, until)[1] if until else None,
        kinds=kinds,
        all_projects=all_projects,
        project=project,
    )

    def lines(hit: Hit) -> str:
        source = dim(printable(f"{hit.path}:{hit.line}  {hit.why}"))
        return f"{_line(run, replace(hit, text=hit.passage))}\n{' ' * 14}{source}"

    run.report(hits, map(lines, hits) if hits else [run.say("agent.tool.nothing")])


@click.command("list")
@click.option("--trash", is_flag=True, help="List what was forgotten and can be restored.")
@click.option("--all-projects", is_flag=True, help="List other projects' memories too.")
@with_run()
def list_memories(run: Run, trash: bool, all_projects: bool) -> None:
    """List the current memories."""
    found: Sequence[Memory] = (
        run.agent.trash(cwd=run.cwd) if trash else run.agent.memories(cwd=run.cwd, all_projects=all_projects)
    )

    def lines() -> Iterator[str]:
        for path, memories in groupby(found, lambda memory: memory.path):
            yield click.style(printable(path), bold=True)
            for memory in memories:
                yield f"  {_line(run, memory)}"
                went_with = memory.also if isinstance(memory, Forgotten) else []
                yield from (
                    f"    {_line(run, passage)}"
                    for passage in went_with
                    if passage.kind not in ("memory", "instruction")
                )

    run.report(found, lines() if found else [run.say("cli.empty_trash" if trash else "cli.no_memories")])


@click.command()
@TARGET
@click.option("--off", is_flag=True, help="Unpin it.")
@with_run()
def pin(run: Run, words: str, off: bool) -> None:
    """Keep a memory in every conversation, and never let it fade."""
    memory = run.agent.pin(words, not off, cwd=run.cwd)
    run.report(memory, [_line(run, memory)])


@click.command()
@TARGET
@click.option("--purge", is_flag=True, help="Also erase the sentences that state it, for good.")
@click.option("--yes", is_flag=True, help="With --purge: do not ask first.")
@click.option("--every-mention", is_flag=True, help="With --purge: also erase its words wherever they stand.")
@with_run()
def forget(run: Run, words: str, purge: bool, yes: bool, every_mention: bool) -> None:
    """Move a memory to the trash, with the talk that gives it away. "That" means the latest talk."""
    if every_mention and not purge:
        raise click.UsageError(run.say("cli.needs_purge"))

    def confirm(passages: list[Passage]) -> bool:
        click.echo("\n".join([run.say("cli.will_erase"), *map(_passage, passages)]), err=True)
        return click.confirm(run.say("cli.ask_erase"), err=True)

    asks = not yes and sys.stdin.isatty()
    gone = run.agent.forget(
        words, purge, cwd=run.cwd, every_mention=every_mention, confirm=confirm if asks else None
    )
    if not purge:
        note = run.say("cli.forgot", id=gone.id)
        lines = [_line(run, gone), *_went_with(run, gone), note]
        lines += [run.say("cli.restore_alone")] if gone.also else []
        lines += [] if gone.judged or gone.speaker else [dim(run.say("cli.not_judged"))]
    else:
        note = purge_note(run.agent.home.language, gone)
        erased = [] if asks else [run.say("cli.erased"), *_first(run, list(map(_passage, gone.erased)))]
        lines = [*erased, printable(note), *_first(run, list(map(_passage, gone.left)))]
    lines += map(printable, restore_hints(run.agent.home.language, gone))
    run.report(msgspec.to_builtins(gone) | {"note": note}, lines)


def _passage(passage: Passage) -> str:
    place = f"{passage.path}:{passage.line}" if passage.line else passage.path
    return f"  {dim(printable(place))}  {printable(one_line(passage.text)) if passage.text != passage.path else ''}"


def _went_with(run: Run, gone: Forgotten) -> list[str]:
    lines = [f"  {_line(run, other)}" for other in gone.also]
    return [run.say("cli.went_with"), *_first(run, lines)] if lines else []


def _first(run: Run, lines: list[str]) -> list[str]:
    more = len(lines) - _LISTED
    return lines if more <= 0 else [*lines[:_LISTED], f"  {run.say('cli.more_in_json', count=more)}"]


@click.command()
@TARGET
@with_run()
def restore(run: Run, words: str) -> None:
    """Bring back what was forgotten, corrected or archived. A message comes back alone by its id."""
    memory = run.agent.restore(words, cwd=run.cwd)
    run.report(memory, [_line(run, memory), run.say("cli.restored", path=memory.path)])
