"""With a model, paraphrases, translations and the rest of an episode go too."""

import json
import re

import pytest
from support.forgetting import is_found, on_disk, say
from support.mock_model import MockModel, Status

STATING = ["One bite of satay and my throat closes.", "我吃花生会休克", "对花生过敏"]
ECHO = "Nothing with peanuts in it for you."
EPISODE = "So I carry two pens now."
INNOCENT = ["Peanuts is my favourite comic strip.", "The ferry was rough."]


def judging(request):
    """Answers as a capable model would, from the request alone."""
    if "The passages:" not in request.text:
        return json.dumps({"search": ["花生 过敏", "throat", "satay"]})
    labelled = re.findall(r"\[(\d+)([a-z])\] ([^\[\n]+)", request.text)
    states = [
        number + letter for number, letter, text in labelled if text.strip().rstrip("。") in [*STATING, ECHO]
    ]
    related = [int(number) for number, _, text in labelled if text == EPISODE]
    return (
        f"Here you are:\n```json\n{json.dumps({'states': [*states, '999z', 'x'], 'related': related})}\n```"
    )


@pytest.fixture(params=[0, 150], ids=["small", "large"])
def model(request, agent, clock, write):
    agent.remember("Is allergic to peanuts."), agent.remember("对花生过敏")
    say(agent, clock, f"{STATING[0]} The part number is QX-7.", EPISODE, session="a")
    say(agent, clock, STATING[1], session="b")
    say(agent, clock, *INNOCENT, session="c")
    write("topics/other.md", "".join(f"- Ticket {number} is open\n" for number in range(request.param)))
    with MockModel(default=judging) as served:
        agent.set("model.url", served.url)
        agent.set("learning.refine", False)
        yield served


def test_the_model_judges_at_once_and_the_command_says_what_went(agent, model, cli):
    printed = cli("forget", "allergic to peanuts").stdout
    assert all(text in printed for text in [*STATING, EPISODE]) and "allergy" not in agent.profile()
    assert not is_found(agent, STATING[1]) and all(is_found(agent, text) for text in INNOCENT)
    agent.restore("allergic to peanuts")
    assert is_found(agent, EPISODE) and len(agent.profile()["allergy"]) == 2 and agent.trash() == []


def test_the_tool_calls_no_model_before_the_reply(agent, model, clock):
    agent.tools.call("forget", {"target": "allergic to peanuts"}, session="d")
    assert not model.requests and is_found(agent, STATING[1])
    say(agent, clock, "Drop my allergy.|Done.", session="d")
    say(agent, clock, f"{STATING[0]} Again!", session="later")
    assert "found 4 more" in str(agent.tick())
    assert not is_found(agent, STATING[1]) and is_found(agent, f"{STATING[0]} Again!")


@pytest.mark.parametrize(
    "answer",
    [Status(500), "I cannot help.", json.dumps({"search": [], "states": [f"{n}a" for n in range(99)]})],
)
def test_a_failed_or_silly_model_hides_nothing_and_is_asked_again(agent, model, clock, answer):
    model.default = answer
    assert not agent.forget("allergic to peanuts").judged
    assert all(is_found(agent, text) for text in INNOCENT) and "forget" in agent.status()["model"]["failures"]
    model.default = judging
    clock.advance(minutes=10)
    agent.tick()
    assert not is_found(agent, STATING[1])


@pytest.mark.parametrize("forgotten_first", [False, True])
def test_a_purge_erases_what_states_it_and_keeps_the_episode_in_the_trash(
    agent, model, home, forgotten_first
):
    if forgotten_first:
        agent.forget("allergic to peanuts")
    gone = agent.forget("allergic to peanuts", purge=True)
    assert not on_disk("satay", home) and not on_disk("花生", home)
    assert all(is_found(agent, text) for text in ["The part number is QX-7.", *INNOCENT])
    assert [(passage.id, passage.text) for passage in agent.trash()] == [(*gone.spared, EPISODE)]


def test_no_model_is_shown_the_private_diary_or_asked_about_a_deleted_line(agent, model, write, clock, home):
    write("diary/private/2026-11-01.md", "Hush, satay.\n")
    write("inbox.md", (home / "inbox.md").read_text("utf-8").partition("\n")[0] + "\n")
    agent.memories()
    clock.advance(minutes=5)
    agent.tick()
    assert agent.trash() and not model.requests
    agent.forget("allergic to peanuts")
    assert model.requests and "Hush" not in str([request.text for request in model.requests])


@pytest.mark.parametrize("forgotten_first", [False, True])
def test_a_purge_has_the_model_read_what_rules_only_hid(agent, model, clock, home, forgotten_first):
    say(agent, clock, f"Which sauce?|{ECHO} Try tamarind.", session="e")
    if forgotten_first:
        assert any(ECHO in passage.text for passage in agent.forget("allergic to peanuts").also)
    agent.forget("allergic to peanuts", purge=True)
    assert not on_disk(ECHO, home) and is_found(agent, "Try tamarind.")
