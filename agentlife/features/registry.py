"""The list of features."""

from __future__ import annotations

from pkgutil import resolve_name

from agentlife.features.feature import Feature, FeatureContext

# Each step of a turn or a tick calls them in this order.
FEATURES = [
    "agentlife.features.goals.feature:GoalsFeature",  # Before mood, which saves what goals have raised.
    "agentlife.features.mood.feature:MoodFeature",
    "agentlife.features.diary.feature:DiaryFeature",
    "agentlife.features.reminders.feature:RemindersFeature",  # Before days, whose pastimes can take minutes.
    "agentlife.features.reading.feature:ReadingFeature",
    "agentlife.features.days.feature:DaysFeature",
]


def build_features(context: FeatureContext) -> list[Feature]:
    classes: list[type[Feature]] = [resolve_name(name) for name in FEATURES]
    return [feature_class(context) for feature_class in classes]
