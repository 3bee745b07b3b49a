"""A dream made by rule, from stock wording alone.

No rule can tell which of the user's words would hurt in a whimsical scene, so this module is given none of them.
"""

from __future__ import annotations

from agentlife.features.diary.voice import Voice


def dream(voice: Voice) -> str:
    """Return a scene, something that happens in it, and an ending. They vary with the voice's day."""
    return voice.join(voice.say(f"dream.{part}") for part in ("scenes", "events", "endings"))
