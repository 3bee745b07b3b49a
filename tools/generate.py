"""Writes the schemas and the reference pages from the code: `python tools/generate.py`."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from agentlife import Agent
from agentlife.hosts.cli import cli

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = """# Settings

They live in `config.yaml` in the home, and take effect at once. Give only those that you change, nested or by
their dotted names. `model: off` is short for `model.enabled: false`, and so for each section with that switch.
`$AGENTLIFE_EMBEDDINGS` overrides `search.embeddings`. This page is generated from the schema.

```yaml
language: zh
persona:
  agent_name: 小满
prompt.budget: 900
```

- **Slips that leave no doubt are read as meant:** tabs, a full-width colon, no space after the colon, a Windows path
  in double quotes, one word where a list goes. For any other, `doctor` and the page name the line, and the other
  lines hold.
- **A setting that cannot be read keeps the last good value** that this machine saw in the file. Without one, it falls
  to its safe side: a switch is off, a daily limit is 0, and a bad `model.url` switches the model off. `doctor` names
  what is off. While any line is wrong, what was off or ignored stays so, unless the file plainly sets it otherwise.
- **A folder in a broken line stays apart:** ignored if the line is under `ignored`, and otherwise in the space
  `_unsorted`. If a machine has never been able to read the file, every switch is off and every folder is ignored.
- **The page and `Agent.set` change only the value,** and keep every comment. They refuse a value of the wrong type,
  one that looks like a key, and any change while a line is malformed. A value written with an anchor or over several
  lines of text has to be changed in an editor.

| setting | default | meaning |
|---|---|---|
"""
COMMANDS = """# Commands and tools

This page is generated from the program.

## Commands

Each takes `--home DIR`, `--cwd DIR` (which selects project and space) and `--now ISO-TIME`, and `--json` where it
reports. The exit status is 0 when done, 1 on failure, with cause and cure on standard error, and 2 on wrong usage.

For completion, add `eval "$(_AGENTLIFE_COMPLETE=bash_source agentlife)"` to your shell's start-up file; for zsh
and fish, use `zsh_source` and `fish_source`.

| command | does | options |
|---|---|---|
"""
TOOLS = """
## Tools

DSH and MCP serve the same table. The tools of a feature that is off are not offered.

| tool | offered by default | what the model is told |
|---|---|---|
"""


def row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |\n"


def settings(
    section: dict[str, Any], sections: dict[str, Any], above: str = ""
) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, setting in section["properties"].items():
        if "$ref" in setting:
            yield from settings(sections[setting["$ref"].rpartition("/")[2]], sections, f"{above}{name}.")
        else:
            yield above + name, setting


def setting_row(name: str, setting: dict[str, Any]) -> str:
    default = (
        f"`{json.dumps(setting['default'])}`"
        if "default" in setting
        else "the system's"
        if name == "language"
        else ""
    )
    choices = (
        f" One of {', '.join(f'`{choice}`' for choice in setting['enum'])}." if "enum" in setting else ""
    )
    return row(f"`{name}`", default, setting.get("description", "") + choices)


def command_rows(group: click.Group, above: str = "") -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if not command or command.hidden:
            continue
        if not isinstance(command, click.Group) or command.invoke_without_command:
            usage = " ".join(
                [above + name, *(p for a in command.params for p in a.get_usage_pieces(context))]
            )
            helps = (
                param.get_help_record(context) for param in command.params if isinstance(param, click.Option)
            )
            own = (h for h in helps if h and h[0].split()[0] not in ("--home", "--cwd", "--now", "--json"))
            yield row(f"`{usage}`", command.help or "", "<br>".join(f"`{flag}` {text}" for flag, text in own))
        if isinstance(command, click.Group):
            yield from command_rows(command, f"{above}{name} ")


def tool_rows(agent: Agent, switches: list[str]) -> Iterator[str]:
    usual = {tool.name for tool in agent.tools.definitions()}
    for switch in switches:
        agent.set(switch, True)
    for tool in agent.tools.definitions():
        signature = f"`{tool.name}({', '.join(tool.parameters['properties'])})`"
        yield row(signature, "yes" if tool.name in usual else "no", tool.description)


def generated() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, Agent.open(folder) as agent:
        return pages(agent)


def pages(agent: Agent) -> dict[str, str]:
    schemas = agent.home.schemas()
    files = {
        f"schemas/{name}.schema.json": json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
        for name, schema in schemas.items()
    }
    config = schemas["config"]
    found = dict(settings(config, config["$defs"]))
    files["docs/settings.md"] = SETTINGS + "".join(map(setting_row, found, found.values()))
    switches = [name for name in found if name.endswith(".enabled")]
    files["docs/commands.md"] = "".join([COMMANDS, *command_rows(cli), TOOLS, *tool_rows(agent, switches)])
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text, encoding="utf-8", newline="\n")
