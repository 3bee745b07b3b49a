"""Adding agentlife's entries to a host's settings, and taking them out."""

from __future__ import annotations

import json
import tomllib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from tomlkit.exceptions import TOMLKitError

from agentlife import AgentlifeError
from agentlife.hosting import read_file, swap_file
from agentlife.hosts.hook_install import entries, json_text, toml_text
from agentlife.hosts.hook_install.json_text import Keys

_NAME = "agentlife"


class _Handler(Struct):
    command: str = ""
    args: list[str] = []


class _Group(Struct):
    hooks: list[_Handler] = []


class _File:
    """A settings file, as text with plain line ends."""

    def __init__(self, path: Path, host: str) -> None:
        self.path, self._host = path, host
        self.is_toml = path.suffix == ".toml"
        self._bytes = read_file(path)
        try:
            text = (self._bytes or b"").decode("utf-8-sig")
            self._line_end = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
            text = text.replace(self._line_end, "\n")
            self.text = self._old_text = text if text.strip() or self.is_toml else "{}\n"
            self.read((), dict)
        except (ValueError, RecursionError) as error:
            raise AgentlifeError("hosts.unreadable", path=path, cause=error) from error

    def read(self, keys: Keys, kind: Any) -> Any:
        """Return the value at these keys, which must be of this kind, or None."""
        parse = tomllib.loads if self.is_toml else json_text.parse if self._host == "gemini" else json.loads
        value: Any = parse(self.text)
        try:
            for key in keys:
                value = (value if isinstance(key, int) else msgspec.convert(value, dict))[key]
            return msgspec.convert(value, kind)
        except KeyError:
            return None
        except msgspec.ValidationError as error:
            cause = f"{'.'.join(map(str, keys))}: {error}" if keys else error
            raise AgentlifeError("hosts.unreadable", path=self.path, cause=cause) from error

    def put(self, keys: Keys, value: object) -> None:
        if self.read(keys[:-1], Any) is None:
            self.put(keys[:-1], [] if isinstance(keys[-1], int) else {})
        self.text = json_text.put(self.text, keys, value)

    def remove(self, keys: Keys) -> None:
        """Take out a value, and whatever is left empty by that."""
        self.text = json_text.remove(self.text, keys)
        if len(keys) > 1 and not self.read(keys[:-1], Any):
            self.remove(keys[:-1])

    def edit_toml(self, edit: Callable[[str], str]) -> None:
        """Change the server's entry, unless that would change another setting: tomlkit can misplace a table."""
        with suppress(TOMLKitError, tomllib.TOMLDecodeError):
            new = edit(self.text)
            if toml_text.all_but_server(new, _NAME) == toml_text.all_but_server(self.text, _NAME):
                self.text = new
                return
        raise AgentlifeError("hosts.uneditable", path=self.path)

    def save(self) -> bool:
        """Write the file if it has changed, and return whether it has."""
        if self.text == self._old_text:
            return False
        # Codex and Gemini cannot read JSON that starts with a BOM.
        keeps_bom = (self._bytes or b"").startswith(BOM_UTF8) and (
            self.is_toml or self._host == "claude-code"
        )
        data = self.text.replace("\n", self._line_end).encode("utf-8-sig" if keeps_bom else "utf-8")
        try:
            is_saved = swap_file(self.path, self._bytes, data)
        except OSError as error:
            raise AgentlifeError("hosts.unwritable", path=self.path, cause=error.strerror) from error
        if not is_saved:
            raise AgentlifeError("hosts.changed", path=self.path)
        return True


class HostSettings:
    """A host's settings. Nothing is written before `save`, so one bad file leaves the other alone too."""

    def __init__(self, host: str) -> None:
        self._host = host
        paths = entries.HOSTS[host].files()
        self._files = {path: _File(path, host) for path in paths}
        self._hooks, self._servers = (self._files[path] for path in paths)
        self._server_keys = (toml_text.SERVERS if self._servers.is_toml else "mcpServers", _NAME)
        self.paths = ", ".join(map(str, self._files))

    def add(self, home: Path | None) -> None:
        for event, group in entries.hook_groups(self._host, home).items():
            self._add_hook(event, group)
        wanted, old = entries.server(self._host, home), self._server()
        # Other fields of an earlier entry may be the user's, and stay.
        fields = {key: value for key, value in wanted.items() if key not in old or key in ("command", "args")}
        fields = {key: value for key, value in fields.items() if old.get(key) != value}
        if not self._servers.is_toml:
            for key, value in fields.items():
                self._servers.put((*self._server_keys, key), value)
        elif fields:
            self._servers.edit_toml(lambda text: toml_text.put_server(text, _NAME, fields))

    def remove(self) -> None:
        for event in entries.HOSTS[self._host].events:
            for keys, handler in reversed(list(self._handlers(event))):
                if entries.runs_only_the_hook(handler.command, handler.args):
                    is_alone = len(self._hooks.read(keys[:-1], list)) == 1
                    self._hooks.remove(keys[:-2] if is_alone else keys)
        if self._server() and self._servers.is_toml:
            self._servers.edit_toml(lambda text: toml_text.remove_server(text, _NAME))
        elif self._server():
            self._servers.remove(self._server_keys)

    def save(self) -> bool:
        """Write what has changed, and return whether anything has."""
        return any([file.save() for file in self._files.values()])  # noqa: C419  Each must be saved.

    def _server(self) -> dict[str, Any]:
        return self._servers.read(self._server_keys, dict) or {}

    def _groups(self, event: str) -> list[_Group]:
        return self._hooks.read(("hooks", event), list[_Group]) or []

    def _handlers(self, event: str) -> Iterator[tuple[Keys, _Handler]]:
        for at, group in enumerate(self._groups(event)):
            for place, handler in enumerate(group.hooks):
                if entries.runs_the_hook(handler.command, handler.args):
                    yield ("hooks", event, at, "hooks", place), handler

    def _add_hook(self, event: str, group: dict[str, Any]) -> None:
        """Add the hook, or renew its command where it stands: Codex knows trusted hooks by their position."""
        found, wanted = list(self._handlers(event)), group["hooks"][0]
        if not found:
            self._hooks.put(("hooks", event, len(self._groups(event))), group)
        for keys, handler in found:
            old = self._hooks.read(keys, dict)
            new = {key: value for key, value in old.items() if key != "args"}
            new |= {key: value for key, value in wanted.items() if key not in new or key == "command"}
            if new != old and entries.runs_only_the_hook(handler.command, handler.args):
                self._hooks.put(keys, new)
