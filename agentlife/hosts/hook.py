"""The command hook of Claude Code, Codex and Gemini CLI: one event in, context for the model out, one process each."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from agentlife import Agent, AgentlifeError
from agentlife.hosting import JsonFile, Step, derived_id, short_step, start_module, without_host_text
from agentlife.hosts.faults import describe
from agentlife.hosts.hook_events import GEMINI_SUBAGENT_TOOL, HookEvent

_TURN_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
_AFTER_TOOL_EVENTS = ("PostToolUse", "PostToolUseFailure")
PERSONA_EVERY = 15
"""Turns. With no system section to hold it, a persona slips out of the model's attention."""
TICK_SECONDS = 300
# The host also submits its own notices, such as a subagent's report, as prompts: one hyphenated tag around all.
_NOTICE = re.compile(r"\s*<([a-z]+(?:-[a-z]+)+)[ >].*</\1>\s*", re.DOTALL)
_PERSONS = (None, "user", "sdk")
"""The `source` of a prompt that a person wrote. Older hosts give none."""
_SCHEDULED_START = 900
"""Characters by which a scheduled prompt is known. The host cuts it at 1,000."""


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


class _Steps:
    """The tool calls of an open exchange. Each has its own file, since hooks for parallel calls run at once."""

    def __init__(self, folder: Path, exchange: _OpenExchange) -> None:
        self._folder, self._name = folder, derived_id(exchange.id)

    def _files(self, kind: str) -> list[Path]:
        return sorted(self._folder.glob(f"{self._name}.*.{kind}"))

    def add(self, step: Step) -> None:
        if not self._files("subagent"):
            JsonFile(self._folder / f"{self._name}.{time.time_ns()}-{os.getpid()}.step", Step).write(step)

    def set_subagent_running(self, call: object, is_running: bool) -> None:
        """Leave out all calls while a subagent runs. Gemini reports a subagent's calls like any other."""
        mark = self._folder / f"{self._name}.{derived_id(ascii(call))}.subagent"
        if is_running:
            mark.touch()
        else:
            mark.unlink(missing_ok=True)

    def read(self) -> list[Step]:
        return [step for path in self._files("step") if (step := JsonFile(path, Step).read())]

    def delete(self) -> None:
        for path in self._files("*"):
            path.unlink(missing_ok=True)


class Hook:
    def __init__(self, agent: Agent, event: HookEvent, cwd: Path) -> None:
        self._agent = agent
        self._event = event
        self._session = event.session_id
        self._folder = agent.home.state_folder / "conversations"
        self._state_file = JsonFile(self._folder / f"{derived_id(self._session)}.hook.json", _HookState)
        self._state = self._state_file.read()
        self._state.cwd = self._state.cwd or event.cwd or str(cwd)
        self._output: dict[str, object] = {}

    def run(self) -> dict[str, object]:
        """Handle the event, and return the hook's output. That is empty when there is nothing to say."""
        name, text = self._event.hook_event_name, self._event.prompt or ""
        if self._event.agent_id:
            return {}
        if name not in _TURN_EVENTS:
            with self._warning():
                self._note_step()
            return self._output
        if self._event.session_crons is not None:
            self._state.scheduled = [_hash(cron.prompt) for cron in self._event.session_crons]
        if text and self._is_notice(text):
            text = ""
            self._await_reply()
        else:
            if self._event.stop_hook_active:
                if self._event.gemini_name and self._open_exchange:
                    # Gemini submits the feedback as if the user had written it.
                    self._open_exchange.user = ""
                self._await_reply()
            with self._warning():
                self._log()
        context = ""
        with self._warning():
            context = self._start() if name == "SessionStart" else self._submit(text) if text else ""
        with self._warning():
            self._state_file.write(self._state)
        if context:
            name = self._event.gemini_name or name
            self._output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
        return self._output

    @property
    def _open_exchange(self) -> _OpenExchange | None:
        """The exchange that awaits its reply. A turn off the record, or in an ignored folder, has none."""
        return next((said for said in self._state.unlogged if said.reply is None), None)

    def _note_step(self) -> None:
        event, step, home = self._event, self._event.step, self._agent.home
        if not (step and self._open_exchange):
            return
        steps = _Steps(self._folder, self._open_exchange)
        is_over = event.hook_event_name in _AFTER_TOOL_EVENTS
        if step["tool"] == GEMINI_SUBAGENT_TOOL:
            steps.set_subagent_running(step.get("input"), not is_over)
        if is_over and not home.place(event.cwd or self._state.cwd).is_ignored:
            steps.add(short_step(step, home.mask))

    def _is_notice(self, text: str) -> bool:
        own = without_host_text(text)
        if self._event.source not in _PERSONS or not own or _NOTICE.fullmatch(own):
            return True
        return self._event.source is None and _hash(text) in self._state.scheduled

    def _await_reply(self) -> None:
        """Open an exchange without a user's turn, unless the notice has come in the middle of one."""
        if not (self._open_exchange or self._agent.conversation(self._session).privacy.latest):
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
        if self._open_exchange:
            self._open_exchange.reply = self._agent.home.mask(self._event.last_assistant_message or "")
        while unlogged:
            said = unlogged[0]
            steps = _Steps(self._folder, said)
            self._agent.observe(
                said.user,
                said.reply or "",
                session=self._session,
                cwd=self._state.cwd,
                source=said.id,
                at=said.time,
                steps=steps.read(),
            )
            steps.delete()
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
