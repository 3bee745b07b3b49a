import random
from datetime import date, timedelta
from itertools import pairwise

import pytest

from agentlife.memory.fade.blur import blur, is_faithful
from agentlife.memory.fade.stages import stage_on, step_days, why_lasting
from agentlife.store.records import STAGES, Page, Record
from agentlife.text.language import Language

LANGUAGE = Language("en")
DAY = date(2026, 1, 1)


def memory(text="Bought a kettle.", **fields):
    return Record(
        "id", "memory", text, day=str(DAY), fields={name: str(value) for name, value in fields.items()}
    )


def test_steps_are_at_least_a_day_apart_whatever_the_stamp_says():
    chance = random.Random(3)
    for _ in range(2000):
        odd = [chance.randint(-200, 200), 10**30, "x", ""]
        record = memory(i=chance.choice(odd), feel=chance.choice(odd), n=chance.choice(odd))
        days = [DAY, *step_days(record, chance.choice([0.1, 1, 10]))]
        assert len(days) == 5 and all(a < b for a, b in pairwise(days))


def test_a_trivial_memory_is_archived_within_a_year():
    assert stage_on(DAY, memory(i=30)) == "vivid"
    assert stage_on(DAY + timedelta(365), memory(i=30)) == "archived"


@pytest.mark.parametrize("field", [{"i": 70}, {"feel": -60}, {"n": 3}, {"seen": "2026/2/1"}])
def test_importance_feeling_and_mentions_slow_it(field):
    assert all(
        slow > usual for slow, usual in zip(step_days(memory(**field)), step_days(memory()), strict=True)
    )


@pytest.mark.parametrize(
    ("record", "path", "header", "reason"),
    [
        (memory(), "inbox.md", {}, ""),
        (memory(), "Core.MD", {}, "core"),
        (memory(), "topics/a.md", {"fade": False}, "file"),
        (memory("对花生過敏"), "inbox.md", {}, "vital"),
        (memory("Is allergic to rosin."), "inbox.md", {}, "vital"),
        (memory(**{"is": "city=Suzhou"}), "inbox.md", {}, "vital"),
        (Record("id", "memory", "Likes tea.", typed=True), "topics/a.md", {}, "typed"),
        (Record("id", "memory", "Likes tea.", typed=True), "topics/a.md", {"fade": True}, ""),
        (Record("id", "instruction", "Run the linter.", day=str(DAY)), "inbox.md", {}, "instruction"),
    ],
)
def test_what_never_fades(record, path, header, reason):
    assert why_lasting(record, record, Page(path, "", header=header), LANGUAGE) == reason


@pytest.mark.parametrize(
    "wordings",
    [
        [
            "Bought a kettle (model K2) for $43.50 on March 5th, 2026, because the old one leaked.",
            "Bought a kettle for about $44 in early March 2026, because the old one leaked.",
            "Bought a kettle for about $40 sometime in March 2026, because the old one leaked.",
            "Bought a kettle for about $40 sometime in 2026.",
        ],
        [
            "2026-11-13花了89元买了逻辑分析仪（8通道），因为旧的坏了。",
            "2026年11月中旬花了89元买了逻辑分析仪，因为旧的坏了。",
            "2026年11月某天花了90元左右买了逻辑分析仪，因为旧的坏了。",
            "2026年某天花了90元左右买了逻辑分析仪。",
        ],
    ],
)
def test_detail_goes_step_by_step(wordings):
    assert [blur(wordings[0], stage, LANGUAGE) for stage in STAGES[:4]] == wordings


@pytest.mark.parametrize(
    "text",
    [
        "Didn’t go to work on 3 November.",
        "Drinks coffee only at 7 am.",
        "11月3日沒去上班",
        "Was in Kyoto from 2026-03-01 to 2026-03-09.",
        "11月3日到5日在杭州出差",
        "Spent more than 89 yuan.",
        "Won the lottery (in a dream, at 3).",
        "Runs `sleep 45 minutes` and calls f(2).",
        "Lives at 221 Baker Street; uses Python 3.11 and an STM32.",
        "Thinks the build broke because the cache was old.",
        "The kayak, which is red, lives in the shed.",
        "Uses vim; switched to emacs.",
        "住在中山路128号",
        "The call is at 3:30.",
    ],
)
def test_wording_stays_where_less_could_be_false(text):
    assert blur(text, "impression", LANGUAGE) == text


@pytest.mark.parametrize(
    ("full", "rewrite", "faithful"),
    [
        ("Ordered a logic analyser from a shop in Shenzhen.", "Ordered a logic analyser.", True),
        ("在深圳的一家小店买了逻辑分析仪", "在深圳买了逻辑分析仪", True),
        ("Ordered a logic analyser from a shop.", "Ordered an oscilloscope.", False),
        ("Ordered a logic analyser from a shop.", "Ordered a logic analyser from", False),
        ("Ordered a logic analyser from a shop.", "Quota used up, retry later", False),
        ("Has a sister who lives in Oslo.", "Has lives in Oslo.", False),
        ("Ann lent Bob a bike last week.", "Ann Bob lent a bike.", False),
        ("The user wants to buy a boat.", "The user buy a boat.", False),
        ("Does not like tea in the evening.", "Does not like tea.", False),
        ("用户的妹妹住在奥斯陆", "用户住在奥斯陆", False),
    ],
)
def test_a_models_rewrite_is_checked(full, rewrite, faithful):
    assert is_faithful(full, rewrite, LANGUAGE) is faithful
