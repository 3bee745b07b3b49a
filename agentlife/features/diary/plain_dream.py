"""A dream made by rule, from stock wording alone.

No rule can tell which of the user's words would hurt in a whimsical scene, so this module is given none of them.
"""

from __future__ import annotations

from agentlife.features.diary.templates import DiaryTemplates


def plain_dream(templates: DiaryTemplates) -> str:
    """Return a scene, something that happens in it, and an ending. They vary with the day."""
    return templates.join(templates.say(f"dream.{part}") for part in ("scenes", "events", "endings"))
