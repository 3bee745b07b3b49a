"""Two machines take random steps. FULL_SIZE=1 gives 500 each, and SEED=N another run."""

import os
import random
import re
from collections import Counter
from datetime import datetime, timedelta

import pytest
from support.home_lines import lines_in
from support.machines import Clones, Drive, contents, is_conflict_copy, read, save, texts

STEPS = 500 if os.environ.get("FULL_SIZE") else 40
SEED = int(os.environ.get("SEED", "1"))
THINGS = ["bicycle", "teapot", "guitar", "camera", "jacket"]
WEIGHTS = {
    "learn": 6,
    "type": 2,
    "edit": 3,
    "delete": 2,
    "forget": 2,
    "tidy": 1,
    "night": 1,
    "fade": 0.3,
    "remind": 1,
    "sync": 4,
}


def days_with_talk(agent, lines):
    """Return the days on which the user said one of these lines, if it still holds."""
    turns = agent.browse.excerpts(line.id for line in lines if line.speaker == "user")
    return {turn.day for turn in turns.values() if turn.standing == "current"}


class Life:
    def __init__(self, pair, clock):
        self.pair, self.clock, self.random = pair, clock, random.Random(SEED)
        self.agents = pair.a, pair.b
        self.wanted = set()
        """A word of each wording that nobody has replaced or deleted."""
        self.words = {}
        self.heard_by = {}
        """The machine that logged each thing that the user said."""
        self.deleted, self.reminders = set(), []
        self.talked = set()
        """The days whose talk still stood when they ended."""
        settings = "sync: off\nbackup: off\nlife:\n  reminders: on\n  notify:\n    desktop: false\n"
        save(pair.a, "config.yaml", settings)
        pair.sync()

    def word(self):
        return "zq" + "".join(self.random.choices("bcdfghklmnprtvw", k=7))

    def pick(self, agent):
        """Not from a conflict copy, which the other machine may be folding in as it was."""
        memories = [m for m in agent.memories() if m.id in self.words and not is_conflict_copy(m.path)]
        return self.random.choice(sorted(memories, key=lambda m: m.id)) if memories else None

    def note(self, agent, word, name=None):
        [name] = [name] if name else [m.id for m in agent.memories() if word in m.text]
        self.wanted.add(word)
        self.words.setdefault(name, set()).add(word)

    def learn(self, agent):
        word, thing = self.word(), self.random.choice(THINGS)
        said = f"Remember that my {thing} {word} cost {self.random.randrange(999)} yuan at {self.word()}."
        agent.observe(said, "Ok.", source=word)  # Or its id, and so the run, would differ each time.
        self.heard_by[said] = agent
        self.note(agent, word)

    def type(self, agent):
        path, word = self.random.choice(["core.md", "inbox.md", "topics/things.md"]), self.word()
        old = read(agent, path) if (agent.home.root / path).exists() else "# Things\n\n"
        save(agent, path, f"{old}- {word} {self.word()} by hand\n")
        self.note(agent, word)

    def rewrite(self, agent, memory, text):
        lines = read(agent, memory.path).split("\n")
        stamp = re.search(r" <!--.*", lines[memory.line - 1])
        lines[memory.line - 1 : memory.line] = [f"- {text}{stamp[0] if stamp else ''}"] if text else []
        save(agent, memory.path, "\n".join(lines) or "# Empty\n")
        # The engine is running, and sees it.
        agent.memories()
        self.clock.advance(minutes=11)
        agent.tick()
        return stamp

    def edit(self, agent):
        if memory := self.pick(agent):
            word = self.word()
            full = agent.why(memory.id).full_text
            self.wanted -= set(re.findall(r"zq\w+", memory.text if memory.stage == "vivid" else full))
            stamp = self.rewrite(agent, memory, f"{word} {self.word()} reworded")
            self.note(agent, word, memory.id if stamp else None)

    def delete(self, agent):
        if memory := self.pick(agent):
            self.rewrite(agent, memory, "")
            if any(m.id == memory.id and m.text != memory.text for m in agent.memories()):
                self.wanted -= set(
                    memory.text.split()
                )  # The other machine's rewording, in another file, stays.
            else:
                self.deleted.add(memory.id)

    def forget(self, agent):
        if memory := self.pick(agent):
            agent.forget(memory.id)
            self.deleted.add(memory.id)

    def tidy(self, agent):
        agent.tidy()

    def remind(self, agent):
        due = self.clock() + timedelta(days=1)
        self.reminders.append(agent.reminders.add(f"{due:%Y-%m-%d %H:%M}", self.word()).id)

    def sync(self, agent):
        self.pair.sync(agent)

    def night(self, _, days=1, may_part=True):
        """With no reminder waiting, they sometimes spend it apart, and both write the diary."""
        is_apart = may_part and self.random.random() < 0.5 and not any(map(self.waiting, self.agents))
        if not is_apart:
            self.pair.sync()
        start = self.clock()
        for agent in self.agents:
            today = lines_in(agent.home.root, f"log/{start.date()}.md")
            said = sorted((line.time, line.text) for line in today if line.speaker == "user")
            if said and self.heard_by[said[-1][1]] is agent:  # Only that machine writes the diary.
                self.talked |= days_with_talk(agent, today)
        dues = {
            datetime.fromisoformat(reminder.when).replace(tzinfo=start.tzinfo)
            for reminder in self.waiting(self.pair.a)
        }
        for self.clock.now in sorted({*dues, start + timedelta(days)}):
            for agent in self.agents:
                agent.tick()
            if not is_apart:
                self.pair.sync()

    def waiting(self, agent):
        return [reminder for reminder in agent.reminders.list() if not reminder.done]

    def fade(self, agent):
        self.night(agent)
        self.night(agent, days=40)

    def step(self, agent):
        self.clock.advance(seconds=20)
        getattr(self, self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0])(agent)


