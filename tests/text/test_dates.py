import random
from datetime import UTC, datetime

import pytest

from agentlife.text.dates import find_dates, read_number
from agentlife.text.language import Language

NOW = datetime(2026, 11, 5, 10, 0, tzinfo=UTC)  # a Thursday
LANGUAGE = Language("en")


def read(text, prefer):
    return [
        " ".join(
            [text[s.start : s.end], "=", *map(str, sorted({s.first, s.last})), f"{s.time or ''}"[:5]]
        ).strip()
        for s in find_dates(text, NOW, LANGUAGE, prefer=prefer)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What did I do last Tuesday?", "last Tuesday = 2026-11-03"),
        ("Tuesday last week", "Tuesday last week = 2026-10-27"),
        ("in May 2023", "May 2023 = 2023-05-01 2023-05-31"),
        ("on 8 May, 2023", "8 May, 2023 = 2023-05-08"),
        ("the 8th of May", "8th of May = 2026-05-08"),
        ("December 8th", "December 8th = 2025-12-08"),
        ("Oct 13, 2023", "Oct 13, 2023 = 2023-10-13"),
        ("in may", "may = 2026-05-01 2026-05-31"),
        ("3 days ago", "3 days ago = 2026-11-02"),
        ("a few days ago", "a few days ago = 2026-10-30 2026-11-03"),
        ("two months ago", "two months ago = 2026-09-01 2026-09-30"),
        ("the past two weeks", "past two weeks = 2026-10-22 2026-11-05"),
        ("last weekend", "last weekend = 2026-10-31 2026-11-01"),
        ("last night", "last night = 2026-11-04 20:00"),
        ("summer of 2022", "summer of 2022 = 2022-06-01 2022-08-31"),
        ("last winter", "last winter = 2025-12-01 2026-02-28"),
        ("in 2023", "2023 = 2023-01-01 2023-12-31"),
        ("İİ 2024-02-29", "2024-02-29 = 2024-02-29"),
        ("上个月", "上个月 = 2026-10-01 2026-10-31"),
        ("上個禮拜五", "上個禮拜五 = 2026-10-30"),
        ("上周二吃了什么", "上周二 = 2026-10-27"),
        ("上周一起吃的", "上周 = 2026-10-26 2026-11-01"),
        ("三天前", "三天前 = 2026-11-02"),
        ("半年前", "半年前 = 2026-05-01 2026-05-31"),
        ("去年夏天", "去年夏天 = 2025-06-01 2025-08-31"),
        ("5月4日", "5月4日 = 2026-05-04"),
        ("二〇二三年十二月二十五号", "二〇二三年十二月二十五号 = 2023-12-25"),
        ("去年3月", "去年3月 = 2025-03-01 2025-03-31"),
    ],
)
def test_past(text, expected):
    assert read(text, "past") == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("next Friday", "next Friday = 2026-11-13"),
        ("on Monday at 3", "Monday at 3 = 2026-11-09 15:00"),
        ("May 8th", "May 8th = 2027-05-08"),
        ("Feb 29", "Feb 29 = 2028-02-29"),
        ("on the 3rd.", "3rd = 2026-12-03"),
        ("9:30am tomorrow", "9:30am tomorrow = 2026-11-06 09:30"),
        ("tomorrow morning", "tomorrow morning = 2026-11-06 09:00"),
        ("tonight at 8", "tonight at 8 = 2026-11-05 20:00"),
        ("at 9 am", "9 am = 2026-11-06 09:00"),
        ("in half an hour", "in half an hour = 2026-11-05 10:30"),
        ("in 2 days", "in 2 days = 2026-11-07"),
        ("下周一开始", "下周一 = 2026-11-09"),
        ("下週末", "下週末 = 2026-11-14 2026-11-15"),
        ("明天下午3点", "明天下午3点 = 2026-11-06 15:00"),
        ("今晚八点半", "今晚八点半 = 2026-11-05 20:30"),
        ("下个月5号", "下个月5号 = 2026-12-05"),
        ("20分钟后", "20分钟后 = 2026-11-05 10:20"),
        ("後天", "後天 = 2026-11-07"),
        ("in 1 hour and 30 minutes", "in 1 hour and 30 minutes = 2026-11-05 11:30"),
        ("in an hour and a half", "in an hour and a half = 2026-11-05 11:30"),
        ("in 1.25 hours", "in 1.25 hours = 2026-11-05 11:15"),
        ("in 120 seconds", "in 120 seconds = 2026-11-05 10:02"),
        ("一个半小时后", "一个半小时后 = 2026-11-05 11:30"),
        ("1小时20分钟后", "1小时20分钟后 = 2026-11-05 11:20"),
        ("一刻钟后", "一刻钟后 = 2026-11-05 10:15"),
        ("明早八点三刻", "明早八点三刻 = 2026-11-06 08:45"),
        ("noon", "noon = 2026-11-05 12:00"),
        ("tomorrow at noon", "tomorrow at noon = 2026-11-06 12:00"),
        ("tomorrow at half past 9", "tomorrow at half past 9 = 2026-11-06 09:30"),
        ("quarter to 1 pm", "quarter to 1 pm = 2026-11-05 12:45"),
        ("quarter to 12 pm", "quarter to 12 pm = 2026-11-05 11:45"),
    ],
)
def test_future(text, expected):
    assert read(text, "future") == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "May I ask?",
        "this may fail",
        "these 2 may fail",
        "I sat in the sun",
        "port 2024",
        "version 1.2.3",
        "Spring Boot",
        "on the 3rd floor",
        "February 30",
        "2023-13-45",
        "快一点",
        "然后天就黑了",
        "以后天气会好",
        "13月",
        "看一下周围",
        "a 16:9 screen",
        "9" * 5000,
        "",
    ],
)
def test_no_date(text):
    assert read(text, "past") == read(text, "future") == []


def test_numbers():
    words = ["28", "二十八", "十", "两", "Two", "cat", ""]
    assert [read_number(word, LANGUAGE) for word in words] == [28, 28, 10, 2, 2, None, None]


def test_any_jumble_of_date_words_gives_ordered_spans():
    words = "last next May 31 0 9999 2023 8th week ago in at pm : - ,"
    words += " 上 下 周一 月 号 点 半 年 后 今晚 几 天 冬天"
    chance = random.Random(1)
    for _ in range(3000):
        text = " ".join(chance.choices(words.split(), k=6))
        for span in find_dates(text, NOW, LANGUAGE, prefer=chance.choice(["past", "future"])):
            assert 0 <= span.start < span.end <= len(text)
            assert span.first <= span.last
