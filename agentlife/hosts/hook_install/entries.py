"""Where each host keeps its settings, and what goes into them."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from agentlife.hosts.hook_events import GEMINI_SUBAGENT_TOOL


class HookHost(NamedTuple):
    name: str
    variable: str
    """The environment variable that moves its settings."""
    usual_files: tuple[str, str]
    """The files of hooks and of MCP servers, below the user's folder."""
    moved_files: tuple[str, str]
    """The same below the variable's folder."""
    events: tuple[str, ...]

    def files(self) -> list[Path]:
        if folder := os.environ.get(self.variable):
            return [Path(folder).expanduser().absolute() / name for name in self.moved_files]
        return [Path.home() / name for name in self.usual_files]


HOSTS = {
    "claude-code": HookHost(
        "Claude Code",
        "CLAUDE_CONFIG_DIR",
        (".claude/settings.json", ".claude.json"),
        ("settings.json", ".claude.json"),
        ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"),
    ),
    "codex": HookHost(
        "Codex",
        "CODEX_HOME",
        (".codex/hooks.json", ".codex/config.toml"),
        ("hooks.json", "config.toml"),
        ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"),
    ),
    "gemini": HookHost(
        "Gemini CLI",
        "GEMINI_CLI_HOME",
        (".gemini/settings.json", ".gemini/settings.json"),
        (".gemini/settings.json", ".gemini/settings.json"),
        # No SessionStart: the first prompt brings the persona, and /clear starts a new session.
        ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"),
    ),
}
# By itself, Codex cuts a hook's context at 2,500 tokens, and gives the last hook one second.
_CODEX_LIMITS = {
    "SessionStart": {"additionalContextLimit": 0},
    "UserPromptSubmit": {"additionalContextLimit": 0},
    "SessionEnd": {"timeout": 3},
}
# Codex passes a server few variables. Without these, server and hook could use different homes and locks.
_CODEX_VARIABLES = ["AGENTLIFE_HOME", "DSH_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"]
_WORD = r"""(?:[^\s'";&|<>]|'[^']*'|"[^"]*")+"""
_ONLY_THE_HOOK = re.compile(
    rf"(?:& )?(?:{_WORD} (?:-P )?-m |[^\s;&|]*[/\\])?agentlife hook(?: --home {_WORD})?"
)


def _arguments(command: str, home: Path | None) -> list[str]:
    return ["-P", "-m", "agentlife", command, *(["--home", str(home.absolute())] if home else [])]


def _for_powershell(word: str) -> str:
    # PowerShell takes curly quotes for straight ones.
    return word if re.fullmatch("[-A-Za-z]+", word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _hook_command(host: str, home: Path | None) -> dict[str, Any]:
    words = [sys.executable, *_arguments("hook", home)]
    if sys.platform != "win32":
        return {"command": shlex.join(words)}
    # Claude Code's shell may be bash or PowerShell, and with `args` there is none. The others use PowerShell.
    if host == "claude-code":
        return {"command": words[0], "args": words[1:]}
    return {"command": " ".join(["&", *map(_for_powershell, words)])}


def hook_groups(host: str, home: Path | None) -> dict[str, dict[str, Any]]:
    """Return the entry for each of the host's events."""
    groups = {}
    for event in HOSTS[host].events:
        matcher = {"matcher": GEMINI_SUBAGENT_TOOL} if event == "BeforeTool" else {}
        limits = _CODEX_LIMITS.get(event, {}) if host == "codex" else {}
        groups[event] = {**matcher, "hooks": [{"type": "command", **_hook_command(host, home), **limits}]}
    return groups


def server(host: str, home: Path | None) -> dict[str, Any]:
    """Return the entry of the MCP server."""
    variables = {"env_vars": _CODEX_VARIABLES} if host == "codex" else {}
    return {"command": sys.executable, "args": _arguments("mcp", home), **variables}


def runs_the_hook(command: str, arguments: list[str]) -> bool:
    return bool(re.search(r"""\bagentlife(?:\.exe)?['"]? hook\b""", " ".join([command, *arguments])))


def runs_only_the_hook(command: str, arguments: list[str]) -> bool:
    """Return whether a hook is as `install` writes it, and has nothing of the user's around it."""
    return bool(_ONLY_THE_HOOK.fullmatch(shlex.join([command, *arguments]) if arguments else command))
