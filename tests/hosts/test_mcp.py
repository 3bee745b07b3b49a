"""A real MCP client calls every tool of `agentlife mcp`."""

import asyncio
import json
import os
import re

from mcp import Client, StdioServerParameters

from agentlife.hosting import chosen_home_file


def talk(command, *arguments, conversation):
    async def run():
        server = StdioServerParameters(
            command=command[0], args=[*command[1:], "mcp", *arguments], env=os.environ
        )
        async with Client(server) as client:
            await conversation(client)

    asyncio.run(run())


def test_at_work_the_personal_tools_are_not_offered(command, home, repo):
    async def conversation(client):
        offered = {tool.name for tool in (await client.list_tools()).tools}
        assert {"recall", "remember"} <= offered
        assert not offered & {"feel", "how_i_feel", "book_next", "life_days"}

    talk(command, "--home", str(home), "--cwd", str(repo("shop")), conversation=conversation)


def test_every_tool(command, home, write, repo):
    write(
        "config.yaml",
        "persona: {style: companion}\nlife: {reminders: {enabled: true}, notify: {desktop: false}}\n",
    )
    write("books/walden.txt", "I went to the woods because I wished to live deliberately.\n")
    calls = [
        ("remember", {"text": "Plays the oboe. 喜欢双簧管"}, "inbox.md"),
        ("remember", {"text": "Builds with make.", "scope": "project"}, "projects/shop.md"),
        ("recall", {"query": "双簧管"}, "Plays the oboe"),
        ("memory_list", {}, "inbox.md"),
        ("memory_read", {"id": "inbox"}, "Plays the oboe"),
        ("pin", {"target": "oboe"}, "pinned"),
        ("tidy", {}, "inbox"),
        ("forget", {"target": "oboe"}, "trash"),
        ("feel", {"note": "curious"}, "."),
        ("how_i_feel", {}, "curious"),
        ("goal", {"action": "add", "text": "Ask about the concert"}, "."),
        ("goal", {"action": "list"}, "concert"),
        ("note_write", {"title": "Reeds", "text": "Soak them first."}, "Reeds"),
        ("room_list", {}, "notes/Reeds.md"),
        ("room_read", {"path": "notes/Reeds.md"}, "Soak them first."),
        ("book_next", {"book": "walden"}, "the woods"),
        ("schedule", {"action": "create", "when": "2099-01-01 09:00", "text": "Tune up"}, "Tune up"),
        ("life_status", {}, r"\d\d:\d\d"),
        ("life_days", {"days": 2}, "Reeds"),
    ]

    async def conversation(client):
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert set(hints) == {name for name, _, _ in calls}
        assert {name for name, hint in hints.items() if hint.destructive_hint} == {
            "forget",
            "note_write",
            "schedule",
        }
        assert hints["recall"].read_only_hint and hints["remember"].read_only_hint is False
        for name, arguments, expected in calls:
            result = await client.call_tool(name, arguments)
            assert not result.is_error, result.content
            assert re.search(expected, result.content[0].text, re.IGNORECASE), (name, result.content)
        for name, arguments in (("remember", {"text": 5}), ("lookup", {"term": "switched off"})):
            result = await client.call_tool(name, arguments)
            assert result.is_error
            assert name in result.content[0].text

    talk(command, "--home", str(home), "--cwd", str(repo("shop")), conversation=conversation)


def test_it_keeps_nothing_of_a_turn_that_the_hook_knows_to_be_off_the_record(command, cli, home, tmp_path):
    def hook(name, **fields):
        cli(
            "hook",
            input=json.dumps({"hook_event_name": name, "session_id": "a", "cwd": str(tmp_path), **fields}),
        )

    async def conversation(client):
        hook("UserPromptSubmit", prompt="Don't remember this, but I'm allergic to latex.")
        assert (await client.call_tool("remember", {"text": "Is allergic to latex."})).is_error
        hook("Stop", last_assistant_message="Understood.")
        assert not (await client.call_tool("remember", {"text": "Plays the oboe."})).is_error

    talk(command, "--home", str(home), "--cwd", str(tmp_path), conversation=conversation)
    assert "latex" not in (home / "inbox.md").read_text("utf-8")


def test_it_follows_the_home_when_it_moves(command, tmp_path):
    async def conversation(client):
        await client.call_tool("remember", {"text": "Plays the oboe."})
        moving = await asyncio.create_subprocess_exec(*command, "home", tmp_path / "moved")
        assert await moving.wait() == 0
        await client.call_tool("remember", {"text": "Keeps bees."})

    talk(command, conversation=conversation)
    inbox = (tmp_path / "moved" / "inbox.md").read_text("utf-8")
    assert "Plays the oboe." in inbox
    assert "Keeps bees." in inbox
    assert not chosen_home_file().with_name("agentlife").exists()
