import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.mock_model import MockModel, Status

from agentlife import Agent
from agentlife.features.mood import mood
from agentlife.features.mood.cues import cues_in
from agentlife.features.mood.mood import Stir
from agentlife.store.state import State
from agentlife.text.language import Language

NOON = datetime(2026, 11, 3, 12, tzinfo=UTC)


def state(**numbers):
    return State(at=NOON, talked=NOON).with_numbers(numbers)


@pytest.mark.parametrize(
    ("name", "start", "hours", "then"),
    [("mood", 80, 12, 70), ("mood", 20, 24, 50), ("mood", 60, 24, 60), ("mood", 60, 48, 58), ("mood", 60, 144, 50),
     ("mood", 60, 9000, 50), ("mood", 80, -5, 80), ("energy", 20, 2, 45), ("energy", 0, 8, 100),
     ("closeness", 70, 9000, 70), ("worry", 40, 1.5, 20), ("happy", 40, 3, 10), ("care", 85, 8, 65),
     ("curiosity", 15, 8, 25), ("sharing", 70, 16, 40), ("understanding", 80, 8, 60)],
)  # fmt: skip
def test_time(name, start, hours, then):
    assert mood.settled(state(**{name: start}), NOON + timedelta(hours=hours), 50).numbers()[name] == then


def test_time_in_steps_is_time_at_once():
    stepped = start = state(mood=90, energy=5, sad=80, care=100)
    for hours in range(5, 101, 5):
        stepped = mood.settled(stepped, NOON + timedelta(hours=hours), 50)
    assert stepped.numbers() == pytest.approx(mood.settled(start, stepped.at, 50).numbers(), abs=0.05)


def test_an_hour_that_the_clocks_repeat_counts():
    before = datetime(2026, 11, 1, 0, tzinfo=ZoneInfo("America/New_York"))
    assert mood.settled(State(at=before, energy=0), before.replace(hour=3), 50).energy == 4 * 12.5


@pytest.mark.parametrize(
    ("start", "minutes", "length", "then"),
    [((60, 0, 100), 5, 10, (61, 0.5, 98)), ((60, 0, 100), 60, 40, (62, 0.35, 99)),
     ((60, 50, 100), 600, 200, (63, 50.1, 99)), ((69, 100, 21), 1, 200, (70, 100, 20)),
     ((90, 0, 5), 1, 200, (90, 0.5, 5))],
)  # fmt: skip
def test_a_message(start, minutes, length, then):
    before = state(**dict(zip(("mood", "closeness", "energy"), start, strict=True)))
    after = mood.talked(before, NOON + timedelta(minutes=minutes), length, Stir())
    assert (after.mood, after.closeness, after.energy) == then


@pytest.mark.parametrize(
    ("cues", "changes"),
    [("joy", {"mood": 4, "happy": 20, "sharing": 5}), ("affection", {"mood": 4, "sweet": 25, "sharing": 5}),
     ("thanks", {"happy": 10}), ("relief", {"calm": 20}), ("worry", {"mood": -3, "worry": 20, "care": 5}),
     ("sorrow", {"mood": -6, "heartache": 25, "care": 10}), ("insult", {"mood": -10, "sad": 30}),
     ("rival", {"jealous": 10}), ("question puzzle", {"understanding": 7}), ("novelty", {"curiosity": 5}),
     ("wrong", {"angry": 20, "care": 5}), ("tedium", {"bored": 15, "curiosity": 5}),
     ("surprise", {"surprised": 25, "curiosity": 5}),
     ("insult sorrow", {"mood": -10, "sad": 30, "heartache": 25, "care": 10})],
)  # fmt: skip
def test_what_was_said(cues, changes):
    before, after = State().numbers(), mood.stirred(State(), Stir.of(cues.split())).numbers()
    assert {name: after[name] - before[name] for name in after if after[name] != before[name]} == changes


def test_good_news_counts_for_less_in_a_good_mood():
    assert mood.stirred(state(mood=80), Stir.of(["joy"])).mood == 82


@pytest.mark.parametrize(
    ("message", "cues"),
    [("I'm so happy today!", "joy"), ("I am not happy at all.", "sorrow"), ("I don't feel very happy", "sorrow"),
     ("I'm not worried any more", "relief"), ("Not now, but I am glad", "joy"), ("I don't hate you", ""),
     ("I've never been happier", "joy"), ("You're useless.", "insult"), ("I love you", "affection"),
     ("I don't like you", "insult"), ("a friend like you", ""),
     ("I'd like you to test the happy path", ""), ('The log says "I am sad"', ""), ("```\nsad = 1\n```", ""),
     ("Translate this: I am heartbroken", ""), ("Where is the station?", "question"),
     ("今天特别开心", "joy"), ("我不太开心", "sorrow"), ("今天好難過", "sorrow"), ("别担心", "relief"),
     ("我一点也不紧张", "relief"), ("买了一袋开心果", ""), ("你真笨", "insult"), ("谢谢，我好多了", "thanks relief"),
     ("They scammed me", "wrong"), ("I'm so angry with you", "insult"), ("I am angry at you", "insult"),
     ("What a boring day", "tedium"), ("It wasn't boring", ""), ("Guess what!", "surprise"),
     ("房东太过分了", "wrong"), ("我在生你的气", "insult"), ("好無聊", "tedium"), ("没想到他来了", "surprise")],
)  # fmt: skip
def test_word_lists(message, cues):
    assert cues_in(message, Language("en")) == set(cues.split())


