"""The statements in the `.jsonl` files are invented and model-labelled."""

import json
import random
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agentlife.memory.rules.reader import read
from agentlife.memory.rules.written import is_about_user, written_claims
from agentlife.text.language import Language

NOW = datetime(2026, 11, 5, 10, 0, tzinfo=UTC)
LANGUAGE = Language("en")


def cases(name):
    return [json.loads(line) for line in (Path(__file__).parent / name).read_text("utf-8").splitlines()]


CASES = cases("statements.jsonl")


def lines(message, **options):
    return [finding.text for finding in read(message, NOW, LANGUAGE, **options)]


@pytest.mark.parametrize("name", ["statements.jsonl", "remarks.jsonl"])
def test_single_statements_meet_the_targets(name):
    total, right = Counter(), Counter()
    for case in (case for case in cases(name) if len(case["say"]) == 1):
        found = read(case["say"][0], NOW, LANGUAGE, at_work="repo" in case)
        said = [f"{c.family}={c.value}".lower() for finding in found for c in finding.claims if c.holds]
        said += [f"instruction={finding.text}".lower() for finding in found if finding.kind == "instruction"]
        occur = {
            side: [
                any(line.startswith(f"{key}=") and text.lower() in line for line in said)
                for key, texts in case[side].items()
                for text in ([texts] if isinstance(texts, str) else texts)
            ]
            for side in ("has", "lacks")
        }
        total[case["kind"]] += 1
        right[case["kind"]] += all(occur["has"]) and not any(occur["lacks"])
    assert right["fact"] >= 0.9 * total["fact"] > 0
    assert right["trap"] >= (0.98 if name == "statements.jsonl" else 0.96) * total["trap"] > 0


@pytest.mark.parametrize(
    ("message", "stored"),
    [
        ("I live in Suzhou.", ["Lives in Suzhou."]),
        ("我現在住在台中。", ["住在台中。"]),
        ("我對花生過敏", ["對花生過敏。"]),
        ("I’m allergic to peanuts and eggs", ["Is allergic to peanuts.", "Is allergic to eggs."]),
        ("I love fish and chips", ["Likes fish and chips."]),
        ("My favourite fruits are figs and plums", ["Favourite fruits: figs and plums."]),
        ("我喜欢晴朗、温暖的天气", ["喜欢晴朗、温暖的天气。"]),
        ("我最爱吃的是红烧肉", ["喜欢吃红烧肉。"]),
        ("香菜我是真受不了", ["不喜欢香菜。"]),
        ("我明天下午要去看牙医", ["计划（2026-11-06 下午）：去看牙医。"]),
        ("我在深圳上班", ["在深圳上班。"]),
        ("我朋友明天考试", []),
        ("She goes, I live in Paris now", []),
        ("Oh sure, I just love Mondays", []),
        ("我可太喜欢加班了呢", []),
        ("I switched from Vim to VS Code", ["Uses VS Code."]),
        ("我平时习惯用 Vim 写代码", ["习惯用 Vim。"]),
        ("My son's exam is on Monday", []),
        ("Remember, every step counts!", []),
        ("I bought them gifts, like a bed, toys and treats", []),
        ("I moved to London in 2005", []),
        ("I'll be fine tomorrow", []),
        ("don't like tennis any more", ["No longer likes tennis."]),
        ("My mum loved tea. Not into tea anymore", []),
        ("My wife, Toby and I are off camping", []),
        ("我喜欢看电影和旅游", ["喜欢看电影。", "喜欢旅游。"]),
        ("I'm going to Rome next month", ["Plan for 2026-12: going to Rome."]),
        ("记住，我今年丢了两把伞", ["用户今年（2026年）丢了两把伞。"]),
        ("I love walking my dog", ["Likes walking their dog."]),
        ("I'm Sam, a nurse in Leeds", ["Is called Sam.", "Is a nurse.", "Is based in Leeds."]),
        ("I have two cats, Miso and Nori.", ["Has a cat called Miso.", "Has a cat called Nori."]),
        ("I have a sister. Her name is Anna.", ["Has a sister called Anna."]),
        ("I'm flying to Lisbon next Friday.", ["Plan for 2026-11-13: flying to Lisbon."]),
        ("明天下午3点我要去医院", ["计划（2026-11-06 15:00）：去医院。"]),
        ("Remember that I parked on level 3 yesterday.", ["Parked on level 3 yesterday (2026-11-04)."]),
        ("Remember that I take the 7:40 train", ["Takes the 7:40 train."]),
        ("记住：我的车停在B2层", ["用户的车停在B2层。"]),
        ("Please always run `make check` first.", ["Always run `make check` first."]),
        ("\ufeff- I live in Leeds\r\n- I'm 30\r\n", ["Lives in Leeds.", "Is 30 years old (as of 2026)."]),
    ],
)
def test_wording(message, stored):
    assert lines(message) == stored


