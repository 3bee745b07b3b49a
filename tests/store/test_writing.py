import json
import os
import stat
import sys
from pathlib import Path

import pytest

from agentlife import Agent, AgentlifeError

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")


def test_a_change_is_redone_when_the_file_changes_under_it(agent, write, monkeypatch):
    core, drafts = write("core.md", "- one\n"), []

    def chmod(path, mode, real=os.chmod):
        """The last step before a draft takes the file's place."""
        if Path(path).parent.samefile(core.parent):
            if not drafts:
                write("core.md", "- zero\n- one\n")
            drafts.append(path)
        real(path, mode)

    monkeypatch.setattr(os, "chmod", chmod)
    agent.pin("one")
    assert (len(drafts), core.read_text()) == (2, "- zero\n- one #pin\n")


@posix
def test_mode_and_symlink_survive_and_a_new_home_is_private(agent, home, tmp_path):
    real = tmp_path / "elsewhere.md"
    real.write_text("- one\n- two\n")
    real.chmod(0o640)
    (home / "core.md").symlink_to(real)
    agent.forget("one")
    assert (home / "core.md").is_symlink() and real.read_text() == "- two\n"
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (real, home, home / "archive/tombstones.md")]
    assert modes == [0o640, 0o700, 0o600]


def test_a_file_in_another_letter_case_is_the_same_file(agent, write, home):
    write("Core.MD", "- one\n")
    write("Topics/日常.md", "- 早起\n")
    assert agent.remember("two", to="core").path == "Core.MD"
    assert agent.remember("晚睡", to="日常").path == "Topics/日常.md"
    assert "one" in agent.prompt("hi").block


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_a_file_that_is_not_utf8_is_named_and_never_overwritten(agent, write, encoding):
    inbox = write("inbox.md", data := "- ok\n- 喜欢喝茶\n".encode(encoding))
    write("core.md", "- still here\n")
    with pytest.raises(AgentlifeError, match=r"inbox\.md:\d.*UTF-8"):
        agent.remember("Owns a kayak.")
    agent.observe("I live in Leeds.", "Nice.")
    assert inbox.read_bytes() == data
    assert "still here" in agent.prompt("hi").block and agent.recall("Leeds")
    assert any(problem["path"] == "inbox.md" for problem in agent.status()["problems"])


def test_a_file_over_the_limit_is_refused_and_the_rest_works(agent, write):
    os.truncate(write("topics/big.md", "- a\n"), 32 * 1024 * 1024 + 1)
    write("core.md", "- still here\n")
    with pytest.raises(AgentlifeError, match="32 MB"):
        agent.remember("more", to="big")
    assert [memory.text for memory in agent.memories()] == ["still here"]
    assert "32 MB" in agent.status()["problems"][0]["message"]


def test_a_newer_home_is_read_but_not_written(home, write):
    write("format.json", json.dumps({"format": 2}))
    write("core.md", "- readable\n")
    with Agent.open(home) as agent:
        assert "readable" in agent.prompt("hi").block
        for change in (lambda: agent.remember("x"), lambda: agent.observe("x", "y")):
            with pytest.raises(AgentlifeError, match="upgrade"):
                change()
        agent.tick()
    assert sorted(path.name for path in home.iterdir()) == ["core.md", "format.json"]


@pytest.mark.parametrize("topic", ["../../out", "C:\\out", "con", "a/b", ".hidden", "#x", "~$x", "?"])
def test_a_topics_name_stays_a_name(agent, home, topic):
    memory = agent.remember("Owns a kayak.", to=topic)
    assert (home / memory.path).parent == home / "topics"
    assert [found.id for found in agent.memories()] == [memory.id]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf8_is_reported(agent, write):
    write("topics/" + os.fsdecode("口味.md".encode("gbk")), "- a\n")
    assert "Rename" in json.dumps(agent.status()["problems"], ensure_ascii=False).encode().decode()
    assert agent.recall("口味\udcff") == []
