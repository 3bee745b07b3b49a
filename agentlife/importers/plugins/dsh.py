"""The reader for DSH's own session logs.

It splits a conversation as agentlife's DSH plugin does while it happens, so that both give a turn the same id.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import zstandard
from msgspec import Struct

from agentlife.importers.imported_data import ImportedData, ImportedLine
from agentlife.importers.source import Milliseconds, SourceFolder
from agentlife.memory.off_record.privacy import COMMAND
from agentlife.store.records import Place

LOGS = "sessions/*/*/session*.jsonl*"
_STILL_TALKING = timedelta(minutes=10)
_CHUNK_SIZE = 4096


class _LogHeader(Struct, rename="camel"):
    id: str
    version: int = 0
    created_at: float = 0
    cwd: str = ""
    origin: str = ""


class _LogEvent(Struct, rename="camel"):
    type: str
    time: Milliseconds
    data: Any = None
    surface_op: Any = "append"


class _LoggedExchange(Struct):
    """One message of the user's, and what the agent said and did in reply."""

    message_id: str
    time: float
    user: str
    replies: list[str] = []
    calls: dict[str, str] = {}
    """The name of each tool that was called, by the call's id."""
    tools: list[str] = []
    """The names of the tools whose calls succeeded."""


def _decompressed(file: BinaryIO) -> Iterator[bytes]:
    """Decompress frame by frame, since a reader across frames drops good ones along with a damaged one."""
    decompressor = zstandard.ZstdDecompressor()
    frame, rest = decompressor.decompressobj(), b""
    while packed := rest or file.read(_CHUNK_SIZE):
        try:
            yield frame.decompress(packed)
        except zstandard.ZstdError as error:
            raise ValueError(error) from error
        frame, rest = (decompressor.decompressobj(), frame.unused_data) if frame.eof else (frame, b"")


def _log_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        unfinished: list[bytes] = []
        for part in _decompressed(file) if path.suffix == ".zstd" else file:
            *ends, rest = part.split(b"\n")
            for end in ends:
                yield b"".join([*unfinished, end])
                unfinished = []
            unfinished.append(rest)
        yield b"".join(unfinished)


def working_folders(root: Path) -> Iterator[str]:
    """Yield the working folder of each session log below DSH's folder."""
    for path in root.glob(LOGS):
        with suppress(OSError, ValueError, LookupError, TypeError):
            yield str(json.loads(next(_log_lines(path)))["cwd"])


def read(source: SourceFolder) -> ImportedData:
    logs = []
    for path in source.files(LOGS):
        with source.reading(path, "conversations"):
            if header := source.decode(
                next(_log_lines(path)), _LogHeader, "conversations", source.where(path)
            ):
                logs.append((header, path))
    found = ImportedData()
    places = {"": Place()}
    seen_messages: set[str] = set()
    # A fork repeats its parent's messages, and an upgraded log those of its older version.
    for header, path in sorted(logs, key=lambda log: (log[0].created_at, -log[0].version)):
        if header.origin == "subagent":
            source.leave(path, "conversations", "subagent")
            continue
        if header.cwd not in places:
            places[header.cwd] = source.home.place(header.cwd) if Path(header.cwd).is_absolute() else Place()
        if places[header.cwd].is_ignored:
            source.leave(path, "conversations", "ignored")
            continue
        with source.reading(path, "conversations"):
            for exchange in _exchanges(source, path):
                for line in _imported_lines(source, exchange, header.id, places[header.cwd]):
                    if exchange.message_id in seen_messages:
                        source.report.count(line.category, "duplicate")
                    else:
                        found.lines.append(line)
                seen_messages.add(exchange.message_id)
            source.report.count("conversations", "brought")
    found.places = list(places.values())
    return found


def _text(message: dict[str, Any]) -> str:
    return "\n".join(block["text"] for block in message["content"] if block["type"] == "text")


def _exchanges(source: SourceFolder, path: Path) -> Iterator[_LoggedExchange]:
    name = source.where(path)
    exchange = None
    latest = 0.0
    for number, line in enumerate(islice(_log_lines(path), 1, None), 2):  # The first line is the header.
        event = source.decode(line, _LogEvent, "rows", f"{name}:{number}") if line.strip() else None
        # An event that replaces earlier ones is DSH rewriting history, and nobody speaking.
        if not event or event.surface_op != "append":
            continue
        latest = event.time
        try:
            current = _exchange_after(event, exchange)
        except (LookupError, TypeError, AttributeError):
            source.report.count("rows", "unreadable", f"{name}:{number}", "torn")
            continue
        if exchange and current is not exchange:
            yield exchange
        exchange = current
    if exchange and abs(source.home.now() - source.time(latest)) < _STILL_TALKING:
        # Half a reply would keep the whole one out of the log.
        yield _LoggedExchange(exchange.message_id, exchange.time, exchange.user)
    elif exchange:
        yield exchange


def _exchange_after(event: _LogEvent, exchange: _LoggedExchange | None) -> _LoggedExchange | None:
    """Return the exchange that is open after an event: a new one, none, or the given one with the event added."""
    data = event.data
    if event.type == "user/message" and data["source"]["kind"] == "user":
        return _LoggedExchange(str(data["id"]), event.time, _text(data))
    if event.type == "command/run" and f"/{data['name']}" == COMMAND:
        return _LoggedExchange(str(data["commandId"]), event.time, COMMAND)
    if event.type == "assistant/message":
        # Without an open exchange, a schedule started the turn.
        exchange = exchange or _LoggedExchange(str(data["message"]["id"]), event.time, user="")
        exchange.replies.append(_text(data["message"]))
    elif exchange and event.type == "tool/call":
        exchange.calls[data["callId"]] = str(data["name"])
    elif exchange and event.type == "tool/result":
        # DSH 0.1 keeps the outcome in the message's first block.
        outcome = data["message"] if "toolCallId" in data["message"] else data["message"]["content"][0]
        if not outcome.get("isError") and outcome["toolCallId"] in exchange.calls:
            exchange.tools.append(exchange.calls[outcome["toolCallId"]])
    return None if event.type == "turn/end" else exchange


def _imported_lines(
    source: SourceFolder, exchange: _LoggedExchange, session: str, place: Place
) -> list[ImportedLine]:
    """Return the user's turn, the tools that were used and the reply, leaving out those that are empty."""
    line = partial(
        ImportedLine,
        ref=f"dsh:{session}:{exchange.message_id}",
        where=session,
        at=source.time(exchange.time),
        session=session,
        space=place.space,
        project=place.project,
    )
    asked = line(kind="turn", speaker="user", text=exchange.user)
    tools = line(kind="action", action="tools", text=", ".join(dict.fromkeys(exchange.tools)))
    reply = line(kind="turn", speaker="assistant", text="\n\n".join(filter(None, exchange.replies)))
    reply.stamp["reply_to"] = asked.id if asked.text.strip() else ""
    return [one for one in (asked, tools, reply) if one.text.strip()]
