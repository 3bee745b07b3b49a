"""Decoding books and pages, which come in any encoding."""

from __future__ import annotations


def decoded(data: bytes) -> str:
    """Return the text in the encoding that fits best, with plain line ends. It is empty if the data is not text."""
    from charset_normalizer import from_bytes  # noqa: PLC0415 (slow to load)

    return str(from_bytes(data).best() or "").replace("\r\n", "\n").removeprefix("\ufeff")
