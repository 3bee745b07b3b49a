"""Commands that connect the home to DSH and to other hosts."""

from __future__ import annotations

import json
import os
import sys

import click

from agentlife.hosting import chosen_home_file, dsh_folder, write_file
from agentlife.hosts.cli.common import Run, with_run
from agentlife.hosts.cli.questions import on_terminal
from agentlife.hosts.cli.setup import set_up
from agentlife.hosts.hook import Hook, tick_later
from agentlife.hosts.hook_events import read_event
from agentlife.hosts.hook_install.entries import HOSTS, hook_groups
from agentlife.hosts.long_lived import LongLivedAgent

HOST = click.option(
    "--host", type=click.Choice(["dsh", *HOSTS]), default="dsh", help="The agent's program. Default: dsh."
)


@click.command()
@HOST
@click.option("--switch-off-old", is_flag=True, help="Switch off the plugins that agentlife replaces.")
@with_run(reports=False)
def install(run: Run, host: str, switch_off_old: bool) -> None:
    """Add agentlife to DSH or another host, making the home if needed."""
    if host == "dsh":
        _install_plugin(run, switch_off_old)
    else:
        _install_hook(run, host)


def _install_hook(run: Run, host: str) -> None:
    from agentlife.hosts.hook_install.installer import HostSettings  # noqa: PLC0415  It loads tomlkit.

    # A host started from the desktop lacks this shell's variables. Any other home may move, so it is not named.
    named = run.agent.home.root if run.home or os.environ.get("AGENTLIFE_HOME") else None
    HostSettings(host).add(named)  # A trial, so that unreadable settings stop it before any question.
    set_up(run, ask=True)
    settings = HostSettings(host)
    settings.add(named)
    settings.save()
    click.echo(
        run.say("hosts.installed", name=HOSTS[host].name, files=settings.paths, home=run.agent.home.root)
    )
    click.echo(run.say(f"hosts.next.{host}"))


def _install_plugin(run: Run, switch_off_old: bool) -> None:
    from agentlife.hosts.dsh_install import installer, predecessors  # noqa: PLC0415  They load ruamel.

    still_mounted = predecessors.mounted()  # First, so that unreadable settings stop it before any question.
    set_up(run, ask=True)
    home = run.agent.home
    # DSH sees neither --home nor, when started from the desktop, this shell's variables.
    if chosen_home_file().exists() or home.root != (dsh_folder() / "agentlife").absolute():
        write_file(chosen_home_file(), f"{home.root}\n".encode())
    installer.install(home.language)
    for old in still_mounted:
        if switch_off_old or (
            on_terminal() and click.confirm(run.say("dsh.ask_switch_off", name=old.package), True)
        ):
            installer.switch_off(old)
            click.echo(run.say("dsh.switched_off", name=old.package, path=old.patch_file))
        else:
            click.echo(run.say("dsh.predecessor", name=old.package))
    click.echo(run.say("dsh.installed", folder=dsh_folder(), home=home.root))


@click.command()
@HOST
@with_run(reports=False)
def uninstall(run: Run, host: str) -> None:
    """Take agentlife out of DSH or another host. The home stays."""
    if host == "dsh":
        _uninstall_plugin(run)
    else:
        _uninstall_hook(run, host)


def _uninstall_hook(run: Run, host: str) -> None:
    from agentlife.hosts.hook_install.installer import HostSettings  # noqa: PLC0415  It loads tomlkit.

    settings = HostSettings(host)
    settings.remove()
    key = "hosts.uninstalled" if settings.save() else "hosts.was_not_installed"
    click.echo(run.say(key, name=HOSTS[host].name, files=settings.paths, home=run.agent.home.root))


def _uninstall_plugin(run: Run) -> None:
    from agentlife.hosts.dsh_install import installer  # noqa: PLC0415  It loads ruamel.

    key = "dsh.uninstalled" if installer.uninstall() else "dsh.was_not_installed"
    click.echo(run.say(key, home=run.agent.home.root, folder=dsh_folder()))


@click.command()
@with_run(reports=False)
def mcp(run: Run) -> None:
    """Serve the tools to an MCP client, on standard input and output."""
    from agentlife.hosts.mcp import serve  # noqa: PLC0415  It loads the MCP SDK.

    run.agent.home.create()
    serve(LongLivedAgent(run.agent, run.home), run.cwd)


class HookCommand(click.Command):
    """Ends with status 1 on a wrong option. Click's 2 would make the host block the user's prompt."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise click.ClickException(error.format_message()) from error


@click.command(cls=HookCommand)
@click.option("--settings", is_flag=True, help="Print what to add to Claude Code's settings.json.")
@with_run(reports=False)
def hook(run: Run, settings: bool) -> None:
    """Answer one command-hook event of Claude Code, Codex or Gemini CLI, from standard input."""
    if settings:
        hooks = {event: [group] for event, group in hook_groups("claude-code", run.home).items()}
        click.echo(json.dumps({"hooks": hooks}, indent=2, ensure_ascii=False))
        return
    event = read_event(sys.stdin.buffer.read())
    run.agent.home.create()
    if output := Hook(run.agent, event, run.cwd).run():
        click.echo(json.dumps(output))
    if event.hook_event_name == "Stop" and not run.now:
        tick_later(run.agent)
