"""The table of tools, served over the Model Context Protocol on standard input and output."""

from __future__ import annotations

import asyncio
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agentlife.hosts.hook import turn_in
from agentlife.hosts.long_lived import LongLivedAgent
from agentlife.hosts.ticker import Ticker
from agentlife.results.prompt import Effect


def _annotations(effect: Effect) -> types.ToolAnnotations:
    """Return a tool's hints. Without them a client must assume the worst, and asks the user before every call."""
    return types.ToolAnnotations(
        read_only_hint=effect == "reads",
        destructive_hint=effect == "deletes",
        open_world_hint=effect == "goes_online",
    )


def build_server(long_lived: LongLivedAgent, cwd: Path) -> Server[Any]:
    # A call names no conversation, so the connection counts as one.
    session = f"mcp-{os.urandom(6).hex()}"

    async def list_tools(_context: ServerRequestContext[Any], _page: object) -> types.ListToolsResult:
        tools = long_lived.agent.tools
        left_out = tools.left_out(cwd)
        offered = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.parameters,
                annotations=_annotations(tool.effect),
            )
            for tool in tools.definitions()
            if tool.name not in left_out
        ]
        return types.ListToolsResult(tools=offered)

    async def call_tool(
        _: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        agent = long_lived.agent
        try:
            is_private = agent.conversation(turn_in(agent, cwd)).privacy.latest
            text = await asyncio.to_thread(
                agent.tools.call, call.name, call.arguments, session=session, cwd=cwd, is_private=is_private
            )
        except Exception as error:
            cause = types.TextContent(text=long_lived.describe(error))
            return types.CallToolResult(content=[cause], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=text)])

    return Server(
        "agentlife",
        version=version("agentlife"),
        instructions=long_lived.agent.home.language.say("dsh.mcp.instructions"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve(long_lived: LongLivedAgent, cwd: Path) -> None:
    """Serve until the client closes the connection, and run the clock meanwhile."""
    server = build_server(long_lived, cwd)

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    def report(error: Exception) -> None:
        print(f"agentlife: {long_lived.describe(error)}", file=sys.stderr)

    long_lived.agent.watch()
    with Ticker(lambda: long_lived.agent.tick(), report):
        asyncio.run(run())
