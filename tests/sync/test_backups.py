import hashlib
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support.machines import contents, save, texts

from agentlife import Agent

MANIFEST = "agentlife-backup.json"


@pytest.fixture
def archive(agent, write, cli, tmp_path):
    agent.observe("Remember that I play the oboe.", "Lovely.")
    write("topics/杂.md", b"\xef\xbb\xbf- Owns a kayak\r\n")
    write("diary/private/2026-11-02.md", "- a secret thought\n")
    write("spaces/w/diary/private/2026-11-02.md", "- another\n")
    assert cli("backup", tmp_path / "b.zip").exit_code == 0
    return tmp_path / "b.zip"


def is_private(path):
    return sys.platform == "win32" or not path.stat().st_mode & 0o077


def daily_backups(machine):
    return sorted(machine.rglob("daily-*.zip"))


def repacked(archive, change, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(archive) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    manifest = json.loads(files.pop(MANIFEST))
    change(files, manifest)
    with zipfile.ZipFile(archive, "w", method) as packed:
        for name, data in (files | {MANIFEST: json.dumps(manifest)}).items():
            packed.writestr(name, data)
    return archive


def test_a_backup_restores_every_byte(archive, cli, home, tmp_path):
    assert is_private(archive)
    result = cli("import", "backup", archive, "--home", tmp_path / "new", "--json")
    assert json.loads(result.stdout)["counts"].items() >= {"memories": 2, "turns": 2}.items()
    assert contents(tmp_path / "new") == contents(home)


def test_a_backup_goes_neither_into_the_home_nor_over_another_file(archive, cli, home, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    assert cli("backup", home / "b.zip").exit_code == cli("backup", tmp_path / "thesis.txt").exit_code == 1
    assert (tmp_path / "thesis.txt").read_text() == "years of work"
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as photos:
        photos.writestr("wedding.jpg", "the only copy")
    assert cli("export", tmp_path / "photos.zip").exit_code == 1
    assert b"the only copy" in (tmp_path / "photos.zip").read_bytes()
    assert cli("backup", archive).exit_code == 0


def test_export_leaves_the_private_diary_out_unless_asked(archive, cli, write, home):
    write("archive/conflicts/diary/private/2026-11-01.md", "- a third\n")
    for options, private in ((["--private"], 3), ([], 0)):
        path = json.loads(cli("export", "--json", *options).stdout)["path"]
        with zipfile.ZipFile(path) as packed:
            assert sum("private" in name for name in packed.namelist()) == private
    assert cli("import", "backup", path, "--force").exit_code == 0
    assert (home / "diary/private/2026-11-02.md").exists()


def test_replacing_takes_force_saves_the_old_and_honours_tombstones(archive, agent, cli, home, clock):
    oboe = agent.forget("oboe")
    agent.remember("Keeps bees")
    before = contents(home)
    assert "--force" in cli("import", "backup", archive).stderr and contents(home) == before
    replaced = json.loads(cli("import", "backup", archive, "--force", "--json").stdout)["replaced"]
    for _ in range(2):
        assert texts(agent) == ["Owns a kayak"] and [m.id for m in agent.trash()] == [oboe.id]
        clock.advance(minutes=5)
        agent.tick()
    assert cli("import", "backup", replaced, "--force").exit_code == 0
    assert texts(agent) == ["Keeps bees", "Owns a kayak"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda files, manifest: files.pop("inbox.md"),
        lambda files, manifest: files.update({"inbox.md": b"- other\n"}),
        lambda files, manifest: manifest["counts"].update(memories=3),
        lambda files, manifest: manifest.update(format=99),
        lambda files, manifest: manifest.clear(),
    ],
)
def test_a_damaged_backup_changes_nothing(archive, cli, tmp_path, damage):
    result = cli("import", "backup", repacked(archive, damage), "--home", tmp_path / "new")
    assert result.exit_code == 1 and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "name",
    ["../out.md", "{tmp}/out.md", "a/../../out.md", "..\\out.md", "C:out.md", ".Git/config", "inbox.md/x"],
)
def test_no_name_leads_outside_the_home(archive, cli, tmp_path, name):
    def add(files, manifest):
        files[path := name.format(tmp=tmp_path)] = b"x"
        manifest["files"][path] = hashlib.sha256(b"x").hexdigest()
        manifest["counts"]["files"] += 1

    result = cli("import", "backup", repacked(archive, add), "--home", tmp_path / "new")
    # On Windows zipfile respells a backslash, so that the name no longer fits the manifest.
    cause = (
        "damaged" if sys.platform == "win32" and "\\" in name.format(tmp=tmp_path) else "not a place inside"
    )
    assert cause in result.stderr and not (tmp_path / "out.md").exists()


