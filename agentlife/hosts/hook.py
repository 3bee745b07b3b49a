"""The JSON command-hook convention of Claude Code: one event in, context for the model out, one process each."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from agentlife import Agent, AgentlifeError
from agentlife.hosting import JsonFile, derived_id, start_module, well_formed, without_host_text
from agentlife.hosts.faults import describe

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
PERSONA_EVERY = 15
"""Turns. With no system section to hold it, a persona slips out of the model's attention."""
TICK_SECONDS = 300
# The host also submits its own notices, such as a subagent's report, as prompts: one hyphenated tag around all.
_NOTICE = re.compile(r"\s*<([a-z]+(?:-[a-z]+)+)[ >].*</\1>\s*", re.DOTALL)
_PERSONS = (None, "user", "sdk")
"""The `source` of a prompt that a person wrote. Older hosts give none."""
_SCHEDULED_START = 900
"""Characters by which a scheduled prompt is known. The host cuts it at 1,000."""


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
    """Only inside a subagent."""
    stop_hook_active: bool | None = None
    """With `Stop`: another hook's feedback made the agent go on."""
    session_crons: list[Cron] | None = None
    """With `Stop`: the prompts that the host will submit by itself."""


class _OpenExchange(Struct):
    id: str
    time: datetime
    user: str
    reply: str | None = None


class _HookState(Struct):
    cwd: str = ""
    """Where it began. A later `cd` must not carry talk into another space."""
    turns_since_persona: int | None = None
    unlogged: list[_OpenExchange] = []
    scheduled: list[str] = []
    """A hash of each prompt that is scheduled."""


def turn_in(agent: Agent, cwd: str | Path) -> str:
    """Return a name for the turn under way in this folder. The MCP server knows its folder, but not its session."""
    place = agent.home.place(cwd)
    return f"folder:{place.root or place.cwd}"


def _hash(prompt: str) -> str:
    return derived_id(ascii(prompt.strip()[:_SCHEDULED_START]))


def read_event(data: bytes) -> HookEvent:
    try:
        # The standard parser takes a BOM, and half an emoji, which JavaScript hosts can send.
        fields = msgspec.convert(json.loads(data), dict[str, object])
        whole = {
            name: well_formed(value) if isinstance(value, str) else value for name, value in fields.items()
        }
        return msgspec.convert(whole, HookEvent)
    except (ValueError, RecursionError) as error:
        raise AgentlifeError("dsh.hook.bad_input", cause=error) from error


class Hook:
    def __init__(self, agent: Agent, event: HookEvent, cwd: Path) -> None:
        self._agent = agent
        self._event = event
        self._session = event.session_id
        name = f"{derived_id(self._session)}.hook.json"
        self._state_file = JsonFile(agent.home.state_folder / "conversations" / name, _HookState)
        self._state = self._state_file.read()
        self._state.cwd = self._state.cwd or event.cwd or str(cwd)
        self._output: dict[str, object] = {}

    def run(self) -> dict[str, object]:
        """Handle the event, and return the hook's output. That is empty when there is nothing to say."""
        name, text = self._event.hook_event_name, self._event.prompt or ""
        if self._event.agent_id or name not in EVENTS:
            return {}
        if self._event.session_crons is not None:
            self._state.scheduled = [_hash(cron.prompt) for cron in self._event.session_crons]
        if text and self._is_notice(text):
            text = ""
            self._await_reply()
        else:
            if self._event.stop_hook_active:
                self._await_reply()
            with self._warning():
                self._log()
        context = ""
        with self._warning():
            context = self._start() if name == "SessionStart" else self._submit(text) if text else ""
        with self._warning():
            self._state_file.write(self._state)
        if context:
            self._output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
        return self._output

    def _is_notice(self, text: str) -> bool:
        own = without_host_text(text)
        if self._event.source not in _PERSONS or not own or _NOTICE.fullmatch(own):
            return True
        return self._event.source is None and _hash(text) in self._state.scheduled

    def _await_reply(self) -> None:
        """Open an exchange without a user's turn, unless the notice has come in the middle of one."""
        is_open = self._state.unlogged and self._state.unlogged[-1].reply is None
        if not (is_open or self._agent.conversation(self._session).privacy.latest):
            self._open("")

    def _open(self, text: str) -> None:
        home = self._agent.home
        if not home.place(self._state.cwd).is_ignored:
            self._state.unlogged.append(
                _OpenExchange(f"hook:{os.urandom(12).hex()}", home.now(), home.mask(text))
            )

    @contextmanager
    def _warning(self) -> Iterator[None]:
        """Turn a failure into a message for the user, so that a home that cannot be written still gives its memory."""
        try:
            yield
        except (AgentlifeError, OSError) as error:
            self._output["systemMessage"] = f"agentlife: {describe(error, self._agent.home.language)}"

    def _log(self) -> None:
        """Log the open exchange. Any event but a compaction ends it, since an interrupted turn has no Stop."""
        unlogged = self._state.unlogged
        if self._event.source == "compact":
            return
        self._agent.conversation(turn_in(self._agent, self._state.cwd)).set_turn_private(False)
        if unlogged and unlogged[-1].reply is None:
            unlogged[-1].reply = self._agent.home.mask(self._event.last_assistant_message or "")
        while unlogged:
            said = unlogged[0]
            self._agent.observe(
                said.user,
                said.reply or "",
                session=self._session,
                cwd=self._state.cwd,
                source=said.id,
                at=said.time,
            )
            del unlogged[0]

    def _start(self) -> str:
        if self._event.source in ("compact", "clear"):
            self._agent.conversation(self._session).compacted()
            self._state.turns_since_persona = None
        return self._persona_if_due()

    def _submit(self, text: str) -> str:
        agent, cwd = self._agent, self._state.cwd
        if is_private := agent.conversation(self._session).expect_reply(text):
            agent.conversation(turn_in(agent, cwd)).set_turn_private(True)
        else:
            self._open(text)  # First, so that it waits even if there is no block.
        persona = self._persona_if_due()
        block = agent.prompt(text, session=self._session, cwd=cwd).block
        if is_private:
            with self._warning():  # At once, since it must not wait in a file, and no reply is kept.
                agent.observe(text, session=self._session, cwd=cwd)
        self._state.turns_since_persona = (self._state.turns_since_persona or 0) + 1
        return "\n\n".join(filter(None, [persona, block]))

    def _persona_if_due(self) -> str:
        turns = self._state.turns_since_persona
        if turns is not None and turns < PERSONA_EVERY:
            return ""
        persona = self._agent.persona.system_section(session=self._session, cwd=self._state.cwd)
        self._state.turns_since_persona = 0
        return persona


def tick_later(agent: Agent) -> None:
    """Do what is due in a process of its own, now and then, since the host waits for this one."""
    last, now = JsonFile(agent.home.state_folder / "hook-tick.json", float), agent.home.now()
    if 0 <= now.timestamp() - last.read() < TICK_SECONDS:
        return
    last.write(now.timestamp())
    start_module("agentlife", "tick", "--home", agent.home.root)


def host_settings(home: Path | None) -> dict[str, object]:
    """Return what goes into the host's `settings.json`."""
    arguments = ["-P", "-m", "agentlife", "hook", *(["--home", str(home.absolute())] if home else [])]
    # On Windows the shell may be bash or PowerShell, which quote differently. With `args` there is none.
    command: dict[str, object] = (
        {"command": sys.executable, "args": arguments}
        if sys.platform == "win32"
        else {"command": shlex.join([sys.executable, *arguments])}
    )
    return {"hooks": {name: [{"hooks": [{"type": "command", **command}]}] for name in EVENTS}}
