"""What every run of the simulated body must keep to."""

from itertools import pairwise


def check_bounds(days, settings):
    for before, day in pairwise(days):
        assert before.bed + before.sleep == day.wake + 1440
        assert 60 * settings.least_sleep <= day.sleep <= 60 * settings.most_sleep
        assert day.wake < day.meals[0] < day.meals[-1] < day.bed <= day.wake + 60 * settings.most_awake
        for a, b in pairwise([before.meals[-1] - 1440, *day.meals]):
            assert 60 * settings.least_between_meals <= b - a <= 60 * settings.most_between_meals
