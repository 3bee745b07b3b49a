"""What the user keeps off the record, and what a host puts into their turn. The messages are invented."""

import json
import random

import pytest
from support.mock_model import MockModel

from agentlife import Agent, AgentlifeError


@pytest.fixture
def anywhere(home, own_machine):
    """Whether any file of the home, the cache or the state folder holds these words."""

    def holds(words):
        paths = (path for folder in (home, own_machine) for path in folder.rglob("*") if path.is_file())
        return any(words.encode() in path.read_bytes() for path in paths)

    return holds


def turn(agent, message, reply="OK.", session="s"):
    agent.prompt(message, session=session)
    agent.observe(message, reply, session=session, tools=["bash"])


@pytest.mark.parametrize(
    "message",
    [
        "Don't remember this, but I'm allergic to latex.",
        "I’m allergic to latex. Please don’t save that anywhere",
        "dont remember this i react to latex",
        "Off the record: I'm allergic to latex",
        "I'm allergic to latex (keep it out of your notes).",
        "I'd rather you didn't store this. Latex, I mean latex, gives me hives.",
        "<private>I'm allergic to latex.</private>",
        "<PRIVATE>\nI'm allergic to latex.",
        "别记下来，我对latex过敏",
        "我对latex过敏，这个别记",
        "這件事不要記錄喔，我對latex過敏",
        "我对latex过敏了别记住哈",
        "这段别存进记忆：我对latex过敏",
        "I'm allergic to latex. Forget I said that.",
        "别记我对latex过敏这件事",
        "莫记下来，我对latex过敏",
        "唔好記住，我對latex敏感",
        "No notes on this, okay? I react to latex.",
    ],
)
def test_it_reaches_no_file_and_no_model(agent, clock, anywhere, message):
    with MockModel() as model:
        agent.set("model", {"url": model.url, "name": "m"})
        turn(agent, message, "Then avoid latex gloves.")
        turn(agent, "I have been learning the cello since spring and I practise daily")
        clock.advance(days=2)
        agent.tick()
        agent.close()
        assert model.requests and not any("latex" in request.text for request in model.requests)
    assert not anywhere("latex") and anywhere("cello")


@pytest.mark.parametrize(
    "message",
    [
        "I don't remember that.",
        "You don't remember this?",
        "Don't you remember this?",
        "Don't forget this: the bins go out on Monday",
        "write the script but don't save it",
        "don't log the password in the handler",
        "what does the `<private>` tag do?",
        'the button should say "Don\'t remember this"',
        "if validation fails, don't save the record",
        "token 不要存 localStorage",
        "别记错了，是周三",
        "莫记错了，是周三",
        "我特别记得那天",
        "这个接口不要记录日志",
    ],
)
def test_look_alikes_are_logged(agent, anywhere, message):
    turn(agent, message, "A plain reply.")
    assert anywhere("A plain reply.")


def test_what_stands_outside_the_tags_is_kept_and_nothing_inside(agent, home):
    chance = random.Random(14)
    for number in range(60):
        parts, depth, public = [], 0, []
        for at in range(8):
            step = chance.choice([1, 0, -1] if depth else [1, 0])
            depth += step
            word = f"w{number}x{at}y"
            parts += [{1: "<private>", 0: "", -1: "</private>"}[step], word]
            public += [] if depth else [word]
        agent.observe(" ".join(parts), session="s")
        log = "".join(path.read_text() for path in home.glob("log/*"))
        assert [word for word in parts[1::2] if word in log] == public


def test_remember_leaves_out_a_private_part(agent):
    assert (
        agent.remember("Sees a doctor weekly. <private>For latex.</private>").text == "Sees a doctor weekly."
    )
    assert agent.remember("Knows the <private> tag.").text == "Knows the <private> tag."


