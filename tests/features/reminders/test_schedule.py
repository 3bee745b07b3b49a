from datetime import datetime, timedelta, timezone
from random import Random

import pytest

from agentlife import AgentlifeError
from agentlife.features.reminders.when import parse_reminder, parse_when
from agentlife.text.language import Language

WRITTEN = datetime(2026, 11, 3, 14, 5, tzinfo=timezone(timedelta(hours=8)))  # A Tuesday.
LANGUAGE = Language("en")

# The line, its text, and the first times that it is due.
LINES = [
    (
        "2026-11-04 09:00 — Ask why it crashes every day at 3pm",
        "Ask why it crashes every day at 3pm",
        "11-04 09:00",
    ),
    ("2026-11-04 09:00 ask why it crashes every day", "ask why it crashes every day", "11-04 09:00"),
    ("2026/11/4 9:00 Call the dentist", "Call the dentist", "11-04 09:00"),
    ("Wed 2026-11-04 09:00: Prepare Friday's talk", "Prepare Friday's talk", "11-04 09:00"),
    ("2026-11-04T01:00:00Z call", "call", "11-04 09:00"),
    ("**Nov 4, 2026 9:30 PM** - call", "call", "11-04 21:30"),
    ("25/12/2026 09:00 presents", "presents", "12-25 09:00"),
    ("Tomorrow 9am call mum", "call mum", "11-04 09:00"),
    ("Call mum tomorrow at 6pm", "Call mum tomorrow at 6pm", "11-04 18:00"),
    ("Friday call mum at 6pm", "call mum at 6pm", "11-06 18:00"),
    ("Friday pay the rent", "pay the rent", "11-06 09:00"),
    ("in 20 minutes tea", "tea", "11-03 14:25"),
    ("13:00 lunch", "lunch", "11-04 13:00"),
    ("18:00 call mum Friday", "call mum Friday", "11-06 18:00"),
    ("every\xa0day 08:30\xa0— tea", "tea", "11-04 08:30, 11-05 08:30"),
    ("Sat 10:00 market", "market", "11-07 10:00"),
    ("Wed 2026-11-18 09:00 dentist", "dentist", "11-18 09:00"),
    ("2026-11-18 (Wed) 09:00 — dentist", "dentist", "11-18 09:00"),
    ("every day 8:00 water each plant", "water each plant", "11-04 08:00, 11-05 08:00"),
    ("every Monday at 8 plan", "plan", "11-09 08:00, 11-16 08:00"),
    ("tomorrow 9am write the daily report", "write the daily report", "11-04 09:00"),
    ("明天下午3点 交报告", "交报告", "11-04 15:00"),
    ("2026年11月4日 09：00 看牙医", "看牙医", "11-04 09:00"),
    ("in a week renew it", "renew it", "11-10 09:00"),
    ("两周后 复查", "复查", "11-17 09:00"),
    ("in a month at 10:00 check-up", "check-up", "12-03 10:00"),
    ("tomorrow 9am - 10am meeting", "meeting", "11-04 09:00"),
    ("明天9:00-10:00 开会", "开会", "11-04 09:00"),
    ("明天下午2点到4点半 开会", "开会", "11-04 14:00"),
    ("周五前交报告", "周五前交报告", "11-06 09:00"),
    ("工作日 8:30 打卡", "打卡", "11-04 08:30, 11-05 08:30, 11-06 08:30, 11-09 08:30"),
    ("周一到周三早上7点 跑步", "跑步", "11-04 07:00, 11-09 07:00"),
    ("Mon-Wed 8:30 clock in", "clock in", "11-04 08:30, 11-09 08:30"),
    ("每天中午 吃药", "吃药", "11-04 12:00, 11-05 12:00"),
    ("every Friday evening at 8 film", "film", "11-06 20:00, 11-13 20:00"),
    ("每月底 对账", "对账", "11-30 09:00, 12-31 09:00"),
    ("last day of every month 18:00 invoice", "invoice", "11-30 18:00, 12-31 18:00"),
    ("every half hour blink", "blink", "11-03 14:35, 11-03 15:05"),
    ("tonight dinner at 7 with Ann", "dinner at 7 with Ann", "11-03 19:00"),
    ("tonight party at 9 Elm Street", "party at 9 Elm Street", "11-03 20:00"),
    ("tonight dinner 7:30", "dinner 7:30", "11-03 19:30"),
    ("明天早上 订15:00的票", "订15:00的票", "11-04 08:00"),
    ("every Monday morning meeting 10:00", "meeting 10:00", "11-09 10:00, 11-16 10:00"),
    ("每晚吃药 7点", "吃药 7点", "11-03 19:00, 11-04 19:00"),
    ("半小时后关火", "关火", "11-03 14:35"),
    ("every day 08:00 pills", "pills", "11-04 08:00, 11-05 08:00, 11-06 08:00"),
    ("Every day at 8 pills", "pills", "11-04 08:00, 11-05 08:00, 11-06 08:00"),
    ("Take pills daily at 9pm", "Take pills daily at 9pm", "11-03 21:00, 11-04 21:00, 11-05 21:00"),
    ("every evening at 8 walk", "walk", "11-03 20:00, 11-04 20:00, 11-05 20:00"),
    ("every other day 15:00 run", "run", "11-03 15:00, 11-05 15:00, 11-07 15:00"),
    ("every weekday 08:30 — Stand up", "Stand up", "11-04 08:30, 11-05 08:30, 11-06 08:30, 11-09 08:30"),
    ("every Mon, Wed and Fri at 7am gym", "gym", "11-04 07:00, 11-06 07:00, 11-09 07:00"),
    ("every Fri-Sun 10:00 market", "market", "11-06 10:00, 11-07 10:00, 11-08 10:00, 11-13 10:00"),
    ("Mondays 10:00 plan", "plan", "11-09 10:00, 11-16 10:00"),
    ("every other Monday 10:00 bins", "bins", "11-09 10:00, 11-23 10:00"),
    ("every 2 weeks on Friday 17:00 backup", "backup", "11-06 17:00, 11-20 17:00"),
    ("every month on the 31st pay", "pay", "11-30 09:00, 12-31 09:00, 01-31 09:00, 02-28 09:00"),
    ("every year on 5 March 8:00 birthday", "birthday", "03-05 08:00, 03-05 08:00"),
    ("every 2 hours drink water", "drink water", "11-03 16:05, 11-03 18:05"),
    ("every 45 min stretch", "stretch", "11-03 14:50, 11-03 15:35"),
    ("每天早上8点吃药", "吃药", "11-04 08:00, 11-05 08:00"),
    ("每晚10点 关灯", "关灯", "11-03 22:00, 11-04 22:00"),
    ("每个工作日 08:30 站会", "站会", "11-04 08:30, 11-05 08:30, 11-06 08:30, 11-09 08:30"),
    ("每週一三五晚上7點跑步", "跑步", "11-04 19:00, 11-06 19:00, 11-09 19:00"),
    ("每周一三点开会", "开会", "11-09 15:00, 11-16 15:00"),
    ("每周一到周三 9:00 打卡", "打卡", "11-04 09:00, 11-09 09:00, 11-10 09:00, 11-11 09:00"),
    ("每月15号 10点 还信用卡", "还信用卡", "11-15 10:00, 12-15 10:00"),
    ("每隔两小时喝水", "喝水", "11-03 16:05, 11-03 18:05"),
    ("每半小时 站起来", "站起来", "11-03 14:35, 11-03 15:05"),
]


