"""What the features show: mood, goals, diary, days, reminders and reading."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from msgspec import Struct

from agentlife.store.records import Stage
from agentlife.store.state import MoodPoint as MoodPoint

GAUGES = ("mood", "closeness", "energy")
"""The fields of a `Feeling` that go from 0 to 100."""

DayPhase = Literal["awake", "quiet", "night", "closed", "offline"]
BodyState = Literal["asleep", "waking", "eating", "hungry", "sleepy", "up"]
DeliveryState = Literal["pending", "sent", "uncertain", "failed"]


class Level(Struct, frozen=True):
    """The strength of one emotion or drive, from 0 to 100."""

    name: str
    word: str
    """Its name in the user's language."""
    value: int


class Feeling(Struct, frozen=True, kw_only=True):
    mood: int
    closeness: int
    energy: int
    words: dict[str, str]
    """For each of the three gauges above, its value in a word."""
    face: str
    emotions: list[Level]
    note: str
    noted: str | None
    summary: str
    history: list[MoodPoint]


class Goal(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    done: bool
    due: str
    day: str
    project: str
    closed: str
    """The day on which it was closed or let go."""
    typed: bool


class DiaryParagraph(Struct, frozen=True, kw_only=True):
    id: str
    day: str
    text: str
    sources: list[str]
    project: str
    own: bool
    """The agent wrote it inside a conversation."""
    snapshot: bool
    """It is the line of numbers that ends an entry."""


class Stretch(Struct, frozen=True):
    start: datetime
    end: datetime

    @property
    def hours(self) -> str:
        """Such as `09:10–09:45`, or one time if both are the same."""
        return "–".join(dict.fromkeys(f"{end:%H:%M}" for end in (self.start, self.end)))


class Activity(Stretch, frozen=True):
    """One entry of a day's life line."""

    kind: str
    """`talk`, `gap`, or the name of an action."""
    text: str
    evidence: list[str]
    """The ids of the records that show it."""


class BodyNow(Struct, frozen=True, kw_only=True):
    simulated: bool = True
    state: BodyState
    text: str


class BodyTimes(Struct, frozen=True, kw_only=True):
    simulated: bool = True
    wake: str
    meals: list[str]
    sleep: str
    text: str


class Day(Struct, frozen=True, kw_only=True):
    day: str
    closed: bool
    """It is over."""
    blocks: list[Activity]
    offline: list[Stretch]
    """When nothing ran the clock on this machine."""
    body: BodyTimes | None


class Note(Struct, frozen=True):
    """One of the agent's own notes."""

    path: str
    title: str
    text: str


class ReadingNote(Struct, frozen=True, kw_only=True):
    id: str
    path: str
    date: str
    stage: Stage
    title: str
    url: str
    intent: str
    feeling: str
    summary: str
    interest: int
    importance: int


class Book(Struct, frozen=True):
    title: str
    path: str
    percent: int | None
    """How much of it has been read, if that is known."""


class Reminder(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    summary: str
    """All of it in one line, with the cause if it is not understood."""
    when: str
    next: str | None
    recurring: bool
    done: bool
    line: int


class Delivery(Struct, frozen=True, kw_only=True):
    """A reminder or a notification that was sent, or is about to be."""

    id: str
    time: str
    kind: str
    text: str
    state: DeliveryState
    channel: str
    cause: str
    outcome: str
