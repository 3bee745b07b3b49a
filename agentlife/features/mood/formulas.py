"""How feelings and drives follow from time and talk. `docs/inner-life.md` lists these numbers."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from agentlife.store.state import Drives, Emotions, MoodPoint, State
from agentlife.text.ids import derived_id

USUAL_MOOD = 60
_MOST_MOOD_FROM_TALK = 70
"""Talk alone stays below the first tone line, so that it costs no tokens."""
_LEAST_ENERGY_FROM_TALK = 20
_POINTS_KEPT = 60
_NOTABLE_STEP = 3
_EMOTION_HALF_LIFE, _DRIVE_HALF_LIFE, _MOOD_HALF_LIFE = 1.5, 8, 12
"""In hours."""
_ENERGY_AN_HOUR = 12.5
_MOOD_PER_BAD_FEELING, _MOOD_PER_GOOD_FEELING, _EMOTION_PER_FEELING = 10, 7, 15
_BANDS = {
    "mood": {0: "low", 25: "subdued", 45: "quiet", 56: "steady", 66: "good", 80: "bright"},
    "closeness": {0: "new", 15: "familiar", 35: "friends", 60: "close", 85: "dear"},
    "energy": {0: "tired", 40: "fair", 70: "rested"},
}
BANDS_WITH_TONE = ("low", "subdued", "bright")
_EFFECTS: dict[str, dict[str, float]] = {
    "joy": {"mood": 4, "happy": 20, "sharing": 5},
    "affection": {"mood": 4, "sweet": 25, "sharing": 5},
    "thanks": {"happy": 10},
    "relief": {"calm": 20},
    "worry": {"mood": -3, "worry": 20, "care": 5},
    "sorrow": {"mood": -6, "heartache": 25, "care": 10},
    "insult": {"mood": -10, "sad": 30},
    "rival": {"jealous": 10},
    "wrong": {"angry": 20, "care": 5},
    "tedium": {"bored": 15, "curiosity": 5},
    "surprise": {"surprised": 25, "curiosity": 5},
    "question": {"understanding": 2},
    "puzzle": {"understanding": 5},
    "novelty": {"curiosity": 5},
}


class MoodChange(Struct, frozen=True):
    """What the content of some talk adds to each number of the state, by that number's name."""

    amounts: dict[str, float]

    @classmethod
    def from_cues(cls, cues: Iterable[str], *, feelings: bool, drives: bool) -> MoodChange:
        """Add up the effects of these cues on the feelings, on the drives, or on both."""
        amounts: dict[str, float] = {}
        for cue in cues:
            for name, step in _EFFECTS.get(cue, {}).items():
                if drives if name in Drives.__struct_fields__ else feelings:
                    amounts[name] = amounts.get(name, 0) + step
        return cls(amounts)

    @property
    def mood(self) -> float:
        """What it adds to the mood, at most 10 either way."""
        return min(10, max(-10, self.amounts.get("mood", 0)))


def band(gauge: str, value: float) -> str:
    """Return the name of the range that a gauge's value lies in, such as `steady`."""
    return next(name for start, name in reversed(_BANDS[gauge].items()) if round(value) >= start)


def _hours(since: datetime | None, until: datetime) -> float:
    # By timestamp: two times in one zone subtract by the wall clock, which jumps.
    return max(0, until.timestamp() - since.timestamp()) / 3600 if since else 0


def after_time(state: State, now: datetime, floor: int) -> State:
    """Return the state as it is once the time until now has passed. A number that a person typed stays as typed."""
    hours = _hours(state.at, now)

    def eased(value: float, rest: float, half_life: float) -> float:
        """Return the value after it has moved towards `rest` for those hours."""
        return rest + (value - rest) * float(0.5 ** (hours / half_life))

    def resting(at: datetime) -> float:
        """Return the mood at rest. After a day without talk it sinks by a point every 12 hours."""
        return max(floor, USUAL_MOOD - max(0, _hours(state.talked, at) - 24) / 12)

    numbers = {name: eased(value, 0, _EMOTION_HALF_LIFE) for name, value in asdict(state.emotions).items()}
    numbers |= {
        name: eased(getattr(state.drives, name), rest, _DRIVE_HALF_LIFE)
        for name, rest in asdict(Drives()).items()
    }
    numbers["mood"] = resting(now) + eased(state.mood - resting(state.at or now), 0, _MOOD_HALF_LIFE)
    numbers["energy"] = state.energy + _ENERGY_AN_HOUR * hours
    return replace(state.with_numbers(numbers | state.typed()), at=now.replace(microsecond=0))


