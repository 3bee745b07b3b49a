"""Commands that make and place the home."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, get_args

import click

from agentlife import AgentlifeError
from agentlife.hosting import CODES, Language, fold
from agentlife.hosts.cli.common import FOLDER, Run, with_run
from agentlife.results.home import SetupAnswers, Style

Option = TypeVar("Option")


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def confirm(language: Language, question: str, **values: object) -> bool:
    """Return whether the user says yes. Enter alone says no."""
    return _choose(language, question, (True, False), False, **values)


def _choose(
    language: Language, question: str, options: Sequence[Option], usual: Option, **values: object
) -> Option:
    """An option is taken by any of its words, in either language and any letter case."""
    words = {word: option for option in options for word in language.words(f"setup.answers.{option}".lower())}

    names = {option: language.get(f"setup.answers.{option}".lower())[0] for option in options}
    listed = "/".join(names.values())

    def read(typed: str) -> Option:
        if (word := fold(typed).strip(" .。")) not in words:
            raise click.UsageError(language.say("setup.not_an_answer", answers=listed))
        return words[word]

    asked = f"{language.say(f'setup.ask.{question}', **values)} ({listed})"
    chosen: Option = click.prompt(asked, names[usual], value_proc=read)
    return chosen


def _ask(given: SetupAnswers) -> SetupAnswers:
    language = Language(_choose(Language(given.language), "language", CODES, given.language))

    def name(question: str, usual: str) -> str:
        return str(click.prompt(language.say(f"setup.ask.{question}"), usual, show_default=bool(usual)))

    usual: Style = "companion" if given.style == "plain" else given.style
    return SetupAnswers(
        language=language.code,
        style=_choose(language, "style", get_args(Style), usual),
        agent_name=name("agent_name", given.agent_name),
        user_title=name("user_title", given.user_title),
        reading=_choose(language, "reading", (True, False), given.reading),
        notify=_choose(language, "notify", (True, False), given.notify),
        reminders=_choose(language, "reminders", (True, False), given.reminders),
    )


def set_up(run: Run, ask: bool) -> None:
    """Make the home, ask the questions if there is someone to answer, and offer the embedding model and imports."""
    from agentlife.hosts.cli.model import offer_model

    answers, is_first = run.agent.home.setup_answers(), run.agent.home.is_first_run
    run.agent.home.set_up(_ask(answers) if ask and on_terminal() else answers)
    offer_model(run.agent, ask and on_terminal())
    for name, path in run.agent.imports.found() if ask and is_first else ():
        click.echo(run.say("imports.noticed", name=name, path=path))


@click.command()
@click.option("--git", is_flag=True, help="Also make the home a git repository.")
@with_run()
def init(run: Run, git: bool) -> None:
    """Make a home. On a terminal it asks a few questions; run it again to change the answers."""
    run.agent.home.start_afresh()
    set_up(run, ask=not run.as_json)
    home = run.agent.home
    lines = [run.say("setup.ready", home=home.root), run.say("setup.next")]
    if git:
        run.agent.sync.init_git()
        lines.append(run.say("setup.git"))
    run.report({"home": str(home.root), "git": git}, lines)


@click.command("home")
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
@with_run()
def choose(run: Run, folder: Path | None) -> None:
    """Show the home, move it to DIR, or join the home that is already there."""
    from agentlife.hosting import find_home

    old = find_home(run.home)
    if folder is None:
        run.report({"home": str(old)}, [str(old)])
        return
    if os.environ.get("AGENTLIFE_HOME"):
        raise AgentlifeError("setup.fixed_by_environment")
    moved, new = run.agent.home.move_to(folder), find_home()
    lines = [run.say("setup.moved" if moved else "setup.joined", home=new)]
    if not moved and old.exists() and old.resolve() != new:
        lines.append(run.say("setup.left_behind", old=old))
    run.report({"home": str(new), "moved": moved}, lines)