@pytest.mark.parametrize("carrier", [Clones, Drive])
def test_nothing_is_lost_doubled_or_resurrected(tmp_path, clock, carrier):
    life = Life(pair := carrier(tmp_path, clock), clock)
    for _ in range(STEPS):
        life.step(pair.a)
        life.step(pair.b)
    for _ in range(3):
        life.night(pair.a, may_part=False)
    pair.sync()

    files = contents(pair.a.home.root)
    assert files == contents(pair.b.home.root)
    assert not [path for path in files if is_conflict_copy(path)]
    assert not any(b"<<<<<<<" in data for data in files.values())
    lines = [line for line in lines_in(pair.a.home.root) if "conflicts/" not in line.path]
    rivals = {line.id for line in lines if "rival" in line.stamp}
    gone = {word for name in life.deleted for word in life.words[name]}
    for agent in life.agents:
        unforgotten = agent.browse.excerpts(line.id for line in lines)
        kept = [line for line in lines if line.id in unforgotten]
        memories = [line for line in kept if line.is_memory and "trash/" not in line.path]
        known = " ".join(line.text for line in [*memories, *agent.memories()])
        assert [word for word in life.wanted - gone if word not in known] == []
        assert agent.browse.excerpts(life.deleted) == {}
        assert {problem.key for problem in agent.problems()} <= {"sync.rivals", "outbox.failed"}
        shown = " ".join(line.text for line in [*kept, *agent.memories()] if line.id not in rivals)
        assert [word for word in gone if word in shown] == []

    diary = [line for line in lines if line.path.startswith("diary/")]
    talked = life.talked | days_with_talk(pair.b, lines)
    assert {line.day for line in diary if "dreams/" not in line.path} >= talked
    assert max(Counter((line.path, line.text) for line in diary).values()) == 1
    assert max(Counter(line.day for line in lines if line.stamp.get("kind") == "summary").values()) == 1
    fired = [line for line in lines if line.speaker == "reminder"]
    assert sorted(line.stamp["from"] for line in fired) == sorted(life.reminders)
    deliveries = [entry.id for agent in life.agents for entry in agent.reminders.deliveries()]
    assert len(deliveries) == len(set(deliveries)) == len(life.reminders)


@pytest.mark.parametrize("talks", ["a", "b"])
@pytest.mark.parametrize("was_tidied", [False, True])
def test_a_line_tidied_on_one_machine_stays_forgotten_on_a_drive(tmp_path, clock, talks, was_tidied):
    pair = Drive(tmp_path, clock)
    save(pair.a, "topics/other.md", "# other\n\n- Has a lamp\n")
    pair.sync()
    getattr(pair, talks).observe("Remember that my teapot cost 995 yuan.", "Ok.")
    pair.sync()
    if was_tidied:
        pair.a.tidy()
    pair.a.forget("teapot")
    pair.b.tidy()
    for _ in range(2):
        pair.sync(pair.b, pair.a, pair.b)
        clock.advance(minutes=11)
        pair.a.tick(), pair.b.tick()
    assert texts(pair.a) == texts(pair.b) == ["Has a lamp"]


@pytest.mark.parametrize("setter_is_on", [True, False])
def test_a_reminder_arrives_once_where_nobody_has_talked_yet(tmp_path, clock, setter_is_on):
    life = Life(pair := Drive(tmp_path, clock), clock)
    life.remind(pair.a)
    pair.sync()
    clock.advance(days=1)
    for _ in range(2):
        for agent in life.agents if setter_is_on else [pair.b]:
            agent.tick()
        pair.sync()
        clock.advance(minutes=20)
    assert [len(agent.reminders.deliveries()) for agent in life.agents] == [setter_is_on, not setter_is_on]
