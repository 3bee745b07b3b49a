"""A tick under a wrong clock leaves no mark once the clock is right."""

import shutil
from datetime import datetime
from pathlib import Path

import pytest
from support.forgetting import on_disk, say
from support.machines import contents, read, save

from agentlife import Agent

SAMPLE = Path(__file__).parents[2] / "sample_home"


@pytest.fixture
def agent(home, clock):
    clock.now = datetime.fromisoformat("2026-11-06T19:30+08:00")
    with Agent.open(shutil.copytree(SAMPLE, home), now=clock) as opened:
        opened.set("life.notify.desktop", False)
        opened.set("backup.enabled", True)
        say(
            opened,
            clock,
            "I'm flying to Lisbon next Friday.|Enjoy.",
            "Remember that I paid 89 yuan for a kettle.",
        )
        yield opened


def under_wrong_clock(agent, clock, *years):
    right = clock.now
    for number, year in enumerate(years):
        clock.now = right.replace(year=year, day=right.day + number)
        agent.tick()
    clock.now = right


@pytest.mark.parametrize("years", [[2027], [2099], [2001], [2027, 2027, 2027], [2027, 2030]], ids=str)
@pytest.mark.parametrize("restarts", [False, True])
def test_the_home_goes_on_as_if_it_had_not_happened(agent, home, clock, tmp_path, years, restarts):
    agent.tick()
    before, block = contents(home), agent.prompt("What are my plans?").block
    shutil.copytree(home, tmp_path / "twin")
    shutil.copytree(
        agent.home.state_folder, Agent.open(tmp_path / "twin").home.state_folder, dirs_exist_ok=True
    )
    under_wrong_clock(agent, clock, *years)
    assert contents(home) != before or years == [2001]
    with Agent.open(home, now=clock) as restarted, Agent.open(tmp_path / "twin", now=clock) as twin:
        agent = restarted if restarts else agent
        assert agent.prompt("What are my plans?").block == block and contents(home) == before
        assert agent.status()["backup"]["last"] == "2026-11-06" and agent.trash() == []
        for days in (1, 20):
            clock.advance(days=days)
            assert agent.tick() == twin.tick()
            assert agent.memories() == twin.memories()


def test_also_when_it_was_the_first_tick(agent, home, clock):
    before = contents(home)
    under_wrong_clock(agent, clock, 2028)
    agent.memories()
    assert contents(home) == before


def test_what_people_did_meanwhile_stays(agent, clock):
    expected = {memory.text for memory in agent.memories()}
    right = clock.now
    clock.now = right.replace(year=2027)
    agent.tick()
    save(agent, "inbox.md", read(agent, "inbox.md") + "- Typed meanwhile.\n")
    agent.forget("kettle")
    clock.now = right
    expected = {text for text in expected if "kettle" not in text} | {"Typed meanwhile."}
    assert {memory.text for memory in agent.memories()} == expected
    assert "89 yuan" in agent.restore("kettle").text


def test_a_purge_reaches_what_was_kept_for_undoing(agent, clock):
    clock.advance(days=200)
    agent.tick()
    assert list(agent.home.state_folder.glob("undo/*"))
    agent.forget("kettle", purge=True)
    assert not list(agent.home.state_folder.glob("undo/*")) and not on_disk("kettle", agent.home.state_folder)
