"""`agent.conversation(session)`, with which a host keeps the books of one conversation."""

import re

import pytest


@pytest.fixture
def memory(agent):
    return agent.remember("Plays the oboe.", to="core")


def test_a_block_is_sent_again_until_it_is_confirmed(agent, memory):
    for _ in range(2):
        assert "oboe" in agent.prompt("Hello", session="s", confirm=False).block
    agent.conversation("another").confirm()
    assert "oboe" in agent.prompt("Hello", session="s", confirm=False).block
    agent.conversation("s").confirm()
    assert agent.prompt("Hello", session="s").block == ""


def test_compaction_brings_the_essentials_back_in_that_conversation_only(agent, memory):
    for session in "st":
        agent.prompt("Hello", session=session)
    agent.conversation("s").compacted()
    assert ["oboe" in agent.prompt("Hello", session=session).block for session in "sts"] == [
        True,
        False,
        False,
    ]


def test_the_last_block_leaves_out_what_was_forgotten_since(agent, memory):
    agent.remember("Keeps bees.", to="core")
    conversation = agent.conversation("s")
    assert conversation.last_block() == ""
    block = agent.prompt("Hello", session="s").block
    assert "oboe" in block and conversation.last_block() == block
    agent.forget(memory.id)
    assert "oboe" not in conversation.last_block() and "bees" in conversation.last_block()


def test_a_short_id_stands_for_a_line_only_where_it_was_shown(agent, memory):
    [short_id] = re.findall(r"\[(\w+)\] Plays", agent.prompt("Hello", session="s").block)
    assert agent.conversation("s").id_behind(short_id) == memory.id
    assert agent.conversation("t").id_behind(short_id) == ""


def test_going_private_keeps_the_rest_of_that_conversation_off_the_record(agent, home):
    conversation = agent.conversation("s")
    assert not conversation.expect_reply("I like tea.")
    agent.observe("I like tea.", "Noted.", session="s")
    conversation.go_private()
    assert conversation.expect_reply("I like marmalade.")
    agent.observe("I like marmalade.", "Marmalade it is.", session="s")
    agent.observe("I like jazz.", "Noted.", session="t")
    written = "".join(path.read_text("utf-8") for path in home.rglob("*.md")).lower()
    assert "tea" in written and "jazz" in written and "marmalade" not in written


def test_one_turn_can_be_taken_off_the_record_and_put_back(agent):
    conversation = agent.conversation("s")
    for is_private in (True, False):
        conversation.set_turn_private(is_private)
        assert conversation.privacy.latest == is_private
