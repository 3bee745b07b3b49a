import json
import threading

import pytest
from support.mock_model import MockModel, Stall, Status

from agentlife import Agent

SAID = "Been restoring an old sailboat with my brother since spring"
FACT = "Is restoring an old sailboat with their brother."


def answer(*facts):
    return json.dumps([{"fact": fact, "importance": 60} for fact in facts])


@pytest.fixture
def model(write):
    with MockModel(default="[]") as server:
        write("config.yaml", f"model:\n  url: {server.url}\n")
        yield server


def texts(agent):
    return [memory.text for memory in agent.memories()]


def test_turns_are_read_in_one_batch_after_a_restart(model, agent, home, clock):
    for message in (SAID, "ok", "Rename foo to bar", "I live in Leeds.", "我每周三晚上都去学陶艺"):
        agent.observe(message, "The assistant's own words.", session="s")
    assert model.requests == []
    model.script.append("Sure!\n```json\n" + answer(FACT, "每周三晚上学陶艺。", "Owns a yacht.") + "\n```")
    with Agent.open(home, now=clock) as restarted:
        assert restarted.tick()
        assert texts(restarted) == ["Lives in Leeds.", FACT, "每周三晚上学陶艺。"]
        clock.advance(hours=1)
        assert restarted.tick() == []
    (request,) = model.requests
    assert not any(word in request.text for word in ("Rename", "Leeds", "assistant's"))


@pytest.mark.parametrize(
    "failure", ["Quota used up, retry later", f"- {SAID}", Status(429), '[{"fact": "Is rest']
)
def test_a_failure_stores_nothing_and_keeps_the_turn(model, agent, clock, failure):
    model.script.extend([failure, answer(FACT)])
    agent.observe(SAID, "OK.", session="s")
    agent.tick()
    assert texts(agent) == []
    assert "learn" in agent.models.status().failures
    clock.advance(minutes=10)
    agent.tick()
    assert texts(agent) == [FACT]


def test_the_queue_of_a_model_that_never_answers_is_bounded(model, agent, monkeypatch):
    monkeypatch.setattr("agentlife.memory.learn.learner._MOST_WAITING", 3)
    for number in range(5):
        agent.observe(f"{SAID} {number}", "OK.", session="s")
    assert agent.status()["turns_waiting_for_model"] == 3
    assert [problem.key for problem in agent.problems()] == ["learning.queue_full"]


def test_a_turn_forgotten_during_the_call_teaches_nothing(model, agent):
    agent.observe(f"I love jazz. {SAID}", "OK.", session="s")
    model.script.append(stall := Stall(answer(FACT)))
    worker = threading.Thread(target=agent.tick)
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
    agent.tick()
    assert len(model.requests) == 1
    assert agent.profile() == {"city": ["Denver"]}
