"""The short trace of a turn's tool calls: commands and how they went, and the files that were changed."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from agentlife.errors import AgentlifeError
from agentlife.text.error_lines import start_and_end, telling_lines
from agentlife.text.strings import clip, well_formed

WORKED, FAILED = "ok: ", "failed: "
"""What a command's line starts with in the trace."""
_COMMAND_TOOL = re.compile("bash|shell|pwsh|exec|command|terminal|^(?:sh|cmd|run)$", re.IGNORECASE)
_CHANGING_TOOL = re.compile(
    "^(?!.*(?:todo|note_|stdin)).*(?:edit|write|patch|replace|create_file)", re.IGNORECASE
)
_INPUT_NAMES = ("command", "cmd", "file_path", "path", "notebook_path", "input", "patch")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_HERE_DOCUMENT = re.compile(r"""(<<-? *['"]?\w+.*|@['"]\r?)\n(?s:.*)""")
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_LONGEST_COMMAND, _LONGEST_PATH = 300, 120
_MASKED_AT_MOST = 4000
_MOST_COMMANDS, _MOST_FILES, _MOST_TOOLS = 12, 8, 12


class Step(TypedDict):
    """One tool call. `input` is a command, a path, or the tool's arguments."""

    tool: str
    input: NotRequired[Any]
    ok: NotRequired[bool]
    output: NotRequired[Any]


def short_step(step: Step, mask: Callable[[str], str]) -> Step:
    """Return what may be kept of a step: its command or its path, and of a failed command the telling lines."""
    tool, ok = clip(mask(well_formed(step["tool"])), 60), bool(step.get("ok", True))
    given, kept, error = step.get("input"), "", ""
    if isinstance(given, Mapping):
        given = next((given[name] for name in _INPUT_NAMES if given.get(name)), "")
    text = " ".join(map(str, given)) if isinstance(given, list) else str(given or "")
    if _COMMAND_TOOL.search(tool):
        command = _HERE_DOCUMENT.sub(
            r"\1 …", text[:_MASKED_AT_MOST].strip(), count=1
        )  # The rest is a file's content.
        kept = clip(mask(well_formed(command)).replace("\n", " ⏎ "), _LONGEST_COMMAND)
        output = "" if ok else _COLOUR.sub("", start_and_end(str(step.get("output") or "")))
        error = "\n".join(telling_lines(mask(well_formed(output))))
    elif _CHANGING_TOOL.search(tool):
        paths = ", ".join(_PATCHED_FILE.findall(text)) or text.strip().partition("\n")[0]
        kept = clip(mask(well_formed(paths[:_MASKED_AT_MOST])), _LONGEST_PATH)
    return {"tool": tool, "input": kept, "ok": ok, "output": error}


def trace_of(steps: Sequence[Step], mask: Callable[[str], str]) -> str:
    """Return a turn's trace, a line for each command. Of very many, it keeps the failures and what came after them."""
    if not all(isinstance(step, Mapping) and isinstance(step.get("tool"), str) for step in steps):
        raise AgentlifeError("agent.bad_steps")
    commands = [step for step in steps if _COMMAND_TOOL.search(step["tool"]) and step.get("input")]
    failed = {at for at, step in enumerate(commands) if not step.get("ok", True)}
    by_worth = sorted(
        range(len(commands)), key=lambda at: (at in failed or at - 1 in failed, at), reverse=True
    )
    lines = [_command_line(short_step(commands[at], mask)) for at in sorted(by_worth[:_MOST_COMMANDS])]
    done = [step for step in steps if step.get("ok", True) and not _COMMAND_TOOL.search(step["tool"])]
    changed = (short_step(step, mask)["input"] for step in done if _CHANGING_TOOL.search(step["tool"]))
    if files := list(dict.fromkeys(map(str, filter(None, changed)))):
        more = f" (+{len(files) - _MOST_FILES})" if len(files) > _MOST_FILES else ""
        lines.append(f"changed: {'; '.join(files[:_MOST_FILES])}{more}")
    names = dict.fromkeys(step["tool"] for step in steps if step.get("ok", True))
    return "\n".join(filter(None, [clip(", ".join(list(names)[:_MOST_TOOLS]), 200), *lines]))


def _command_line(step: Step) -> str:
    if step["ok"]:
        return f"{WORKED}{step['input']}"
    return f"{FAILED}{step['input']} → " + str(step["output"]).replace("\n", " | ")
