import json
import os
import subprocess
import sys
from collections import Counter
from datetime import date, datetime, timedelta
from itertools import pairwise
from random import Random
from types import SimpleNamespace

import pytest
from support.action_log import logged_actions
from support.body import check_bounds
from support.site import encyclopedia

from agentlife import AgentlifeError

DAYS = int(os.environ.get("AGENTLIFE_SIMULATED_DAYS", 12))
"""365 is the full run."""


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def blocks_of(agent, day):
    return agent.days.recent(1, date.fromisoformat(day))[0].blocks


def run_clock(agent, clock, minutes):
    done = []
    for _ in range(minutes // 10):
        clock.advance(minutes=10)
        done += agent.tick()
    return done


def test_phases(start, clock):
    agent = start()
    phase = agent.days.phase
    assert phase() == "offline"
    agent.observe("Hello", "Hi")
    assert phase() == "awake"
    run_clock(agent, clock, 20)
    assert phase() == "quiet"
    agent.set("life.night", "14:30-15:00")
    assert [run_clock(agent, clock, minutes) is None or phase() for minutes in (10, 30)] == ["night", "quiet"]
    clock.advance(hours=2)
    assert phase() == "offline"
    [offline] = agent.days.recent(1)[0].offline
    assert offline.start.isoformat() == "2026-11-03T15:05:00+08:00"
    assert offline.end.isoformat() == "2026-11-03T17:05:00+08:00"


def test_the_life_line_has_evidence_and_gaps_and_a_closed_day_is_frozen(start, call, clock, cli):
    agent = start()
    agent.observe("Fix the build", "Done", tools=["bash", "edit"])
    clock.advance(minutes=8)
    agent.observe("I like tea.", "Noted")
    clock.advance(hours=2)
    call(agent, "note_write", title="Builds", text="They break.")
    blocks = blocks_of(agent, "2026-11-03")
    assert [(b.kind, f"{b.start:%H:%M}", f"{b.end:%H:%M}", len(b.evidence)) for b in blocks] == [
        ("talk", "14:05", "14:13", 5),
        ("gap", "14:13", "16:13", 0),
        ("note", "16:13", "16:13", 2),
    ]
    clock.advance(days=1)
    agent.observe("Hello again", "Hi")
    agent.set("life.night", "14:00-18:00")
    clock.advance(days=-1)
    run_clock(agent, clock, 240)
    assert agent.days.phase() == "closed"
    clock.advance(days=100)
    agent.tick()
    assert blocks_of(agent, "2026-11-03") == blocks and blocks_of(agent, "2026-11-05") == []
    assert "14:05–14:13  Talked (messages: 4). Tools: bash, edit." in cli("days", "2026-11-03").stdout
    assert [day["closed"] for day in json.loads(cli("days", "--json").stdout)] == [False, True, True]


def test_the_tool_gives_any_past_day(start, call, clock):
    (agent := start()).observe("Hello", "Hi")
    clock.advance(days=400)
    agent.tick()
    assert call(agent, "life_days", date="2026-11-03").startswith("2026-11-03\n14:05 Talked")
    for day in ("0001-01-01", "9999-12-31", "last week"):
        with pytest.raises(AgentlifeError):
            call(agent, "life_days", date=day, days=7)


def test_a_holiday_opens_the_day(start, clock):
    clock.now = clock.now.replace(month=12, day=31)
    (agent := start({"holidays": "cn"})).tick()
    assert "holiday" not in agent.prompt("hello", session="s").block
    clock.advance(days=37)
    assert "Public holiday today: Chinese New Year" in agent.prompt("hello", session="s").block
    agent.set("life.holidays", "China!")
    assert "holiday" not in agent.prompt("hello").block
    assert [problem.key for problem in agent.problems()] == ["life.no_holidays"]


def test_when_quiet_it_does_one_real_thing_every_three_hours(start, clock, write):
    agent = start()
    agent.observe("I like tea.", "Noted")
    write("diary/2026-11-02.md", "A good day.")
    write("books/a.txt", "Words and more words. " * 500)
    run_clock(agent, clock, 590)
    done = [(f"{b.start:%H:%M}", b.kind) for b in blocks_of(agent, "2026-11-03")]
    assert [d for d in done if d[1] not in ("gap", "talk")] == [
        ("14:15", "book"),
        ("17:15", "reread"),
        ("20:15", "leaf"),
    ]


def test_a_home_without_talk_stays_as_it_is(start, clock, write, home):
    agent = start()
    write("core.md", "- Likes tea.\n")
    agent.tick()
    before = files(home)
    assert run_clock(agent, clock, 1440) == [] and files(home) == before


def test_a_day_of_ticks_under_default_settings_opens_no_connection(home):
    program = """import datetime, sys
seen = []
sys.addaudithook(lambda event, _: event.startswith(("socket.c", "socket.get", "socket.send")) and seen.append(event))
from agentlife import Agent
now = datetime.datetime(2026, 11, 3, 9).astimezone()
with Agent.open(sys.argv[1], now=lambda: now) as agent:
    agent.observe("I like astronomy.", "Nice.")
    done = []
    for _ in range(288):
        now += datetime.timedelta(minutes=5)
        done += agent.tick()
print(seen, any("Leafed" in line for line in done))"""
    default = {name: value for name, value in os.environ.items() if name != "AGENTLIFE_EMBEDDINGS"}
    ran = subprocess.run([sys.executable, "-c", program, home], env=default, capture_output=True, text=True)
    assert ran.stdout == "[] True\n", ran.stderr


def test_the_body_colours_the_tone_once_and_is_labelled(start, clock):
    assert "body" not in start().status() and "imulated" not in start().prompt("hello").block
    agent = start({"body": {"enabled": True}})
    clock.advance(hours=14)
    blocks = [agent.prompt("hello", session="s").block for _ in range(2)]
    assert "Simulated body (not real" in blocks[0] and "asleep" in blocks[0] and blocks[1] == ""
    assert agent.days.recent(1)[0].blocks == []


def test_it_does_nothing_of_its_own_while_the_body_sleeps(start, clock, write):
    agent = start({"body": {"enabled": True}, "night": "07:59-08:00", "pastime_hours": 1})
    agent.set("life.hands.passages_per_day", 99)
    for other_work in ("diary.enabled", "backup.enabled"):
        agent.set(other_work, False)
    write("books/a.txt", "Words and more words. " * 5000)
    states = set()
    for _ in range(24):
        clock.advance(hours=1)
        states.add(("asleep" in agent.status()["body"], bool(agent.tick())))
    assert states == {(True, False), (False, True)}


def test_the_tool_shows_each_of_seven_busy_days(start, call, clock):
    agent = start({"hands": {"room_per_day": 99}})
    for _ in range(7):
        clock.advance(days=1)
        for _ in range(20):
            call(agent, "room_list")
    answer = call(agent, "life_days", days=7)
    assert len(answer) <= 4000 and answer.count(" earlier)\n") == answer.count("2026-11-") == 7
    assert call(agent, "life_days").count("Looked around") == 20


def saved_body(folder):
    return {day["day"]: day for day in json.loads((folder / "state.json").read_text())["rhythm"]["body"]}


def body_without_downtime(start, clock, folder):
    """Return the body's days from the start of the simulation until now, with a tick on every one."""
    end, body = clock.now, {}
    clock.now = datetime(2026, 1, 1, 9, tzinfo=end.tzinfo)
    agent = start({"body": {"enabled": True}}, at=folder)
    while clock.now.date() <= end.date():
        agent.tick()
        body |= saved_body(folder)
        clock.advance(days=1)
    return body


def simulate(start, call, clock, folder, seed):
    """Everything on, with talk, tools, restarts and downtime at random."""
    chance, woken, body = Random(seed), [], {}
    clock.now = datetime(2026, 1, 1, 9, tzinfo=clock.now.tzinfo)
    end, host = clock.now + timedelta(DAYS), {"at": folder, "wake": lambda _, text: not woken.append(text)}
    settings = {name: {"enabled": True} for name in ("body", "reading", "reminders", "initiative")}
    settings["hands"] = {"lookups_per_day": 3}
    agent = start(settings | {"notify": {"enabled": True, "desktop": False}}, **host)
    call(agent, "schedule", action="create", when="every day 08:00", text="Pills")
    (folder / "books").mkdir()
    (folder / "books/long.txt").write_text("Words and more words. " * 2000)
    ticks = set()
    while clock.now < end:
        clock.advance(minutes=chance.choice([5, 10, 15, 60, 200]))
        if chance.random() < 0.02:
            clock.advance(hours=chance.choice([3, 12, 30, 100]))
            agent = start(**host)
        if chance.random() < 0.1:
            agent.observe(
                f"I like {chance.choice(['tea', 'owls', 'jazz', 'chess'])}.", "Noted.", source=str(clock.now)
            )
            for name in chance.choices(["note_write", "lookup", "notify", "book_next"], k=8):
                try:
                    call(agent, name, text=str(chance.random()), term="owls")
                except AgentlifeError as error:
                    assert error.key in ("life.quota", "life.is_night", "life.no_book")
        agent.tick()
        ticks.add(clock.now.isoformat())
        body |= saved_body(folder)
    return agent, woken, ticks, body


def test_simulated_days_with_random_downtime(start, call, clock, site, tmp_path):
    site.routes["/w/api.php"] = encyclopedia
    agent, woken, ticks, body = simulate(start, call, clock, tmp_path / "a", seed=7)
    days = agent.days.recent(DAYS + 7)
    quotas = {"search": 3, "read": 6, "book": 4, "note": 3, "lookup": 3, "notify": 1, "reread": 1, "leaf": 1}
    quotas["initiative"] = 2
    most = Counter()
    for day in days:
        most |= Counter(block.kind for block in day.blocks)
        for block in day.blocks:
            assert bool(block.evidence) == (block.kind != "gap")
            assert block.start.isoformat() in ticks | {"2026-01-01T09:00:00+08:00"}
            assert agent.browse.excerpts(block.evidence).keys() == set(block.evidence)
    assert all(most[kind] <= quota for kind, quota in quotas.items())
    assert all(most[kind] == quotas[kind] for kind in ("search", "book", "note", "lookup", "notify"))
    assert most["initiative"]
    own = [datetime.fromisoformat(a["time"]) for a in logged_actions(tmp_path / "a") if a.get("own")]
    assert own
    assert all(b - a >= timedelta(hours=3) for a, b in pairwise(own)) and all(8 <= at.hour < 23 for at in own)
    assert len(set(woken)) == len(woken) and sum("Pills" in text for text in woken) > DAYS / 3

    unbroken = body_without_downtime(start, clock, tmp_path / "unbroken")
    check_bounds([SimpleNamespace(**day) for day in unbroken.values()], agent.home.settings.life.body)
    assert body == unbroken

    again, woken_again, _, _ = simulate(start, call, clock, tmp_path / "b", seed=7)
    assert again.days.recent(DAYS + 7) == days and woken_again == woken