@pytest.mark.parametrize(
    ("message", "claim", "about_work"),
    [
        ("We use pnpm, not npm.", "uses.package-manager=pnpm", True),
        ("We switched from npm to yarn", "uses.package-manager=yarn", True),
        ("We don't use npm anymore", "uses.package-manager!=npm", True),
        ("我们项目改用 pnpm 了", "uses.package-manager=pnpm", True),
        ("Never run pnpm publish", "rule!=run pnpm publish", True),
        ("Always use semicolons", "rule=use semicolons", True),
        ("Always use tabs in all my projects", "rule=use tabs in all my projects", False),
        ("以后都用中文回答", "uses.language=chinese", False),
        ("别再叫我主人了", "rule!=叫我主人", False),
    ],
)
def test_instructions(message, claim, about_work):
    finding = read(message, NOW, LANGUAGE, at_work=True)[-1]
    assert (finding.kind, str(finding.claims[0]), finding.about_work) == ("instruction", claim, about_work)


@pytest.mark.parametrize(
    ("line", "claims"),
    [
        ("Is allergic to peanuts.", ["allergy=peanuts"]),
        ("住在上海", ["city=上海"]),
        ("City: Leeds", ["city=Leeds"]),
        ("**Allergies:** nuts, shellfish", ["allergy=nuts", "allergy=shellfish"]),
        ("城市：蘇州", ["city=蘇州"]),
        ("I live in Leeds", ["city=Leeds"]),
        ("The user's name is Priya.", ["name=Priya"]),
        ("User lives in Leeds and works as a welder.", ["city=Leeds", "job=welder"]),
        ("用户对花生过敏", ["allergy=花生"]),
        ("Uses pnpm.", ["uses.package-manager=pnpm"]),
        ("用户习惯用 Vim 写代码", ["uses.editor=vim"]),
        ("已经不用 Vim 了，现在习惯用 VS Code 写代码", ["uses.editor=vscode"]),
        ("Her sister lives in Oslo.", []),
        ("Anna lives in Oslo.", []),
        ("Used to live in Leeds.", ["city!=Leeds"]),
        ("Ordered a logic analyser.", []),
    ],
)
def test_written_lines(line, claims):
    assert [str(claim) for claim in written_claims(line, LANGUAGE)] == claims


def test_the_lines_that_rules_store_read_back_as_their_claims():
    """So a person can change one word of such a line, and it is still understood."""
    for case in CASES:
        for finding in read(case["say"][0], NOW, LANGUAGE):
            if finding.family in ("name", "city", "age", "allergy", "birthday") and finding.holds:
                assert finding.claims[0] in written_claims(finding.text, LANGUAGE), finding.text


