"""`import dsh`, on logs that the real DSH wrote."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
import zstandard
from support.dsh import NEW_DSH, OLD_DSH, DshModel, Sandbox, SdkDsh, wait_for
from support.home_lines import lines_in
from support.mock_model import ToolCall

WITHOUT_OLD = pytest.mark.skipif(not OLD_DSH, reason="set DSH_OLD_BIN to the dsh of release 0.1.5")
RELEASES = [pytest.param(NEW_DSH, id="0.2"), pytest.param(OLD_DSH, id="0.1", marks=WITHOUT_OLD)]


@pytest.fixture(scope="module", params=RELEASES)
def box(request, tmp_path_factory):
    """Three conversations with the plugin on: one outside any project, one in a project, one in a space."""
    with DshModel() as model:
        box = Sandbox(tmp_path_factory.mktemp("dsh"), model, request.param)
        box.agentlife("install")
        box.write("config.yaml", "spaces: {work: [billing]}\n")
        box.write("core.md", "- Keeps a heron called Pike.\n")
        for name in ("garden", "billing"):
            subprocess.run(["git", "init", "-q", box.root / name], check=True)
        with SdkDsh(box) as dsh:
            dsh.say("I live in Leeds.", replies=[ToolCall("memory_list", {}), "Noted."])
            task = {"description": "look", "prompt": "I live in Oslo.", "run_in_background": False}
            dsh.say("Ask a helper.", replies=[ToolCall("subagent", task), "Done."])
            dsh.work_in(box.root / "garden")
            dsh.say("Never push to main.", session="s2")
            dsh.work_in(box.root / "billing")
            dsh.say("我在青石设计院上班，别告诉别人", session="s3", replies=["不说。"])
            dsh.say("Don't remember this, but I keep a newt.", session="s3", replies=["A newt!"])
            dsh.command("/private", "s2")
            dsh.say("I also keep an axolotl.", session="s2", replies=["An axolotl!"])
            wait_for(lambda: "不说" in box.read("spaces/work/log/*.md"), "the last exchange")
    return box


@pytest.fixture
def logs(box, tmp_path):
    return shutil.copytree(box.dsh_home / "sessions", tmp_path / "dsh/sessions")


def talk(home):
    """Return each logged line of every space, with its kind, project, session and the turn that it answers."""
    return {
        (
            line.path.partition("log/")[0],
            line.id,
            line.stamp.get("kind", "turn"),
            line.speaker,
            line.text,
            *map(line.stamp.get, ("p", "s", "re")),
        )
        for line in lines_in(home, "**/log/*.md")
        if line.speaker
    }


def turns_in(home):
    """Eight, and one more where DSH starts a turn to report that the helper has finished."""
    count = sum(kind == "turn" for _, _, kind, *_ in talk(home))
    assert count in (8, 9)
    return count


def events(path):
    with zstandard.ZstdDecompressor().stream_reader(path.read_bytes(), read_across_frames=True) as stream:
        return [json.loads(line) for line in stream.read().splitlines()]


def test_it_logs_what_the_plugin_logs(box, logs, move_in, write, home, agent, holding, contents):
    write("config.yaml", "spaces: {work: [billing]}\n")
    before = contents(logs)
    counts = move_in("dsh", path=logs)["counts"]
    assert counts["conversations"] == {"found": 4, "brought": 3, "left": 1}
    assert (counts["turns"]["brought"], counts["turns"]["left"]) == (turns_in(box.home), 5)
    assert not holding("newt") and not holding("axolotl")
    assert talk(home) == talk(box.home)
    assert agent.profile() == {"city": ["Leeds"]}
    assert "projects/garden.md" in holding("Never push to main.")
    assert all(path.startswith("spaces/work/") for path in holding("青石"))
    assert not holding("heron") and not holding("Oslo")
    assert contents(logs) == before


def test_it_adds_nothing_to_the_plugins_home(box, logs, move_in, home, contents):
    shutil.copytree(box.home, home)
    (home / "config.yaml").write_text("")
    before = contents(home)
    assert move_in("dsh", path=logs)["counts"]["turns"]["here"] == turns_in(box.home)
    assert contents(home) == before


def test_a_torn_log_gives_what_it_has(logs, move_in, holding):
    (first,) = logs.glob("*/s1/*.zstd")
    first.write_bytes(first.read_bytes()[:-20] + b"garbage" * 9)
    (second,) = logs.glob("*/s2/*.zstd")
    second.write_bytes(b"not zstd")
    assert move_in("dsh", path=logs)["counts"]["conversations"]["unreadable"] >= 1
    assert holding("Noted.") and holding("青石")


@pytest.mark.parametrize("order", [("life-innovation", "dsh"), ("dsh", "life-innovation")])
def test_talk_that_a_plugin_also_kept_comes_once_and_stays_forgotten(
    order, logs, move_in, sample, agent, clock
):
    (leeds, *_), (secret, *_) = (
        [e["time"] for e in events(next(logs.glob(f"*/{session}/*.zstd"))) if e["type"] == "user/message"]
        for session in ("s1", "s3")
    )
    with closing(sqlite3.connect(sample("life-innovation") / "state/life-innovation.sqlite")) as base, base:
        base.execute(
            "INSERT INTO raw_turns VALUES (30, ?, 's1', 'user', 'I live in Leeds.', NULL)", (leeds + 900,)
        )
        base.execute(
            "UPDATE recycle SET payload = json_set(payload, '$.ts', ?), moved_at = ?", (secret, secret + 9)
        )
    for name in order:
        move_in(name, path=logs if name == "dsh" else None)
    assert [hit.text for hit in agent.recall("Leeds")].count("I live in Leeds.") == 1
    assert "job" not in agent.profile()
    assert not [hit for hit in agent.recall("青石设计院", all_projects=True) if "青石" in hit.text]


def card_hash(folder):
    """The end of the name that agent-soul gives a folder's card: FNV-1a over its path."""
    value = 0x811C9DC5
    for character in folder.as_posix().lower():
        value = (value ^ ord(character)) * 0x01000193 % 2**32
    return f"{value:08x}"


def test_a_card_finds_its_project_and_space_through_the_logs(box, logs, move_in, sample, write, holding):
    write("config.yaml", "spaces: {work: [billing]}\n")
    logs.rename(sample("agent-soul") / "sessions")
    card = sample("agent-soul") / "agents/memory/projects/陶艺-e3e58e5a.json"
    card.rename(card.with_name(f"x-{card_hash(box.root / 'billing')}.json"))
    move_in("agent-soul")
    assert holding("釉料") == ["spaces/work/projects/billing.md"]
