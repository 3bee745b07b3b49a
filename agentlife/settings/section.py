"""What every part of `config.yaml` is made of."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0)]
VARIABLE = r"(?!\w*[A-Za-z0-9]{20}|\w*([0-9][A-Za-z]+[0-9]*){2}[0-9])[A-Za-z_][A-Za-z0-9_]*"
"""An environment variable's name. A key has other signs, a long run, or digits strewn among its letters."""
ADDRESS = r"[Hh][Tt][Tt][Pp][Ss]?://\S+"


class Section(Struct, frozen=True, kw_only=True):
    """A group of settings. Each has a default, and a description for the schema, the docs and the page."""


def about(description: str) -> Meta:
    """Return the description of a field, for use in `Annotated`."""
    return Meta(description=description)
