"""Deleting a line by hand forgets it by provenance alone, and no other edit forgets anything."""

import random
import re

import pytest
from support.forgetting import everything_shown, is_found, on_disk, remember_by_tool, say
from support.machines import Clones, Drive, contents, read, save, texts

from agentlife import Agent


def settle(agent, clock, **wait):
    agent.memories()
    clock.advance(**wait or {"minutes": 11})
    agent.tick()


def test_a_line_deleted_while_the_engine_is_off_is_forgotten_until_it_is_put_back(agent, home, clock):
    say(
        agent,
        clock,
        "I'm allergic to peanuts.|No peanuts, then.",
        "I'm allergic to peanuts!",
        "I live in Leeds.",
    )
    say(agent, clock, "A snack?|You are allergic to peanuts, so fruit.")
    whole = read(agent, "inbox.md")
    save(agent, "inbox.md", re.sub(r".*peanut.*\n", "", whole))
    with Agent.open(home, now=clock) as later:
        for _ in range(2):
            assert [hit.text for hit in later.recall("peanuts")] == ["You are allergic to peanuts, so fruit."]
            settle(later, clock)
        assert on_disk("peanut", home / "archive/trash")
    save(agent, "inbox.md", whole)
    with Agent.open(home, now=clock) as later:
        assert "peanut" in later.prompt("hi").block
        settle(later, clock)
        assert not on_disk("peanut", home / "archive/trash") and is_found(later, "No peanuts, then.")


@pytest.mark.parametrize("late", ["missing", "empty"])
def test_a_late_file_only_hides(agent, home, clock, late):
    say(agent, clock, "I'm allergic to peanuts.|No peanuts, then.")
    inbox = home / "inbox.md"
    whole = inbox.read_bytes()
    inbox.unlink() if late == "missing" else inbox.write_bytes(b"")
    assert "peanut" not in everything_shown(agent, "peanut")
    settle(agent, clock, hours=5)
    assert not (home / "archive/tombstones.md").exists()
    inbox.write_bytes(whole)
    assert len(agent.recall("peanut")) == 3


@pytest.mark.parametrize("ticks", [False, True])
def test_an_emptied_topic_is_forgotten_on_every_machine(agent, clock, cli, tmp_path, ticks):
    remember_by_tool(agent, "Plays the oboe.", "music")
    say(agent, clock, "Oboe practice went well.|Good.", session="s")
    save(agent, "topics/music.md", "")
    if ticks:
        settle(agent, clock, days=30)
        assert on_disk("oboe", agent.home.root / "archive/trash")
    cli("backup", tmp_path / "all.zip")
    cli("import", "backup", tmp_path / "all.zip", "--home", tmp_path / "elsewhere")
    with Agent.open(tmp_path / "elsewhere", now=clock) as elsewhere:
        assert "oboe" not in everything_shown(elsewhere, "oboe")
        assert [line.text for line in elsewhere.trash()] == ["Plays the oboe."]


@pytest.mark.parametrize(
    ("said", "new"),
    [
        ("My wife is called Anna.", "- Wife: Anna\n"),
        (
            "Remember that Anna has a red kayak and a blue tent.",
            "- Anna has a red kayak.\n- She has a blue tent.\n",
        ),
        ("我老婆叫安娜", "- 妻子：安娜\n"),
    ],
)
def test_rewording_and_splitting_forget_nothing(agent, clock, said, new):
    say(agent, clock, said, "Anna 安娜 is ill today.")
    save(agent, "inbox.md", new)
    for _ in range(2):
        assert is_found(agent, said) and is_found(agent, "Anna 安娜 is ill today.") and agent.trash() == []
        settle(agent, clock)


def test_moving_or_mending_a_line_forgets_nothing(agent, write, clock):
    write("core.md", "- Plays the oboe.\n- Owns a yelow kayak.\n- 会弹古筝。\n")
    agent.observe("Any tips?", "Take the oboe on the yelow kayak.")
    [oboe, *_] = agent.memories()
    write("core.md", "- Owns a yellow kayak.\n- 每个周末都会弹古筝给外婆听。\n")
    write("topics/music.md", "- Plays the oboe.\n- Plays the oboe.\n")
    assert [m.id for m in agent.memories() if "oboe" in m.text] == [oboe.id]
    settle(agent, clock)
    assert agent.trash() == [] and "take the oboe" in everything_shown(agent, "oboe")


