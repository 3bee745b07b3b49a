"""Changing an MCP server in Codex's `config.toml`, so that the rest stays as it was typed."""

from __future__ import annotations

import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Table

SERVERS = "mcp_servers"


def all_but_server(text: str, name: str) -> dict[str, Any]:
    settings = tomllib.loads(text)
    settings.setdefault(SERVERS, {}).pop(name, None)
    return settings


def put_server(text: str, name: str, fields: dict[str, Any]) -> str:
    """Add a server, or set these fields of it."""
    document: Any = tomlkit.parse(text)
    servers = document.get(SERVERS, {})
    if name in servers:
        servers[name].update(fields)
    elif isinstance(servers, InlineTable):
        servers[name] = fields
    else:  # At the end: after dotted keys, tomlkit would put a header where it takes in the keys that follow.
        return ("\n" if text else "").join([text, tomlkit.dumps({SERVERS: {name: fields}})])
    return tomlkit.dumps(document)


def remove_server(text: str, name: str) -> str:
    # tomlkit would delete the comments above the next table with this one. So the values go first, then the headers.
    headers = re.compile(rf"""^\n?[ \t]*\[{SERVERS}\.["']?{name}["']?[].].*\n?""", re.MULTILINE)
    document: Any = tomlkit.parse(text)
    if headers.search(text):
        _empty(document[SERVERS][name])
        document = tomlkit.parse(headers.sub("", tomlkit.dumps(document)))
    document.get(SERVERS, {}).pop(name, None)
    return tomlkit.dumps(document)


def _empty(table: Any) -> None:
    for key, value in list(table.items()):
        if isinstance(value, Table):
            _empty(value)
        else:
            del table[key]
