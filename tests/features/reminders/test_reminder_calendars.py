"""Reminders in other time zones, by the lunar calendar and on working days. The clock starts on Tuesday
2026-11-03 at 14:05, UTC+8."""

import json
import re
from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo, available_timezones

import pytest

from agentlife import AgentlifeError

ON = {"reminders": {"enabled": True}, "notify": {"desktop": False}}

# The words for the time, the text, and when it is next due by the user's clock.
TIMED = [
    ("Friday 4pm CET", "call the printer", "2026-11-06 23:00"),
    ("后天伦敦时间下午两点", "面试", "2026-11-05 22:00"),
    ("Friday 4pm (pst)", "call", "2026-11-07 08:00"),
    ("2027-07-01 09:00 EST", "call", "2027-07-01 21:00"),
    ("Friday 16:00 GMT-5", "call", "2026-11-07 05:00"),
    ("Friday 16:00+05:30", "call", "2026-11-06 18:30"),
    ("2026-11-06T16:00 America/New_York", "call", "2026-11-07 05:00"),
    ("tomorrow 9am US Eastern Standard Time", "standup", "2026-11-04 22:00"),
    ("tomorrow 9am in Nepal time", "standup", "2026-11-04 11:15"),
    ("tomorrow 9am my time", "call", "2026-11-04 09:00"),
    ("Friday 9am E.T.", "call", "2026-11-06 22:00"),
    ("Friday 5pm Toronto's time", "call", "2026-11-07 06:00"),
    ("tomorrow 3:00 UTC", "switch", "2026-11-04 11:00"),
    ("9:00-10:00 CET", "call", "2026-11-03 16:00"),
    ("every day at 8 PT", "standup", "2026-11-04 00:00"),
    ("每周一日本时间9点", "例会", "2026-11-09 08:00"),
    ("明天下午3点（美国纽约时间）", "开会", "2026-11-05 04:00"),
    ("東京時間明天下午3點", "開會", "2026-11-04 14:00"),
    ("东九区明天9点", "开会", "2026-11-04 08:00"),
    ("农历腊月初八", "煮粥", "2027-01-15 09:00"),
    ("每年农历腊月初八", "煮粥", "2027-01-15 09:00"),
    ("农历每年八月十五 晚上8点", "赏月", "2027-09-15 20:00"),
    ("農曆臘月廿三", "祭灶", "2027-01-30 09:00"),
    ("8月15日（农历）", "生日", "2027-09-15 09:00"),
    ("lunar 8/15 8pm", "mooncakes", "2027-09-15 20:00"),
    ("2028年闰五月初五", "生日", "2028-06-27 09:00"),
    ("明年正月初一", "拜年", "2027-02-06 09:00"),
    ("大年三十晚上", "守岁", "2027-02-05 20:00"),
    ("Chinese New Year's Eve 8pm", "call", "2027-02-05 20:00"),
    ("每逢初一十五", "吃素", "2026-11-09 09:00"),
    ("农历每月15号", "上香", "2026-11-23 09:00"),
    ("每个农历月三十", "结账", "2026-11-08 09:00"),
    ("明天下午3点 伦敦时间", "一起开会", "2026-11-04 23:00"),
    ("明天下午3点 东京时间", "30分钟电话", "2026-11-04 14:00"),
    ("明天下午3点", "二面", "2026-11-04 15:00"),
    ("明天下午3点", "半小时会议", "2026-11-04 15:00"),
    ("明天下午 3 点 30", "开会", "2026-11-04 15:30"),
    ("tomorrow 4pm CET", "30 min call", "2026-11-04 23:00"),
    ("tomorrow 9am PT", "standup", "2026-11-05 01:00"),
    ("tomorrow 9am (CAT)", "call", "2026-11-04 15:00"),
    ("每月最后一个工作日", "报销", "2026-11-30 09:00"),
    ("每月第一个工作日", "交报表", "2026-12-01 09:00"),
    ("每周最后一个工作日 17:00", "写周报", "2026-11-06 17:00"),
    ("every month last working day", "invoice", "2026-11-30 09:00"),
]


@pytest.fixture
def typed(start, write):
    """Type one line into the file, and return how it is shown."""

    def shown(line, **settings):
        agent = start(ON | settings)
        write("reminders.md", f"- {line}\n")
        return agent.reminders.list()[0]

    return shown


@pytest.fixture
def firings(start, write, clock):
    """Return the times at which a typed line fires, with a tick every day."""

    def run(line, first, days, **settings):
        clock.now = datetime.fromisoformat(f"{first}T00:00+08:00")
        woken = []
        agent = start(ON | settings, wake=lambda _, text: not woken.append(text))
        agent.observe("Hello", "Hi", session="chat")
        write("reminders.md", f"- {line}\n")
        for _ in range(days + 1):
            agent.tick()
            clock.advance(days=1)
        return [re.search(r"\d{4}-(\S+ \d\d:\d\d)", text)[1] for text in woken]

    return run


