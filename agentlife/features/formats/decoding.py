"""Books and pages come in any encoding."""

from __future__ import annotations

from charset_normalizer import from_bytes


def decoded(data: bytes) -> str:
    """Empty if it is not text."""
    return str(from_bytes(data).best() or "").replace("\r\n", "\n").removeprefix("\ufeff")
