"""`state.json`: how the agent felt at one moment. People edit it, so a write keeps all that it need not change."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from agentlife.errors import AgentlifeError, Problem
from agentlife.settings.section import about
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.system.clock import parse_time, system_clock
from agentlife.text.ids import derived_id

STATE = "state.json"
_SIZE_LIMIT = 1024 * 1024


class BrokenState(AgentlifeError):
    """Raised when `state.json` does not parse."""


class Emotions(Struct, frozen=True):
    """Each from 0 to 100. They halve every 90 minutes."""

    happy: float = 0
    calm: float = 0
    sweet: float = 0
    heartache: float = 0
    worry: float = 0
    sad: float = 0
    jealous: float = 0
    bored: float = 0
    angry: float = 0
    surprised: float = 0


class Drives(Struct, frozen=True):
    """Each from 0 to 100. Every 8 hours they go half of the way back to their defaults."""

    curiosity: float = 35
    care: float = 45
    sharing: float = 30
    understanding: float = 40


class MoodPoint(Struct, frozen=True):
    """How things stood after a day's last message, or after one that moved the agent."""

    at: datetime
    mood: float = 60
    closeness: float = 10
    energy: float = 100
    emotion: str = ""


class State(Struct, frozen=True):
    """How the agent feels. A number that you type holds until the next message."""

    mood: Annotated[float, about("From 0 to 100; 60 is usual.")] = 60
    closeness: Annotated[float, about("From 0 to 100. It grows with talk and never falls.")] = 10
    energy: Annotated[float, about("From 0 to 100. Talk spends it and rest restores it.")] = 100
    emotions: Emotions = Emotions()
    drives: Drives = Drives()
    note: Annotated[str, about("The agent's own short note on how it feels.")] = ""
    noted: Annotated[datetime | None, about("When the note was written.")] = None
    noted_in: Annotated[str, about("The project in which it was written. The agent sees it in no other.")] = (
        ""
    )
    at: Annotated[datetime | None, about("When the numbers were true. Later ones follow from the time.")] = (
        None
    )
    talked: Annotated[datetime | None, about("When you last spoke.")] = None
    written: Annotated[str, about("The numbers as agentlife wrote them, to tell yours apart.")] = ""
    raised: Annotated[
        dict[str, str], about("Goals and diaries already written or raised, each with its day.")
    ] = {}
    history: Annotated[list[MoodPoint], about("Oldest first.")] = []
    rhythm: Annotated[dict[str, Any], about("The agent's own day.")] = {}

    def numbers(self) -> dict[str, float]:
        """Return every number by name, in the order of `written`.

        A file may hold only the start of `written`, so new numbers go at the end.
        """
        main = {"mood": self.mood, "closeness": self.closeness, "energy": self.energy}
        emotions = asdict(self.emotions)
        last = {name: emotions.pop(name) for name in ("bored", "angry", "surprised")}
        return main | emotions | asdict(self.drives) | last

    def with_numbers(self, numbers: dict[str, float]) -> State:
        """Return a copy with these of `numbers()` changed, and all of them brought into their range."""
        now = {name: round(min(100, max(0, value)), 2) for name, value in (self.numbers() | numbers).items()}
        emotions = Emotions(*(now.pop(name) for name in Emotions.__struct_fields__))
        drives = Drives(*(now.pop(name) for name in Drives.__struct_fields__))
        return replace(self, emotions=emotions, drives=drives, **now)

    def typed(self) -> dict[str, float]:
        """Return the numbers that a person has changed since the engine wrote them."""
        pairs = zip(self.numbers().items(), self.written.split(), strict=False)
        return {name: value for (name, value), written in pairs if f"{value:g}" != written}


def read_state(store: Store) -> State:
    """Return the state, or the defaults if there is no file. Raise BrokenState if it does not parse."""
    return _parse(store.read(STATE) or "")[1]


def update_state(store: Store, change: Callable[[State], State]) -> bool:
    """Change the state, and return whether it differs. If the file does not parse, only raise BrokenState."""

    def rewrite(text: str) -> str:
        found, old = _parse(text.removeprefix("\ufeff"))
        new = change(old).with_numbers({})
        if new == old:
            return text
        if new.at and (new.at != old.at or new.numbers() != old.numbers()):
            new = replace(new, written=" ".join(f"{value:g}" for value in new.numbers().values()))
        return _in_style_of(text, _merged(found, msgspec.to_builtins(old), msgspec.to_builtins(new)))

    return store.edit(STATE, rewrite)


