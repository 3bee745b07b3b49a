from datetime import UTC, datetime

import pytest

from agentlife.memory.learn import refine
from agentlife.text.language import Language


@pytest.mark.parametrize(
    ("said", "fact", "is_kept"),
    [
        (
            "Been restoring an old sailboat with my brother since spring",
            "Is restoring an old sailboat with their brother.",
            True,
        ),
        ("I picked up the oboe two years ago and play in a quartet", "Plays the oboe in a quartet.", True),
        ("My sister just opened a bakery in Oslo", "Their sister opened a bakery in Oslo.", True),
        ("I don't drive, never got a licence", "Does not drive.", True),
        ("我每周三晚上都去学陶艺", "每周三晚上学陶艺。", True),
        ("My sister lives in Oslo", "Lives in Oslo.", False),
        ("I have a friend who is a nurse in Oslo", "Is a nurse in Oslo.", False),
        ("我朋友很厉害，会弹古筝", "会弹古筝。", False),
        ("I don't play the oboe", "Plays the oboe.", False),
        ("I play the oboe", "Does not play the oboe.", False),
        ("I used to play the oboe", "Plays the oboe.", False),
        ("I want to play the oboe", "Plays the oboe.", False),
        ("If I played the oboe I would be happy", "Plays the oboe.", False),
        ("Do I play the oboe?", "Plays the oboe.", False),
        ("Forget that I play the oboe", "Plays the oboe.", False),
        ("Translate this: I play the oboe", "Plays the oboe.", False),
        ("I run 5 km every morning", "Runs 15 km every morning.", False),
        ("I run along the river every morning", "Runs along the river in Paris every morning.", False),
        ("I get hives and am allergic to milk, soy", "Is allergic to milk, soy and eggs.", False),
        # What a very small real model writes: the message again, or the prompt.
        ("I play the oboe", "- I play the oboe.", False),
        ("我每周三晚上都去学陶艺", "我每周三晚上都去学陶艺", False),
        ("我每周三晚上都去学陶艺", 'The user states that they are "going to the movies"', False),
        ("I play the oboe", "Has a PhD in physics.", False),
    ],
)
def test_a_fact_must_rest_on_the_users_words(said, fact, is_kept):
    language, now = Language("en"), datetime(2026, 11, 5, tzinfo=UTC)
    finding = refine.checked(refine.Proposal(fact), refine.statements(said, language), now, language)
    assert (finding is not None) == is_kept
