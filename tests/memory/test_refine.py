import json
import threading
from datetime import UTC, datetime

import pytest
from support.mock_model import MockModel, Stall, Status

from agentlife import Agent
from agentlife.memory.learn import refine
from agentlife.text.language import Language

SAID = "Been restoring an old sailboat with my brother since spring"
FACT = "Is restoring an old sailboat with their brother."


def answer(*facts):
    return json.dumps([{"fact": fact, "importance": 60} for fact in facts])


@pytest.fixture
def model(write):
    with MockModel(default="[]") as server:
        write("config.yaml", f"model:\n  url: {server.url}\n")
        yield server


def refine_now(agent):
    with agent.within(None) as (space, _):
        return space.learner.tick()


def texts(agent):
    return [memory.text for memory in agent.memories()]


@pytest.mark.parametrize(
    ("said", "fact", "is_kept"),
    [
        (SAID, FACT, True),
        ("I picked up the oboe two years ago and play in a quartet", "Plays the oboe in a quartet.", True),
        ("My sister just opened a bakery in Oslo", "Their sister opened a bakery in Oslo.", True),
        ("I don't drive, never got a licence", "Does not drive.", True),
        ("我每周三晚上都去学陶艺", "每周三晚上学陶艺。", True),
        ("My sister lives in Oslo", "Lives in Oslo.", False),
        ("I have a friend who is a nurse in Oslo", "Is a nurse in Oslo.", False),
        ("我朋友很厉害，会弹古筝", "会弹古筝。", False),
        ("I don't play the oboe", "Plays the oboe.", False),
        ("I play the oboe", "Does not play the oboe.", False),
        ("I used to play the oboe", "Plays the oboe.", False),
        ("I want to play the oboe", "Plays the oboe.", False),
        ("If I played the oboe I would be happy", "Plays the oboe.", False),
        ("Do I play the oboe?", "Plays the oboe.", False),
        ("Forget that I play the oboe", "Plays the oboe.", False),
        ("Translate this: I play the oboe", "Plays the oboe.", False),
        ("I run 5 km every morning", "Runs 15 km every morning.", False),
        ("I run along the river every morning", "Runs along the river in Paris every morning.", False),
        ("I get hives and am allergic to milk, soy", "Is allergic to milk, soy and eggs.", False),
        # What a very small real model writes: the message again, or the prompt.
        ("I play the oboe", "- I play the oboe.", False),
        ("我每周三晚上都去学陶艺", "我每周三晚上都去学陶艺", False),
        ("我每周三晚上都去学陶艺", 'The user states that they are "going to the movies"', False),
        ("I play the oboe", "Has a PhD in physics.", False),
    ],
)
def test_a_fact_must_rest_on_the_users_words(said, fact, is_kept):
    language, now = Language("en"), datetime(2026, 11, 5, tzinfo=UTC)
    finding = refine.checked(refine.Proposal(fact), refine.statements(said, language), now, language)
    assert (finding is not None) == is_kept


def test_turns_are_read_in_one_batch_after_a_restart(model, agent, home, clock):
    for message in (SAID, "ok", "Rename foo to bar", "I live in Leeds.", "我每周三晚上都去学陶艺"):
        agent.observe(message, "The assistant's own words.", session="s")
    assert model.requests == []
    model.script.append("Sure!\n```json\n" + answer(FACT, "每周三晚上学陶艺。", "Owns a yacht.") + "\n```")
    with Agent.open(home, now=clock) as restarted:
        assert refine_now(restarted)
        assert texts(restarted) == ["Lives in Leeds.", FACT, "每周三晚上学陶艺。"]
        clock.advance(hours=1)
        assert refine_now(restarted) == []
    (request,) = model.requests
    assert not any(word in request.text for word in ("Rename", "Leeds", "assistant's"))


@pytest.mark.parametrize(
    "failure", ["Quota used up, retry later", f"- {SAID}", Status(429), '[{"fact": "Is rest']
)
def test_a_failure_stores_nothing_and_keeps_the_turn(model, agent, clock, failure):
    model.script.extend([failure, answer(FACT)])
    agent.observe(SAID, "OK.", session="s")
    refine_now(agent)
    assert texts(agent) == []
    assert "learn" in agent.space().learner.models.status()["failures"]
    clock.advance(minutes=10)
    refine_now(agent)
    assert texts(agent) == [FACT]


def test_the_queue_of_a_model_that_never_answers_is_bounded(model, agent, monkeypatch):
    monkeypatch.setattr("agentlife.memory.learn.learner._MOST_WAITING", 3)
    for number in range(5):
        agent.observe(f"{SAID} {number}", "OK.", session="s")
    learner = agent.space().learner
    assert learner.status() == {"turns_waiting_for_model": 3}
    assert [problem.key for problem in learner.problems()] == ["learning.queue_full"]


def test_a_turn_forgotten_during_the_call_teaches_nothing(model, agent):
    agent.observe(f"I love jazz. {SAID}", "OK.", session="s")
    model.script.append(stall := Stall(answer(FACT)))
    worker = threading.Thread(target=refine_now, args=(agent,))
    worker.start()
    assert stall.reached.wait(10)
    agent.forget(agent.memories()[0].id)
    stall.release.set()
    worker.join()
    assert texts(agent) == []


def test_a_late_reading_does_not_undo_a_correction(model, agent, clock):
    agent.observe("These days I call Tacoma my town, where I live near the docks", "OK.", session="s")
    clock.advance(minutes=1)
    agent.observe("I moved to Denver.", "OK.", session="s")
    model.script.append(answer("Lives in Tacoma."))
    refine_now(agent)
    assert len(model.requests) == 1
    assert agent.profile() == {"city": ["Denver"]}
