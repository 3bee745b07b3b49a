"""Two machines take random steps. FULL_SIZE=1 gives 500 each, and SEED=N another run."""

import os
import random
import re
from collections import Counter
from datetime import timedelta

import pytest
from support.machines import Clones, Drive, contents, read, save, texts

from agentlife.store.conflicts import originals
from agentlife.store.markdown.parse import parse

STEPS = 500 if os.environ.get("FULL_SIZE") else 40
SEED = int(os.environ.get("SEED", "1"))
THINGS = ["bicycle", "teapot", "guitar", "camera", "jacket"]
WEIGHTS = {
    "learn": 6, "type": 2, "edit": 3, "delete": 2, "forget": 2, "tidy": 1, "night": 1, "fade": 0.3, "remind": 1,
    "sync": 4,
}  # fmt: skip


class Life:
    def __init__(self, pair, clock):
        self.pair, self.clock, self.random = pair, clock, random.Random(SEED)
        self.agents = pair.a, pair.b
        self.wanted = set()
        """A word of each wording that nobody has replaced or deleted."""
        self.words = {}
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
        memories = [m for m in agent.memories() if m.id in self.words and not originals(m.path)]
        return self.random.choice(sorted(memories, key=lambda m: m.id)) if memories else None

    def note(self, agent, word, name=None):
        [name] = [name] if name else [m.id for m in agent.memories() if word in m.text]
        self.wanted.add(word)
        self.words.setdefault(name, set()).add(word)

    def learn(self, agent):
        word, thing = self.word(), self.random.choice(THINGS)
        said = f"Remember that my {thing} {word} cost {self.random.randrange(999)} yuan at {self.word()}."
        agent.observe(said, "Ok.", source=word)  # Or its id, and so the run, would differ each time.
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
            full = agent.space().view.full(agent.space().view.get(memory.id)).text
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
        agent.space().upkeep.tidy()

    def remind(self, agent):
        due = self.clock() + timedelta(days=1)
        with agent.within() as (space, place):
            self.reminders.append(
                space.life.schedule.create(f"{due:%Y-%m-%d %H:%M}", self.word(), "", place).id
            )

    def sync(self, agent):
        self.pair.sync(agent)

    def night(self, _, days=1, may_part=True):
        """With no reminder waiting, they sometimes spend it apart, and both write the diary."""
        is_apart = may_part and self.random.random() < 0.5 and not any(map(self.waiting, self.agents))
        if not is_apart:
            self.pair.sync()
        start = self.clock()
        for space in (agent.space() for agent in self.agents if agent.space().leads()):
            today = space.view.current(space.store.day(str(start.date())))
            self.talked |= {r.day for r in today if r.speaker == "user"}
        dues = {
            reminder.wish.schedule.start.replace(tzinfo=start.tzinfo)
            for reminder in self.waiting(self.pair.a)
        }
        for self.clock.now in sorted({*dues, start + timedelta(days)}):
            for agent in self.agents:
                agent.tick()
            if not is_apart:
                self.pair.sync()

    def waiting(self, agent):
        return agent.space().life.schedule.open()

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
    assert not [path for path in files if re.match("(?i)(?!archive/conflicts/).*(conflict|DESKTOP)", path)]
    assert not any(b"<<<<<<<" in data for data in files.values())
    records = [
        r for path, data in files.items() if "conflicts/" not in path for r in parse(path, data).records
    ]
    gone = {word for name in life.deleted for word in life.words[name]}
    for agent in life.agents:
        view = agent.space().view
        known = " ".join(r.text for r in records if r.is_memory and view.status(r) != "forgotten")
        assert [word for word in life.wanted - gone if word not in known] == []
        assert [
            r for name in life.deleted for r in view.store.find(name) if view.status(r) != "forgotten"
        ] == []
        assert {problem.key for problem in agent.problems()} <= {"sync.rivals", "outbox.failed"}

    talked = life.talked | {r.day for r in view.current(records) if r.speaker == "user"}
    assert {r.day for r in records if r.path.startswith("diary/") and r.kind == "diary"} >= talked
    shown = " ".join(r.text for r in records if view.status(r) != "forgotten" and not r.get("rival"))
    assert [word for word in gone if word in shown] == []
    written = Counter((r.path, r.text) for r in records if r.kind in ("diary", "dream"))
    assert max(written.values()) == 1
    assert max(Counter(r.day for r in records if r.kind == "summary").values()) == 1
    fired = [r for r in records if r.speaker == "reminder"]
    assert sorted(r.get("from") for r in fired) == sorted(life.reminders)
    deliveries = [entry["id"] for agent in life.agents for entry in agent.space().life.outbox()]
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
        pair.a.space().upkeep.tidy()
    pair.a.forget("teapot")
    pair.b.space().upkeep.tidy()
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
    assert [len(agent.space().life.outbox()) for agent in life.agents] == [setter_is_on, not setter_is_on]
