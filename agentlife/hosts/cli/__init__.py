"""The `agentlife` command. Each subcommand's module is imported only when it is asked for."""

from __future__ import annotations

import io
import re
import sys
from difflib import get_close_matches
from importlib import import_module

import click

from agentlife.hosting import Language, system_language
from agentlife.hosts.process import tune

COMMANDS = {
    "demo": "demo",
    "setup": "init home",
    "connect": "install uninstall mcp hook",
    "model": "model",
    "memory": "prompt remember recall list pin forget restore",
    "audit": "why diff tidy tick",
    "reflect": "reflect",
    "persona": "persona",
    "mood": "mood diary",
    "days": "days",
    "health": "status doctor watch",
    "imports": "import",
    "sync": "sync backup export merge merge-driver",
    "serve": "serve service",
}
_MODULES = {name: module for module, names in COMMANDS.items() for name in names.split()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        defined = vars(import_module(f"{__name__}.{_MODULES[cmd_name]}")).values()
        command = next(one for one in defined if isinstance(one, click.Command) and one.name == cmd_name)
        _word_help(command, cmd_name, ctx.obj)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            for meant in get_close_matches(args[0], _MODULES, 1):
                ctx.fail(Language(system_language()).say("cli.did_you_mean", typed=args[0], meant=meant))
        return super().resolve_command(ctx, args)


def _word_help(command: click.Command, name: str, language: Language | None) -> None:
    """Put a command's help into the user's language, with a summary that the list of commands does not cut short."""
    if language:
        command.help = language.get("help.commands").get(name, command.help)
        options = language.get("help.options")
        for option in command.params:
            if isinstance(option, click.Option):
                flag = option.opts[0]
                option.help = options.get(f"{name} {flag}") or options.get(flag, option.help)
    command.short_help = re.split(r"(?<=\.)\s|(?<=。)", command.help or "")[0]
    for inner, subcommand in getattr(command, "commands", {}).items():
        _word_help(subcommand, f"{name} {inner}", language)


@click.group("agentlife", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="agentlife")
def cli() -> None:
    """Persona, memory, mood, diary and days of its own for your agent, as plain files.

    Start with `agentlife demo`, then `agentlife install`.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # A Windows pipe is not UTF-8 by itself.
    tune()
    wants_help = not sys.argv[1:] or {"-h", "--help"} & set(sys.argv)
    if language := Language(system_language()) if wants_help else None:
        _word_help(cli, "agentlife", language)
    cli(prog_name="agentlife", obj=language, windows_expand_args=False)
