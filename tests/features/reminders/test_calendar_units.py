"""The parser of times and the rules of repetition, against other calendars."""

from calendar import monthrange
from datetime import date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo, available_timezones

import holidays

from agentlife import AgentlifeError
from agentlife.features.reminders.schedule import Schedule
from agentlife.features.reminders.when import parse_when
from agentlife.text.language import Language


def test_every_abbreviation_of_the_zone_database_is_converted_or_called_ambiguous():
    offsets = {}
    for name in available_timezones():
        for month in (1, 7):
            moment = datetime(2026, month, 15, 9, tzinfo=ZoneInfo(name))
            offsets.setdefault(moment.tzname(), set()).add((moment.date(), moment.utcoffset()))
    for name in filter(str.isalpha, offsets):
        try:
            zone = parse_when(f"9:00 {name}", moment, Language("en")).schedule.zone
        except AgentlifeError as error:
            assert error.key == "reminders.ambiguous_zone", name
        else:
            assert any(zone.utcoffset(datetime(*day.timetuple()[:3])) == o for day, o in offsets[name]), name


def test_lunar_festivals_agree_with_a_second_calendar():
    written = datetime.fromisoformat("2026-01-01T00:00+08:00")
    official = holidays.country_holidays("CN", years=range(2026, 2050), language="en_US", observed=False)
    for words, name in (
        ("端午节", "Dragon Boat"),
        ("八月十五", "Mid-Autumn"),
        ("除夕", "Chinese New Year's Eve"),
    ):
        schedule = parse_when(f"每年{words}", written, Language("zh")).schedule
        days = sorted(official.get_named(name))
        assert len(days) == 24
        assert [schedule.upcoming(datetime(day.year, 1, 1)).date() for day in days] == days


def test_any_rule_falls_on_the_days_that_counting_gives():
    def falls_on(rule, day):
        first = rule.start.date()
        months = (day.year - first.year) * 12 + day.month - first.month
        is_its_day = day.day == min(rule.day_of_month or first.day, monthrange(day.year, day.month)[1])
        weeks = ((day - first).days + first.weekday()) // 7
        return {
            "day": (day - first).days % rule.step == 0,
            "week": weeks % rule.step == 0 and day.weekday() in (rule.weekdays or {first.weekday()}),
            "month": months % rule.step == 0 and is_its_day,
            "year": months % (12 * rule.step) == 0 and is_its_day,
        }[rule.unit]

    chance = Random(3)
    for _ in range(300):
        unit = chance.choice(["day", "week", "month", "year"])
        first = chance.choice(
            [date(2028, 2, 29), date(2027, 1, 31), date(2026, 1, 1) + timedelta(chance.randrange(999))]
        )
        weekdays = frozenset(chance.sample(range(7), chance.randrange(4) * (unit == "week")))
        day = chance.choice([0, 1, 15, 30, 31]) * (unit == "month")
        rule = Schedule(datetime(*first.timetuple()[:3], 9), unit, chance.randint(1, 3), weekdays, day)
        now = rule.start + timedelta(hours=chance.randrange(chance.choice([500, 90_000])))
        around = (rule.start + timedelta((now - rule.start).days + n) for n in range(-1100, 1100))
        times = [due for due in around if due >= rule.start and falls_on(rule, due.date())]
        assert rule.latest(now) == max((due for due in times if due <= now), default=None)
        assert rule.upcoming(now) == min(due for due in times if due > now)
