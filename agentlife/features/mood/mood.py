"""How feelings and drives follow from time and talk. `docs/inner-life.md` lists these numbers."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from agentlife.store.state import Drives, Emotions, Point, State
from agentlife.text.ids import derived_id

USUAL = 60
_LIFTED_UP_TO = 70
"""Talk alone stays below the first tone line, so that it costs no tokens."""
_SPENT_DOWN_TO = 20
_POINTS_KEPT = 60
_BANDS = {
    "mood": {0: "low", 25: "subdued", 45: "quiet", 56: "steady", 66: "good", 80: "bright"},
    "closeness": {0: "new", 15: "familiar", 35: "friends", 60: "close", 85: "dear"},
    "energy": {0: "tired", 40: "fair", 70: "rested"},
}
OFF_BASELINE = ("low", "subdued", "bright")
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


class Stir(Struct, frozen=True):
    """What the content of some talk adds to each number."""

    changes: dict[str, float] = {}

    @classmethod
    def of(cls, cues: Iterable[str]) -> Stir:
        changes: dict[str, float] = {}
        for cue in cues:
            for name, step in _EFFECTS.get(cue, {}).items():
                changes[name] = changes.get(name, 0) + step
        return cls(changes)

    def only(self, *, feelings: bool, drives: bool) -> Stir:
        wanted = {
            n: v for n, v in self.changes.items() if (drives if n in Drives.__struct_fields__ else feelings)
        }
        return Stir(wanted)

    @property
    def mood(self) -> float:
        return min(10, max(-10, self.changes.get("mood", 0)))


def band(gauge: str, value: float) -> str:
    return next(name for start, name in reversed(_BANDS[gauge].items()) if round(value) >= start)


def _hours(since: datetime | None, until: datetime) -> float:
    # By timestamp: two times in one zone subtract by the wall clock, which jumps.
    return max(0, until.timestamp() - since.timestamp()) / 3600 if since else 0


def settled(state: State, now: datetime, floor: int) -> State:
    """The state once time has passed. What a person typed has no time, and stays as typed."""
    hours = _hours(state.at, now)

    def eased(value: float, rest: float, half_life: float) -> float:
        return rest + (value - rest) * float(0.5 ** (hours / half_life))

    def resting(at: datetime) -> float:
        return max(floor, USUAL - max(0, _hours(state.talked, at) - 24) / 12)

    numbers = {name: eased(value, 0, 1.5) for name, value in asdict(state.emotions).items()}
    numbers |= {name: eased(getattr(state.drives, name), rest, 8) for name, rest in asdict(Drives()).items()}
    numbers["mood"] = resting(now) + eased(state.mood - resting(state.at or now), 0, 12)
    numbers["energy"] = state.energy + 12.5 * hours
    return replace(state.with_numbers(numbers | state.typed()), at=now.replace(microsecond=0))


def jittered(mood: float, now: datetime, points: int) -> float:
    """Seeded by the date and never stored, so it does not add up."""
    wobble = int(derived_id("jitter", now.date()), 16) % (2 * points + 1) - points
    return min(100, max(0, mood + wobble))


def talked(state: State, now: datetime, length: int, stir: Stir) -> State:
    """A settled state after one more message, whatever it said."""
    minutes = _hours(state.talked, now) * 60 if state.talked else float("inf")
    lift = 0 if stir.mood < 0 else 1 + (length >= 40) + (length >= 200)
    nearer = 0.5 if minutes <= 10 else 0.35 if minutes <= 120 else 0.2
    numbers = {
        "mood": max(state.mood, min(_LIFTED_UP_TO, state.mood + lift)),
        "closeness": state.closeness + nearer * (1 - state.closeness / 100),
        "energy": min(state.energy, max(_SPENT_DOWN_TO, state.energy - (2 if minutes <= 10 else 1))),
    }
    return replace(state.with_numbers(numbers), talked=state.at)


def stirred(state: State, stir: Stir) -> State:
    """Good news counts for less the better the mood already is."""
    now = state.numbers()
    step = stir.mood * min(1, (100 - state.mood) / (100 - USUAL)) if stir.mood > 0 else stir.mood
    return state.with_numbers({name: now[name] + by for name, by in (stir.changes | {"mood": step}).items()})


def strongest(numbers: Emotions | Drives, least: float) -> list[tuple[str, float]]:
    return sorted(((n, v) for n, v in asdict(numbers).items() if v >= least), key=lambda pair: -pair[1])


def recorded(state: State, now: datetime, stir: Stir) -> State:
    """The history keeps each day's last state, and each moment that moved mood by 3 or more."""
    emotion = next((name for name, _ in strongest(state.emotions, 1)), "") if abs(stir.mood) >= 3 else ""
    numbers = round(state.mood), round(state.closeness), round(state.energy)
    history = state.history
    if history and history[-1].at.date() == now.date() and history[-1].emotion in ("", emotion):
        history = history[:-1]
    return replace(
        state, history=[*history, Point(now.replace(microsecond=0), *numbers, emotion)][-_POINTS_KEPT:]
    )
