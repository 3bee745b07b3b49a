import json
import socket
import subprocess
import threading

import pytest
from support.machines import Clones, contents, git, read, save, texts

from agentlife import Agent, AgentlifeError


@pytest.fixture
def pair(tmp_path, clock):
    return Clones(tmp_path, clock)


def keys(agent):
    return [problem.key for problem in agent.problems()]


def test_a_repository_around_the_home_is_never_committed_to(cli, tmp_path, home):
    git(tmp_path, "init", "-q")
    cli("remember", "Plays oboe")
    assert "init --git" in cli("sync").stderr
    (home / ".git").mkdir()
    assert cli("sync").exit_code == 1
    (home / ".git").rmdir()
    assert cli("init", "--git").exit_code == 0
    assert json.loads(cli("sync", "--json").stdout)["remote"] == ""
    assert "inbox.md" in git(home, "ls-files")
    assert git(tmp_path, "ls-files") == git(tmp_path, "rev-list", "--all") == ""


def test_messages_hold_counts_and_every_byte_survives(pair):
    typed = b"\xef\xbb\xbf- Owns a kayak\r\n- Likes plums\n- no last newline"
    git(pair.a.home.root, "config", "core.autocrlf", "true")
    save(pair.a, "topics/杂 记.md", typed)
    pair.a.forget(pair.a.remember("Plays oboe").id)
    pair.sync()
    assert git(pair.remote, "log", "--all", "-1", "--format=%B").startswith("Learned 3, changed 0, forgot 1")
    assert contents(pair.b.home.root)["topics/杂 记.md"] == typed
    assert git(pair.b.home.root, "status", "--porcelain") == ""


def test_the_newer_value_of_a_fact_wins_and_the_other_is_archived(pair, clock):
    pair.a.observe("I live in Suzhou.", "Ok.")
    clock.advance(hours=1)
    pair.b.observe("I live in Chengdu.", "Ok.")
    pair.sync()
    assert pair.a.profile()["city"] == pair.b.profile()["city"] == ["Chengdu"]
    pair.b.tick()
    assert "Suzhou" in read(pair.b, "archive/corrected/2026-11.md")


@pytest.mark.parametrize("stamp", ["", " <!-- m:aa 2026-11-03 -->"])
def test_two_rewordings_are_kept_and_shown_until_one_is_deleted(pair, stamp):
    save(pair.a, "core.md", f"- Drinks green tea daily{stamp}\n")
    pair.sync()
    save(pair.a, "core.md", f"- Drinks black tea daily{stamp}\n")
    save(pair.b, "core.md", f"- Drinks white tea daily{stamp}\n")
    pair.sync()
    assert texts(pair.a) == ["Drinks black tea daily", "Drinks white tea daily"]
    assert keys(pair.a) == keys(pair.b) == ["sync.rivals"]
    save(pair.a, "core.md", read(pair.a, "core.md").splitlines(keepends=True)[1])
    pair.sync()
    assert len(texts(pair.b)) == 1 and keys(pair.b) == []


def test_a_purge_reaches_the_other_machine(pair, own_machine):
    pair.a.observe("Remember that I play the oboe.", "An oboe, lovely.")
    pair.sync()
    pair.b.observe("Remember that I play the oboe.", "You said so.")
    pair.a.forget("oboe", purge=True)
    pair.sync()
    for root in (pair.a.home.root, pair.b.home.root, own_machine):
        assert [path for path, data in contents(root).items() if b"oboe" in data] == []


def test_a_line_put_back_in_an_editor_is_back_on_both(pair):
    memory = pair.a.remember("Plays oboe")
    before = read(pair.a, "inbox.md")
    pair.a.forget(memory.id)
    pair.sync()
    save(pair.b, "inbox.md", before)
    pair.sync(pair.b, pair.a)
    assert texts(pair.a) == texts(pair.b) == ["Plays oboe"]


def test_spaces_and_symlinks_travel(pair, tmp_path):
    for agent, text in ((pair.a, "- one\n"), (pair.b, "- two\n")):
        save(agent, "spaces/work/inbox.md", text)
    (tmp_path / "outside.md").write_text("- Owns a kayak\n")
    (pair.a.home.root / "core.md").symlink_to(tmp_path / "outside.md")
    pair.sync()
    assert sorted(read(pair.a, "spaces/work/inbox.md").split("\n")) == ["", "- one", "- two"]
    assert (pair.b.home.root / "core.md").is_symlink()


def test_homes_that_began_apart_join(pair, tmp_path, clock):
    pair.a.remember("Plays oboe")
    pair.sync(pair.a)
    third = Agent.open(tmp_path / "c", now=clock)
    third.remember("Owns a kayak")
    git(third.home.root, "init", "-q", "-b", "main")
    git(third.home.root, "remote", "add", "origin", pair.remote)
    pair.sync(third, pair.a)
    assert texts(pair.a) == texts(third) == ["Owns a kayak", "Plays oboe"]


