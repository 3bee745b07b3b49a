"""The one table of tools that DSH and MCP both serve."""

from __future__ import annotations

import shlex
from collections import Counter
from datetime import date
from functools import partial
from typing import Any, get_args

import msgspec
from msgspec import Struct

from agentlife.agent import Agent, Folder
from agentlife.errors import AgentlifeError
from agentlife.health import named
from agentlife.memory.recall import meant
from agentlife.memory.results import Forgotten, Memory, Remembered, shown
from agentlife.memory.room import Caller, Tool
from agentlife.memory.standing import Standing
from agentlife.store.layout import role
from agentlife.store.records import Kind, Record
from agentlife.text.strings import clip, one_line

_ANSWER_LIMIT = 4000
_MOST_HITS = 30
_SELECTORS = ("action", "id", "target")
"""The arguments that only choose among what is there."""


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


class MemoryRead(Struct):
    """Read an id in full with its source, or a topic."""

    id: str


class MemoryList(Struct):
    """List memory files."""


class Forget(Struct):
    """Move a memory (id, words or "that") to the trash."""

    target: str


class Pin(Struct):
    """Keep a memory (id or words) in view."""

    target: str
    pinned: bool = True


def _cwd(caller: Caller) -> Folder:
    return caller.place.cwd or None


def _line(agent: Agent, found: Memory, standing: Standing, length: int) -> str:
    note = "" if standing == "current" else f"({agent.home.language.say(f'agent.standing.{standing}')})"
    label = found.speaker or (found.context if found.kind == "memory" else found.kind)
    return " ".join(
        filter(None, [f"[{found.id}]", found.day, note, label and f"{label}:", clip(found.text, length)])
    )


def _within_limit(agent: Agent, lines: list[str]) -> str:
    room, kept = _ANSWER_LIMIT, list[str]()
    for line in lines:
        if kept and (room := room - len(line) - 1) < 0:
            return "\n".join(
                [*kept, agent.home.language.say("agent.tool.more", count=len(lines) - len(kept))]
            )
        kept.append(line)
    return "\n".join(kept) or agent.home.language.say("agent.tool.nothing")


def _remember(agent: Agent, asked: Remember, caller: Caller) -> str:
    to = "inbox" if asked.scope.lower() in ("global", "user") else asked.scope
    memory = agent.remember(asked.text, to, asked.pin, cwd=_cwd(caller), session=caller.session, by="tool")
    return remembered(agent, memory)


def remembered(agent: Agent, memory: Remembered) -> str:
    """Say what was stored or found, what it replaced and how to undo that, and what was masked."""
    say = agent.home.language.say
    key = "agent.known" if memory.known else "agent.remembered"
    lines = [say(key, id=memory.id, path=memory.path, text=memory.text)]
    for old in memory.replaced:
        # A line that stays in its file holds again once the new one has gone.
        undo = f"restore {old.id}" if "archive/corrected/" in old.path else f"forget {memory.id}"
        lines.append(say("agent.replaced", id=old.id, text=old.text, undo=undo))
    return "\n".join([*lines, masked_note(agent, memory)]).strip()


def masked_note(agent: Agent, memory: Memory) -> str:
    kinds = named(memory.masked, agent.home.language)
    return agent.home.language.say("agent.masked", kinds=kinds) if kinds else ""


def offered_back(agent: Agent, gone: Forgotten) -> list[str]:
    return [agent.home.language.say("agent.offered_back", id=old.id, text=old.text) for old in gone.replaced]


def _recall(agent: Agent, asked: Recall, caller: Caller) -> str:
    known = [kind for kind in get_args(Kind) if kind not in ("dream", "tombstone")]
    kinds = [kind for kind in known if kind == asked.kind.lower()]
    if asked.kind and not kinds:
        raise AgentlifeError("agent.tool.bad_kind", kinds=", ".join(known))
    k = min(asked.k, _MOST_HITS)
    hits = agent.recall(asked.query, k, cwd=_cwd(caller), since=asked.since, until=asked.until, kinds=kinds)
    return _within_limit(agent, [_line(agent, hit, hit.standing, 500) for hit in hits])


def _read(agent: Agent, asked: MemoryRead, caller: Caller) -> str:
    with agent.within(_cwd(caller)) as (space, place):
        library, name = space.library, asked.id.lower().removesuffix(".md").rpartition("/")[2]

        def line(record: Record) -> str:
            return _line(agent, Memory(**shown(library, record)), library.standing(record), _ANSWER_LIMIT)

        if in_file := [r for r in library.memories(place.project) if role(r.path).name.lower() == name]:
            return _within_limit(agent, [line(record) for record in in_file])
        record = library.full(meant(library, _target(agent, asked.id, caller), place.project, to_read=True))
        if library.standing(record) == "forgotten":
            raise AgentlifeError("agent.no_match", target=asked.id)
        sources = filter(None, map(library.get, record.sources))
        return _within_limit(
            agent, [line(r) for r in (record, *sources) if library.standing(r) != "forgotten"]
        )


def _list(agent: Agent, _: MemoryList, caller: Caller) -> str:
    with agent.within(_cwd(caller)) as (space, place):
        counts = Counter(record.path for record in space.library.memories(place.project))
    return _within_limit(agent, [f"{path}: {count}" for path, count in counts.items()])