@pytest.mark.parametrize(("when", "text", "due"), TIMED)
def test_the_file_and_the_tool_agree(typed, start, write, call, when, text, due):
    shown = typed(f"{when} {text}")
    assert shown.next == f"{due.replace(' ', 'T')}:00" and shown.text.startswith(text)
    write("reminders.md", "")
    assert due in call(start(), "schedule", action="create", when=when, text=text)


@pytest.mark.parametrize(
    "text",
    [
        "lunch time",
        "Tummy time",
        "log time in Jira",
        "call EST team",
        "CT scan",
        "eat",
        "prepare the 4pm CET call",
        "convert logs to UTC",
        "submit time sheet",
        "ask about her time off",
        "写工作日志",
        "— set the clock to London time",
        "上班时间到了",
        "提交请款时间表",
        "做CT",
        "PPT 定稿",
        "买中秋月饼",
        "初三家长会",
        "问妈妈农历八月十五回不回家",
        "CET6 报名",
        "CET-6 报名",
        "PT with Sarah",
        "CAT scan",
        "ICT lesson",
        "AST refactor",
        "+1 the PR",
        "美东出差订票",
        "Submit time sheet",
        "Request time off",
        "Record time in Jira",
        "确认去上海时间",
        "Paris flight",
        "(Shanghai) call",
    ],
)
def test_ordinary_words_stay_text(typed, text):
    shown = typed(f"tomorrow 9am {text}")
    assert (shown.next, shown.text) == ("2026-11-04T09:00:00", text.removeprefix("— "))


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("Friday 4pm CST", "“CST” can mean several"),
        ("美国时间明天9点", "“美国时间” can mean several"),
        ("Friday 4pm Springfield time", "“Springfield time” is not a known"),
        ("Call Bob tomorrow 4pm Springfield time", "“Springfield time” is not a known"),
        ("Friday 4pm narnia time", "“narnia time” is not a known"),
        ("明天海德堡时间9点", "“海德堡时间” is not a known"),
        ("Friday 16:00 Europe/Munich", "“Europe/Munich” is not a known"),
        ("Friday 16:00 UTC+25", "“UTC+25” is not a known"),
        ("闰六月初一", "no leap month 6"),
        ("lunar March 3", "unclear"),
        ("小年 18:00", "unclear"),
        ("中秋节前一天", "unclear"),
        ("每月第三个工作日", "unclear"),
        ("下周最后一个工作日", "unclear"),
        ("every month first Monday", "unclear"),
        ("every day 8:00 CET for 2 days", "unclear"),
    ],
)
def test_a_refusal_names_its_cause(typed, start, call, when, cause):
    shown = typed(f"{when} call")
    assert shown.next is None and cause in shown.summary
    with pytest.raises(AgentlifeError, match=re.escape(cause)):
        call(start(), "schedule", action="create", when=when, text="call")


@pytest.mark.parametrize(
    "line", ["明天伦敦下午两点 面试", "明天下午两点（伦敦） 面试", "tomorrow 10am (London) call Bob"]
)
def test_a_city_amid_the_time_is_asked_about(typed, line):
    shown = typed(line)
    assert shown.next is None and re.search("write `(伦敦|London) time`", shown.summary)


def test_chinese_text_keeps_its_start(typed):
    assert typed("明天9点 PT 训练").summary == "2026-11-04 09:00: PT 训练"
    assert typed("明天9点一起开会").summary == "2026-11-04 09:00: 一起开会"
    assert typed("明天9点 30开会").next is None


def test_an_unknown_country_is_named_before_any_tick(typed, cli):
    assert "No holidays are known for XX" in typed("工作日 7:50 叫我", holidays="XX").summary
    assert cli("doctor").stdout.count("No holidays are known for XX") == 1


def test_the_command_line_shows_the_users_own_time(typed, cli):
    typed("4pm CET call the printer on Friday")
    assert "16:00 Europe/Berlin, next 2026-11-06 23:00 your time" in cli("days", "--reminders").stdout
    assert json.loads(cli("days", "--reminders", "--json").stdout)[0]["next"] == "2026-11-06T23:00:00"


def test_a_repeating_one_follows_its_zone_into_summer_time(firings):
    assert firings("every day 9:00 London time call", "2027-03-27", 2) == ["03-27 17:00", "03-28 16:00"]


def test_it_fires_once_when_the_user_changes_zone(start, call, clock):
    agent = start(ON)
    call(agent, "schedule", action="create", when="every day 9:00 CET", text="Call")
    clock.advance(hours=2)
    agent.tick()
    clock.now = clock.now.astimezone(ZoneInfo("America/New_York"))
    agent.tick()
    assert len(agent.reminders.deliveries()) == 1


def test_a_monthly_lunar_one_fires_in_a_leap_month_too(firings):
    assert firings("每月初一 上香", "2028-05-20", 65) == ["05-24 09:00", "06-23 09:00", "07-22 09:00"]


