"""`state.json` as the features read it, and its `rhythm` object, which holds bookmarks and the body's days."""

from __future__ import annotations

from datetime import date
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.settings.section import Count
from agentlife.store.state import State, read_state, update_state
from agentlife.store.store import Store


class BodyDay(Struct, frozen=True):
    """One day of the simulated body.

    Times are minutes after that day's midnight by the wall clock, and may pass the next midnight.
    """

    day: date
    number: int
    """How many days the body has lived before this one."""
    wake: int
    meals: Annotated[list[int], Meta(min_length=1)]
    bed: int
    sleep: int
    """How long the night after it lasts."""


class DayState(Struct, frozen=True):
    """The `rhythm` object of `state.json`."""

    book: str = ""
    """The file name of the book that is being read."""
    bookmarks: dict[str, Count] = {}
    lengths: dict[str, Count] = {}
    """The length of each book in characters, as it was when a passage was last read."""
    body: list[BodyDay] = []


def read_state_or_default(store: Store) -> State:
    """Return the stored state, or the default one if the file cannot be read. `doctor` reports that."""
    try:
        return read_state(store)
    except AgentlifeError:
        return State()


def read_day_state(store: Store) -> DayState:
    """Return the `rhythm` object. Raise AgentlifeError if it or the file does not parse."""
    try:
        return msgspec.convert(read_state(store).rhythm, DayState, strict=False)
    except msgspec.ValidationError as error:
        raise AgentlifeError("life.bad_state", cause=error) from error


def save_day_state(store: Store, **values: object) -> None:
    """Write these fields of `DayState`, and leave the others as they are."""
    read_day_state(store)  # What a person mistyped there is reported, not overwritten.
    # When two machines changed it, a merge goes by this time.
    plain = msgspec.to_builtins(values) | {"at": store.home.now().isoformat(timespec="seconds")}
    update_state(store, lambda state: replace(state, rhythm=state.rhythm | plain))
