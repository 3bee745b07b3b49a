import os
import random
import shutil
import subprocess
import threading
import time

import pytest

from agentlife import Agent
from agentlife.store.changes import scanner


def in_place(path, text):
    path.write_text(text)


def by_rename(path, text):
    (temporary := path.with_name(f".{path.name}.swp")).write_text(text)
    temporary.replace(path)


def with_backup(path, text):
    backup = path.replace(path.with_name(f"{path.name}~"))
    path.write_text(text)
    backup.unlink()


def with_old_time(path, text):
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def in_a_new_home(path, text):
    shutil.rmtree(path.parent)
    path.parent.mkdir()
    path.write_text(text)


@pytest.fixture(params=["by stat", "by journal", "by listing"])
def either_way(request, monkeypatch):
    """Only a large home uses Linux's journal or Windows's listings, so here every home counts as large."""
    if request.param != "by stat":
        monkeypatch.setattr(scanner, "_MANY_FILES", -1)
        monkeypatch.setattr(scanner, "_JOURNAL_FROM_CALL", 1 if request.param == "by journal" else -1)
    if request.param == "by listing":
        monkeypatch.setattr(scanner, "_LISTINGS_HAVE_STATS", True)


def test_a_new_file_shows_where_folders_keep_their_times(agent, write, home, monkeypatch):
    """As on FAT and on many a cloud drive."""
    real = scanner.stat_of
    monkeypatch.setattr(scanner, "stat_of", lambda file: (1, 1, 0, 0) if os.path.isdir(file) else real(file))
    write("topics/a.md", "- one\n")
    write("log/2026-01-01.md", "- Sailed to Kiel.\n")
    assert len(agent.memories()) == 1
    write("topics/b.md", "- two\n")
    assert len(agent.memories()) == 2
    write("log/2026-01-02.md", "- Sailed to Visby.\n")
    agent.status()
    assert "Visby" in agent.recall("Visby")[0].text


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_edits_behind_links_and_in_swapped_folders_show(either_way, agent, write, home, tmp_path):
    def texts():
        time.sleep(0.03)  # Until the stats are trusted.
        return sorted(memory.text for memory in agent.memories())

    write("topics/deep/a.md", "- a1\n")
    for name, link in (("soft", os.symlink), ("hard", os.link)):
        (tmp_path / name).write_text(f"- {name}1\n")
        link(tmp_path / name, home / f"{name}.md")
    assert texts() == texts() == ["a1", "hard1", "soft1"]
    for name in ("soft", "hard"):
        (tmp_path / name).write_text(f"- {name}2\n")
    (home / "topics").rename(tmp_path / "away")
    write("topics/deep/a.md", "- a2\n")
    assert texts() == texts() == ["a2", "hard2", "soft2"]
    with_old_time(home / "topics/deep/a.md", "- a3\n")
    assert texts() == texts() == ["a3", "hard2", "soft2"]
    for number in range(6000):  # More events than the kernel keeps.
        write(f"topics/deep/{number % 2}.tmp", "x")
    with_old_time(home / "topics/deep/a.md", "- a4\n")
    assert texts()[0] == "a4"
    (home / "topics").rename(tmp_path / "gone")
    assert texts() == ["hard2", "soft2"]


def test_a_thousand_hand_edits_each_show_in_the_next_prompt(either_way, agent, write):
    rng, core = random.Random(3), write("core.md", "- code 0000\n")

    def truncate_then_write(path, text):
        path.write_text("")
        agent.prompt("hi")
        path.write_text(text)

    # Windows has no change time, so there an edit must move the modification time or the size.
    ways = [in_place, by_rename, with_backup, in_a_new_home, truncate_then_write]
    ways += [with_old_time] * (os.name != "nt")
    for number in range(1, 1001):
        save = rng.choice(ways)
        save(core, f"- code {number:04}\n")
        block = agent.prompt("hi", session="s" if number % 2 else "").block
        assert f"code {number:04}" in block and f"code {number - 1:04}" not in block, save.__name__


def test_git_checkout_shows(either_way, agent, write, home):
    def git(*words):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words], cwd=home, check=True
        )

    git("init", "-q")
    for drink in ("tea", "rum"):
        write("topics/drinks.md", f"- drinks {drink}\n")
        git("add", "."), git("commit", "-qm", drink)
    for revision, drink in (("HEAD~", "tea"), ("-", "rum")):
        git("checkout", "-q", revision)
        assert [hit.text for hit in agent.recall("drinks")] == [f"drinks {drink}"]


def test_editors_own_files_are_ignored(agent, write):
    for name in ("a.md~", ".a.md.swp", ".#a.md", "#a.md#", "~$a.md", "a.md.3fa91c07.tmp", ".obsidian/a.md"):
        write(f"topics/{name}", "- stale\n")
    assert agent.memories() == []


def test_the_watcher_indexes_an_edit_unasked_also_in_a_recreated_home(agent, write, home):
    added, changed = [], threading.Condition()

    def show(lines, _problems):
        with changed:
            added.extend((line.path, line.text) for line in lines if line.added)
            changed.notify()

    agent.follow(show)
    for text in ("one", "two"):
        write("core.md", f"- {text}\n")
        with changed:
            assert changed.wait_for(lambda text=text: ("core.md", text) in added, 30)
        shutil.rmtree(home, ignore_errors=os.name == "nt")  # There the watcher may be listing it.


def test_a_stale_cut_or_corrupt_cache_changes_no_answer(home, write, clock):
    def answers():
        with Agent.open(home, now=clock) as agent:
            return agent.recall("kayak 7"), len(agent.memories()), agent.home.cache_folder

    write("topics/a.md", "".join(f"- kayak number {n}\n" for n in range(3000)))
    expected = answers()
    cached = [path for path in expected[2].rglob("*") if path.is_file()]
    assert cached
    for damage in (
        lambda data: data,
        lambda data: data[:-99],
        lambda data: data.replace(b"kayak", b"canoe"),
        lambda _: b"",
    ):
        for path in cached:
            if path.exists():
                path.write_bytes(damage(path.read_bytes()))
        assert answers() == expected
    write("topics/a.md", "- kayak 7\n")
    assert answers()[1] == 1
