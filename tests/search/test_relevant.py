import json
import re
from contextlib import nullcontext

import pytest

from agentlife import Agent

MEMORIES = """\
- Gets a rash from peanuts.
- Knows a sushi bar by the station.
- Runs by the river every morning.
- Has a driving test on Friday.
- 楼下那只猫叫团子
- Keeps pytest fixtures short.
- Sister Ingrid lives in Bergen.
- Is afraid of commitment, and of wasps.
"""


@pytest.fixture
def block(agent, write, chat):
    """What a message adds to a conversation that has been opened."""
    write("topics/life.md", MEMORIES)
    chat(
        ("2026-03-01T10:00", "user", "The volunteers made a real difference, so we continue."),
        ("2026-03-02T10:00", "user", "We built a blue shed, and the 12 cm hinge is broken."),
        ("2026-03-03T10:00", "user", "今天把房间改成了书房，很快就收拾好了。"),
        ("2026-03-03T18:00", "user", "早点给房东看海报。"),
        ("2026-03-04T10:00", "user", "The nginx timeout came from a stale upstream."),
    )
    agent.prompt("Hello", session="s")
    return lambda message: agent.prompt(message, session="s").block


def test_unrelated_messages_add_nothing(block):
    messages = [
        "Run the tests",
        "commit and push",
        "ok",
        "continue",
        "Good morning!",
        "The build is broken",
        "Make the button blue",
        "Explain the difference between a list and a tuple",
        "把这个方法改成私有的",
        "继续",
        "早",
        "What is 12 + 30?",
        "我已经搬到上海了，房子在徐汇",
    ]
    assert {message: added for message in messages if (added := block(message))} == {}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Where should I eat?", "sushi"),
        ("I'm thinking of baking a peanut cake for the office party", "peanuts"),
        ("When is my driving test?", "Friday"),
        ("猫叫什么名字？", "团子"),
        ("Write pytest cases for the parser", "fixtures"),
        ("That nginx timeout is back", "stale upstream"),
        ("What colour is our shed?", "blue shed"),
    ],
)
def test_a_related_message_adds_its_line_and_no_padding(block, message, expected):
    (line,) = [line for line in block(message).splitlines() if "[" in line]
    assert expected in line


def test_an_earlier_asking_of_the_same_question_is_not_sent(agent, block):
    agent.observe("Which harbour was it?", "Trondheim, the one with the red crane.", session="other")
    added = block("Which harbour was it?")
    assert "Trondheim" in added and "Which harbour" not in added


def test_other_subjects_of_the_same_talk_stay_out(agent, block):
    for said in (
        "The tram was packed with football fans.",
        "The stylus cost 268 yuan.",
        "Heard a cuckoo in the birches.",
    ):
        agent.observe(said, "I see.", session="other")
    added = block("How much was my stylus?")
    assert "268" in added and "tram" not in added and "cuckoo" not in added


def test_a_memory_brings_the_one_that_it_is_linked_to(block, write):
    write("topics/flat.md", "- The landlord is Wojciech.\n- Wojciech keeps bees.\n")
    assert "bees" in block("What does my landlord do?")


def test_a_bare_follow_up_uses_the_message_before(agent, block, write):
    assert block("Who repairs the accordion?") == ""
    write("topics/music.md", "- Marta repairs the accordion.\n")
    assert "Marta" in block("and her?")


def test_an_acknowledgement_does_not(agent, block, write):
    assert block("Who repairs the accordion?") == ""
    write("topics/music.md", "- Marta repairs the accordion.\n")
    assert block("ok") == ""


def test_a_long_passage_gives_the_whole_sentences_around_the_match(agent, block, chat):
    filler = " ".join(f"Step {n} was dull." for n in range(200))
    agent.observe(f"{filler} The spare key is under the gnome. {filler}", "Fine.", session="other")
    added = block("Where is my spare key?")
    assert "The spare key is under the gnome." in added and "dull. …" in added
    assert len(added) < 800


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        (
            "The catering budget for the launch party is 900 euros.",
            "Finance came back, and we may spend 1,400 on catering at the launch.",
            "What is my catering budget for the launch party?",
        ),
        (
            "年会的场地预算是八千块。",
            "老板松口了，年会场地可以花到一万二千块。",
            "我们年会的场地预算是多少？",
        ),
    ],
)
def test_a_figure_that_was_given_again_is_sent_with_the_newer_one_first(agent, block, old, new, question):
    agent.import_chat(
        json.dumps({"id": day, "time": f"{day}T10:00", "speaker": "user", "text": text}).encode()
        for day, text in (("2026-04-01", old), ("2026-04-20", new))
    )
    added = block(question)
    assert f"2026-04-20 user: {new}" in added
    assert old not in added[: added.index(new)]


@pytest.mark.parametrize(("subject", "name"), [("accordion", "Marta"), ("bicycle", "Osvald")])
@pytest.mark.parametrize("is_restarted", [False, True])
def test_earlier_messages_choose_among_the_matches(home, clock, write, subject, name, is_restarted):
    with Agent.open(home, now=clock) as agent:
        said = f"The {subject} makes an odd noise."
        agent.prompt(said, session="s")
        agent.observe(said, "Oh dear.", session="s")
        write("topics/help.md", "- Marta repairs the accordion.\n- Osvald repairs the bicycle.\n")
        with Agent.open(home, now=clock) if is_restarted else nullcontext(agent) as asked:
            block = asked.prompt("Who does my repairs?", session="s").block
    assert re.findall("Marta|Osvald", block)[0] == name


def test_a_turn_is_still_sent_if_the_rules_kept_only_a_little_of_it(agent, block):
    said = (
        "I live in Tromsø. The boiler in the cellar was serviced on Monday, and the plumber said that "
        "its pressure valve has to be replaced before the frost, or else the pipes in the annex may burst."
    )
    agent.observe(said, "Noted.", session="other")
    assert agent.profile()
    assert "before the frost" in block("What did the plumber say about my boiler?")
