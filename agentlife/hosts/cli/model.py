"""`agentlife model`: show, fetch or choose the embedding model."""

from __future__ import annotations

import os
from pathlib import Path

import click

from agentlife import Agent, AgentlifeError
from agentlife.hosts.cli.common import Run, with_run
from agentlife.hosts.cli.questions import confirm, on_terminal


def _make_ready(agent: Agent, name: str, *, ask: bool, download: bool = True) -> None:
    """Download the model if it is not here, and convert it. With `ask`, the download needs a yes."""
    language = agent.home.language

    def may_download(megabytes: int | None) -> bool:
        if ask and not confirm(language, "model", name=name, size=megabytes or "?"):
            return False
        click.echo(language.say("search.model.fetching", name=name, size=megabytes or "?"), err=True)
        return True

    def on_convert() -> None:
        click.echo(language.say("search.model.preparing", name=name), err=True)

    agent.models.prepare_embeddings(
        name, may_download=may_download if download else None, on_convert=on_convert
    )


def offer_model(agent: Agent, ask: bool) -> None:
    """Ready the chosen model for set-up, which goes on without one. With nobody to ask, nothing is downloaded."""
    try:
        if name := agent.models.chosen_embeddings:
            _make_ready(agent, name, ask=ask, download=ask)
    except AgentlifeError as error:
        click.echo(agent.home.language.explain(error), err=True)


@click.command()
@click.argument("name", required=False, metavar="[NAME|DIR|off]")
@with_run()
def model(run: Run, name: str | None) -> None:
    """Show the embedding model, or fetch and choose one."""
    home = run.agent.home
    if name:
        folder = Path(os.path.expanduser(name))
        name = str(folder.absolute()) if folder.is_dir() else name
        if name.lower() != "off":
            _make_ready(run.agent, name, ask=on_terminal() and not run.as_json)
        if name != home.settings.search.embeddings:
            run.agent.set("search.embeddings", name)
    shown = run.agent.models.search_status()
    override = os.environ.get("AGENTLIFE_EMBEDDINGS")
    note = (
        [run.say("search.model.overridden", name=override)] if name and override and override != name else []
    )
    run.report(shown, [shown.message, *note])
