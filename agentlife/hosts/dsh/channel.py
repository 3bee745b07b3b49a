"""JSON lines with the plugin, both ways. `plugin/worker.mjs` describes the messages."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO, TypeVar

import msgspec
from msgspec import Struct

from agentlife import AgentlifeError

T = TypeVar("T")
ANSWER_SECONDS = 150
"""Longer than the plugin's own limit, whose error says more."""


class Message(Struct, frozen=True):
    id: int | None = None
    method: str | None = None
    params: dict[str, Any] = {}
    result: Any = None
    error: str | None = None


class Channel:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        self._waiting: dict[int | None, SimpleQueue[Message]] = {}

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def send(self, **message: object) -> None:
        line = msgspec.json.encode(message) + b"\n"
        # If DSH is gone, the input ends too, and that ends the worker.
        with self._writing, suppress(OSError):
            self._outgoing.write(line)
            self._outgoing.flush()

    def requests(self) -> Iterator[Message]:
        """Yield the plugin's requests and notices until it closes. Its answers go to the threads that asked."""
        decode = msgspec.json.Decoder(Message).decode
        for line in self._incoming:
            try:
                message = decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                self.send(method="fault", params={"cause": str(error)})
                continue
            if message.method is not None:
                yield message
            elif waiting := self._waiting.pop(message.id, None):
                waiting.put(message)

    def ask(self, method: str, shape: type[T], **params: object) -> T:
        """Have DSH do something, and wait for the outcome. Not for the thread that reads `requests`."""
        number = next(self._ids)
        answers = self._waiting[number] = SimpleQueue[Message]()
        try:
            self.send(id=number, method=method, params=params)
            answer = answers.get(timeout=ANSWER_SECONDS)
            if answer.error is not None:
                raise AgentlifeError("dsh.refused", cause=answer.error)
            return msgspec.convert(answer.result, shape)
        except Empty:
            raise AgentlifeError("dsh.no_answer", seconds=ANSWER_SECONDS) from None
        except msgspec.ValidationError as error:
            raise AgentlifeError("dsh.refused", cause=error) from error
        finally:
            self._waiting.pop(number, None)