def jittered(mood: float, now: datetime, points: int) -> float:
    """Return the mood, moved by up to this many points.

    The date decides, and it is never stored, so it does not add up.
    """
    wobble = int(derived_id("jitter", now.date()), 16) % (2 * points + 1) - points
    return min(100, max(0, mood + wobble))


def after_message(state: State, now: datetime, length: int, change: MoodChange) -> State:
    """Return the state after one more message of this length, whatever it said. Apply `after_time` first."""
    minutes = _hours(state.talked, now) * 60 if state.talked else float("inf")
    # A longer message lifts the mood more. One that follows soon brings more closeness, and costs more energy.
    lift = 0 if change.mood < 0 else 3 if length >= 200 else 2 if length >= 40 else 1
    nearer = 0.5 if minutes <= 10 else 0.35 if minutes <= 120 else 0.2
    numbers = {
        "mood": max(state.mood, min(_MOST_MOOD_FROM_TALK, state.mood + lift)),
        "closeness": state.closeness + nearer * (1 - state.closeness / 100),
        "energy": min(state.energy, max(_LEAST_ENERGY_FROM_TALK, state.energy - (2 if minutes <= 10 else 1))),
    }
    return replace(state.with_numbers(numbers), talked=state.at)


def with_change(state: State, change: MoodChange) -> State:
    """Return the state with the change added. Good news counts for less the better the mood already is."""
    step = change.mood
    if step > 0:
        step *= min(1, (100 - state.mood) / (100 - USUAL_MOOD))
    numbers = state.numbers()
    amounts = change.amounts | {"mood": step}
    return state.with_numbers({name: numbers[name] + amount for name, amount in amounts.items()})


def after_conversation(state: State, ended: datetime, feeling: int, emotion: str) -> State:
    """Return the state moved at least as far as a conversation's feeling, from -3 to 3, would have moved it.

    It is a level and not a step, so what the word lists caught at the time is not counted twice. The history since
    that conversation moves too, as the model may read it a day late.
    """

    def felt(mood: float, at: datetime) -> float:
        points = feeling * (_MOOD_PER_BAD_FEELING if feeling < 0 else _MOOD_PER_GOOD_FEELING)
        left = points * float(0.5 ** (_hours(ended, at) / _MOOD_HALF_LIFE))
        if at < ended or abs(left) < 1:
            return mood
        return min(mood, USUAL_MOOD + left) if feeling < 0 else max(mood, USUAL_MOOD + left)

    now = state.at or ended
    numbers = {"mood": felt(state.mood, now)}
    if emotion in Emotions.__struct_fields__:
        level = abs(feeling) * _EMOTION_PER_FEELING * 0.5 ** (_hours(ended, now) / _EMOTION_HALF_LIFE)
        numbers[emotion] = max(getattr(state.emotions, emotion), level)
    history = [replace(point, mood=round(felt(point.mood, point.at))) for point in state.history]
    return replace(state.with_numbers(numbers), history=history)


def strongest(numbers: Emotions | Drives, least: float) -> list[tuple[str, float]]:
    """Return the names and values that reach `least`, the strongest first."""
    return sorted(((n, v) for n, v in asdict(numbers).items() if v >= least), key=lambda pair: -pair[1])


def with_history_point(state: State, now: datetime, change: MoodChange) -> State:
    """Return the state with a point for now in its history.

    The history keeps each day's last point, and each one at which the mood moved notably.
    """
    felt = strongest(state.emotions, 1) if abs(change.mood) >= _NOTABLE_STEP else []
    point = MoodPoint(
        at=now.replace(microsecond=0),
        mood=round(state.mood),
        closeness=round(state.closeness),
        energy=round(state.energy),
        emotion=felt[0][0] if felt else "",
    )
    history = state.history
    if history and history[-1].at.date() == now.date() and history[-1].emotion in ("", point.emotion):
        history = history[:-1]
    return replace(state, history=[*history, point][-_POINTS_KEPT:])
