"""`agent.tools`: the one table of tools that DSH and MCP both serve."""

from __future__ import annotations

from typing import Any

import msgspec
from msgspec import Struct

from agentlife.engine.engine import Folder
from agentlife.engine.tools import tool_table
from agentlife.errors import AgentlifeError
from agentlife.features.feature import Caller, Tool
from agentlife.handles.handle import Handle
from agentlife.results.prompt import ToolDefinition
from agentlife.text.strings import one_line

_SELECTORS = ("action", "id", "target")
"""The arguments that only choose among what is there."""


class ToolsHandle(Handle):
    def definitions(self) -> list[ToolDefinition]:
        """Return the tools of the memory and of the features that are on. It waits for no lock."""
        self._home.refresh()
        return [_definition(tool) for tool in tool_table(self._engine).values()]

    def left_out(self, cwd: Folder) -> list[str]:
        """Return the names of the tools that a conversation in this folder is not offered."""
        is_at_work = self._home.is_at_work(self._home.place(cwd))
        return [name for name, tool in tool_table(self._engine).items() if is_at_work and tool.is_personal]

    def call(
        self, name: str, arguments: object, *, session: str = "", cwd: Folder = None, is_private: bool = False
    ) -> str:
        """Run a tool. `is_private` says that the turn is off the record, for a caller that cannot name its session."""
        with self._engine.within(cwd) as (_, place):
            if not (tool := tool_table(self._engine, place.space).get(name)):
                raise AgentlifeError("agent.tool.unknown", name=name)
            asked = _parsed(tool, arguments)
            if _keeps_words(tool, asked) and (is_private or self._engine.off_record.read(session).latest):
                raise AgentlifeError("agent.tool.off_record")
            return tool.run(asked, Caller(session, place))


def _definition(tool: Tool[Any]) -> ToolDefinition:
    schema = msgspec.json.schema_components([tool.arguments])[1][tool.arguments.__name__]
    parameters = {"type": "object", "properties": {k: _short(v) for k, v in schema["properties"].items()}}
    required = {"required": schema["required"]} if schema["required"] else {}
    return ToolDefinition(
        tool.name, one_line(schema.get("description", "")), parameters | required, tool.effect
    )


def _short(schema: dict[str, Any]) -> dict[str, Any]:
    """Return a field's schema without defaults and nulls, since it is sent with every request."""
    if options := schema.get("anyOf"):
        schema = schema | next(option for option in options if option.get("type") != "null")
    return {key: value for key, value in schema.items() if key in ("type", "enum", "items", "description")}


def _parsed(tool: Tool[Any], arguments: object) -> Struct:
    """Return the arguments as the tool's struct. Models often send null for one that they mean to leave out."""
    if isinstance(arguments, dict):
        arguments = {name: value for name, value in arguments.items() if value is not None}
    try:
        asked: Struct = msgspec.convert(arguments or {}, tool.arguments, strict=False)
    except msgspec.ValidationError as error:
        raise AgentlifeError("agent.tool.bad_arguments", name=tool.name, cause=error) from error
    return asked


def _keeps_words(tool: Tool[Any], asked: Struct) -> bool:
    """Return whether the call could write down, or send out, words from the conversation."""
    values = (value for name, value in msgspec.structs.asdict(asked).items() if name not in _SELECTORS)
    return tool.effect != "reads" and any(isinstance(value, str) and value for value in values)
