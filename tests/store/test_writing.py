import json
import os
import random
import stat
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.untidy import Untidy

from agentlife import Agent, AgentlifeError
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown import splice
from agentlife.store.markdown.parse import parse
from agentlife.store.records import Record

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")


def test_ten_thousand_edits_change_no_byte_outside_their_line():
    rng = random.Random(7)
    for _ in range(1000):
        data = Untidy(rng, items=12).data
        for step in range(10):
            records = parse("core.md", data).records
            action = rng.choice(["add", "reword", "pin", "remove"]) if records else "add"
            expected = [record.text for record in records]
            if action == "add":
                line = splice.line_of(Record(f"id{step}", "memory", f"added {step}"), "core.md")
                new = splice.add(data.decode(), [line]).encode()
                assert new.startswith(data)
                expected.append(f"added {step}")
            else:
                old = records[at := rng.randrange(len(records))]
                changed = {
                    "reword": replace(old, id=f"id{step}", text=f"new {step}", typed=False),
                    "pin": replace(old, pinned=not old.pinned),
                }.get(action)
                new = splice.apply(data.decode(), [(old, changed)]).encode()
                bom = b"\xef\xbb\xbf" if data.startswith(b"\xef\xbb\xbf") else b""
                lines = data[len(bom) :].splitlines(keepends=True)
                before, after = bom + b"".join(lines[: old.line - 1]), b"".join(lines[old.end :])
                if not changed and not data.endswith(b"\n") and not after:
                    before = before.removesuffix(b"\n").removesuffix(
                        b"\r"
                    )  # It stays without a last newline.
                assert new.startswith(before) and new.endswith(after)
                assert len(new[len(before) : len(new) - len(after)].splitlines()) <= (
                    old.end - old.line + 1
                ) * bool(changed)
                expected[at : at + 1] = [changed.text] if changed else []
            assert [record.text for record in parse("core.md", new).records] == expected, (action, data, new)
            data = new


def test_a_change_is_redone_when_the_file_changes_under_it(agent, write):
    core, seen = write("core.md", "- one\n"), []

    def change(text):
        if not seen:
            write("core.md", "- zero\n- one\n")
        seen.append(text)
        return text.replace("one", "two")

    agent.space().store.edit("core.md", change)
    assert (len(seen), core.read_text()) == (2, "- zero\n- two\n")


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


def test_a_notebook_that_could_not_be_read_is_not_written_over(tmp_path, monkeypatch):
    def refuse(_):
        raise PermissionError(13, "held open by another program")

    notebook = JsonFile(tmp_path / "queue.json", list[str])
    notebook.write(["waiting"])
    with monkeypatch.context() as held, pytest.raises(PermissionError):
        held.setattr(Path, "read_bytes", refuse)
        notebook.write([*notebook.read(), "new"])
    assert notebook.read() == ["waiting"]
