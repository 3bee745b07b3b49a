"""`agentlife model`: show, fetch or choose the embedding model."""

from __future__ import annotations

import os
from pathlib import Path

import click

from agentlife.errors import AgentlifeError
from agentlife.hosts.cli.common import Run, with_run
from agentlife.hosts.cli.setup import confirm, on_terminal
from agentlife.search.vectors.embeddings import Embeddings, chosen_model, status
from agentlife.search.vectors.hub import download_megabytes, fetch_model, locate
from agentlife.settings import Settings
from agentlife.text.language import Language


def _make_ready(name: str, language: Language, ask: bool) -> None:
    """Download the model if it is not here, and convert it. With `ask`, the download needs a yes."""
    if not locate(name):
        size = download_megabytes(name) or "?"
        if ask and not confirm(language, "model", name=name, size=size):
            raise AgentlifeError("search.model.declined", name=name)
        click.echo(language.say("search.model.fetching", name=name, size=size), err=True)
        fetch_model(name)
    embeddings = Embeddings(name)
    if embeddings.state != "ready":
        click.echo(language.say("search.model.preparing", name=name), err=True)
    embeddings.wait(retry=True)
    if fault := embeddings.fault():
        raise fault


def offer_model(settings: Settings, language: Language, ask: bool) -> None:
    """Ready the chosen model for set-up, which goes on without one. With nobody to ask, nothing is downloaded."""
    if not (name := chosen_model(settings)):
        return
    try:
        if ask or locate(name):
            _make_ready(name, language, ask)
        elif fault := Embeddings(name).fault():
            raise fault
    except AgentlifeError as error:
        click.echo(language.explain(error), err=True)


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
            _make_ready(name, home.language, ask=on_terminal() and not run.as_json)
        if name != home.settings.search.embeddings:
            run.agent.set("search.embeddings", name)
    home.refresh()
    shown = status(run.agent.embeddings(), home.language)
    override = os.environ.get("AGENTLIFE_EMBEDDINGS")
    note = (
        [run.say("search.model.overridden", name=override)] if name and override and override != name else []
    )
    run.report(shown, [str(shown["message"]), *note])
