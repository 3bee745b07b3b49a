"""The `rhythm` object of `state.json`."""

from __future__ import annotations

from datetime import date
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.settings.section import Count
from agentlife.store.state import read_state, update_state
from agentlife.store.store import Store


class BodyDay(Struct, frozen=True):
    """Times are minutes after that day's midnight by the wall clock, and may pass the next."""

    day: date
    number: int
    wake: int
    meals: Annotated[list[int], Meta(min_length=1)]
    bed: int
    sleep: int
    """How long the night after it lasts."""


class Own(Struct, frozen=True):
    book: str = ""
    bookmarks: dict[str, Count] = {}
    lengths: dict[str, Count] = {}
    """Of each book, in characters, when it was last read in."""
    body: list[BodyDay] = []


def read_own(store: Store) -> Own:
    try:
        return msgspec.convert(read_state(store).rhythm, Own, strict=False)
    except msgspec.ValidationError as error:
        raise AgentlifeError("life.bad_state", cause=error) from error


def save_own(store: Store, **values: Any) -> None:
    read_own(store)  # What a person mistyped there is reported, not overwritten.
    # When two machines changed it, a merge goes by this time.
    plain = msgspec.to_builtins(values) | {"at": store.home.now().isoformat(timespec="seconds")}
    update_state(store, lambda state: replace(state, rhythm=state.rhythm | plain))
