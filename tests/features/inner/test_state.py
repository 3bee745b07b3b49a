import json
import random

import pytest
from msgspec.structs import replace

from agentlife.store.state import read_state, update_state


def test_a_write_keeps_what_it_does_not_change(agent, write):
    typed = '\ufeff{\r\n\t"mine": {\r\n\t\t"a": 1\r\n\t},\r\n\t"energy": 40,\r\n\t"Mood": 55\r\n}'
    path = write("state.json", typed)
    update_state(agent.space().store, lambda state: replace(state, mood=70))
    text = path.read_bytes().decode()
    assert text.startswith(typed.replace("55\r\n}", "70,\r\n\t"))
    assert text.endswith("\r\n}") and "\n" not in text.replace("\r\n", "")
    assert '"mood"' not in text


@pytest.mark.parametrize(
    ("text", "mood"),
    [('{"mood": 250}', 100), ('{"mood": -4}', 0), ('{"mood": "35"}', 35), ('{"MOOD": 35.5}', 35.5),
     ('{"mood": null}', 60), ("", 60), ("\ufeff\r\n", 60), ('{"mood": 1e999}', 100),
     ('{"mood": 35, "at": "2026-11-03 14:05"}', 35), ('{"mood": 35, "at": "2026-11-03"}', 35)],
)  # fmt: skip
def test_it_reads_what_people_type(agent, write, text, mood):
    write("state.json", text)
    assert read_state(agent.space().store).mood == mood
    agent.observe("Hello there", "Hi")
    assert not agent.problems()


@pytest.mark.parametrize(
    ("content", "named"),
    [(b'{\n"mood": 50\n"energy": 3}', "state.json:3"), (b'{\n"energy": 1,\n"mood": "fine"}', "state.json:3"),
     (b'{\n"emotions": {\n"sad": NaN}}', "state.json:3"), (b"[1]", "state.json:1"), (b"[" * 100_000, "state.json:1"),
     (b'{\n"at": "soon"}', "state.json:2"), ('{"note": "好"}'.encode("gbk"), "state.json")],
    ids=range(7),
)  # fmt: skip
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
    assert agent.space().inner.feeling()["mood"] == 10
    assert agent.space().inner.feeling()["energy"] == 100
    assert "mood is low" in agent.prompt("Hello").block
    update_state(agent.space().store, lambda state: replace(state, rhythm={"phase": "night"}))
    assert agent.space().inner.feeling()["mood"] == 10
    agent.observe("Hello", "Hi")
    clock.advance(hours=12)
    assert agent.space().inner.feeling()["mood"] == pytest.approx(35.5, abs=0.6)


def test_a_file_from_before_the_last_three_emotions(agent, write, clock):
    emotions = dict.fromkeys(("happy", "calm", "sweet", "heartache", "worry", "sad", "jealous"), 0) | {
        "sad": 40
    }
    drives = {"curiosity": 35, "care": 85, "sharing": 30, "understanding": 40}
    written = "60 10 100 0 0 0 0 0 40 0 35 85 30 40"
    old = {"emotions": emotions, "drives": drives, "at": clock().isoformat(), "written": written}
    write("state.json", json.dumps(old))
    assert read_state(agent.space().store).typed() == {}
    clock.advance(hours=8)
    agent.observe("That is so unfair")
    state = read_state(agent.space().store)
    assert (state.drives.care, state.emotions.angry, state.typed()) == (70, 20, {})


def test_unknown_keys_survive_any_updates(agent, write):
    chance, store = random.Random(5), agent.space().store
    own = {
        "x": [1, {"y": None}],
        "emotions": {"awe": 3},
        "history": [{"at": "2026-11-01T10:00:00Z", "why": "tea"}],
    }
    path = write("state.json", json.dumps(own))
    for _ in range(20):
        numbers = {
            name: chance.uniform(-20, 120) for name in chance.sample(list(read_state(store).numbers()), 3)
        }
        wanted = read_state(store).with_numbers(numbers)
        update_state(store, lambda state: wanted)  # noqa: B023
        assert read_state(store) == wanted
    agent.observe("Hello", "Hi")
    found = json.loads(path.read_text())
    assert (found["x"], found["emotions"]["awe"], found["history"][0]) == (own["x"], 3, own["history"][0])