def test_replacing_a_word_in_thousands_of_lines_forgets_nothing(agent, write, clock):
    lines = "".join(f"- Acme ticket {n}\n" if n % 7 else f"- Plain line {n}\n" for n in range(3000))
    write("topics/work.md", lines)
    agent.memories()
    write("topics/work.md", lines.replace("Acme", "Zenith").replace("- Plain line 700\n", ""))
    settle(agent, clock)
    assert [line.text for line in agent.trash()] == ["Plain line 700"]


def test_many_deleted_lines_are_settled_in_one_tick(agent, write, clock):
    write("topics/work.md", "# Work\n" + "".join(f"- Ticket {n}\n" for n in range(2000)))
    agent.memories()
    write("topics/work.md", "# Work\n")
    settle(agent, clock)
    assert read(agent, "archive/tombstones.md").count("forgotten") == len(agent.trash()) == 2000


@pytest.mark.parametrize("folder", ["notes", "reading", "diary", "log", "projects"])
def test_a_file_moved_to_any_folder_forgets_nothing(agent, home, clock, folder):
    remember_by_tool(agent, "Has a dog called Biscuit.", "pets")
    say(agent, clock, "I walked Biscuit twice.|Good dog.", session="s")
    (home / folder).mkdir(exist_ok=True)
    (home / "topics/pets.md").rename(home / folder / "pets.md")
    for _ in range(2):
        assert agent.prompt("How is Biscuit?").block and is_found(agent, "I walked Biscuit twice.")
        assert agent.trash() == agent.problems() == []
        settle(agent, clock, days=2)


@pytest.mark.parametrize("carrier", [Clones, Drive])
@pytest.mark.parametrize("target", ["inbox.md", "topics/music.md"])
@pytest.mark.parametrize("syncs_between", [False, True])
def test_a_line_pasted_minutes_after_it_was_cut_is_current_everywhere(
    tmp_path, clock, carrier, target, syncs_between
):
    pair = carrier(tmp_path, clock)
    say(pair.b, clock, "Hello from the laptop.")
    pair.sync(pair.b, pair.a)
    say(pair.a, clock, "Remember that I play the oboe.|Lovely.", "I live in Leeds.")
    pair.sync()
    line, rest = read(pair.a, "inbox.md").splitlines(keepends=True)
    save(pair.a, "inbox.md", rest)
    settle(pair.a, clock, minutes=2)
    assert pair.a.trash()
    if syncs_between:
        pair.sync()
    save(pair.a, target, rest * (target == "inbox.md") + line)
    for _ in range(2):
        pair.sync()
        for agent in (pair.a, pair.b):
            assert (
                len(texts(agent)) == 2
                and agent.trash() == []
                and is_found(agent, "Remember that I play the oboe.")
            )
            settle(agent, clock)


