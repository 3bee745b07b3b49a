"""The command-hook events of Claude Code, Codex and Gemini CLI, read into one shape: that of Claude Code."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from agentlife import AgentlifeError
from agentlife.hosting import Step, well_formed

GEMINI_SUBAGENT_TOOL = "invoke_agent"
_FROM_GEMINI = {
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
}
# Gemini's prompt also holds what hooks said at the start, and each file that the user named with @.
_GEMINI_INSERTION = re.compile(
    r"\A<hook_context>.*?</hook_context>|\n--- Content from referenced files ---\n.*", re.DOTALL
)
_GEMINI_SHELL_FAILURE = re.compile(
    r"^(?:Exit Code: -?\d+|Signal: \w+)$|^Command was .*cancelled", re.MULTILINE
)
_TRANSCRIPT_END = 4_000_000
"""Bytes of Codex's transcript in which a command's exit code is looked for."""


class Cron(Struct, frozen=True):
    prompt: str = ""


class HookEvent(Struct, frozen=True):
    hook_event_name: str
    session_id: str
    cwd: str | None = None
    source: str | None = None
    prompt: str | None = None
    last_assistant_message: str | None = None
    agent_id: str | None = None
    """Only inside a subagent. Gemini gives none."""
    stop_hook_active: bool | None = None
    """With `Stop`: another hook's feedback made the agent go on."""
    session_crons: list[Cron] | None = None
    """With `Stop`: the prompts that the host will submit by itself."""
    step: Step | None = None
    """With the events of a tool: its call, whole and not yet masked."""
    gemini_name: str | None = None
    """The event's own name, if that is one of Gemini's."""


def read_event(data: bytes) -> HookEvent:
    try:
        # The standard parser takes a BOM, and half an emoji, which JavaScript hosts can send.
        given = msgspec.convert(json.loads(data), dict[str, Any])
        fields = {
            name: well_formed(value) if isinstance(value, str) else value for name, value in given.items()
        }
        if str(fields.get("hook_event_name")) in _FROM_GEMINI:
            fields |= _from_gemini(fields)
        elif "tool_name" in fields:
            fields["step"] = _codex_step(fields) if "turn_id" in fields else _claude_step(fields)
        return msgspec.convert(fields, HookEvent)
    except (ValueError, RecursionError) as error:
        raise AgentlifeError("dsh.hook.bad_input", cause=error) from error


def _step(fields: dict[str, Any], ok: bool, output: object) -> Step:
    return Step(tool=str(fields["tool_name"]), input=fields.get("tool_input"), ok=ok, output=output)


def _claude_step(fields: dict[str, Any]) -> Step:
    return _step(fields, fields.get("hook_event_name") != "PostToolUseFailure", fields.get("error"))


def _codex_step(fields: dict[str, Any]) -> Step:
    """Return the call. A command whose outcome is unknown is left out of it, lest it count as one that worked."""
    if fields["tool_name"] != "Bash":
        return _claude_step(fields)
    code = _codex_exit_code(str(fields.get("transcript_path")), str(fields.get("tool_use_id")))
    return Step(tool="Bash") if code is None else _step(fields, code == 0, fields.get("tool_response"))


def _codex_exit_code(transcript: str, call: str) -> object:
    """Return a command's exit code, or None. Codex's event is the same whether it failed or not."""
    with suppress(OSError), open(transcript, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_END))
        for line in reversed(file.readlines()):
            with suppress(ValueError, LookupError, TypeError):
                if call.encode() in line and (item := json.loads(line)["payload"]["item"])["id"] == call:
                    return item["exit_code"]
    return None


def _from_gemini(fields: dict[str, Any]) -> dict[str, object]:
    name, reply = fields["hook_event_name"], fields.get("prompt_response")
    prompt = _GEMINI_INSERTION.sub("", str(fields.get("prompt") or "")).strip()
    return {
        "hook_event_name": _FROM_GEMINI[name],
        "gemini_name": name,
        "prompt": prompt if name == "BeforeAgent" else None,
        "last_assistant_message": None if reply == "[no response text]" else reply,
        "step": _gemini_step(fields) if "tool_name" in fields else None,
    }


def _gemini_step(fields: dict[str, Any]) -> Step:
    response = msgspec.convert(fields.get("tool_response") or {}, dict[str, Any])
    is_shell = fields["tool_name"] == "run_shell_command"
    has_failed = response.get("error") or (
        is_shell and _GEMINI_SHELL_FAILURE.search(str(response.get("llmContent")))
    )
    return _step(fields, not has_failed, response.get("returnDisplay"))
