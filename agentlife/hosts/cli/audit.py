"""Commands that audit the memory and keep it in order."""

from __future__ import annotations

from collections.abc import Iterator

import click

from agentlife.hosting import clip
from agentlife.hosts.cli.common import TARGET, Run, dim, printable, with_run
from agentlife.hosts.cli.dates import stretch
from agentlife.results.memory import Change, Erased, Excerpt, Why

_REVEAL = click.option("--reveal", is_flag=True, help="Show the wording of what is in the trash.")
_COLOURS = {"learned": "green", "revived": "green", "restored": "green", "forgotten": "red"}


def change_line(run: Run, event: Change) -> str:
    change, text, before = event.change, event.text, event.before
    label = click.style(run.say(f"upkeep.change.{change}"), fg=_COLOURS.get(change, "yellow"))
    stage = f"({run.say('upkeep.stages.' + event.stage)}) " if change == "faded" else ""
    earlier = f"{clip(before, 200)} → " if before and before != text else ""
    wording = printable(earlier + stage + (clip(text, 200) or run.say("upkeep.why.hidden")))
    quote = (
        dim(printable(f"  ← {run.say('upkeep.quote', text=clip(event.quote, 120))}")) if event.quote else ""
    )
    return f"{dim(event.when[:10])} {click.style(event.id, fg='cyan')} {label}  {wording}{quote}"


def _passage(run: Run, found: Excerpt | Erased) -> str:
    name = click.style(found.id, fg="cyan")
    if isinstance(found, Erased):
        return f"{name}  {run.say('upkeep.why.gone')}"
    speaker = run.language.get("cli.speakers").get(found.speaker, found.speaker)
    who = f"{speaker}: " if speaker else ""
    text = printable(who + clip(found.text, 400)) if found.text else run.say("upkeep.why.hidden")
    standing = "" if found.standing == "current" else run.say(f"agent.standing.{found.standing}")
    when = (found.time or found.day)[:16].replace("T", " ")
    where = ", ".join(filter(None, [when, f"{found.path}:{found.line}", standing]))
    return f"{name}  {text}  {dim(printable(f'({where})'))}"


def _story(run: Run, story: Why) -> Iterator[str]:
    yield _passage(run, story)
    if story.full_text != story.text:
        yield printable(run.say("upkeep.why.full", text=story.full_text))
    if author := run.language.get("upkeep.by").get("hand" if story.typed else story.by):
        yield author
    parts = {
        "sources": [_passage(run, found) for found in story.sources],
        "mentions": [_passage(run, found) for found in story.mentions],
        "gave_rise_to": [_passage(run, found) for found in story.gave_rise_to],
        "history": [change_line(run, event) for event in story.history],
    }
    for part, lines in parts.items():
        if lines:
            yield run.say(f"upkeep.why.{part}")
            yield from (f"  {line}" for line in lines)
    if story.lasting not in ("", "kind"):
        yield run.say("upkeep.why.lasting", reason=run.say(f"fading.lasting.{story.lasting}"))
    elif step := story.next:
        yield run.say("upkeep.why.next", day=step.day, stage=run.say(f"upkeep.stages.{step.stage}"))


@click.command()
@TARGET
@_REVEAL
@with_run()
def why(run: Run, words: str, reveal: bool) -> None:
    """Show where a memory, turn, summary or diary paragraph came from, and its history."""
    story = run.agent.why(words, reveal=reveal, cwd=run.cwd)
    run.report(story, _story(run, story))


@click.command()
@click.option(
    "--since", default="7d", help="12h, 7d (the default), 2w, 6m, 1y, a date, or words such as yesterday."
)
@_REVEAL
@with_run()
def diff(run: Run, since: str, reveal: bool) -> None:
    """Show what the agent learned, corrected, faded, revived and forgot."""
    events = run.agent.changes(stretch(run, since)[0], reveal=reveal, cwd=run.cwd)
    run.report(events, [change_line(run, event) for event in events] or [run.say("upkeep.no_changes")])


@click.command()
@click.option("--dry-run", is_flag=True, help="Show where the rules would put each line, and move nothing.")
@with_run()
def tidy(run: Run, dry_run: bool) -> None:
    """Sort the inbox into core.md and topics. Lines that you wrote stay."""
    moved = run.agent.tidy(dry_run=dry_run, cwd=run.cwd)
    lines = [printable(f"{move.path} ← {clip(move.text, 200)}") for move in moved]
    run.report(moved, lines or [run.say("upkeep.nothing_to_tidy")])


@click.command()
@click.option("--dry-run", is_flag=True, help="Show the coming changes to this space's memory as a diff.")
@with_run()
def tick(run: Run, dry_run: bool) -> None:
    """Do whatever is due: fade, summarise, sort, write the diary."""
    lines = run.agent.preview_tick(cwd=run.cwd) if dry_run else run.agent.tick()
    coloured = (click.style(printable(line), fg={"+": "green", "-": "red"}.get(line[0])) for line in lines)
    run.report(lines, coloured if lines else [run.say("upkeep.nothing_due")])
