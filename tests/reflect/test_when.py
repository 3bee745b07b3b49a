"""When the model reads: new talk once it is due, past talk on request, and nothing twice."""

import json
import re
from datetime import date, timedelta

import pytest
from support.machines import Clones, Drive
from support.mock_model import Status
from support.reflecting import answering, is_reflection, op, usual_answer

from agentlife import Agent, AgentlifeError


def say(agent, clock, count, session="s"):
    for number in range(count):
        clock.advance(seconds=20)
        agent.prompt("next", session=session)
        agent.observe(f"{session} remark {number}", "Yes.", session=session)
        agent.tick()


def unread_in(request):
    return re.findall(r"user: (.*)", request.text.partition("The talk:")[2])


def test_a_conversation_is_read_once_it_is_quiet_also_after_a_restart(talk, agent, clock, home):
    say(agent, clock, 3)
    clock.advance(minutes=9)
    assert agent.tick() == [] and talk.model.requests == []
    assert agent.status()["turns_waiting_for_model"] == 3
    clock.advance(days=20)
    with Agent.open(home, now=clock) as restarted:
        assert "Reflected on 6 turn(s)" in restarted.tick()[0]
        restarted.tick()
    assert len(talk.requests) == 1 and "Talked about" not in (home / "log/2026-11-03.md").read_text("utf-8")


def test_a_long_conversation_is_read_by_the_dozen(talk, agent, clock):
    say(agent, clock, 30)
    assert [len(unread_in(request)) for request in talk.requests] == [12, 12]
    assert "remark 11" in talk.requests[1].text.partition("The talk:")[0]


@pytest.mark.parametrize("cause", ["another conversation", "a compaction"])
def test_a_conversation_is_read_at_once_after(talk, agent, clock, cause):
    say(agent, clock, 2)
    if cause == "a compaction":
        agent.conversation("s").compacted()
        agent.tick()
    else:
        say(agent, clock, 1, "other")
    for session in ("s", "other") * 2:
        say(agent, clock, 1, session)
    assert unread_in(talk.requests[0]) == ["s remark 0", "s remark 1"] and len(talk.requests) <= 2


def test_nothing_is_read_when_it_is_switched_off(talk, agent, clock, write):
    agent.set("learning.refine", False)
    agent.remember("Owns a kayak.")
    say(agent, clock, 13)
    assert talk.model.requests == []
    with pytest.raises(AgentlifeError, match="needs a language model"):
        agent.reflect()


def test_a_request_does_not_grow_with_the_home(talk, write):
    sizes = []
    for count in (300, 3000):
        write(
            "topics/notes.md",
            "".join(f"- The harbour note number {n} is about tides\n" for n in range(count)),
        )
        talk.model.script.clear()
        sizes.append(len(talk([f"harbour tides {n}" for n in range(12)]).text))
    assert max(sizes) < 7000


@pytest.mark.parametrize("carrier", [Clones, Drive])
def test_two_machines_never_read_the_same_stretch(carrier, tmp_path, clock, model):
    pair = carrier(tmp_path, clock)
    pair.a.set("model.url", model.url), pair.a.set("diary.enabled", False)
    pair.sync()
    for _ in range(2):
        say(pair.a, clock, 2, f"a {clock()}"), say(pair.b, clock, 2, f"b {clock()}")
        pair.sync()
        clock.advance(minutes=11)
        pair.b.reflect(), pair.a.tick(), pair.b.tick()
    pair.sync()
    clock.advance(days=10)
    pair.a.tick(), pair.sync(), pair.b.tick()
    assert pair.a.reflect() == pair.b.reflect() == []
    read = [said for request in filter(is_reflection, model.requests) for said in unread_in(request)]
    assert len(read) == len(set(read)) == 8


def imported(agent, clock, *said):
    lines = (
        {"id": at, "time": str(clock() - timedelta(100 - at)), "speaker": "user", "text": text}
        for at, text in enumerate(said)
    )
    agent.import_chat(json.dumps(line).encode() for line in lines)


