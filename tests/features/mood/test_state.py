import json
import random
from datetime import datetime

import pytest

from agentlife.results.features import GAUGES


def in_range(number):
    return round(min(100, max(0, number)))


def shown_numbers(agent):
    feeling = agent.mood.now()
    levels = {level.name: level.value for level in (*feeling.emotions, *agent.mood.drives())}
    return {name: getattr(feeling, name) for name in GAUGES} | levels


def saved_numbers(path):
    state = json.loads(path.read_text())
    return {name: state[name] for name in GAUGES} | state["emotions"] | state["drives"]


def test_a_write_keeps_what_it_does_not_change(agent, write):
    typed = '\ufeff{\r\n\t"mine": {\r\n\t\t"a": 1\r\n\t},\r\n\t"energy": 40,\r\n\t"Mood": 55\r\n}'
    path = write("state.json", typed)
    agent.mood.reset()
    text = path.read_bytes().decode()
    assert text.startswith(typed.replace("55\r\n}", "60,\r\n\t"))
    assert text.endswith("\r\n}") and "\n" not in text.replace("\r\n", "")
    assert '"mood"' not in text


@pytest.mark.parametrize(
    ("text", "mood"),
    [
        ('{"mood": 250}', 100),
        ('{"mood": -4}', 0),
        ('{"mood": "35"}', 35),
        ('{"MOOD": 35.5}', 35.5),
        ('{"mood": null}', 60),
        ("", 60),
        ("\ufeff\r\n", 60),
        ('{"mood": 1e999}', 100),
        ('{"mood": 35, "at": "2026-11-03 14:05"}', 35),
        ('{"mood": 35, "at": "2026-11-03"}', 35),
    ],
)
def test_it_reads_what_people_type(agent, write, clock, text, mood):
    write("state.json", text)
    if '"at"' in text:  # No time may pass, or the mood would settle.
        clock.now = datetime.fromisoformat(json.loads(text)["at"]).astimezone()
    assert agent.mood.now().mood == round(mood)
    agent.observe("Hello there", "Hi")
    assert not agent.problems()


def test_a_typed_fraction_counts(agent, write):
    path = write("state.json", '{"MOOD": 35.5}')
    agent.observe("Hello there", "Hi")
    assert json.loads(path.read_text())["MOOD"] == 35.5 + 1


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b'{\n"mood": 50\n"energy": 3}', "state.json:3"),
        (b'{\n"energy": 1,\n"mood": "fine"}', "state.json:3"),
        (b'{\n"emotions": {\n"sad": NaN}}', "state.json:3"),
        (b"[1]", "state.json:1"),
        (b"[" * 100_000, "state.json:1"),
        (b'{\n"at": "soon"}', "state.json:2"),
        ('{"note": "好"}'.encode("gbk"), "state.json"),
    ],
    ids=range(7),
)
def test_a_file_that_does_not_parse_is_named_and_left_alone(agent, write, clock, cli, content, named):
    path = write("state.json", content)
    agent.observe("I have an exam on Friday.", "Good luck!", session="s")
    clock.advance(days=1)
    agent.tick()
    assert "Coming up: Exam" in agent.prompt("Hello").block
    assert path.read_bytes() == content
    [problem] = agent.problems()
    assert agent.home.language.explain(problem).startswith(named)
    assert (shown := cli("mood")).exit_code == 1 and named in shown.stderr


def test_a_typed_number_shows_at_once_however_old_the_file_is(agent, home, clock):
    agent.observe("Hello", "Hi")
    clock.advance(days=3)
    path = home / "state.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"mood": 10}))
    assert agent.mood.now().mood == 10
    assert agent.mood.now().energy == 100
    assert "mood is low" in agent.prompt("Hello").block
    agent.set("life.body.enabled", True)
    agent.tick()
    assert json.loads(path.read_text())["rhythm"]["body"]
    assert agent.mood.now().mood == 10
    agent.observe("Hello", "Hi")
    clock.advance(hours=12)
    assert agent.mood.now().mood == pytest.approx(35.5, abs=0.6)


def test_a_file_from_before_the_last_three_emotions(agent, write, clock):
    emotions = dict.fromkeys(("happy", "calm", "sweet", "heartache", "worry", "sad", "jealous"), 0) | {
        "sad": 40
    }
    drives = {"curiosity": 35, "care": 85, "sharing": 30, "understanding": 40}
    written = "60 10 100 0 0 0 0 0 40 0 35 85 30 40"
    old = {"emotions": emotions, "drives": drives, "at": clock().isoformat(), "written": written}
    path = write("state.json", json.dumps(old))
    clock.advance(hours=8)
    # A number that counted as typed would not have settled.
    settled = {name: value for name, value in shown_numbers(agent).items() if value}
    assert settled == drives | {"care": 65, "sad": 1, "mood": 60, "closeness": 10, "energy": 100}
    agent.observe("That is so unfair")
    numbers = saved_numbers(path)
    assert (numbers["care"], numbers["angry"]) == (70, 20)
    in_order = ["mood", "closeness", "energy", *emotions, *drives, "bored", "angry", "surprised"]
    assert json.loads(path.read_text())["written"].split() == [f"{numbers.get(n, 0):g}" for n in in_order]


def test_unknown_keys_survive_any_updates(agent, write):
    chance = random.Random(5)
    own = {
        "x": [1, {"y": None}],
        "emotions": {"awe": 3},
        "history": [{"at": "2026-11-01T10:00:00Z", "why": "tea"}],
    }
    path = write("state.json", json.dumps(own))
    for _ in range(20):
        agent.observe(
            chance.choice(["I'm so happy!", "You're useless.", "I'm worried.", "Guess what!"]), "Hi"
        )
        shown, saved = shown_numbers(agent), saved_numbers(path)
        assert shown == {name: in_range(saved.get(name, 0)) for name in shown}
        typed = {name: round(chance.uniform(-20, 120), 2) for name in chance.sample(sorted(shown), 3)}
        state = json.loads(path.read_text())
        for name, value in typed.items():
            group = next((state[key] for key in ("emotions", "drives") if name in state[key]), state)
            group[name] = value
        write("state.json", json.dumps(state))
        assert shown_numbers(agent) == shown | {name: in_range(n) for name, n in typed.items()}
    agent.observe("Hello", "Hi")
    found = json.loads(path.read_text())
    assert (found["x"], found["emotions"]["awe"], found["history"][0]) == (own["x"], 3, own["history"][0])
