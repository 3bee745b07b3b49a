import json

import pytest
from support.machines import Drive, contents, read, save, texts

PETS = "- Has a cat\n- Has a dog\n"


ONLY_BY_DRIVES = [
    "pets (Ann's conflicted copy 2026-05-10).md",
    "pets (小王 的冲突副本 2026-05-10).md",
    "pets (conflicted copy 2026-05-10 081500).md",
    "pets (còpia en conflicte 2026-05-10 081500).md",
    "pets.sync-conflict-20260510-081500-AAAAAAA.md",
    "pets (Selective Sync Conflict).md",
    "pets_冲突文件_Ann_20260510081500.md",
    "pets-laptop-safeBackup-0001.md",
    "pets-NSConflict-ann-mac14.1.md",
    "pets-冲突-小王_Win11.md",
]
ALSO_BY_PEOPLE = [
    "pets-DESKTOP-7Q2X9LM.md",
    "pets-LAPTOP-THINKPAD.md",
    "pets-WORKPC-2.md",
    "pets-Ann’s MacBook Pro.md",
    "pets 2.md",
    "pets (1).md",
    "pets[Conflict].md",
    "pets (conflicted).md",
    "pets (conflict with mum, 2026-05-10).md",
]


@pytest.mark.parametrize("copy", ONLY_BY_DRIVES + ALSO_BY_PEOPLE)
def test_a_conflict_copy_is_folded_in_and_archived(agent, home, write, copy):
    theirs = PETS + "- Keeps bees\n"
    if copy in ALSO_BY_PEOPLE:  # Such a name counts only on the version that this machine has just had.
        write("topics/pets.md", theirs)
        agent.memories()
    write("topics/pets.md", PETS + "- Feeds a hedgehog\n")
    write(f"topics/{copy}", theirs)
    expected = ["Feeds a hedgehog", "Has a cat", "Has a dog", "Keeps bees"]
    assert copy in ALSO_BY_PEOPLE or (texts(agent) == expected and len(agent.recall("dog")) == 1)
    agent.tick()
    assert [path.name for path in (home / "topics").iterdir()] == ["pets.md"]
    assert texts(agent) == expected and agent.trash() == []
    assert list(contents(home / "archive/conflicts").values()) == [theirs.encode()]


@pytest.mark.parametrize(
    "name",
    [
        "plan 2.md",
        "plan (1).md",
        "plan-B.md",
        "plan-USA.md",
        "plan-冲突-解决.md",
        "plan (conflict at work).md",
    ],
)
def test_a_file_with_a_similar_name_is_left_alone(agent, home, write, name):
    write("topics/plan.md", "# Plan\n- Buy milk\n- Visit Oslo\n- Call Ann\n")
    write(f"topics/{name}", "# Plan\n- Buy milk\n- Paint the shed\n")
    before = contents(home)
    agent.tick()
    assert contents(home) == before


@pytest.mark.parametrize("copy", ALSO_BY_PEOPLE)
def test_files_from_one_template_are_left_alone_and_named(agent, home, write, cli, copy):
    for content in ({"pets.md": ""}, {"pets.md": "- Keeps bees\n", copy: "- Feeds a hedgehog\n"}):
        for name, more in content.items():
            write(f"topics/{name}", PETS + more)
        before = contents(home)
        agent.tick()
        assert contents(home) == before
    assert f"topics/{copy}: this is named like a conflict copy of topics/pets.md" in cli("doctor").stdout


def test_a_drives_name_alone_proves_nothing(agent, home, write):
    write("topics/pets.md", PETS), write(f"topics/{ONLY_BY_DRIVES[0]}", "- Something else altogether\n")
    before = contents(home)
    agent.tick()
    assert contents(home) == before


def test_stamped_ids_prove_a_copy_under_any_such_name(agent, home, write):
    agent.remember("Has a cat", to="pets")
    write("topics/pets 2.md", read(agent, "topics/pets.md") + "- Keeps bees\n")
    agent.tick()
    assert texts(agent) == ["Has a cat", "Keeps bees"] and not (home / "topics/pets 2.md").exists()


@pytest.mark.parametrize("real_one_keeps_the_name", [False, True])
@pytest.mark.parametrize("hours", [1, 48])
@pytest.mark.parametrize("copy", ["inbox (conflicted copy 2026-11-03 140500).md", "inbox 2.md"])
def test_a_late_file_and_what_was_learned_meanwhile_both_stay(
    agent, home, clock, write, copy, hours, real_one_keeps_the_name
):
    agent.observe("I live in Leeds.", "Noted.")
    real = read(agent, "inbox.md")
    (home / "inbox.md").unlink()
    agent.observe("I have a dog called Biscuit.", "Sweet.")
    clock.advance(hours=hours)
    agent.tick()
    versions = [read(agent, "inbox.md"), real]
    write("inbox.md", versions.pop(real_one_keeps_the_name)), write(copy, versions[0])
    for _ in range(3):
        assert texts(agent) == ["Has a dog called Biscuit.", "Lives in Leeds."] and agent.trash() == []
        clock.advance(minutes=11)
        agent.tick()
    assert agent.recall("Leeds", kinds=["turn"]) and not (home / copy).exists()


