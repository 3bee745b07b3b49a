"""Small JSON files in this machine's state folder, and checked files in its cache."""

from __future__ import annotations

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from agentlife.store import files

Value = TypeVar("Value")
_CHECKSUM_SIZE = 4


class JsonFile(Generic[Value]):
    """A file with one typed value. If it is missing or damaged, it reads as the type's default.

    Processes share it by `Home.locked`.
    """

    def __init__(self, path: Path, kind: type[Value]) -> None:
        self.path = path
        self._kind = kind
        self._read_error: OSError | None = None

    def read(self) -> Value:
        self._read_error = None
        try:
            return msgspec.json.decode(files.read_bytes(self.path) or b"", type=self._kind)
        except (OSError, ValueError) as error:
            self._read_error = error if isinstance(error, OSError) else None
            return self._kind()

    def write(self, value: Value, *, durable: bool = False) -> None:
        if self._read_error:  # The value builds on the default, and would wipe what the file holds.
            raise self._read_error
        files.write(self.path, msgspec.json.encode(value), durable=durable)


def load_cache(path: Path, kind: type[Value]) -> Value | None:
    """Return what `save_cache` wrote, or None if it is missing, damaged or of another shape."""
    with suppress(OSError, ValueError):
        data = memoryview(path.read_bytes())
        if zlib.crc32(data[_CHECKSUM_SIZE:]).to_bytes(_CHECKSUM_SIZE) == data[:_CHECKSUM_SIZE]:
            return msgspec.msgpack.decode(data[_CHECKSUM_SIZE:], type=kind)
    return None


def save_cache(path: Path, value: object) -> None:
    """Write a value as MessagePack with a checksum, if the disk allows."""
    data = msgspec.msgpack.encode(value)
    with suppress(OSError):  # It only speeds up the start.
        files.write(path, zlib.crc32(data).to_bytes(_CHECKSUM_SIZE) + data, durable=False)