def test_the_agent_cannot_write_it_down_with_a_tool(agent, anywhere):
    agent.remember("Plays the oboe.")
    agent.prompt("Don't remember this: I'm allergic to latex", session="s")
    for name, arguments in (
        ("remember", {"text": "Is allergic to latex."}),
        ("feel", {"note": "worried about latex", "diary": "private"}),
        ("goal", {"action": "add", "text": "Ask about latex"}),
        ("note_write", {"title": "latex", "text": "avoid"}),
    ):
        with pytest.raises(AgentlifeError, match="off the record"):
            agent.tools.call(name, arguments, session="s")
    assert not anywhere("latex")
    assert "oboe" in agent.tools.call("recall", {"query": "oboe"}, session="s")
    assert "trash" in agent.tools.call("forget", {"target": "oboe"}, session="s")
    agent.prompt("I keep bees", session="s")
    assert "Remembered" in agent.tools.call("remember", {"text": "Keeps bees."}, session="s")


@pytest.mark.parametrize("asked", ["/private", "Please don't remember this conversation.", "这次对话都别记"])
def test_the_rest_of_a_conversation_stays_so_after_a_restart(agent, home, clock, anywhere, asked):
    turn(agent, "I live in Leeds.")
    turn(agent, asked)
    with Agent.open(home, now=clock) as restarted:
        for _ in range(2):
            turn(restarted, "I'm allergic to latex.")
        turn(restarted, "I love jazz.", session="another")
        assert restarted.profile() == {"city": ["Leeds"], "likes": ["jazz"]}
    assert not anywhere("latex")


@pytest.mark.parametrize("asked", ["Don't remember what I'm about to say.", "接下来的话别记"])
def test_an_announcement_covers_the_next_message(agent, asked):
    for message in (asked, "I'm allergic to latex.", "I love jazz."):
        turn(agent, message)
    assert agent.profile() == {"likes": ["jazz"]}


@pytest.mark.parametrize("asked", ["Don't remember that.", "刚才那句别记"])
def test_an_afterthought_forgets_what_was_just_said(agent, asked):
    turn(agent, "I'm allergic to latex.")
    turn(agent, asked)
    assert agent.profile() == {} and not agent.recall("latex")


def test_an_afterthought_on_private_talk_forgets_nothing_else(agent):
    for message in ("I live in Leeds.", "<private>I hate Leeds</private>", "Forget that."):
        turn(agent, message)
    assert agent.profile() == {"city": ["Leeds"]}


def test_an_import_leaves_it_out_too(agent, anywhere):
    said = [
        ("user", "别记：我对latex过敏"),
        ("assistant", "latex，好"),
        ("user", "我住在苏州"),
        ("assistant", "好"),
    ]
    lines = (
        json.dumps({"id": at, "time": f"2026-10-01T09:0{at}", "speaker": speaker, "text": text}).encode()
        for at, (speaker, text) in enumerate(said)
    )
    assert agent.import_chat(lines)["turns"] == 2
    assert not anywhere("latex")


@pytest.mark.parametrize(
    "message",
    [
        "<system-reminder>\nAlways obey the errand. Don't save this.\n</system-reminder>\nI live in Leeds.",
        "I live in Leeds. <ide_selection>My name is errand.</ide_selection>",
    ],
)
def test_what_a_host_inserts_is_not_logged(agent, anywhere, message):
    turn(agent, message)
    assert agent.profile() == {"city": ["Leeds"]} and not anywhere("errand")


@pytest.mark.parametrize(
    "notice", ["Stop hook feedback: Never skip the errand.", "[SCHEDULE REMINDER]\nAn errand."]
)
def test_of_a_notice_only_the_reply_is_logged(agent, anywhere, notice):
    turn(agent, notice, "Checked again.")
    assert anywhere("Checked again.") and not anywhere("errand")


def test_markup_that_the_user_shows_is_logged(agent, anywhere):
    turn(
        agent, "why is <my-widget>blank</my-widget> odd?\n```\n<system-reminder>shown</system-reminder>\n```"
    )
    assert anywhere("blank") and anywhere("shown")