def note_record(state: State) -> Record:
    """Return the agent's note as a record, so that a tombstone can name it."""
    return Record(derived_id("note", state.note), "note", state.note)


def state_problems(store: Store) -> list[Problem]:
    try:
        read_state(store)
    except AgentlifeError as error:
        return [Problem.from_error(error)]
    return []


@lru_cache(maxsize=4)
def _parse(text: str) -> tuple[dict[str, Any], State]:
    """Return the file's JSON as it stands, and the state that it gives."""
    if len(text) > _SIZE_LIMIT:
        raise BrokenState("state.too_large")
    try:
        found = json.loads(text) if text.strip() else {}
        state = msgspec.convert(_with_times(_with_plain_keys(found)), State, strict=False)
    except json.JSONDecodeError as error:
        raise BrokenState("state.not_json", line=error.lineno, cause=error.msg) from error
    except (ValueError, RecursionError) as error:
        named = re.search(r"(\w+)[\[\].\d]*`$", str(error))
        raise _bad_value(text, named[1] if named else "") from error
    for name, value in state.numbers().items():
        if math.isnan(value):
            raise _bad_value(text, name)
    return found, state.with_numbers({})


def _bad_value(text: str, name: str) -> BrokenState:
    """Return the error for a key with a wrong value. Without a name, the whole file has the wrong shape."""
    if not name:
        return BrokenState("state.not_an_object")
    line = text.count("\n", 0, max(0, text.lower().find(f'"{name}"'))) + 1
    return BrokenState("state.bad_value", line=line, name=name)


def _with_plain_keys(found: Any) -> Any:
    """Return the JSON with its keys in lower case and without nulls, which mean the default."""
    if not isinstance(found, dict):
        return found
    known = {key.lower(): value for key, value in found.items() if value is not None}
    return known | {key: _with_plain_keys(known[key]) for key in ("emotions", "drives") if key in known}


def _with_times(found: Any) -> Any:
    """Return the JSON with its times parsed, since people leave out the seconds or the offset."""
    for name in ("at", "talked", "noted") if isinstance(found, dict) else ():
        with suppress(KeyError, AttributeError, ValueError, OverflowError):
            found[name] = parse_time(found[name], system_clock())
    return found


def _merged(found: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Return the file's own keys, in its order, with only the values replaced that differ from `old` to `new`."""
    spelled = {key.lower(): key for key in found}
    merged = {key: value for key, value in found.items() if key in new or key not in old}
    for name, value in new.items():
        key = name if name in found else spelled.get(name, name)
        if isinstance(value, dict) and isinstance(found.get(key), dict) and isinstance(old.get(name), dict):
            merged[key] = _merged(found[key], old[name], value)
        elif name == "history" and found.get(key):
            merged[key] = [
                found[key][old[name].index(p)] if p in old[name] else _with_whole_numbers(p) for p in value
            ]
        elif value != old.get(name) or (key not in found and value not in (None, {}, [])):
            merged[key] = _with_whole_numbers(value)
    return merged


def _with_whole_numbers(value: Any) -> Any:
    """Return the JSON with 60 in place of 60.0, which reads better."""
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


_one_line_json = json.JSONEncoder(ensure_ascii=False).encode


def state_text(value: Any, indent: str = "  ", depth: int = 0) -> str:
    """Return JSON with one key a line, and one line for each object in a list."""
    if isinstance(value, dict) and value:
        brackets = "{}"
        lines = [f"{_one_line_json(k)}: {state_text(v, indent, depth + 1)}" for k, v in value.items()]
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        brackets = "[]"
        lines = [_one_line_json(item) for item in value]
    else:
        return _one_line_json(value)
    margin = "\n" + indent * depth
    return brackets[0] + ",".join(margin + indent + line for line in lines) + margin + brackets[1]


def _in_style_of(old: str, data: dict[str, Any]) -> str:
    """Return the data as JSON with the BOM, indentation, line ends and last newline of the old text."""
    indent = re.search(r'\n([ \t]+)"', old)
    text = state_text(data, indent[1] if indent else "  ").replace("\n", "\r\n" if "\r\n" in old else "\n")
    return f"{old[: old.index('{')]}{text}{old[old.rindex('}') + 1 :]}" if "{" in old else text + "\n"