def times(schedule, count):
    due, found = WRITTEN.replace(tzinfo=None), []
    while len(found) < count and (due := schedule.upcoming(due)):
        found.append(f"{due:%m-%d %H:%M}")
    return ", ".join(found)


@pytest.mark.parametrize(("line", "text", "due"), LINES)
def test_a_line_as_people_type_it(line, text, due):
    wish = parse_reminder(line, WRITTEN, LANGUAGE)
    count = due.count(",") + 1
    assert (wish.text, times(wish.schedule, count + (count == 1))) == (text, due)
    assert parse_when(wish.when, WRITTEN, LANGUAGE).schedule == wish.schedule


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("buy milk", "no_time"),
        ("04/11/2026 09:00 dentist", "either_way"),
        ("18:00 prepare Friday's talk", "unclear"),
        ("Dentist Sat 9am", "unclear"),
        ("11/4 9:00 dentist", "unclear"),
        ("2026-02-30 09:00 dentist", "unclear"),
        ("2026-11-04 25:00 dentist", "unclear"),
        ("every day 8:00 and 20:00 pills", "unclear"),
        ("move Monday's meeting to Friday", "unclear"),
        ("every day 8:00 until Friday — pills", "unsupported_rule"),
        ("every second Tuesday 9:00 meet", "unsupported_rule"),
        ("every minute blink", "too_often"),
        ("every 0 days nothing", "unclear"),
    ],
)
def test_what_is_unclear_is_refused_and_not_guessed(line, cause):
    with pytest.raises(AgentlifeError) as raised:
        parse_reminder(line, WRITTEN, LANGUAGE)
    assert raised.value.key == f"reminders.{cause}"


@pytest.mark.parametrize("separator", [" ", " — "])
@pytest.mark.parametrize(
    ("when", "due"),
    [
        ("in 1 hour 30 minutes", "11-03 15:35"),
        ("in an hour and a half", "11-03 15:35"),
        ("一个半小时后", "11-03 15:35"),
        ("明早八点一刻", "11-04 08:15"),
        ("tomorrow quarter past 9am", "11-04 09:15"),
        ("every day 08:00 for 2 days", "11-04 08:00, 11-05 08:00"),
    ],
)
def test_half_of_a_phrase_is_never_taken_for_the_whole(when, due, separator):
    try:
        assert times(parse_reminder(f"{when}{separator}tea", WRITTEN, LANGUAGE).schedule, 3) == due
    except AgentlifeError as error:
        assert error.key == "reminders.unclear"


def test_a_heading_gives_the_day():
    assert times(parse_reminder("09:00 call", WRITTEN, LANGUAGE, "2026-11-20").schedule, 2) == "11-20 09:00"


def test_latest_and_upcoming_are_neighbours():
    chance = Random(1)
    for line, _, _ in LINES:
        schedule = parse_reminder(line, WRITTEN, LANGUAGE).schedule
        for _ in range(20 * bool(schedule.unit)):
            now = schedule.start + timedelta(minutes=chance.randrange(2_000_000))
            assert (
                schedule.latest(now)
                <= now
                < schedule.upcoming(now)
                == schedule.upcoming(schedule.latest(now))
            )


def test_any_words_give_a_schedule_or_a_message():
    chance, words = Random(2), " ".join(line for line, _, _ in LINES).split()
    for _ in range(1500):
        try:
            wish = parse_reminder(" ".join(chance.choices(words, k=chance.randint(1, 6))), WRITTEN, LANGUAGE)
        except AgentlifeError as error:
            assert "{" not in str(error)
        else:
            assert wish.schedule.upcoming(wish.schedule.start - timedelta(minutes=1))
