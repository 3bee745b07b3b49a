"""Ids are hashes, so two machines give one thing the same id and two things different ones."""

from __future__ import annotations

import unicodedata
from hashlib import blake2b


def derived_id(*parts: object) -> str:
    """Return an id of 12 hex digits that follows from these parts alone."""
    return blake2b("\0".join(map(str, parts)).encode(), digest_size=6).hexdigest()


def text_id(text: str, project: str = "") -> str:
    """Return the id of a line without a stamp. Case, spacing and a final full stop do not count."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".。")
    return blake2b(f"{project}\0{plain}".encode(), digest_size=6).hexdigest()


def checksum(text: str) -> str:
    """Return a short hash of a text, of 6 hex digits."""
    return blake2b(text.encode(), digest_size=3).hexdigest()


def digest(data: bytes) -> str:
    """Return a hash of a file's content, of 24 hex digits."""
    return blake2b(data, digest_size=12).hexdigest()