def test_state_settings_persona_and_a_spaces_files_are_folded_too(agent, home, write):
    write("state.json", '{"mood": 10}'), write("state 2.json", '{"energy": 20}')
    write("config.yaml", "language: en\n"), write("config-NSConflict-1.yaml", "language: en\nbackup: off\n")
    (
        write("AGENT.md", "Be kind.\n"),
        write("AGENT (conflicted copy 2026-05-10 081500).md", "Be kind.\n\nBe brief.\n"),
    )
    write("spaces/w/core.md", "- a\n"), write("spaces/w/core-NSConflict-1.md", "- a\n- b\n")
    agent.tick()
    assert json.loads(read(agent, "state.json")).items() >= {"mood": 10, "energy": 20}.items()
    assert read(agent, "config.yaml") == "language: en\nbackup: off\n"
    assert read(agent, "AGENT.md") == "Be kind.\n\nBe brief.\n"
    assert read(agent, "spaces/w/core.md") == "- a\n- b\n"


@pytest.mark.parametrize("stale_one_keeps_the_name", [False, True])
def test_a_stale_version_brings_back_nothing_forgotten(agent, clock, write, stale_one_keeps_the_name):
    oboe = agent.remember("Plays oboe")
    stale = read(agent, "inbox.md") + "- likes plums\n"
    agent.remember("Owns a kayak")
    agent.forget(oboe.id)
    versions = [read(agent, "inbox.md"), stale]
    write("inbox.md", versions.pop(stale_one_keeps_the_name))
    write("inbox (conflicted copy 2026-11-03 140500).md", versions[0])
    for _ in range(3):
        assert texts(agent) == ["Owns a kayak", "likes plums"]
        clock.advance(minutes=2)
        agent.tick()
    assert "oboe" not in read(agent, "inbox.md")


@pytest.mark.parametrize("late", [None, b"", b"\0" * 64])
def test_a_late_file_causes_no_forgetting_and_no_rewriting(agent, home, clock, write, late):
    agent.observe("Remember that I own a kayak.", "Ok.")
    agent.tick()
    whole, expected = (home / "inbox.md").read_bytes(), texts(agent)
    write("inbox-NSConflict-1.md", b"")
    (home / "inbox.md").unlink()
    write(".inbox.md.icloud", b"bplist00") if late is None else write("inbox.md", late)
    before = contents(home)
    for _ in range(3):
        agent.tick()
        clock.advance(minutes=20)
    assert contents(home) == before
    write("inbox.md", whole)
    assert texts(agent) == expected and agent.trash() == []


def test_a_move_that_arrives_source_first_forgets_nothing(agent, clock, write):
    agent.remember("Plays oboe")
    line = read(agent, "inbox.md")
    write("inbox.md", "# Inbox\n")
    agent.tick()
    clock.advance(seconds=40)
    agent.tick()
    write("topics/music.md", line)
    clock.advance(hours=1)
    agent.tick()
    assert texts(agent) == ["Plays oboe"] and agent.trash() == []


def test_an_idle_machine_writes_nothing(tmp_path, clock):
    drive = Drive(tmp_path, clock)
    save(drive.a, "core.md", "- Likes plums\n")
    for day in range(6):
        drive.a.observe(f"Remember that I paid {day + 11} yuan for noodles at the station.", "Ok.")
        drive.carry(drive.a), drive.carry(drive.b)
        before = contents(drive.b.home.root)
        clock.advance(days=1 + day * 9)
        drive.b.prompt("noodles", session="idle")
        drive.a.tick(), drive.b.tick()
        assert contents(drive.b.home.root) == before
    assert drive.copies == 0


def test_a_version_that_stays_empty_was_emptied(agent, home, clock, write):
    write("inbox.md", ""), write("inbox-NSConflict-1.md", "- likes plums\n")
    agent.tick()
    clock.advance(hours=2)
    agent.tick()
    assert read(agent, "inbox.md") == "- likes plums\n" and not (home / "inbox-NSConflict-1.md").exists()


def test_a_computer_of_any_name_leaves_no_copy_of_the_state_or_the_log(agent, home, write):
    agent.observe("Hello.", "Hi.")
    before = contents(home).keys()
    for path in ("state.json", "log/2026-11-03.md"):
        write(path.replace(".", "-笔记本."), read(agent, path) + "\n")
    agent.tick()
    assert {path for path in contents(home) if "conflicts/" not in path} == before


def test_a_corrected_fact_does_not_return_to_the_inbox(tmp_path, clock):
    drive = Drive(tmp_path, clock)
    drive.a.observe("I live in Suzhou.", "Ok.")
    drive.sync()
    clock.advance(hours=1)
    drive.a.remember("Plays oboe")
    drive.b.observe("I moved to Chengdu.", "Ok.")
    drive.sync()
    assert "Suzhou" not in read(drive.a, "inbox.md") and texts(drive.a) == ["Lives in Chengdu.", "Plays oboe"]