def test_no_symlink_leads_outside_the_home(archive, cli, home, tmp_path):
    (home / "topics").rename(vault := tmp_path / "vault")
    (home / "topics").symlink_to(vault)
    (vault / "杂.md").write_text("- mine\n"), (vault / "more.md").write_text("- mine too\n")
    before = contents(vault)
    assert cli("import", "backup", archive, "--force").exit_code == 0
    assert contents(vault) == before and b"kayak" in (home / "topics/杂.md").read_bytes()


def test_one_backup_a_day_and_fourteen_are_kept(agent, clock, write, home, own_machine):
    agent.tick()
    assert daily_backups(own_machine) == []
    for day in range(17):
        write("core.md", f"- Day {'x' * day}\n")
        agent.tick(), agent.tick()
        clock.advance(days=1)
    kept = daily_backups(own_machine)
    assert [path.name for path in kept] == [f"daily-2026-11-{day:02}.zip" for day in range(6, 20)]
    assert not kept[0].is_relative_to(home) and is_private(kept[0].parent)
    agent.tick()
    assert daily_backups(own_machine) == kept


def test_merging_another_home_twice_changes_nothing(agent, cli, clock, home, tmp_path, write):
    other = Agent.open(tmp_path / "other", now=clock)
    for one in (agent, other):
        one.observe("Remember that I play the oboe.", "Lovely.", source="the same turn")
    clock.advance(hours=1)
    other.observe("I am allergic to peanuts.", "Noted.")
    agent.forget("oboe")
    for one, name in ((agent, "Mia"), (other, "Leo")):
        save(one, "AGENT.md", f"You are {name}.\n")
        save(
            one,
            "core.md",
            f"- Likes plums <!-- m:aa 2026-11-03 -->\n- Knows {name} <!-- m:bb 2026-11-03 -->\n",
        )
    source = contents(other.home.root)
    assert cli("merge", other.home.root).exit_code == 0
    assert texts(agent) == ["Is allergic to peanuts.", "Knows Leo", "Knows Mia", "Likes plums"]
    once = contents(home)
    assert once["AGENT.md"] == b"You are Mia.\n" and b"You are Leo.\n" in once.values()
    assert json.loads(cli("merge", other.home.root, "--json").stdout) == {"changed": []}
    assert contents(home) == once and contents(other.home.root) == source
    assert cli("merge", home).exit_code == cli("merge", tmp_path / "nothing").exit_code == 1


def test_a_daily_backup_that_fails_is_shown(agent):
    folder = Path(agent.sync.backup().path).parent
    shutil.rmtree(folder)
    folder.write_text("a file where the folder should be")
    agent.remember("Plays oboe")
    agent.tick(), agent.tick()
    assert [problem.key for problem in agent.problems()] == ["store.cannot_write"]


def test_a_name_in_another_letter_case_is_restored(archive, agent, cli, home):
    (home / "inbox.md").rename(home / "moved").rename(home / "Inbox.md")
    assert cli("import", "backup", archive, "--force").exit_code == 0
    assert len(texts(agent)) == 2


def test_the_size_limit_holds_both_ways(archive, cli, home, tmp_path, monkeypatch):
    (home / "film.bin").write_bytes(bytes(100_000))
    size = sum(map(len, contents(home).values()))
    monkeypatch.setattr("agentlife.sync.backups.LIMIT", size)
    assert cli("backup", archive).exit_code == cli("import", "backup", archive, "--force").exit_code == 0
    monkeypatch.setattr("agentlife.sync.backups.LIMIT", size - 1)
    assert "limit" in cli("backup", tmp_path / "c.zip").stderr
    monkeypatch.setattr("agentlife.sync.backups.LIMIT", size // 2)
    assert "limit" in cli("import", "backup", archive, "--force").stderr


def test_a_method_that_could_unpack_past_the_limit_is_refused(archive, cli):
    assert (
        cli("import", "backup", repacked(archive, lambda *_: None, zipfile.ZIP_BZIP2), "--force").exit_code
        == 1
    )
