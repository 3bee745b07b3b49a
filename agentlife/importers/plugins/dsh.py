"""DSH's own session logs, read as the plugin hears a conversation, so that both give a turn the same id."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, BinaryIO

import zstandard
from msgspec import Struct

from agentlife.importers.imported_data import Entry, ImportedData
from agentlife.importers.source import Milliseconds, Source
from agentlife.memory.off_record.privacy import COMMAND
from agentlife.store.records import Place

LOGS = "sessions/*/*/session*.jsonl*"
_STILL_TALKING = timedelta(minutes=10)


class _Header(Struct, rename="camel"):
    id: str
    version: int = 0
    created_at: float = 0
    cwd: str = ""
    origin: str = ""


class _Event(Struct, rename="camel"):
    type: str
    time: Milliseconds
    data: Any = None
    surface_op: Any = "append"


class _Exchange(Struct):
    message: str
    time: float
    user: str
    replies: list[str] = []
    calls: dict[str, str] = {}
    tools: list[str] = []


def _unpacked(file: BinaryIO) -> Iterator[bytes]:
    """Frame by frame, since a reader across frames drops good ones along with a torn one."""
    unpacker = zstandard.ZstdDecompressor()
    frame, rest = unpacker.decompressobj(), b""
    while packed := rest or file.read(4096):
        try:
            yield frame.decompress(packed)
        except zstandard.ZstdError as error:
            raise ValueError(error) from error
        frame, rest = (unpacker.decompressobj(), frame.unused_data) if frame.eof else (frame, b"")


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        begun: list[bytes] = []
        for part in _unpacked(file) if path.suffix == ".zstd" else file:
            *ends, rest = part.split(b"\n")
            for end in ends:
                yield b"".join([*begun, end])
                begun = []
            begun.append(rest)
        yield b"".join(begun)


def working_folders(root: Path) -> Iterator[str]:
    for path in root.glob(LOGS):
        with suppress(OSError, ValueError, LookupError, TypeError):
            yield str(json.loads(next(_lines(path)))["cwd"])


def read(source: Source) -> ImportedData:
    logs = []
    for path in source.files(LOGS):
        with source.reading(path, "conversations"):
            if header := source.decoded(next(_lines(path)), _Header, "conversations", source.name(path)):
                logs.append((header, path))
    found, places, met = ImportedData(), {"": Place()}, set[str]()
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
                for entry in _entries(source, exchange, header.id, places[header.cwd]):
                    if exchange.message in met:
                        source.report.count("turns" if entry.kind == "turn" else "actions", "duplicate")
                    else:
                        found.entries.append(entry)
                met.add(exchange.message)
            source.report.count("conversations", "brought")
    found.places = list(places.values())
    return found


def _text(message: dict[str, Any]) -> str:
    return "\n".join(block["text"] for block in message["content"] if block["type"] == "text")


def _exchanges(source: Source, path: Path) -> Iterator[_Exchange]:
    lines, name = enumerate(_lines(path), 1), source.name(path)
    next(lines)
    exchange, latest = None, 0.0
    for number, line in lines:
        event = source.decoded(line, _Event, "rows", f"{name}:{number}") if line.strip() else None
        # An event that replaces earlier ones is DSH rewriting history, and nobody speaking.
        if not event or event.surface_op != "append":
            continue
        ended, latest = None, event.time
        try:
            if event.type == "user/message" and event.data["source"]["kind"] == "user":
                ended, exchange = exchange, _Exchange(str(event.data["id"]), event.time, _text(event.data))
            elif event.type == "command/run" and f"/{event.data['name']}" == COMMAND:
                ended, exchange = exchange, _Exchange(str(event.data["commandId"]), event.time, COMMAND)
            elif event.type == "assistant/message" and not exchange:  # A schedule started the turn.
                message = event.data["message"]
                exchange = _Exchange(str(message["id"]), event.time, "", [_text(message)])
            elif event.type == "turn/end":
                ended, exchange = exchange, None
            elif exchange:
                _follow(exchange, event.type, event.data)
        except (LookupError, TypeError, AttributeError):
            source.report.count("rows", "unreadable", f"{name}:{number}", "torn")
        if ended:
            yield ended
    if exchange and abs(source.home.now() - source.time(latest)) < _STILL_TALKING:
        # Half a reply would keep the whole one out of the log.
        yield _Exchange(exchange.message, exchange.time, exchange.user)
    elif exchange:
        yield exchange


def _follow(exchange: _Exchange, kind: str, data: Any) -> None:
    if kind == "assistant/message":
        exchange.replies.append(_text(data["message"]))
    elif kind == "tool/call":
        exchange.calls[data["callId"]] = str(data["name"])
    elif kind == "tool/result":
        # DSH 0.1 keeps the outcome in the message's first block.
        outcome = data["message"] if "toolCallId" in data["message"] else data["message"]["content"][0]
        if not outcome.get("isError") and outcome["toolCallId"] in exchange.calls:
            exchange.tools.append(exchange.calls[outcome["toolCallId"]])


def _entries(source: Source, exchange: _Exchange, session: str, place: Place) -> Iterator[Entry]:
    tools, reply = ", ".join(dict.fromkeys(exchange.tools)), "\n\n".join(filter(None, exchange.replies))
    asked, at = "", source.time(exchange.time)
    for speaker, text in (("user", exchange.user), ("tools", tools), ("assistant", reply)):
        if text.strip():
            entry = Entry(
                kind="action" if (is_action := speaker == "tools") else "turn",
                ref=f"dsh:{session}:{exchange.message}",
                where=session,
                text=text,
                at=at,
                speaker="" if is_action else speaker,
                action=speaker if is_action else "",
                session=session,
                space=place.space,
                project=place.project,
                fields={"reply_to": asked} if speaker == "assistant" else {},
            )
            asked = entry.id if speaker == "user" else asked
            yield entry
