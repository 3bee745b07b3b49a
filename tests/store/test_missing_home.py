"""A home on a drive that is not mounted is missing, not new."""

import json

import pytest
from support.machines import contents

from agentlife import Agent, AgentlifeError


@pytest.fixture(params=["no folder", "empty mount point"])
def unmount(request, home, tmp_path):
    """Take the home away, and give the function that brings it back."""

    def mount():
        if home.exists():
            home.rmdir()
        (tmp_path / "away").rename(home)

    def take_away():
        home.rename(tmp_path / "away")
        if request.param == "empty mount point":
            home.mkdir()
        return mount

    return take_away


def test_nothing_is_created_or_wiped_until_the_home_is_back(agent, home, clock, cli, own_machine, unmount):
    agent.observe("I live in Leeds.", "Noted.")
    mount = unmount()
    state = contents(own_machine)
    clock.advance(days=2)
    for call in (
        lambda: Agent.open(home),
        lambda: agent.prompt("hi", session="s"),
        lambda: agent.observe("I like jazz."),
        lambda: agent.remember("Owns a kayak."),
        lambda: agent.set("language", "zh"),
        agent.tick,
    ):
        with pytest.raises(AgentlifeError, match="is not there now"):
            call()
    for command in (["list"], ["remember", "x"], ["tick"], ["status"], ["doctor"], ["install"], ["backup"]):
        result = cli(*command)
        assert result.exit_code == 1 and "agentlife init" in result.stdout + result.stderr, command
    assert contents(home) == {} and contents(own_machine) == state
    mount()
    agent.tick()
    assert agent.profile() == {"city": ["Leeds"]} and agent.trash() == []


def test_only_init_starts_afresh(agent, cli, clock, unmount):
    agent.observe("I live in Leeds.", "Noted.")
    unmount()
    assert cli("init").exit_code == 0
    assert [json.loads(cli("list", *more, "--json").stdout) for more in ([], ["--trash"])] == [[], []]


def test_a_hooks_exchanges_wait_and_ignored_ones_stay_out(cli, home, write, tmp_path, unmount):
    def hook(name, folder, **fields):
        event = {"hook_event_name": name, "session_id": folder, "cwd": str(tmp_path / folder), **fields}
        result = cli("hook", input=json.dumps(event))
        assert result.exit_code == 0
        return result.stdout

    write("config.yaml", "ignored: [group]\n")
    cli("remember", "Owns a kayak.")
    mount = unmount()
    for folder in ("own", "group"):
        assert "is not there now" in hook("UserPromptSubmit", folder, prompt=f"Said in {folder}.")
        hook("Stop", folder, last_assistant_message="Fine.")
    mount()
    for folder in ("own", "group"):
        hook("SessionEnd", folder)
    log = (home / "log/2026-11-03.md").read_text()
    assert "Said in own." in log and "Fine." in log and "group" not in log
