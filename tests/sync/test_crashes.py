"""Real processes, killed and starved. FULL_SIZE=1 gives 500 kills, and 200 memories for each of 8 writers."""

import os
import random
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from functools import partial

import pytest
from filelock import FileLock
from support.home_lines import lines_in
from support.machines import Clones, contents, texts

from agentlife import Agent, AgentlifeError

KILLS, WRITES = (500, 200) if os.environ.get("FULL_SIZE") else (30, 15)
pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]


def spawn(work, *arguments):
    if child := os.fork():
        return child
    try:
        work(*arguments)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def ended(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def word(dice):
    return "zq" + "".join(dice.choices("bcdfghklmnprtvw", k=8))


def test_every_acknowledged_write_survives_a_kill_once(agent, home, clock):
    dice, kept, forgotten, turns = random.Random(3), set(), set(), set()
    agent.observe("I live in Suzhou.", "Ok.")
    agent.forget(agent.remember("Warms up the imports").id)
    clock.advance(days=1)
    agent.tick()

    def work(seed, pipe):
        dice, mine = random.Random(seed), Agent.open(home, now=clock)
        mine.memories()
        os.write(pipe, b"ready\n")
        while True:
            name = word(dice)
            mine.remember(f"Paid {dice.randrange(99)} yuan for the {name} bicycle at {word(dice)}")
            os.write(pipe, f"kept {name}\n".encode())
            mine.observe(f"What about {(said := word(dice))}?", "Nothing.")
            os.write(pipe, f"said {said}\n".encode())
            if dice.random() < 0.5:
                os.write(pipe, f"unsure {name}\n".encode())
                mine.forget(name)
                os.write(pipe, f"forgotten {name}\n".encode())
            if dice.random() < 0.3:
                mine.tick()

    for kill in range(KILLS):
        clock.advance(hours=3)
        reading, writing = os.pipe()
        child = spawn(work, kill, writing)
        os.close(writing)
        with open(reading) as pipe:
            # Counted in writes, so that a busy machine is killed at points as varied as a quick one.
            heard = [pipe.readline() for _ in range(dice.randint(1, 7))]
            time.sleep(dice.random() * 0.015)
            os.kill(child, signal.SIGKILL)
            assert ended(child) == -signal.SIGKILL
            for what, name in map(str.split, [*heard[1:], *pipe]):
                {"kept": kept.add, "said": turns.add, "unsure": kept.discard, "forgotten": forgotten.add}[
                    what
                ](name)
        assert agent.problems() == []
        lines = lines_in(home)
        standing = agent.browse.excerpts(line.id for line in lines if line.is_memory)
        found = Counter(" ".join(agent.why(name).full_text for name in standing).split())
        assert {found[name] for name in kept} <= {1} and not any(found[name] for name in forgotten)
        logged = Counter(
            text[11:-1] for text in {line.id: line.text for line in lines if line.speaker == "user"}.values()
        )
        assert {logged[name] for name in turns} <= {1}
    assert kept and forgotten and turns
    print(KILLS, "kills:", len(kept), "kept,", len(forgotten), "forgotten,", len(turns), "turns")


def die_at(count):
    """Be killed just before this many changes to the file system have been made."""

    def call(real, *arguments, **named):
        nonlocal count
        if (count := count - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments, **named)

    for name in ("replace", "fsync", "unlink"):
        setattr(os, name, partial(call, getattr(os, name)))


CHANGES = {
    "forget": lambda agent: agent.forget("oboe"),
    "restore": lambda agent: agent.restore("kayak"),
    "correct": lambda agent: agent.observe("I moved to Chengdu.", "Ok.", source="move"),
    "tidy": lambda agent: agent.tidy(),
    "fade": lambda agent: agent.tick(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_at_each_step_of_a_change_leaves_the_old_state_or_the_new(
    agent, home, clock, tmp_path, change
):
    agent.observe("I live in Suzhou.", "Ok.")
    agent.remember("Plays oboe")
    agent.remember("Paid 18 yuan for noodles on 2 November (at the station)")
    agent.forget(agent.remember("Owns a kayak").id)
    clock.advance(days=60 if change == "fade" else 1)

    def seen(root):
        reader = Agent.open(root, now=clock)
        assert reader.problems() == []
        return {m.id: (m.text, reader.why(m.id).full_text) for m in reader.memories()}

    def work(root, count):
        mine = Agent.open(root, now=clock)
        mine.memories()
        if change == "fade":
            mine.observe("Hello.")  # Only the machine that was last talked to fades.
        die_at(count)
        CHANGES[change](mine)

    old, states = seen(home), []
    for count in range(500):
        root = shutil.copytree(home, tmp_path / str(count))
        status = ended(spawn(work, root, count))
        states.append(seen(root))
        if status != -signal.SIGKILL:
            break
    assert status == 0 and len(states) > 3 and (states[-1] != old or change == "tidy")
    for state in states:
        if change == "fade":  # Each memory takes its own step.
            assert all(state.get(name) in (old[name], states[-1].get(name)) for name in old)
        else:
            assert state in (old, states[-1])


def test_a_kill_at_each_step_of_a_sync_loses_nothing(tmp_path, clock):
    pair = Clones(tmp_path, clock)
    for text in ("Plays oboe", "Owns a kayak", "Likes green tea"):
        pair.a.remember(text)
    pair.sync()
    pair.a.forget("kayak")
    pair.a.tidy()
    pair.sync(pair.a)
    pair.b.remember("Keeps bees")

    def work(root, count):
        mine = Agent.open(root, now=clock)
        die_at(count)
        mine.sync.run()

    for count in range(0, 500, 1 if os.environ.get("FULL_SIZE") else 7):
        root = shutil.copytree(pair.b.home.root, tmp_path / str(count))
        status, reader = ended(spawn(work, root, count)), Agent.open(root, now=clock)
        assert set(texts(reader)) >= {"Keeps bees", "Likes green tea", "Plays oboe"}
        pair.sync(reader)
        assert texts(reader) == ["Keeps bees", "Likes green tea", "Plays oboe"]
        if status != -signal.SIGKILL:
            break
    assert status == 0 and count


@pytest.mark.parametrize("editor", ["appends", "renames"])
def test_eight_writers_and_an_editor_lose_nothing(agent, home, clock, editor):
    agent.remember("Warms up the imports")
    dice, inbox = random.Random(5), home / "inbox.md"
    lines = [[f"{word(dice)} {word(dice)}" for _ in range(WRITES)] for _ in range(9)]

    def work(mine):
        writer = Agent.open(home, now=clock)
        for text in mine:
            writer.remember(text)

    children, overwritten = [spawn(work, mine) for mine in lines[:8]], ""
    for text in lines[8]:
        time.sleep(0.01)
        if editor == "appends":
            with inbox.open("a") as file:
                file.write(f"- {text}\n")
            continue
        with inbox.open("rb") as opened:
            old = b""
            while (
                more := opened.read()
            ):  # As editors do, it reloads a file that has changed since it was read.
                (home / ".inbox.md.new").write_bytes((old := old + more) + f"- {text}\n".encode())
            (home / ".inbox.md.new").replace(inbox)
            # A line that arrives between an editor's last look and its rename looks deleted by hand.
            overwritten += opened.read().decode()
    assert [ended(child) for child in children] == [0] * 8
    found = Counter(line.text for line in lines_in(home, "inbox.md"))
    missing = {text for mine in lines for text in mine if found[text] != 1}
    assert [text for text in missing if found[text] or text not in overwritten] == []
    assert {memory.text for memory in agent.trash()} == missing


def test_only_one_process_runs_the_clock(agent, home, clock):
    agent.observe("I live in Suzhou.", "Ok.")
    clock.advance(days=1)
    before = contents(home)
    with FileLock(agent.home.state_folder / "clock.lock"):
        assert ended(spawn(lambda: Agent.open(home, now=clock).tick())) == 0
    assert contents(home) == before
    assert agent.tick()


def refused_and_whole(agent, home):
    before = contents(home)
    for change in (
        lambda: agent.remember("Keeps bees"),
        lambda: agent.forget("oboe"),
        lambda: agent.observe("I moved to Chengdu.", "Ok."),
    ):
        with pytest.raises(AgentlifeError, match="Cannot write"):
            change()
    agent.tick()
    assert contents(home) == before
    assert "oboe" in agent.prompt("my oboe", session="s").block


@pytest.mark.parametrize("room", [0, 100])
def test_a_full_disk_gives_a_clear_error_and_prompts_still_work(agent, home, clock, room):
    import resource

    agent.observe("Remember that I play the oboe.", "Lovely.")

    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        try:
            refused_and_whole(Agent.open(home, now=clock), home)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    assert ended(spawn(work)) == 0


def test_a_read_only_home_gives_a_clear_error_and_prompts_still_work(agent, home, clock):
    import ctypes

    agent.observe("Remember that I play the oboe.", "Lovely.")
    for path in (home, *home.rglob("*")):
        path.chmod(0o500 if path.is_dir() else 0o400)

    def work():
        if os.getuid() == 0:  # Permissions bind root only once it has given up its capabilities.
            version_3, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
            assert ctypes.CDLL(None).capset(version_3, none) == 0
        refused_and_whole(Agent.open(home, now=clock), home)

    assert ended(spawn(work)) == 0
