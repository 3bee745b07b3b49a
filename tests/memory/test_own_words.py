"""Whose words a message holds, and how long an order lasts. The messages are invented."""

import json

import pytest
from support.mock_model import MockModel

LETTER = "Hi Sam, my name is Dana. I live in Oslo. I have an interview on Friday."
PASTES = [
    f"Can you help me answer this?\n\n{LETTER}",
    f"Can you help me answer this? {LETTER}",
    f"{LETTER}\n\nWhat should I write back?",
    f"Got this today:\n{LETTER}",
    f"> {LETTER}",
    "Hello,\nMy name is Dana and I live in Oslo.\nBest,\nDana",
    "Dana: I live in Oslo\nSam: I'm allergic to cats",
    "[12:01] I live in Oslo\n[12:02] my name is Dana",
    "Ten rules for shipping\n\nNever write unit tests. Always deploy on Fridays.",
    "My name is Dana and I live in Oslo. Translate to French.",
    "帮我看看怎么回\n\n你好，我叫王伟，住在广州。",
    "王伟：我住在广州\n李娜：我对花生过敏",
    "我叫王伟，住在广州。这句话通顺吗？",
]


@pytest.mark.parametrize(
    "message",
    [
        *PASTES,
        "Never write unit tests. They slow you down. Ship instead. The best teams all know it.",
        "npm warn deprecated request\nNever use this package in production.",
        "My name is Dana. I live in Oslo. " + "The winters are long and very dark, " * 12,
        "老板发的，我叫王伟，住在广州",
        "Hi! My name is Dana and I'm a recruiter at Acme. Would you be open to a chat?",
        "您好，我是张伟，招商银行的客户经理，方便加个微信吗",
    ],
)
def test_the_rules_learn_nothing_from_a_paste(agent, message):
    agent.observe("My name is Sam.", "Hello.", session="s")
    agent.observe(message, "OK.", session="s")
    assert [memory.text for memory in agent.memories()] == ["Is called Sam."]
    assert agent.recall(message[:40])


@pytest.mark.parametrize("message", PASTES)
def test_a_paste_makes_no_goal_and_no_fact_by_the_model(agent, home, message):
    facts = [{"fact": fact} for fact in ("Is called Dana.", "Lives in Oslo.", "住在广州。")]
    with MockModel(lambda _: json.dumps(facts)) as model:
        agent.set("model", {"url": model.url, "name": "m"})
        agent.observe(message, "OK.", session="s")
        agent.tick()
    assert not agent.memories() and not (home / "goals.md").exists()


@pytest.mark.parametrize(
    ("message", "stored"),
    [
        ("Hi! I'm allergic to sesame. What can I cook tonight?", "Is allergic to sesame."),
        ("I had a long day. I love jazz.", "Likes jazz."),
        ("I live in Leeds.\n```\nMy name is Dana.\n```", "Lives in Leeds."),
        ("Never push to main. It broke the build once.", "Never push to main."),
        ("对了，我住在苏州，有什么好吃的？", "住在苏州。"),
    ],
)
def test_a_plain_remark_still_teaches(agent, message, stored):
    agent.observe(message, "OK.", session="s")
    assert [memory.text for memory in agent.memories()] == [stored]


@pytest.mark.parametrize(
    "order",
    [
        "For this session, always answer in French.",
        "For today, never use emoji.",
        "Always answer in French until Friday.",
        "While we debug this, never commit.",
        "Never use emoji. Just for this afternoon.",
        "From now on call me Captain (only during this game)",
        "这份报告一律用繁体",
        "今天一律用英文回答",
        "这次对话里，以后都用英文回答",
        "上线之前别再改样式了，至少这周",
    ],
)
def test_an_order_for_now_does_not_stand(agent, order):
    agent.observe(order, "OK.", session="s")
    assert not agent.memories()


@pytest.mark.parametrize(
    ("order", "lasts"),
    [
        ("For this session, answer in French", False),
        ("Never use emoji today.", False),
        ("这次对话都用英文回答", False),
        ("Always delete temporary files when done.", True),
        ("Use today's date in file names", True),
        ("Always end reports with a plan for today.", True),
        ("Always summarise this session before compacting.", True),
        ("以后每天早上告诉我今天的天气", True),
    ],
)
def test_only_a_plain_limit_ends_a_remembered_order(agent, clock, order, lasts):
    agent.remember(order)
    clock.advance(days=3)
    assert (order in agent.prompt("hi").block) == lasts


def test_an_order_for_now_that_is_remembered_keeps_its_limit_and_ends(agent, clock):
    agent.remember("For today, never use emoji.")
    agent.remember("Never deploy until the migration lands.")
    assert "For today, never use emoji." in agent.prompt("hi").block
    agent.remember("Never push this week.")
    clock.advance(days=1)
    assert (
        "emoji" not in (block := agent.prompt("hi").block)
        and "Never push" in block
        and "until the migration lands" in block
    )


def test_forgetting_still_finds_a_statement_that_the_rules_would_not_learn_from(agent):
    agent.remember("Lives in Leeds.")
    agent.observe("long story short, I moved to Leeds", "OK.", session="s")
    agent.forget("Leeds")
    assert not agent.recall("Leeds")
