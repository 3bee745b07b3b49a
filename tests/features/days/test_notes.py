import pytest

from agentlife import AgentlifeError

MANY = {"hands": {"notes_per_day": 9}}
TYPED = "\ufeff# Ideas\r\n\r\nOwls are quiet. <!-- mine -->\r\n\r\n* 100%  moths\r\n\r\n```\r\ncode\r\n```".encode()


def test_a_deleted_note_comes_back_byte_for_byte(start, call, write, cli):
    agent, path = start(MANY), write("notes/Ideas.md", TYPED)
    call(agent, "note_write", title="Ideas", text="Bats are quick.")
    before = path.read_bytes()
    answer = call(agent, "note_write", title="notes/ideas.md", delete=True)
    assert not path.exists() and "Ideas" not in call(agent, "room_list") + agent.prompt("owls, bats").block
    assert not [hit for hit in agent.recall("owls bats") if "quiet" in hit.text or "quick" in hit.text]
    [entry] = agent.trash()
    assert f"`agentlife restore {entry.id}`" in answer
    assert cli("restore", entry.id).exit_code == 0
    assert path.read_bytes() == before and agent.trash() == []
    assert "Bats are quick." in call(agent, "room_read", path="notes/Ideas")


def test_a_note_is_replaced_in_one_call_and_the_old_one_can_still_come_back(start, call, write):
    agent = start({"hands": {"notes_per_day": 1}})
    write("notes/Ideas.md", TYPED)
    call(agent, "note_write", title="Ideas", text="Only bats.", delete=True)
    assert call(agent, "room_read", path="notes/Ideas") == "# Ideas\nOnly bats."
    agent.restore(agent.trash()[0].id)
    assert all(words in call(agent, "room_read", path="notes/Ideas") for words in ("Only bats.", "Owls"))


def test_a_purge_reaches_a_deleted_note(start, call, home):
    agent = start()
    memory = agent.remember("Keeps a tarantula called Boris.")
    call(
        agent, "note_write", title="Pets", text="Owls are quiet.\n\nThe user keeps a tarantula called Boris."
    )
    call(agent, "note_write", title="Pets", delete=True)
    assert [passage.path for passage in agent.forget(memory.id, purge=True).left] == [
        "archive/trash/2026-11.md"
    ]
    agent.forget("Boris", purge=True, every_mention=True)
    assert [path for path in home.rglob("*.md") if b"Boris" in path.read_bytes()] == []


def test_renaming_changes_the_name_and_the_title_line_only(start, call, write, home):
    agent = start(MANY)
    write("notes/Ideas.md", TYPED)
    write("notes/Other.md", "Typed.")
    with pytest.raises(AgentlifeError, match="there already"):
        call(agent, "note_write", title="Ideas", rename="other")
    assert (
        call(agent, "note_write", title="Ideas", rename="../想法")
        == "Renamed notes/Ideas.md to notes/想法.md."
    )
    assert {path.name: path.read_bytes() for path in (home / "notes").iterdir()} == {
        "想法.md": TYPED.replace(b"Ideas", "想法".encode()),
        "Other.md": b"Typed.",
    }


@pytest.mark.parametrize("change", [{"delete": True}, {"rename": "New"}])
def test_only_a_note_that_the_caller_can_see_whole_is_moved(start, call, write, repo, home, change):
    agent = start(MANY)
    agent.tools.call("note_write", {"title": "Parser", "text": "Slow."}, cwd=repo("shop"))
    write("notes/Old.md", "笔记".encode("gbk"))
    write("core.md", "- Likes tea.\n")
    for title, cause in {"Parser": "another project", "Old": "UTF-8", "../core": "not in your room"}.items():
        with pytest.raises(AgentlifeError, match=cause):
            call(agent, "note_write", title=title, **change)
    assert sorted(path.name for path in (home / "notes").iterdir()) == ["Old.md", "Parser.md"]


def test_a_folder_is_listed_in_full_on_request(start, call, write):
    agent = start()
    for number in range(25):
        write(f"notes/{number:02}.md", f"Thought {number}.")
    assert call(agent, "room_list").endswith("notes/09.md\n(15 more: room_read notes/)")
    assert len(call(agent, "room_read", path="notes/").split()) == 25
