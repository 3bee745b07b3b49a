"""What every subcommand shares: its options, its agent, its output and how it fails."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec

from agentlife import AgentlifeError
from agentlife.hosting import Clock, Language, one_line, parse_time, system_clock, system_language
from agentlife.hosts.faults import describe

if TYPE_CHECKING:
    from agentlife import Agent

Item = TypeVar("Item")
FOLDER = click.Path(file_okay=False, path_type=Path)


def _target(_context: click.Context, _argument: click.Parameter, words: tuple[str, ...]) -> str:
    if not (target := " ".join(words).strip()):
        raise click.BadParameter(Language(system_language()).say("agent.no_target"))
    return target


TARGET = click.argument("words", nargs=-1, required=True, metavar="ID_OR_WORDS", callback=_target)


@dataclass
class Run:
    """One run of a subcommand."""

    home: Path | None
    cwd: Path
    now: Clock | None
    as_json: bool
    cleanup: ExitStack

    @cached_property
    def agent(self) -> Agent:
        """The agent, opened on first use. A new home appears only with the first write or `agent.home.create()`."""
        from agentlife import Agent  # noqa: PLC0415  The merge driver needs no engine.

        return self.cleanup.enter_context(Agent.open(self.home, now=self.now, create=False))

    @property
    def language(self) -> Language:
        return self.agent.home.language if "agent" in vars(self) else Language(system_language())

    def say(self, key: str, **values: object) -> str:
        return self.agent.home.language.say(key, **values)

    def report(self, data: object, lines: Iterable[str]) -> None:
        """Print the data as JSON with --json, and else the lines."""
        if self.as_json:
            click.echo(msgspec.json.format(msgspec.json.encode(data)).decode())
        elif text := "\n".join(lines):
            click.echo(text)

    def progress(self, items: Iterable[Item], total: int | None = None, unit: str = "it") -> Iterable[Item]:
        """Yield the items, and show a bar on a terminal once the work has taken a second."""
        if not sys.stderr.isatty():
            return items
        from tqdm import tqdm  # noqa: PLC0415

        return tqdm(items, total=total, unit=unit, delay=1, leave=False)


def dim(text: str) -> str:
    return click.style(text, dim=True)


def printable(text: str) -> str:
    """Return the text without control characters, which could move the cursor or recolour the terminal."""
    if text.isprintable():
        return text
    return "".join(char for char in text if char.isprintable() or char in "\n\t\u3000\u200d")


def _clock(_context: click.Context, _option: click.Parameter, written: str | None) -> Clock | None:
    if written is None:
        return None
    try:
        moment = parse_time(written, system_clock())
    except (ValueError, OverflowError) as error:
        raise click.BadParameter("write an ISO time, such as 2026-11-03T14:05+08:00") from error
    return lambda: moment


def with_run(*, reports: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the common options, and a `Run` as its first argument. It goes below `click.command`."""

    def decorate(work: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--home", type=FOLDER, help="The home. Default: $AGENTLIFE_HOME, or agentlife/ in DSH's folder."
        )
        @click.option("--cwd", type=FOLDER, help="The working folder, which selects project and space.")
        @click.option("--now", metavar="ISO-TIME", callback=_clock, help="Act as if it were this time.")
        @functools.wraps(work)
        def command(
            home: Path | None, cwd: Path | None, now: Clock | None, as_json: bool = False, **own: Any
        ) -> None:
            run = Run(home, cwd or Path(os.getcwd()), now, as_json, ExitStack())
            try:
                with run.cleanup:
                    work(run, **own)
            except BrokenPipeError:
                raise  # Click ends quietly on this one.
            except (AgentlifeError, OSError) as error:
                click.echo(f"agentlife: {one_line(printable(describe(error, run.language)))}", err=True)
                sys.exit(1)

        as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
        return as_json(command) if reports else command

    return decorate