def _target(agent: Agent, target: str, caller: Caller) -> str:
    return agent.prompter.held(caller.session, target.strip("[] ")) or target


def _forget(agent: Agent, asked: Forget, caller: Caller) -> str:
    target = _target(agent, asked.target, caller)
    # No model is called before a reply.
    gone = agent.forget(target, cwd=_cwd(caller), session=caller.session, wait=False)
    agent.named_space(caller.place.space).echoes.expect_request(caller.session, gone.id)
    # Without their texts, which would otherwise be in the conversation once more.
    answer = agent.home.language.say("agent.tool.forgot", id=gone.id, also=also_gone(agent, gone))
    return "\n".join([answer, *offered_back(agent, gone)])


def also_gone(agent: Agent, gone: Forgotten) -> str:
    language, counts = agent.home.language, Counter(bool(other.speaker) for other in gone.also)
    ids = " ".join(f"[{other.id}]" for other in gone.also[:_MOST_HITS]) + " …" * (len(gone.also) > _MOST_HITS)
    return (
        language.say("agent.tool.also", messages=counts[True], others=counts[False], ids=ids) if ids else ""
    )


def purge_note(agent: Agent, gone: Forgotten) -> str:
    """It says "for good" only if the words are nowhere in the home."""
    say = agent.home.language.say
    if not gone.purged:
        return say("cli.not_erased")
    words = ", ".join(say("upkeep.quote", text=clip(word, 60)) for word in gone.words)
    notes = (
        [say("forgetting.spared", count=len(gone.spared), ids=" ".join(gone.spared[:8]))]
        if gone.spared
        else []
    )
    if gone.left:
        notes.append(say("cli.left", words=words, count=len(gone.left), word=shlex.quote(gone.words[0])))
    else:
        notes.insert(0, say("cli.purged", nowhere=say("cli.nowhere", words=words) if words else ""))
    return "\n".join(notes)


def _pin(agent: Agent, asked: Pin, caller: Caller) -> str:
    memory = agent.pin(_target(agent, asked.target, caller), asked.pinned, cwd=_cwd(caller))
    return agent.home.language.say("upkeep.pinned" if asked.pinned else "upkeep.unpinned", id=memory.id)


def table(agent: Agent, space: str = "") -> dict[str, Tool[Any]]:
    """Only the tools of features that are on."""
    own: list[Tool[Any]] = [
        Tool("remember", Remember, partial(_remember, agent)),
        Tool("recall", Recall, partial(_recall, agent), "reads"),
        Tool("memory_read", MemoryRead, partial(_read, agent), "reads"),
        Tool("memory_list", MemoryList, partial(_list, agent), "reads"),
        Tool("forget", Forget, partial(_forget, agent), "deletes"),
        Tool("pin", Pin, partial(_pin, agent)),
    ]
    return {
        tool.name: tool for tool in own + [t for room in agent.named_space(space).rooms for t in room.tools()]
    }


def _short(schema: dict[str, Any]) -> dict[str, Any]:
    """Definitions are sent with every request, so defaults and nulls are left out."""
    if options := schema.get("anyOf"):
        schema = schema | next(option for option in options if option.get("type") != "null")
    return {key: value for key, value in schema.items() if key in ("type", "enum", "items", "description")}


def definitions(agent: Agent) -> list[dict[str, Any]]:
    """Each tool's `name`, `description` and JSON Schema `parameters`. It waits for nothing."""
    agent.home.refresh()
    described = []
    for tool in table(agent).values():
        schema = msgspec.json.schema_components([tool.arguments])[1][tool.arguments.__name__]
        parameters = {"type": "object", "properties": {k: _short(v) for k, v in schema["properties"].items()}}
        required = {"required": schema["required"]} if schema["required"] else {}
        description = one_line(schema.get("description", ""))
        described.append({"name": tool.name, "description": description, "parameters": parameters | required})
    return described


def call(
    agent: Agent,
    name: str,
    arguments: object,
    *,
    session: str = "",
    cwd: Folder = None,
    is_private: bool = False,
) -> str:
    """Run a tool. `is_private` says that the turn is off the record, for a caller that cannot name its session."""
    with agent.within(cwd) as (_, place):
        if not (tool := table(agent, place.space).get(name)):
            raise AgentlifeError("agent.tool.unknown", name=name)
        given = (
            {k: v for k, v in arguments.items() if v is not None}
            if isinstance(arguments, dict)
            else arguments
        )
        try:
            asked = msgspec.convert(given or {}, tool.arguments, strict=False)
        except msgspec.ValidationError as error:
            raise AgentlifeError("agent.tool.bad_arguments", name=name, cause=error) from error
        if _keeps_words(tool, asked) and (is_private or agent.off_record.read(session).latest):
            raise AgentlifeError("agent.tool.off_record")
        return tool.run(asked, Caller(session, place))


def _keeps_words(tool: Tool[Any], asked: Struct) -> bool:
    """Whether the call could write down, or send out, words from the conversation."""
    values = (value for name, value in msgspec.structs.asdict(asked).items() if name not in _SELECTORS)
    return tool.effect != "reads" and any(isinstance(value, str) and value for value in values)