@pytest.mark.parametrize(
    ("line", "region", "first", "days"),
    [
        ("工作日 7:50 叫我", "CN", "2026-09-28", "28 29 30 08 09 10"),
        ("工作日 7:50 叫我", "China", "2026-09-28", "28 29 30 08 09 10"),
        ("工作日 7:50 叫我", "中国", "2026-09-28", "28 29 30 08 09 10"),
        ("每月第一个工作日 交报表", "CN", "2026-09-28", "08"),
        ("每周最后一个工作日 写周报", "CN", "2026-09-28", "30 10"),
        ("周一到周五 7:50 叫我", "CN", "2026-09-28", "28 29 30 01 02 05 06 07 08 09"),
        ("工作日 7:50 叫我", "", "2026-09-28", "28 29 30 01 02 05 06 07 08 09"),
        ("every business day 7:50 wake me", "US", "2026-11-23", "23 24 25 27 30 01 02 03 04"),
        ("every working day 7:50 wake me", "HK", "2026-11-23", "23 24 25 26 27 30 01 02 03 04"),
    ],
)
def test_working_days_follow_the_countrys_calendar(firings, line, region, first, days):
    assert [time[3:5] for time in firings(line, first, 14, holidays=region)] == days.split()


def test_it_says_what_it_does_not_know_of_working_days(start, call, clock):
    agent = start(ON)
    assert "set life.holidays" in call(agent, "schedule", action="create", when="工作日 7:50", text="叫我")
    agent.set("life.holidays", "CN")
    assert call(agent, "schedule", action="list").endswith("叫我") and not agent.problems()
    clock.now = clock.now.replace(year=2060)
    assert "2060 are not known yet" in call(agent, "schedule", action="list")
    assert [problem.key for problem in agent.problems()] == ["reminders.no_make_up_days"]


@pytest.mark.parametrize("box", ["[\xa0] ", "[\u3000]\u3000", "[\u202f]\xa0", "[  ] ", "［ ］", "【 】 "])
def test_any_space_or_bracket_makes_a_box(typed, box):
    assert typed(f"{box}tomorrow 9am tea").summary == "2026-11-04 09:00: tea"
    assert typed(f"{box[0]}x{box[2:]}tomorrow 9am tea").done


def test_one_that_fired_while_its_box_counted_as_text_does_not_fire_again(start, write):
    agent, line = start(ON), "[\xa0] 2026-11-03 14:00 — Tea"
    write("reminders.md", f"- {line}\n")
    # What release 0.2.0 logged for this line.
    write(
        "log/2026-11-03.md",
        "# 2026-11-03\n\n"
        "- 14:05 scheduled: Set. <!-- t:6bc07e8291a0 2026-11-03T14:05:00+08:00 kind:action"
        " key:2a2ba7079a9a written:2026-11-03T14:05:00+08:00 from:2a2ba7079a9a -->\n"
        "- 14:05 reminder: Tea <!-- t:55c7370bd058 2026-11-03T14:05:00+08:00 kind:action from:2a2ba7079a9a -->\n",
    )
    agent.tick()
    assert agent.reminders.deliveries() == [] and agent.reminders.list()[0].done


def test_a_lunar_date_that_fired_as_a_solar_one_is_not_made_up_for(start, write, clock):
    agent, line = start(ON), "农历11月5日 交租"
    write("reminders.md", f"- {line}\n")
    agent.tick()
    clock.advance(days=2)
    # What a release that took it for a solar date logged.
    write(
        "log/2026-11-05.md",
        "# 2026-11-05\n\n"
        "- 14:05 reminder: 交租 <!-- t:185d3a448b0f 2026-11-05T14:05:00+08:00 kind:action from:fcf05ff1c20e -->\n",
    )
    clock.advance(days=60)
    agent.tick()
    assert agent.reminders.deliveries() == []


def test_any_mix_of_these_words_gives_a_time_or_a_message(start, write):
    chance = Random(4)
    words = [word for when, text, _ in TIMED for word in (*when.split(), when[:2], when[2:], text)]
    lines = (
        chance.choice(["", " "]).join(chance.choices(words, k=chance.randint(1, 5))) for _ in range(1500)
    )
    agent = start(ON | {"holidays": "CN"})
    write("reminders.md", "".join(f"- {line}\n" for line in lines))
    shown = agent.reminders.list()
    assert not any("{" in reminder.summary for reminder in shown)
    assert sum(bool(reminder.next) for reminder in shown) > 300


def test_any_zone_is_converted_as_the_zone_database_has_it(start, write, clock):
    chance, names = Random(5), sorted(name for name in available_timezones() if "/" in name)
    times = [
        datetime(2027, 1, 1, 5, tzinfo=ZoneInfo(name))
        + timedelta(chance.randrange(365), hours=chance.randrange(18))
        for name in names
    ]
    agent = start(ON)
    write("reminders.md", "".join(f"- {time:%Y-%m-%d %H:%M} {time.tzinfo} call\n" for time in times))
    expected = [f"{time.astimezone(clock.now.tzinfo):%Y-%m-%dT%H:%M:%S}" for time in times]
    assert [reminder.next for reminder in agent.reminders.list()] == expected


def test_a_label_before_the_time_is_no_zone_and_a_second_time_is_no_minute(typed):
    assert typed("答辩时间 周五下午3点 带电脑").next == "2026-11-06T15:00:00"
    assert typed("晚上8点 9:00的会准备材料").next is None
