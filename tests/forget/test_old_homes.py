"""Homes in which release 0.2.0 forgot things. `answers.json` is what that release hid. Never write either again."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from datetime import datetime
from pathlib import Path

import pytest
from support.forgetting import is_found, say
from support.machines import Clones, Drive, contents, read

from agentlife import Agent

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests/legacy/release-0.2.0"
ANSWERS = json.loads((RELEASED / "answers.json").read_bytes())
COMMIT = "1e8bc8f"


@pytest.fixture
def clock(clock):
    clock.now = datetime.fromisoformat(ANSWERS["now"])
    return clock


def assert_as_released(agent):
    hidden = [
        name for name in ANSWERS["hidden"] + ANSWERS["shown"] if agent.why(name).standing == "forgotten"
    ]
    assert hidden == ANSWERS["hidden"] and "oboe" not in str(agent.mood.now())
    assert sorted(memory.id for memory in agent.trash()) == ANSWERS["trash"]
    assert sorted(memory.id for memory in agent.memories()) == ANSWERS["memories"]


def test_what_was_hidden_stays_hidden_before_and_after_the_first_write(home, clock):
    shutil.copytree(RELEASED / "home", home)
    with Agent.open(home, now=clock) as agent:
        assert_as_released(agent)
        assert contents(home) == contents(RELEASED / "home")
        say(agent, clock, "Max is my new colleague.")
        written = read(agent, "archive/tombstones.md")
        assert written.startswith((RELEASED / "home/archive/tombstones.md").read_text("utf-8"))
        agent.tick()
        assert_as_released(agent)
        assert read(agent, "archive/tombstones.md") == written and is_found(agent, "Max is my new colleague.")
        agent.restore("Lives in Leeds")
        assert is_found(agent, "My flat in Leeds is freezing.")
    shutil.rmtree(home / "archive/trash")
    with Agent.open(home, now=clock) as agent:
        assert not is_found(agent, "Max chewed the sofa.")


@pytest.mark.parametrize("lines_written", [0, 3])
def test_an_interrupted_upgrade_is_finished(home, clock, tmp_path, lines_written):
    with Agent.open(shutil.copytree(RELEASED / "home", tmp_path / "whole"), now=clock) as agent:
        agent.tick()
        whole = read(agent, "archive/tombstones.md").splitlines(keepends=True)
    shutil.copytree(RELEASED / "home", home)
    count = sum("by:upgrade" not in line for line in whole) + lines_written
    (home / "archive/tombstones.md").write_text("".join(whole[:count]) + whole[count][:40], newline="\n")
    with Agent.open(home, now=clock) as agent:
        agent.tick()
    shutil.rmtree(home / "archive/trash")
    with Agent.open(home, now=clock) as agent:
        assert not is_found(agent, "Max chewed the sofa.") and not is_found(
            agent, "My flat in Leeds is freezing."
        )


@pytest.mark.parametrize("carrier", [Clones, Drive])
def test_two_machines_may_both_upgrade_it(tmp_path, clock, carrier):
    pair = carrier(tmp_path, clock)
    for agent in (pair.a, pair.b):
        shutil.copytree(RELEASED / "home", agent.home.root, dirs_exist_ok=True)
        agent.tick()
        clock.advance(minutes=5)
    written = sorted(read(pair.a, "archive/tombstones.md").splitlines())
    pair.sync()
    for agent in (pair.a, pair.b):
        assert_as_released(agent)
        assert sorted(read(agent, "archive/tombstones.md").splitlines()) == written


@pytest.fixture(scope="module")
def old_package(tmp_path_factory):
    archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT, "agentlife"], capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout has no history")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(files.extractfile(member).read())
    return folder


def test_a_machine_that_is_not_yet_upgraded_goes_on_syncing(tmp_path, clock, old_package):
    pair = Clones(tmp_path, clock)

    def old(*words):
        clock.advance(minutes=1)
        options = ["--home", pair.b.home.root, "--now", clock().isoformat()]
        environment = os.environ | {"PYTHONPATH": str(old_package)}
        command = [sys.executable, "-P", "-m", "agentlife", *words, *options]
        return subprocess.run(
            command, env=environment, capture_output=True, encoding="utf-8", check=True
        ).stdout

    assert "--every-mention" not in old("forget", "--help")
    say(
        pair.a,
        clock,
        "I have a dog called Max.",
        "Max chewed the sofa.",
        "I like jazz. The part number is QX-7.",
    )
    say(pair.a, clock, "I live in Leeds.|Noted.", "Any tips?|You live in Leeds, so take a coat.")
    pair.sync(pair.a), old("sync")
    old("forget", "Max")
    pair.a.forget("Leeds"), pair.a.forget("jazz", purge=True)
    old("sync"), pair.sync(pair.a), old("sync"), old("tick")
    assert not is_found(pair.a, "Max chewed the sofa.")
    found = old("recall", "Max Leeds jazz QX-7")
    assert "The part number is QX-7." in found and not any(
        word in found for word in ("Max c", "Leeds", "jazz")
    )
    old("restore", "Lives in Leeds"), old("restore", "Has a dog called Max")
    old("sync"), pair.sync(pair.a)
    assert is_found(pair.a, "You live in Leeds, so take a coat.") and is_found(pair.a, "Max chewed the sofa.")
    assert pair.a.trash() == []
