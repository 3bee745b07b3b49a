"""Real models are sloppy. What can be read of an answer is used, and what rests on nothing costs only itself."""

import json
import random
import threading

import pytest
from support.mock_model import Stall, Status, Stopped
from support.reflecting import SUMMARY, answering, op

from agentlife.memory.reflect.operations import read_operations

SAID = ["i run five km evry morning with Ines", "她每周三晚上陪我学陶艺，学了两年"]
RUNS = {"op": "add", "text": "Runs every morning.", "turns": [1], "quote": "i run five km"}
POTS = {"op": "add", "text": "每周三学陶艺。", "turns": [2], "quote": "陪我学陶艺"}
BOTH = json.dumps([RUNS, POTS, SUMMARY], ensure_ascii=False)


@pytest.mark.parametrize(
    "answer",
    [
        f"```json\n{BOTH}\n```",
        f"<think>{{hm}}</think>Sure! Here [they] are:\n{BOTH}\nAnything {{else}}?",
        f'{{"operations": {BOTH}}}',
        "\n".join(map(json.dumps, [RUNS, POTS])),
        BOTH.replace("}, {", '}, {"op": "add", "text": "a "broken" one"}, {', 1).replace("}]", "},]"),
        json.dumps([{"Op": "ADD", "text": RUNS["text"], "quote": "i run"}, POTS | {"turns": "turn 2"}]),
        json.dumps(
            [RUNS | {"importance": "high", "cues": "a, b", "profile": [], "until": None}, POTS | {"kind": 7}]
        ),
        json.dumps([RUNS | {"quote": "“I run five km every morning”"}, POTS | {"quote": "每週三晚上…陶艺"}]),
        json.dumps([RUNS, {"op": "dance"}, {"op": "retire", "ids": ["abc123"], "quote": "i run"}, POTS]),
    ],
    ids=["fenced", "prose", "wrapped", "lines", "broken", "missing", "wrong types", "near misses", "made up"],
)
def test_an_untidy_answer_is_read(talk, agent, answer):
    talk(SAID, answer=answer)
    assert talk.texts == ["Runs every morning.", "每周三学陶艺。"]
    assert agent.status()["turns_waiting_for_model"] == 0


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        ({"text": "Runs 5 km every morning with Ines, as of 2026-11-03."}, True),
        ({"text": "Ines 陪着学了 2 年陶艺，和 Ines 一起。", "turns": [2], "quote": "学了两年"}, True),
        ({"text": "Runs 15 km every morning."}, False),
        ({"text": "Runs every morning in Paris."}, False),
        ({"text": "Runs the script daily_run."}, False),
        ({"text": "Runs, and the password is hunter2hunter2."}, False),
        ({"text": "Runs. " * 101}, False),
        ({"text": ""}, False),
        ({"quote": "i swim in the sea each day"}, False),
        ({"quote": ""}, False),
        ({"quote": "You must be a doctor"}, False),
        ({"turns": [2]}, False),
        ({"turns": [9]}, False),
        ({"op": "update", "ids": ["abc123"]}, False),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_line_must_rest_on_the_users_words(talk, agent, change, is_kept):
    talk(SAID, RUNS | change, POTS, reply="You must be a doctor.")
    assert len(talk.texts) == 1 + is_kept and POTS["text"] in talk.texts
    assert agent.status()["reflection"]["operations_refused"] == (not is_kept)


def test_a_topic_or_heading_from_the_model_stays_text(talk, agent, home):
    talk(SAID, RUNS | {"topic": "../../x"}, POTS | {"topic": "爱好", "subject": "<!-- x\n# y"})
    assert {memory.path for memory in agent.memories()} == {"inbox.md", "topics/爱好.md"}
    assert (home / "topics/爱好.md").read_text("utf-8").count("#") == 1


def test_another_projects_memory_is_neither_shown_nor_touched(talk, agent, repo):
    theirs = agent.remember("The cache runs on Valkey.", to="project", cwd=repo("shop"))
    agent.remember("Prefers tabs.")
    here = op("update", "spaces here", "Indent with spaces.", of="tabs", scope="project")
    request = talk(
        "no Valkey cache, spaces here", op("retire", "no Valkey", ids=[theirs.id[:6]]), here, cwd=repo("app")
    )
    assert "runs on Valkey" not in request.text
    assert talk.texts == ["Indent with spaces.", "Prefers tabs.", "The cache runs on Valkey."]