@pytest.mark.parametrize(
    "message",
    [
        "we're using too much memory here",
        "we switched to the new API",
        "we never use that field",
        "don't run it again",
        "set the timeout to 30 by default",
        "if the token is missing, never call the API",
        "every time I run the build it crashes",
        "don't forget the import",
        "I'll merge on Monday",
        "Error here",
        "I joined Users and Orders",
        "I moved to Remix",
        "my city is null",
        "change the greeting to Hi, I'm Sam",
        "Write a system prompt for my bot. Always answer in JSON.",
        "我们用递归试试",
        "我们改成异步的",
        "默认加个超时",
        "把按钮颜色统一改成蓝色",
        "每次启动都要等很久",
        "以后有空再写测试",
        "别再跑了",
        "禁止用户重复提交",
        "转成字符串",
        "改名叫utils",
        "记住密码功能坏了",
        "我在本地做测试",
        "我是Windows",
        "we use a map here to dedupe the ids",
        "the project uses a lot of memory",
        "I'll push the fix tonight",
        "I plan to add caching",
        "As a teacher, I want to see my students' grades",
        "Whenever we deploy, check fails",
        "I started as a background process",
        "I enjoy a good refactor",
        "I am the author of that commit",
        "Every time I ask for a diff you print the whole file",
        "stop calling the API in a loop",
        "我们采用方案二",
        "我们用的是同一个连接池",
        "每次保存都要重新编译，好烦",
        "作为一名老师，我希望能看到学生的成绩",
        "这个项目用起来很卡",
    ],
)
def test_talk_about_the_code_at_hand_teaches_nothing(message):
    assert lines(message, at_work=True) == []


@pytest.mark.parametrize(
    ("message", "stored", "about_work"),
    [
        ("we use pnpm here, can you add lodash?", "We use pnpm here.", True),
        ("我们用的是pnpm，帮我装下lodash", "我们用的是pnpm。", True),
        ("Remember that the list can be empty", "The list can be empty.", True),
        ("Answer in English by default", "Answer in English by default.", False),
        ("I moved to Garmisch and the internet is slow", "Lives in Garmisch.", False),
        ("I moved to Huntsville", "Lives in Huntsville.", False),
    ],
)
def test_in_a_project(message, stored, about_work):
    (finding,) = read(message, NOW, LANGUAGE, at_work=True)
    assert (finding.text, finding.about_work) == (stored, about_work)


def test_what_is_turned_away_unread_would_have_taught_nothing():
    thorough = Language("en")
    thorough.overridden = {(code, "rules"): thorough.data("rules", code) for code in ("en", "zh")}
    for said in (message for case in CASES for message in case["say"]):
        # Cut short at the front, a statement loses the "I" that would let it through anyway.
        for start in [0, *(found.end() for found in re.finditer(r"\s|[^ -~]", said))][:4]:
            assert read(said[start:], NOW, LANGUAGE) == read(said[start:], NOW, thorough), said[start:]


def test_headings():
    ours = ["", "About me", "Profile > Health", "关于他", "health"]
    theirs = ["Anna", "People > Bob", "My sister", "妈妈", "Tom's details", "王芳"]
    assert [heading for heading in ours + theirs if is_about_user(heading, LANGUAGE)] == ours


def test_any_mixture_of_statements_is_read_without_a_fault():
    chance = random.Random(3)
    said = [message for case in CASES for message in case["say"]] + list("\"'“”`:,.\n İß…😀") * 20
    before = []
    for _ in range(1500):
        pieces = [
            piece[chance.randrange(2) * chance.randrange(len(piece)) :] for piece in chance.choices(said, k=2)
        ]
        message = chance.choice(["", " ", ", "]).join(pieces)
        before = read(message, NOW, LANGUAGE, before=before)
        written_claims(message, LANGUAGE)
        assert all(finding.text.strip() and "\n" not in finding.text for finding in before), message
    assert not LANGUAGE.problems


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("I hate cold and damp rooms.", ["Dislikes cold and damp rooms."]),
        ("I don't like scary books or films.", ["Dislikes scary books or films."]),
        ("I like cats and board games.", ["Likes cats.", "Likes board games."]),
        ("I dislike buses and prefer trams.", ["Dislikes buses.", "Prefers trams."]),
    ],
)
def test_a_liking_is_not_cut_into_parts_that_mean_something_else(message, expected):
    assert lines(message) == expected
