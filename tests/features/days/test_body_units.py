"""The simulated body's days, as a function of its settings."""

from datetime import date, timedelta
from itertools import pairwise, product
from statistics import pstdev

from support.body import check_bounds

from agentlife.features.days.body import caught_up
from agentlife.settings.life import BodySettings


def test_the_body_keeps_its_bounds_under_any_settings_and_settles():
    first, early, late = date(2026, 1, 1), [], []
    for seed, chosen in enumerate(product((4, 6, 8), (9, 10), (16, 20), (2, 4, 4.5), (11, 16))):
        settings = BodySettings(
            seed=seed, **dict(zip(BodySettings.__struct_fields__[2:], chosen, strict=True))
        )
        morning = (480, 0, 1380)[seed % 3]
        days = caught_up(caught_up([], first, settings, morning), first + timedelta(365), settings, morning)
        check_bounds(days, settings)
        early += [b.wake - a.wake for a, b in pairwise(days[:7])]
        late += [b.wake - a.wake for a, b in pairwise(days[-7:])]
    assert pstdev(late) < pstdev(early) * 0.7