class Editing:
    """A person edits the memory files at random. Each memory came from a turn of its own."""

    FILES = ("inbox.md", "core.md", "topics/a.md", "topics/b.md", "notes/c.md")

    def __init__(self, agent, clock, seed):
        self.agent, self.clock, self.chance = agent, clock, random.Random(seed)
        self.said, self.deleted = {}, set()
        for _ in range(10):
            self.learn()

    def word(self):
        return "z" + "".join(self.chance.choices("bcdfghklmnprtvw", k=6))

    def learn(self):
        word = self.word()
        self.said[word] = f"Remember that the {word} shed holds {self.word()} boxes."
        say(self.agent, self.clock, self.said[word], f"Is {word} a word?|Nobody uses {word}.")

    def lines(self, path):
        exists = (self.agent.home.root / path).exists()
        return read(self.agent, path).splitlines(keepends=True) if exists else ["# Title\n"]

    def change(self, rewrite):
        items = [(p, n) for p in self.FILES[:4] for n, line in enumerate(self.lines(p)) if " shed " in line]
        if items:
            path, number = self.chance.choice(items)
            lines = self.lines(path)
            old, lines[number] = lines[number], rewrite(lines[number])
            save(self.agent, path, "".join(lines) or "# Title\n")
            return old
        return ""

    def reword(self):
        keeps_stamp = self.chance.random() < 0.5
        self.change(
            lambda line: (line if keeps_stamp else re.sub(" <!--.*", "", line)).replace(
                " shed ", " big shed "
            )
        )

    def split(self):
        self.change(lambda line: re.sub(" <!--.*", "", line).replace(" holds ", " stands.\n- It holds "))

    def move(self):
        line = self.change(lambda _: "")
        if self.chance.random() < 0.5:
            settle(self.agent, self.clock)
        target = self.chance.choice(self.FILES)
        save(self.agent, target, "".join([*self.lines(target), line]))

    def delete(self):
        if "<!--" in (line := self.change(lambda _: "")):
            self.deleted.add(next(word for word in self.said if word in line))

    def arrive_late(self):
        path = self.agent.home.root / self.chance.choice(self.FILES)
        if path.exists():
            data = path.read_bytes()
            self.chance.choice([path.unlink, lambda: path.write_bytes(b"")])()
            settle(self.agent, self.clock, hours=self.chance.choice([1, 30]))
            path.write_bytes(data)

    def step(self):
        self.chance.choice([self.reword, self.split, self.move, self.delete, self.arrive_late, self.learn])()
        self.agent.memories()
        if self.chance.random() < 0.5:
            settle(self.agent, self.clock)


@pytest.mark.parametrize("seed", range(8))
def test_no_edit_erases_text_or_hides_a_turn_but_a_deleted_lines_own(agent, home, clock, seed):
    agent.set("fading.inbox_lines", 0), agent.set("fading.enabled", False)
    person = Editing(agent, clock, seed)
    for _ in range(25):
        person.step()
        before = contents(home)
        agent.tick()
        after = contents(home)
        assert all(after.get(path) == before.get(path) for path in person.FILES)
        assert all(after[path].startswith(data) for path, data in before.items() if path.startswith("log/"))
        assert {word for word, said in person.said.items() if not is_found(agent, said)} == person.deleted
    assert all(
        is_found(agent, f"Nobody uses {word}.") and on_disk(said, home) for word, said in person.said.items()
    )


def test_a_like_line_that_arrives_with_the_tombstone_does_not_undo_a_deletion(tmp_path, clock):
    pair, said = Drive(tmp_path, clock), "Remember that the blue shed holds nine boxes."
    save(pair.a, "inbox.md", "- Has a lamp\n")
    say(pair.a, clock, said)
    pair.sync()
    save(pair.a, "inbox.md", "- Has a lamp\n")
    settle(pair.a, clock)
    save(pair.a, "inbox.md", "- Has a lamp\n- The red shed holds two bikes.\n")
    pair.sync()
    settle(pair.b, clock, hours=1)
    assert not is_found(pair.b, said) and len(pair.b.trash()) == 1


def test_another_machines_unsorted_version_does_not_undo_a_deletion(tmp_path, clock):
    pair = Drive(tmp_path, clock)
    save(pair.a, "topics/other.md", "# other\n\n- Has a lamp\n")
    say(pair.a, clock, "Hello.")
    pair.sync()
    say(pair.b, clock, "Remember that my teapot cost 995 yuan.")
    pair.sync()
    pair.a.tidy()
    assert "teapot" in read(pair.a, "topics/other.md")
    save(pair.a, "topics/other.md", "# other\n\n- Has a lamp\n")
    settle(pair.a, clock, hours=1)
    save(pair.b, "inbox.md", read(pair.b, "inbox.md") + "- Has a kite\n")
    for _ in range(2):
        pair.sync(pair.b, pair.a, pair.b)
        settle(pair.a, clock, hours=1), settle(pair.b, clock, hours=1)
    assert texts(pair.a) == texts(pair.b) == ["Has a kite", "Has a lamp"]
