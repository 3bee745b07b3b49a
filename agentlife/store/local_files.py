"""Small JSON files in this machine's state folder, and checked files in its cache."""

from __future__ import annotations

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from agentlife.store import files

Value = TypeVar("Value")


class JsonFile(Generic[Value]):
    """One typed value. Missing or damaged, it reads as the type's default. Processes share it by `Home.locked`."""

    def __init__(self, path: Path, kind: type[Value]) -> None:
        self.path = path
        self._kind = kind
        self._refusal: OSError | None = None

    def read(self) -> Value:
        self._refusal = None
        try:
            return msgspec.json.decode(files.read_bytes(self.path) or b"", type=self._kind)
        except (OSError, ValueError) as error:
            self._refusal = error if isinstance(error, OSError) else None
            return self._kind()

    def write(self, value: Value, *, durable: bool = False) -> None:
        if self._refusal:  # The value builds on the default, and would wipe what the file holds.
            raise self._refusal
        files.write(self.path, msgspec.json.encode(value), durable=durable)


def load_cache(path: Path, kind: type[Value]) -> Value | None:
    with suppress(OSError, ValueError):
        data = memoryview(path.read_bytes())
        if zlib.crc32(data[4:]).to_bytes(4) == data[:4]:
            return msgspec.msgpack.decode(data[4:], type=kind)
    return None


def save_cache(path: Path, value: object) -> None:
    data = msgspec.msgpack.encode(value)
    with suppress(OSError):  # It only speeds up the start.
        files.write(path, zlib.crc32(data).to_bytes(4) + data, durable=False)
