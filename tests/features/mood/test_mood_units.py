"""The arithmetic of the mood, and the word lists that move it."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from agentlife.features.mood import formulas
from agentlife.features.mood.cues import cues_in
from agentlife.features.mood.formulas import MoodChange
from agentlife.store.state import State
from agentlife.text.language import Language

NOON = datetime(2026, 11, 3, 12, tzinfo=UTC)


def change_for(cues):
    return MoodChange.from_cues(cues.split(), feelings=True, drives=True)


def state(**numbers):
    return State(at=NOON, talked=NOON).with_numbers(numbers)


@pytest.mark.parametrize(
    ("name", "start", "hours", "then"),
    [
        ("mood", 80, 12, 70),
        ("mood", 20, 24, 50),
        ("mood", 60, 24, 60),
        ("mood", 60, 48, 58),
        ("mood", 60, 144, 50),
        ("mood", 60, 9000, 50),
        ("mood", 80, -5, 80),
        ("energy", 20, 2, 45),
        ("energy", 0, 8, 100),
        ("closeness", 70, 9000, 70),
        ("worry", 40, 1.5, 20),
        ("happy", 40, 3, 10),
        ("care", 85, 8, 65),
        ("curiosity", 15, 8, 25),
        ("sharing", 70, 16, 40),
        ("understanding", 80, 8, 60),
    ],
)
def test_time(name, start, hours, then):
    assert (
        formulas.after_time(state(**{name: start}), NOON + timedelta(hours=hours), 50).numbers()[name] == then
    )


def test_time_in_steps_is_time_at_once():
    stepped = start = state(mood=90, energy=5, sad=80, care=100)
    for hours in range(5, 101, 5):
        stepped = formulas.after_time(stepped, NOON + timedelta(hours=hours), 50)
    assert stepped.numbers() == pytest.approx(formulas.after_time(start, stepped.at, 50).numbers(), abs=0.05)


def test_an_hour_that_the_clocks_repeat_counts():
    before = datetime(2026, 11, 1, 0, tzinfo=ZoneInfo("America/New_York"))
    assert formulas.after_time(State(at=before, energy=0), before.replace(hour=3), 50).energy == 4 * 12.5


@pytest.mark.parametrize(
    ("start", "minutes", "length", "then"),
    [
        ((60, 0, 100), 5, 10, (61, 0.5, 98)),
        ((60, 0, 100), 60, 40, (62, 0.35, 99)),
        ((60, 50, 100), 600, 200, (63, 50.1, 99)),
        ((69, 100, 21), 1, 200, (70, 100, 20)),
        ((90, 0, 5), 1, 200, (90, 0.5, 5)),
    ],
)
def test_a_message(start, minutes, length, then):
    before = state(**dict(zip(("mood", "closeness", "energy"), start, strict=True)))
    after = formulas.after_message(before, NOON + timedelta(minutes=minutes), length, MoodChange({}))
    assert (after.mood, after.closeness, after.energy) == then


@pytest.mark.parametrize(
    ("cues", "changes"),
    [
        ("joy", {"mood": 4, "happy": 20, "sharing": 5}),
        ("affection", {"mood": 4, "sweet": 25, "sharing": 5}),
        ("thanks", {"happy": 10}),
        ("relief", {"calm": 20}),
        ("worry", {"mood": -3, "worry": 20, "care": 5}),
        ("sorrow", {"mood": -6, "heartache": 25, "care": 10}),
        ("insult", {"mood": -10, "sad": 30}),
        ("rival", {"jealous": 10}),
        ("question puzzle", {"understanding": 7}),
        ("novelty", {"curiosity": 5}),
        ("wrong", {"angry": 20, "care": 5}),
        ("tedium", {"bored": 15, "curiosity": 5}),
        ("surprise", {"surprised": 25, "curiosity": 5}),
        ("insult sorrow", {"mood": -10, "sad": 30, "heartache": 25, "care": 10}),
    ],
)
def test_what_was_said(cues, changes):
    before, after = State().numbers(), formulas.with_change(State(), change_for(cues)).numbers()
    assert {name: after[name] - before[name] for name in after if after[name] != before[name]} == changes


def test_good_news_counts_for_less_in_a_good_mood():
    assert formulas.with_change(state(mood=80), change_for("joy")).mood == 82


@pytest.mark.parametrize(
    ("message", "cues"),
    [
        ("I'm so happy today!", "joy"),
        ("I am not happy at all.", "sorrow"),
        ("I don't feel very happy", "sorrow"),
        ("I'm not worried any more", "relief"),
        ("Not now, but I am glad", "joy"),
        ("I don't hate you", ""),
        ("I've never been happier", "joy"),
        ("You're useless.", "insult"),
        ("I love you", "affection"),
        ("I don't like you", "insult"),
        ("a friend like you", ""),
        ("I'd like you to test the happy path", ""),
        ('The log says "I am sad"', ""),
        ("```\nsad = 1\n```", ""),
        ("Translate this: I am heartbroken", ""),
        ("Where is the station?", "question"),
        ("今天特别开心", "joy"),
        ("我不太开心", "sorrow"),
        ("今天好難過", "sorrow"),
        ("别担心", "relief"),
        ("我一点也不紧张", "relief"),
        ("买了一袋开心果", ""),
        ("你真笨", "insult"),
        ("谢谢，我好多了", "thanks relief"),
        ("They scammed me", "wrong"),
        ("I'm so angry with you", "insult"),
        ("I am angry at you", "insult"),
        ("What a boring day", "tedium"),
        ("It wasn't boring", ""),
        ("Guess what!", "surprise"),
        ("房东太过分了", "wrong"),
        ("我在生你的气", "insult"),
        ("好無聊", "tedium"),
        ("没想到他来了", "surprise"),
    ],
)
def test_word_lists(message, cues):
    assert cues_in(message, Language("en")) == set(cues.split())