def test_it_runs_by_itself_only_after_the_user_has_run_it(pair, clock):
    pair.a.remember("Plays oboe")
    pair.a.tick()
    pair.b.tick()
    assert texts(pair.b) == [] and "sync" not in pair.b.status()
    pair.sync(pair.b)
    pair.a.observe("Remember that I own a kayak.", "Ok.")
    clock.advance(minutes=6)
    pair.a.tick()
    assert pair.b.status()["sync"]["minutes_ago"] == 6
    pair.b.tick()
    assert len(texts(pair.b)) == 2
    head = git(pair.remote, "rev-list", "--all")
    clock.advance(minutes=6)
    pair.a.tick(), pair.b.tick()
    assert git(pair.remote, "rev-list", "--all") == head


def test_a_failed_sync_leaves_a_working_home_and_is_shown(pair, clock):
    pair.a.remember("Plays oboe")
    pair.remote.rename(away := pair.remote.with_name("away"))
    pair.a.tick()
    assert keys(pair.a) == ["sync.git_failed"] and texts(pair.a) == ["Plays oboe"]
    away.rename(pair.remote)
    clock.advance(minutes=6)
    pair.a.tick()
    assert keys(pair.a) == []


def test_a_silent_remote_holds_up_no_prompt_and_no_write(pair, monkeypatch):
    monkeypatch.setattr("agentlife.sync.git_sync._UNATTENDED_TIMEOUT", 2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        git(pair.a.home.root, "remote", "set-url", "origin", f"git://127.0.0.1:{server.getsockname()[1]}/r")
        (ticking := threading.Thread(target=pair.a.tick)).start()
        with server.accept()[0]:
            pair.a.remember("Plays oboe")
            assert "oboe" in pair.a.prompt("oboe").block and ticking.is_alive()
            ticking.join()
    assert keys(pair.a) == ["sync.timed_out"]


def test_an_edit_saved_during_the_merge_is_kept(pair, monkeypatch):
    from agentlife.sync import git_sync as sync

    def saving_first(*arguments, apply_merge=sync.apply_merge):
        save(pair.b, "inbox.md", "- likes plums\n")
        return apply_merge(*arguments)

    pair.a.remember("Plays oboe")
    pair.sync(pair.a)
    monkeypatch.setattr(sync, "apply_merge", saving_first)
    pair.sync(pair.b)
    assert texts(pair.b) == ["Plays oboe", "likes plums"]


def test_a_repository_with_a_filter_gets_its_files_in_the_clear(pair):
    save(pair.a, ".gitattributes", read(pair.a, ".gitattributes") + "core.md filter=turn\n")
    for agent in (pair.a, pair.b):
        for step in ("clean", "smudge"):
            git(agent.home.root, "config", f"filter.turn.{step}", "tr a-z n-za-m")
    pair.sync()
    save(pair.a, "core.md", "- owns a kayak\n")
    pair.sync()
    assert texts(pair.b) == ["owns a kayak"]


def test_plain_git_pull_uses_the_same_merge_in_a_fresh_clone(pair):
    oboe = pair.a.remember("Plays oboe")
    pair.sync(pair.a)
    git(root := pair.b.home.root, "pull", "-q")
    pair.b.tick()
    pair.a.forget(oboe.id)
    pair.a.remember("Owns a kayak")
    pair.sync(pair.a)
    save(pair.b, "inbox.md", read(pair.b, "inbox.md").replace("oboe", "oboe well") + "- likes plums\n")
    git(root, "commit", "-qam", "by hand")
    git(root, "pull", "-q", "--no-rebase", "--no-edit")
    assert texts(pair.b) == ["Owns a kayak", "likes plums"] and "oboe" not in read(pair.b, "inbox.md")


def test_markers_left_by_another_tool_reach_no_prompt_and_stop_no_sync(pair):
    for agent, text in ((pair.a, "Owns a kayak"), (pair.b, "Plays oboe")):
        save(agent, "core.md", f"- {text}\n")
        save(agent, "AGENT.md", f"{text} too.\n")
    pair.sync(pair.a)
    git(root := pair.b.home.root, "add", "-A")
    git(root, "commit", "-qm", "by hand")
    subprocess.run(["git", "-C", root, "config", "--remove-section", "merge.agentlife"], capture_output=True)
    git(root, "pull", "-q", "--no-rebase", check=False)
    assert "<<<<<<<" in read(pair.b, "core.md")
    prompt = pair.b.prompt("hello")
    assert "kayak" in prompt.block and not any(mark * 7 in prompt.block + prompt.persona for mark in "<=>")
    pair.sync(pair.b, pair.a)
    assert texts(pair.a) == ["Owns a kayak", "Plays oboe"] and git(root, "status", "--porcelain") == ""


def test_without_git_the_error_says_so(pair, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(AgentlifeError, match="not installed"):
        pair.sync(pair.a)


def test_a_file_renamed_in_letter_case_alone_is_not_lost(pair):
    save(pair.a, "topics/Pets.md", "- Has a cat\n")
    pair.sync()
    git(pair.a.home.root, "mv", "topics/Pets.md", "topics/pets.md")
    pair.sync()
    assert texts(pair.a) == texts(pair.b) == ["Has a cat"]
