"""Older talk that arrives after a forgetting is judged once."""

import io
import json

import pytest
from support.forgetting import everything_shown, is_found, say
from support.machines import Clones, Drive, contents, texts

from agentlife import Agent


def chat(*turns):
    lines = (
        {"id": at, "time": time, "speaker": "user", "text": text} for at, (time, text) in enumerate(turns)
    )
    return io.BytesIO("\n".join(map(json.dumps, lines)).encode())


@pytest.mark.parametrize("purge", [False, True])
def test_an_import_brings_back_nothing_forgotten(agent, clock, purge):
    agent.observe("My sister is called May.")
    agent.forget("May", purge=purge)
    agent.import_chat(
        chat(("2025-01-01T10:00", "My sister is called May."), ("2025-01-02T10:00", "Rent is due in May."))
    )
    assert "sister" not in everything_shown(agent, "sister") and is_found(agent, "Rent is due in May.")


def test_a_passage_that_was_restored_is_not_judged_again(agent, clock):
    agent.remember("Lives in Leeds.")
    agent.observe("Any tips?", said := "You live in Leeds, so take a coat.")
    clock.advance(hours=1)
    [reply] = agent.forget("Leeds").also
    agent.restore(reply.id)
    agent.import_chat(chat(("2026-11-03T09:00+08:00", "Good morning.")))
    assert is_found(agent, said)


@pytest.mark.parametrize("carrier", [Clones, Drive])
def test_both_machines_hide_what_the_other_had_not_seen(tmp_path, clock, carrier):
    pair = carrier(tmp_path, clock)
    say(pair.a, clock, "I live in Leeds.")
    clock.advance(days=1)
    say(pair.b, clock, "Any tips?|You live in Leeds, so take a coat.", "I live in Leeds.", "Is Leeds big?")
    pair.a.forget("Leeds")
    clock.advance(minutes=1)
    say(pair.b, clock, "Where was I?|You live in Leeds, I believe.")
    pair.sync(pair.a, pair.b)
    for agent in (pair.b, pair.a):
        assert {hit.text for hit in agent.recall("Leeds") if "Leeds" in hit.text} == {
            "Is Leeds big?",
            "You live in Leeds, I believe.",
        }
        assert texts(agent) == []
        pair.sync(pair.a)


def test_a_log_that_arrives_is_hidden_from_the_next_prompt_and_gets_its_tombstone_at_the_next_write(
    agent, home, clock, tmp_path
):
    with Agent.open(tmp_path / "other", now=clock) as other:
        say(other, clock, "Any tips?|You live in Leeds, so take a coat.")
    clock.advance(days=3)
    agent.forget(agent.remember("Lives in Leeds.").id)
    (tmp_path / "other/log").rename(home / "log")
    before = contents(home)
    with Agent.open(home, now=clock) as reader:
        assert "leeds" not in everything_shown(reader, "Leeds") and contents(home) == before
    agent.tick()
    assert "You live in Leeds, so take a coat." in [passage.text for passage in agent.trash()[0].also]
