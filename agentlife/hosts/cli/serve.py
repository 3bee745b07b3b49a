"""The page and the clock without DSH, and starting them at login."""

from __future__ import annotations

import json
import os
import threading
import webbrowser
from typing import IO
from urllib.parse import urlencode

import click

from agentlife import AgentlifeError
from agentlife.hosting import derived_id
from agentlife.hosts.cli.common import Run, printable, with_run
from agentlife.hosts.faults import describe
from agentlife.hosts.long_lived import LongLivedAgent
from agentlife.hosts.service import Service, service_for
from agentlife.hosts.ticker import Ticker
from agentlife.hosts.web.access import PORT, Access, address
from agentlife.hosts.web.dsh_web import DshWeb, find_dsh

_WITH_DSH = click.option(
    "--with-dsh", is_flag=True, help="Keep `dsh web` running on the next port. /dsh leads to it, signed in."
)


def _link(run: Run, port: int, token: str) -> str:
    place = run.agent.home.place(run.cwd)
    folder = {"cwd": place.cwd} if place.project or place.space else {}
    return f"{address(port)}?{urlencode({'token': token} | folder)}"


def _open(link: str) -> None:
    threading.Thread(target=webbrowser.open, args=[link]).start()  # It waits for some browsers to close.


def _load_environment(_context: click.Context, _option: click.Parameter, file: IO[bytes] | None) -> None:
    """Set the variables that `service install` kept in a file."""
    if file:
        with file:
            os.environ.update(json.load(file))


@click.command()
@click.option(
    "--environment", type=click.File("rb"), callback=_load_environment, expose_value=False, hidden=True
)
@click.option(
    "--port", type=click.IntRange(0, 65534), default=PORT, show_default=True, help="0 for any free one."
)
@click.option("--no-open", is_flag=True, help="Do not open the browser.")
@click.option("--quiet", is_flag=True, help="Do not print the link, which holds the token.")
@_WITH_DSH
@with_run(reports=False)
def serve(run: Run, port: int, no_open: bool, quiet: bool, with_dsh: bool) -> None:
    """Show the page on this machine and run the clock, until Ctrl-C. If that is done already, open the page."""
    from agentlife.hosts.web import server  # noqa: PLC0415  It loads uvicorn.

    def show(key: str, port: int) -> None:
        if not quiet:
            click.echo(run.say(key, home=run.agent.home.root, link=_link(run, port, access.token())))
        if not no_open:
            _open(_link(run, port, access.new_ticket()))

    def report(error: Exception) -> None:
        click.echo(f"agentlife: {printable(describe(error, run.language))}", err=True)

    run.agent.home.create()
    access = Access(run.agent.home.state_folder)
    if running := access.served_on():
        if no_open:
            raise AgentlifeError("serve.running", address=address(running))
        return show("serve.already", running)
    dsh = DshWeb(port and port + 1, report) if with_dsh else None
    listener = run.cleanup.enter_context(server.listen(port))
    run.cleanup.enter_context(access.serving(port := listener.getsockname()[1]))
    run.agent.watch()
    long_lived = LongLivedAgent(run.agent, run.home)
    run.cleanup.enter_context(Ticker(lambda: long_lived.agent.tick(), report))
    show("serve.serving", port)
    if dsh:
        run.cleanup.enter_context(dsh)
        click.echo(run.say("serve.dsh_at", address=f"{address(port)}dsh"))
    return server.run(long_lived, listener, (lambda: dsh.link) if dsh else None)


@click.group()
def service() -> None:
    """Start `agentlife serve` at login, without admin rights."""


def _service(run: Run, *options: str) -> Service:
    """Return this home's service. Without --home there is only one, and it follows the home when that moves."""
    if not run.home:
        return service_for("agentlife", options)
    root = run.agent.home.root.resolve()
    return service_for(f"agentlife-{derived_id(root)}", ["--home", str(root), *options])


@service.command()
@click.option(
    "--port", type=click.IntRange(1, 65534), default=PORT, show_default=True, help="The page's port."
)
@_WITH_DSH
@with_run()
def install(run: Run, port: int, with_dsh: bool) -> None:
    """Start it now and at every login."""
    if with_dsh:
        find_dsh()
    run.agent.home.create()
    made = _service(run, "--port", str(port), *(["--with-dsh"] if with_dsh else []))
    made.install()
    link = _link(run, port, Access(run.agent.home.state_folder).token())
    run.report(
        {"file": str(made.file), "address": address(port)},
        [run.say("serve.service.installed", file=made.file), run.say("serve.service.at", link=link)],
    )


@service.command()
@with_run()
def uninstall(run: Run) -> None:
    """Stop it, and no longer start it. The home stays."""
    removed = _service(run).uninstall()
    run.report({"removed": removed}, [run.say(f"serve.service.{'removed' if removed else 'absent'}")])


@service.command()
@with_run()
def status(run: Run) -> None:
    """Say whether it is installed and running."""
    file, access = _service(run).file, Access(run.agent.home.state_folder)
    installed, port = file.exists(), access.served_on()
    run.report(
        {
            "installed": installed,
            "file": str(file),
            "running": bool(port),
            "address": address(port) if port else None,
        },
        [
            run.say(f"serve.service.{'installed' if installed else 'absent'}", file=file),
            run.say("serve.service.at", link=_link(run, port, access.token()))
            if port
            else run.say("serve.service.stopped"),
        ],
    )