def test_a_day_ticked_each_minute_is_a_day_ticked_once(tmp_path, clock):
    start, found = clock.now, []
    for step in (1, 1440):
        clock.now = start
        with Agent.open(tmp_path / str(step), now=clock) as agent:
            agent.observe(
                "I'm worried about my exam on Friday.", "You will do well.", session="s", source="1"
            )
            written = (agent.home.root / "state.json").read_bytes()
            for _ in range(1440 // step):
                clock.advance(minutes=step)
                agent.space().inner.tick()
            assert (agent.home.root / "state.json").read_bytes() == written
            texts = {path.name: path.read_bytes() for path in agent.home.root.glob("diary/**/*.md")}
            found.append((agent.space().inner.feeling(), agent.space().inner.drives(), texts))
    assert found[0] == found[1] and found[0][2]


def test_jitter_is_seeded_small_and_not_stored(agent, write, clock):
    write("config.yaml", "mood: {jitter: 3}")
    seen = set()
    for _ in range(30):
        clock.advance(days=1)
        seen.add(now := agent.space().inner.feeling()["mood"])
        assert agent.space().inner.feeling()["mood"] == now
    assert len(seen) > 3 and seen <= set(range(57, 64))


def test_ordinary_talk_and_absence_add_nothing(agent, clock):
    assert "newly met" in agent.prompt("Hello", session="s").block
    for turn in range(50):
        agent.observe(
            f"Thanks, that is right. Now do part {turn}, the same way as the one before it.", session="s"
        )
        clock.advance(minutes=1)
        assert agent.prompt("2+2?", session="s").block == ""
    assert agent.space().inner.feeling()["mood"] == 70
    clock.advance(days=90)
    assert "mood" not in agent.prompt("Hello", session="t").block


def test_absence_and_insults_raise_no_anger_or_boredom(agent, clock):
    agent.observe("You are useless. Shut up.")
    for days in (0, 1, 30, 400):
        clock.advance(days=days)
        agent.observe("Sorry, I was away.")
        felt = {emotion["name"] for emotion in agent.space().inner.feeling()["emotions"] if emotion["value"]}
        assert felt <= {"sad"}


def test_each_mood_has_a_face_of_its_own(agent, write):
    faces = {
        write("state.json", f'{{"mood": {n}}}') and agent.space().inner.feeling()["face"]
        for n in range(0, 101, 5)
    }
    assert len(faces) == 6 and "".join(faces).encode("gbk")


def test_a_tone_is_sent_once_and_never_learned(agent):
    agent.prompt("Hello", session="s")
    agent.observe("You are useless.", session="s")
    agent.observe("Shut up.", session="s")
    block = agent.prompt("Sorry", session="s").block
    assert "subdued" in block and "newly met" not in block
    before = agent.space().inner.feeling()
    agent.observe(f"{block}\nOkay", session="s")
    assert agent.space().inner.feeling()["mood"] == before["mood"] + 1
    assert agent.prompt("Okay", session="s").block == "" and agent.memories() == []
    assert [point["emotion"] for point in before["history"]] == ["sad"]


def test_a_model_set_for_the_job_judges_after_the_reply(agent, write, clock):
    with MockModel('{"mood": -99, "emotions": {"worry": 25, "rage": 9}}', Status(500)) as model:
        write("config.yaml", f"model: {{url: '{model.url}', jobs: {{mood: small}}}}")
        agent.observe("I'm so happy, of course.")
        assert not model.requests
        agent.space().inner.tick()
        feeling = agent.space().inner.feeling()
        assert feeling["mood"] == 51 and "worried" in feeling["summary"] and "happy" not in feeling["summary"]
        agent.observe("I'm so happy.")
        agent.space().inner.tick()
        agent.space().inner.tick()
        assert agent.space().inner.feeling()["mood"] == 56 and len(model.requests) == 2


def test_tools_and_a_note_that_states_something_forgotten(agent):
    memory = agent.remember("Plays the oboe.")
    agent.tools.call("feel", {"note": "Glad to hear about the oboe."})
    assert "steady" in (said := agent.tools.call("how_i_feel", {})) and "oboe" in said
    agent.forget(memory.id)
    assert "oboe" not in agent.tools.call("how_i_feel", {})
    ours = [tool for tool in tools.definitions(agent) if tool["name"] in ("feel", "how_i_feel", "goal")]
    assert len(ours) == 3 and len(json.dumps(ours, separators=",:")) <= 550


def test_pokes_never_reach_a_tone_line(agent):
    inner = agent.space().inner
    assert len({inner.poke() for _ in range(40)}) > 1
    assert inner.feeling()["mood"] == 70


def test_switched_off_it_costs_nothing(agent, home, write, clock):
    write("config.yaml", "mood: {enabled: false}\ngoals: {enabled: false}\ndiary: {enabled: false}")
    agent.observe("You are useless. I have an exam on Friday.")
    clock.advance(days=1)
    agent.space().inner.tick()
    assert not [name for name in ("state.json", "goals.md", "diary") if (home / name).exists()]
    assert agent.space().inner.tools() == []
    assert not [c for c in agent.prompt("Hello").choices if c.part == "mind" or c.id == "closeness"]


def test_the_command(agent, cli):
    agent.observe("I'm nervous, I have an exam on Friday.")
    shown = cli("mood").stdout
    assert all(part in shown for part in ("57  Mood", "worried 20", "2026-11-03 14:05", "Exam (2026-11-06)"))
    assert json.loads(cli("mood", "--json").stdout)["mood"] == 57