def test_past_talk_is_offered_priced_read_oldest_first_and_resumed(talk, agent, model, clock, cli):
    imported(agent, clock, "got a moped", "swapped it for a van", "nice day")
    agent.tick()
    assert talk.requests == [] and "agentlife reflect" in cli("status").stdout
    assert json.loads(cli("reflect", "--dry-run", "--json").stdout)["calls"] == 3 and talk.requests == []
    assert agent.past_talk.cost(date(2026, 7, 28)).calls == 1
    stale = op("follow_up", "got a moped", "The moped")
    model.script.extend([answering(op("add", "got a moped", "Rides a moped."), stale), Status(500)])
    failed = cli("reflect")
    assert failed.exit_code == 1 and "2 turn(s) unread" in failed.stderr and talk.texts == ["Rides a moped."]
    clock.advance(minutes=5)
    model.script.append(answering(op("update", "for a van", "Drives a van.", of="moped")))
    assert "Rides a moped. → Drives a van.  ← “for a van”" in cli("reflect").stdout
    assert agent.goals.list() == [] and "agentlife reflect" not in cli("status").stdout
    assert "tokens for 100" in cli("status").stdout and "read all" in cli("reflect").stdout


def test_newer_facts_win_over_past_talk(talk, agent, model, clock):
    talk(
        "my van is great, and so is my loom",
        op("add", "my van", "Drives a van."),
        op("add", "loom", "Has a loom."),
    )
    imported(agent, clock, "got a moped, sold the loom")
    old = op("update", "got a moped", "Rides a moped.", of="van"), op("retire", "sold the loom", of="loom")
    model.script.append(answering(*old))
    (change,) = agent.reflect()
    assert (change.change, change.before, change.text) == ("corrected", "Rides a moped.", "Drives a van.")
    assert talk.texts == ["Drives a van.", "Has a loom."] and "moped" not in talk.later("my moped?")


def test_past_the_days_calls_the_rest_is_read_in_the_background(talk, agent, clock):
    agent.set("model.calls_per_day", 4)
    imported(agent, clock, *(f"remark {number}" for number in range(9)))
    with pytest.raises(AgentlifeError, match="5 turn"):
        agent.reflect()
    counts = []
    for _ in range(3):
        clock.advance(days=1)
        agent.tick(), agent.tick(), agent.tick()
        counts.append(len(talk.requests))
    assert counts == [7, 9, 9] and not agent.status()["reflection"]["reading_past"]


def test_typed_lines_get_cues_in_batches_and_their_file_is_not_touched(agent, model, write, home, clock):
    file = write("topics/notes.md", data := "".join(f"- Note {n}\n" for n in range(30)) + "- Gets seasick\n")

    def cues(request):
        lines = (line.split(" ", 1) for line in request.text.splitlines())
        return json.dumps(
            {name: ["ferry", "cruise"] for name, text in lines if "seasick" in text}
            or json.loads(usual_answer(request))
        )

    model.default = cues
    for _ in range(3):
        agent.tick()
        clock.advance(minutes=11)
    assert len(model.requests) == 2 and file.read_text("utf-8") == data
    agent.prompt("hello", session="s")
    block = agent.prompt("Shall we book the night ferry?", session="s").block
    assert "Gets seasick" in block and "cruise" not in block
    assert [hit.text for hit in agent.recall("cruise")] == ["Gets seasick"]
    assert "cruise" not in str([agent.why("seasick"), agent.memories(), agent.forget("seasick", wait=False)])
    assert agent.recall("cruise") == []
    agent.restore("seasick")
    write("topics/notes.md", data.replace("Gets seasick", "Gets sick on trains"))
    clock.advance(days=2)
    agent.tick()
    assert "cruise" not in "".join(path.read_text("utf-8") for path in home.rglob("*.md"))
