"""Commands that audit the memory and keep it in order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from agentlife.hosts.cli.common import TARGET, Run, dim, printable, with_run
from agentlife.hosts.cli.when import stretch
from agentlife.text.strings import clip

_REVEAL = click.option("--reveal", is_flag=True, help="Show the wording of what is in the trash.")
_COLOURS = {"learned": "green", "revived": "green", "restored": "green", "forgotten": "red"}


def _event(run: Run, event: dict[str, Any]) -> str:
    change, text, before = event["change"], event["text"], event["before"]
    label = click.style(run.say(f"upkeep.change.{change}"), fg=_COLOURS.get(change, "yellow"))
    stage = f"({run.say('upkeep.stages.' + event['stage'])}) " if change == "faded" else ""
    earlier = f"{clip(before, 200)} → " if before and before != text else ""
    wording = printable(earlier + stage + (clip(text, 200) or run.say("upkeep.why.hidden")))
    return f"{dim(event['when'][:10])} {click.style(event['id'], fg='cyan')} {label}  {wording}"


def _passage(run: Run, found: dict[str, Any]) -> str:
    name = click.style(found["id"], fg="cyan")
    if "text" not in found:
        return f"{name}  {run.say('upkeep.why.gone')}"
    speaker = run.language.get("cli.speakers").get(found["speaker"], found["speaker"])
    who = f"{speaker}: " if speaker else ""
    text = printable(who + clip(found["text"], 400)) if found["text"] else run.say("upkeep.why.hidden")
    standing = "" if found["standing"] == "current" else run.say(f"agent.standing.{found['standing']}")
    when = (found["time"] or found["day"])[:16].replace("T", " ")
    where = ", ".join(filter(None, [when, f"{found['path']}:{found['line']}", standing]))
    return f"{name}  {text}  {dim(printable(f'({where})'))}"


def _story(run: Run, story: dict[str, Any]) -> Iterator[str]:
    yield _passage(run, story)
    if story["full_text"] != story["text"]:
        yield printable(run.say("upkeep.why.full", text=story["full_text"]))
    if author := run.language.get("upkeep.by").get("hand" if story["typed"] else story["by"]):
        yield author
    for part in ("sources", "mentions", "gave_rise_to", "history"):
        if story[part]:
            yield run.say(f"upkeep.why.{part}")
            yield from (f"  {(_event if part == 'history' else _passage)(run, item)}" for item in story[part])
    if story["lasting"] not in ("", "kind"):
        yield run.say("upkeep.why.lasting", reason=run.say(f"fading.lasting.{story['lasting']}"))
    elif step := story["next"]:
        yield run.say("upkeep.why.next", day=step["day"], stage=run.say(f"upkeep.stages.{step['stage']}"))


@click.command()
@TARGET
@_REVEAL
@with_run()
def why(run: Run, words: str, reveal: bool) -> None:
    """Show where a memory, turn, summary or diary paragraph came from, and its history."""
    from agentlife.memory.recall import meant

    with run.agent.within(run.cwd) as (space, place):
        is_deleted = words in space.store.edits.pending.left
        name = words if is_deleted else meant(space.library, words, place.project, to_read=True).id
        story = space.upkeep.why(name, reveal=reveal)
    run.report(story, _story(run, story))


@click.command()
@click.option(
    "--since", default="7d", help="12h, 7d (the default), 2w, 6m, 1y, a date, or words such as yesterday."
)
@_REVEAL
@with_run()
def diff(run: Run, since: str, reveal: bool) -> None:
    """Show what the agent learned, corrected, faded, revived and forgot."""
    start = stretch(run, since)[0]
    with run.agent.within(run.cwd) as (space, place):
        events = space.upkeep.changes(start, place.project or None, reveal=reveal)
    run.report(events, [_event(run, event) for event in events] or [run.say("upkeep.no_changes")])


@click.command()
@click.option("--dry-run", is_flag=True, help="Show where the rules would put each line, and move nothing.")
@with_run()
def tidy(run: Run, dry_run: bool) -> None:
    """Sort the inbox into core.md and topics. Lines that you wrote stay."""
    with run.agent.within(run.cwd) as (space, _):
        moved = space.upkeep.tidy(dry_run=dry_run)
    lines = [printable(f"{move['path']} ← {clip(move['text'], 200)}") for move in moved]
    run.report(moved, lines or [run.say("upkeep.nothing_to_tidy")])


@click.command()
@click.option("--dry-run", is_flag=True, help="Show the coming changes to this space's memory as a diff.")
@with_run()
def tick(run: Run, dry_run: bool) -> None:
    """Do whatever is due: fade, summarise, sort, write the diary."""
    if dry_run:
        with run.agent.within(run.cwd) as (space, _):
            lines = space.upkeep.preview() if space.leads() else []
    else:
        lines = run.agent.tick()
    coloured = (click.style(printable(line), fg={"+": "green", "-": "red"}.get(line[0])) for line in lines)
    run.report(lines, coloured if lines else [run.say("upkeep.nothing_due")])
