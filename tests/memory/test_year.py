"""A year of daily talk, with learning, corrections, forgetting and lines typed by hand.

Small talk and the tick come once a week, to keep it quick; FULL_SIZE=1 has them every day.
"""

import os
import random
import re

from agentlife import Agent

EVERY = 1 if os.environ.get("FULL_SIZE") else 7
CITIES = ["Suzhou", "Lisbon", "Chengdu", "Oslo", "Dublin"]
LIKES = ["hiking", "jazz", "sushi", "chess", "pottery", "cycling"]
SECRETS = ["oboe", "bassoon", "ukulele", "harpsichord", "banjo", "marimba"]
THINGS = [
    "kettle",
    "lamp",
    "tripod",
    "blender",
    "rucksack",
    "hammock",
    "stapler",
    "compass",
    "teapot",
    "ladder",
]
COLOURS = ["red", "blue", "green", "black", "white", "grey", "yellow", "purple", "orange", "brown"]
物品 = ["雨伞", "台灯", "书架", "围巾", "地毯", "花瓶", "闹钟", "枕头"]
CHATTER = [
    "Why is the sky darker at the zenith?",
    "Explain how a heat pump works.",
    "帮我把这段话改得正式一点",
    "What is a good word for a brief rain shower?",
    "今天地铁好挤啊",
]
TYPED = "\ufeff---\r\ntitle: Mine  # keep\r\n---\r\n*  Paid 89 yuan on 3 May for a   whisk\r\n"


class Year:
    def __init__(self, agent, clock, home, seed):
        self.agent, self.clock, self.home, self.chance = agent, clock, home, random.Random(seed)
        self.facts, self.forgotten, self.city, self.typed = {}, {}, None, TYPED
        self.purchases = [f"{colour} {thing}" for colour in COLOURS for thing in THINGS]
        self.chance.shuffle(self.purchases)
        self.secrets, self.session, self.stages = list(SECRETS), "", set()
        (home / "topics").mkdir()

    def say(self, message, reply="I see."):
        budget = self.chance.choice([300, 900, 1800])
        block = self.agent.prompt(message, session=self.session, budget=budget).block
        assert len(block) <= budget
        self.assert_no_leak(block)
        self.agent.observe(message, reply, session=self.session)
        self.clock.advance(minutes=1)

    def assert_no_leak(self, text):
        assert not [word for word in self.forgotten if word in text.lower()], text

    def remember(self, text):
        self.facts[self.agent.remember(text).id] = text

    def day(self, number):
        chance, agent, today = self.chance, self.agent, self.clock()
        self.session = f"week {number // 7}"
        if number % EVERY == 0:
            self.say(chance.choice(CHATTER))
        price, date = chance.randrange(13, 999), f"{today.day} {today:%B}"
        if number % 8 == 0:
            self.remember(f"Bought a {self.purchases.pop()} for {price} yuan on {date} (size 3).")
        if number % 24 == 1:
            self.remember(f"Did not buy the {self.purchases.pop()} for {price} yuan on {date}.")
            self.remember(f"{today.month}月{today.day}日没有花{price}元买{chance.choice(物品)}")
        if number % 16 == 2:
            self.remember(f"{today.month}月{today.day}日花了{price}元买了{chance.choice(物品)}")
        if number % 20 == 3:
            self.say(f"I love {chance.choice(LIKES)}.")
            self.say(f"Where did I put my {chance.choice(THINGS)}?")
        if number % 75 == 4:
            self.city = CITIES[number // 75]
            self.say(f"I moved to {self.city}.", f"Enjoy {self.city}!")
        if number % 30 == 5:
            self.typed += f"- 第{number}天 wrote {price} words at 7 am\r\n"
            (self.home / "topics/mine.md").write_bytes(self.typed.encode())
        if number % 60 == 6:
            self.say(f"Remember that I play the {self.secrets[0]}.", f"The {self.secrets[0]} is lovely.")
        if number % 60 == 9:
            self.say(f"Remember that I play the {self.secrets[0]}!", f"Tune the {self.secrets[0]} slowly.")
        if number % 60 == 55:
            self.forget(self.secrets.pop(0), by_hand=number % 120 == 55)
        self.clock.advance(hours=1)
        if number % EVERY == 0:
            agent.tick()
        self.clock.now = today
        self.clock.advance(days=1)

    def forget(self, word, by_hand):
        (memory,) = [m for m in self.agent.memories() if word in m.text]
        if by_hand:
            lines = (self.home / memory.path).read_bytes().splitlines(keepends=True)
            kept = [line for line in lines if word.encode() not in line]
            (self.home / memory.path).write_bytes(b"".join(kept) or b"# Notes\n")
        else:
            self.agent.forget(memory.id)
        self.forgotten[word] = memory.id

    def check(self, agent):
        memories = agent.memories()
        self.stages |= {memory.stage for memory in memories}
        for memory in memories:
            negations = r"\bnot\b|没有"
            assert re.findall(negations, memory.text) == re.findall(
                negations, self.facts.get(memory.id, memory.text)
            )
        assert agent.profile()["city"] == [self.city]
        assert (self.home / "topics/mine.md").read_bytes() == self.typed.encode()
        self.assert_no_leak(f"{memories} {agent.profile()} {agent.changes(self.clock().replace(year=2020))}")
        for word in self.forgotten:
            self.assert_no_leak(f"{agent.recall(word, k=50)} {agent.prompt(f'Do I play the {word}?').block}")
            self.assert_no_leak(agent.tools.call("recall", {"query": f"tuning the {word}"}))


def test_a_year_loses_nothing_and_leaks_nothing(agent, clock, home):
    agent.set("fading.pace", 3)  # So that the first months reach the archive.
    year = Year(agent, clock, home, seed=1)
    for number in range(365):
        year.day(number)
        if number % 60 == 59:
            year.check(agent)
    assert year.stages == {"vivid", "clear", "hazy", "impression"} and len(year.forgotten) == 6
    with Agent.open(home, now=clock) as reopened:
        year.check(reopened)
        assert reopened.problems() == []
        assert set(year.facts) - {memory.id for memory in reopened.memories()}
        for name, text in year.facts.items():
            reopened.restore(name)
            assert reopened.pin(name).text == text
        for word, name in year.forgotten.items():
            assert word in reopened.restore(name).text