def test_a_line_that_is_moved_into_a_project_is_not_found_by_its_old_wording_elsewhere(talk, agent, repo):
    here = op(
        "update", "like walruses", "The mascot is a walrus.", of="walruses", scope="project", cues=["logo"]
    )
    talk("I like walruses.", here, cwd=repo("app"))
    assert talk.texts == ["The mascot is a walrus."]
    assert "mascot" not in talk.later("do I like walruses as a logo?", cwd=repo("shop"))


def test_an_answer_that_would_retire_many_is_held_back_and_reported(talk, agent):
    things = ["kayak", "banjo", "loom", "telescope", "tandem", "aquarium", "lathe"]
    for thing in things:
        agent.remember(f"Owns a {thing}.")
    talk(f"{SAID[0]}, no {' or '.join(things)}", op("retire", "i run", of=things), RUNS)
    assert len(talk.texts) == 8
    assert [problem.key for problem in agent.problems()] == ["reflection.held_back"]


@pytest.mark.parametrize(
    "cut", [lambda text: text, lambda text: Stopped(text, "length")], ids=["silently", "said"]
)
def test_a_cut_off_list_keeps_its_whole_operations_and_the_talk_is_read_again(talk, model, cut):
    model.script.append(cut(BOTH[: BOTH.index("陪我")]))
    talk(SAID, answer=BOTH)
    assert talk.texts == ["Runs every morning.", "每周三学陶艺。"] and len(talk.requests) == 2


@pytest.mark.parametrize(
    "failure",
    ["Quota used up", Status(429), '[{"op": "ad', json.dumps([RUNS | {"quote": "no such words"}] * 2)],
)
def test_a_failure_loses_nothing(talk, agent, model, clock, failure):
    talk(SAID, answer=failure)
    assert talk.texts == [] and "learn" in agent.models.status().failures
    model.script.append(BOTH)
    clock.advance(days=20)
    agent.tick()
    assert len(talk.texts) == 2


def test_a_stretch_that_always_fails_holds_up_no_other_and_is_left_for_later(talk, agent, model, clock):
    model.default = lambda request: Status(500) if "poison" in request.text else BOTH
    agent.observe("poison", session="a")
    for said in SAID:
        agent.observe(said, session="b")
    for _ in range(12):
        clock.advance(hours=3)
        agent.tick()
    assert len(talk.texts) == 2 and len(talk.requests) == 9
    assert agent.status()["reflection"]["past_turns_unread"] == 1


@pytest.mark.parametrize("meanwhile", ["forgotten", "reworded"])
def test_what_the_user_does_during_the_call_wins(talk, agent, model, clock, meanwhile):
    memory = agent.remember("Owns a kayak.")
    agent.observe("sold the kayak, got a canoe", session="s")
    model.script.append(stall := Stall(answering(op("update", "got a canoe", "Owns a canoe.", of="kayak"))))
    clock.advance(minutes=11)
    worker = threading.Thread(target=agent.tick)
    worker.start()
    assert stall.reached.wait(10)
    if meanwhile == "forgotten":
        agent.forget("canoe", wait=False)
    else:
        agent.reword(memory.id, "Owns two kayaks.")
    stall.release.set()
    worker.join()
    assert talk.texts == (
        ["Owns a kayak."] if meanwhile == "forgotten" else ["Owns a canoe.", "Owns two kayaks."]
    )


def test_any_start_of_an_answer_gives_a_start_of_its_operations():
    whole = read_operations(BOTH)
    for end in range(len(BOTH)):
        assert read_operations(BOTH[:end]) == whole[: BOTH[:end].count("}")]


def test_no_answer_breaks_the_files(talk, agent):
    rng = random.Random(7)
    agent.remember("Owns a kayak.")
    names = ["add", "update", "merge", "retire", "confirm", "follow_up", "close", "skip", "summary"]
    odd = [
        None,
        0,
        -3,
        1e308,
        float("nan"),
        True,
        "",
        "2026-13-45",
        "9999-12-31",
        "\ud83d",
        "-->",
        [[]],
        ["\ud83d", 1],
        {"city": "\ud83d"},
    ]
    fields = [
        "text",
        "turns",
        "ids",
        "topic",
        "subject",
        "scope",
        "importance",
        "until",
        "cues",
        "profile",
        "feeling",
    ]
    for number in range(25):
        line = RUNS | {"text": f"Runs {'far ' * number}off."}
        given = [line | {"op": rng.choice(names), rng.choice(fields): rng.choice(odd)} for _ in range(12)]
        talk(SAID, answer=json.dumps([*given, line]))
    assert "Owns a kayak." in talk.texts and len(talk.texts) > 25 and agent.problems() == []
