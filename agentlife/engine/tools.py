"""The tools of the memory, and the table that joins them with those of the features."""

from __future__ import annotations

from collections import Counter
from datetime import date
from functools import partial
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import replace

from agentlife.engine import forgetting, memories
from agentlife.engine.engine import Engine, Folder
from agentlife.errors import AgentlifeError
from agentlife.features.feature import Caller, Tool
from agentlife.memory.display import as_memory
from agentlife.memory.recall import resolve
from agentlife.results.memory import Memory
from agentlife.results.wording import also_gone, remembered_note, restore_hints, tidy_note
from agentlife.store.layout import role
from agentlife.store.records import BOOKKEEPING, Kind, Record, Status
from agentlife.text.strings import clip

_ANSWER_LIMIT = 4000
_MOST_HITS = 30


class Remember(Struct):
    """Keep one short fact or instruction. scope: global, core, project or a topic."""

    text: str
    scope: str = ""
    pin: bool = False


class Recall(Struct):
    """Search memory and past talk. Dates: YYYY-MM-DD."""

    query: str
    k: int = 8
    since: date | None = None
    until: date | None = None
    kind: str = ""
    project: str = ""


class MemoryRead(Struct):
    """Read an id in full with its source, or a topic."""

    id: str


class ListMemoryFiles(Struct):
    """List memory files."""


class Forget(Struct):
    """Move a memory (id, words or "that") to the trash."""

    target: str


class Pin(Struct):
    """Keep a memory (id or words) in view."""

    target: str
    pinned: bool = True


class Tidy(Struct):
    """Sort the memory inbox into topics."""


def _cwd(caller: Caller) -> Folder:
    return caller.place.cwd or None


def _line(engine: Engine, found: Memory, status: Status, length: int) -> str:
    note = "" if status == "current" else f"({engine.home.language.say(f'agent.standing.{status}')})"
    label = found.speaker or (found.context if found.kind == "memory" else found.kind)
    return " ".join(
        filter(None, [f"[{found.id}]", found.day, note, label and f"{label}:", clip(found.text, length)])
    )


def _within_limit(engine: Engine, lines: list[str]) -> str:
    """Join as many lines as an answer may hold, and say how many are left out."""
    space_left, kept = _ANSWER_LIMIT, list[str]()
    for line in lines:
        if kept and (space_left := space_left - len(line) - 1) < 0:
            return "\n".join(
                [*kept, engine.home.language.say("agent.tool.more", count=len(lines) - len(kept))]
            )
        kept.append(line)
    return "\n".join(kept) or engine.home.language.say("agent.tool.nothing")


def _remember(engine: Engine, asked: Remember, caller: Caller) -> str:
    to = "inbox" if asked.scope.lower() in ("global", "user") else asked.scope
    memory = memories.remember(
        engine, asked.text, to, asked.pin, cwd=_cwd(caller), session=caller.session, author="tool"
    )
    return remembered_note(engine.home.language, memory)


def _recall(engine: Engine, asked: Recall, caller: Caller) -> str:
    known = [kind for kind in get_args(Kind) if kind not in ("dream", *BOOKKEEPING)]
    kinds = [kind for kind in known if kind == asked.kind.lower()]
    if asked.kind and not kinds:
        raise AgentlifeError("agent.tool.bad_kind", kinds=", ".join(known))
    k = min(asked.k, _MOST_HITS)
    hits = memories.recall(
        engine,
        asked.query,
        k,
        cwd=_cwd(caller),
        since=asked.since,
        until=asked.until,
        kinds=kinds,
        project=asked.project,
    )
    passages = [replace(hit, text=hit.passage) for hit in hits]
    return _within_limit(engine, [_line(engine, hit, hit.standing, _ANSWER_LIMIT) for hit in passages])


def _read(engine: Engine, asked: MemoryRead, caller: Caller) -> str:
    with engine.within(_cwd(caller)) as (space, place):
        view, name = space.view, asked.id.lower().removesuffix(".md").rpartition("/")[2]

        def line(record: Record) -> str:
            return _line(engine, as_memory(view, record), view.status(record), _ANSWER_LIMIT)

        if in_file := [r for r in view.memories(place.project) if role(r.path).name.lower() == name]:
            return _within_limit(engine, [line(record) for record in in_file])
        record = view.full(resolve(view, _target(engine, asked.id, caller), place.project, to_read=True))
        if view.status(record) == "forgotten":
            raise AgentlifeError("agent.no_match", target=asked.id)
        sources = filter(None, map(view.get, record.sources))
        return _within_limit(engine, [line(r) for r in (record, *sources) if view.status(r) != "forgotten"])


def _list(engine: Engine, _: ListMemoryFiles, caller: Caller) -> str:
    with engine.within(_cwd(caller)) as (space, place):
        counts = Counter(record.path for record in space.view.memories(place.project))
    return _within_limit(engine, [f"{path}: {count}" for path, count in counts.items()])


def _target(engine: Engine, target: str, caller: Caller) -> str:
    """Return the whole id if the model gave a short one from a block, and else the target as it is."""
    return engine.prompter.held(caller.session, target.strip("[] ")) or target


def _forget(engine: Engine, asked: Forget, caller: Caller) -> str:
    target = _target(engine, asked.target, caller)
    # No model is called before a reply.
    gone = forgetting.forget(engine, target, cwd=_cwd(caller), session=caller.session, wait=False)
    engine.space(caller.place.space).new_talk.expect_request(caller.session, gone.id)
    # Without their texts, which would otherwise be in the conversation once more.
    answer = engine.home.language.say(
        "agent.tool.forgot", id=gone.id, also=also_gone(engine.home.language, gone)
    )
    return "\n".join([answer, *restore_hints(engine.home.language, gone)])


def _pin(engine: Engine, asked: Pin, caller: Caller) -> str:
    memory = memories.pin(engine, _target(engine, asked.target, caller), asked.pinned, cwd=_cwd(caller))
    return engine.home.language.say("upkeep.pinned" if asked.pinned else "upkeep.unpinned", id=memory.id)


def _tidy(engine: Engine, _: Tidy, caller: Caller) -> str:
    return tidy_note(engine.space(caller.place.space).tidying.tidy(), engine.home.language)


def tool_table(engine: Engine, space: str = "") -> dict[str, Tool[Any]]:
    """Return the tools by name, without those of features that are off."""
    own: list[Tool[Any]] = [
        Tool("remember", Remember, partial(_remember, engine)),
        Tool("recall", Recall, partial(_recall, engine), "reads"),
        Tool("memory_read", MemoryRead, partial(_read, engine), "reads"),
        Tool("memory_list", ListMemoryFiles, partial(_list, engine), "reads"),
        Tool("forget", Forget, partial(_forget, engine), "deletes"),
        Tool("pin", Pin, partial(_pin, engine)),
        Tool("tidy", Tidy, partial(_tidy, engine)),
    ]
    of_features = [tool for feature in engine.space(space).features for tool in feature.tools()]
    return {tool.name: tool for tool in own + of_features}
