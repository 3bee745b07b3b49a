"""Commands that make and place the home."""

from __future__ import annotations

import os
from pathlib import Path
from typing import get_args

import click

from agentlife import AgentlifeError
from agentlife.hosting import CODES, Language, find_home
from agentlife.hosts.cli.common import FOLDER, Run, with_run
from agentlife.hosts.cli.model import offer_model
from agentlife.hosts.cli.questions import choose_one, on_terminal
from agentlife.results.home import SetupAnswers, Style


def _ask(given: SetupAnswers) -> SetupAnswers:
    language = Language(choose_one(Language(given.language), "language", CODES, given.language))

    def name(question: str, usual: str) -> str:
        return str(click.prompt(language.say(f"setup.ask.{question}"), usual, show_default=bool(usual)))

    usual: Style = "companion" if given.style == "plain" else given.style
    return SetupAnswers(
        language=language.code,
        style=choose_one(language, "style", get_args(Style), usual),
        agent_name=name("agent_name", given.agent_name),
        user_title=name("user_title", given.user_title),
        reading=choose_one(language, "reading", (True, False), given.reading),
        notify=choose_one(language, "notify", (True, False), given.notify),
        reminders=choose_one(language, "reminders", (True, False), given.reminders),
    )


def set_up(run: Run, ask: bool) -> None:
    """Make the home, ask the questions if there is someone to answer, and offer the embedding model and imports."""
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
