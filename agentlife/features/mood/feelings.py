"""Reading, describing and changing the feelings that are kept in `state.json`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta

from msgspec.structs import asdict, replace

from agentlife.errors import AgentlifeError
from agentlife.features.mood import formulas
from agentlife.features.mood.cues import cues_in
from agentlife.features.mood.formulas import MoodChange
from agentlife.features.shared.day_state import read_state_or_default
from agentlife.features.shared.raised_items import RaisedItems
from agentlife.memory.reflect.changes import Reflection
from agentlife.memory.reflect.stretches import time_of
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.results.features import GAUGES, Feeling, Level
from agentlife.store.records import Record
from agentlife.store.state import (
    BrokenState,
    Emotions,
    MoodPoint,
    State,
    note_record,
    read_state,
    update_state,
)
from agentlife.text.strings import clip

_NOTE_LENGTH = 120
_EMOTION_WORTH_NAMING = 10
_FELT_FOR = timedelta(days=30)
"""No diary is written of an older day, so its feeling no longer matters."""
_MOST_MOOD_FROM_POKES = formulas.USUAL_MOOD + 10


class Feelings:
    """The mood, emotions and drives of one space."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home

    def current(self) -> State:
        """Return the state as it is now. Raise AgentlifeError if `state.json` does not parse."""
        now = self.home.now()
        settings = self.home.settings.mood
        stored = read_state(self.store)
        state = formulas.after_time(stored, now, settings.floor)
        if settings.jitter and "mood" not in stored.typed():
            return replace(state, mood=formulas.jittered(state.mood, now, settings.jitter))
        return state

    # Showing. `doctor` reports a `state.json` that does not parse, so here it only means that nothing is shown.

    def report(self) -> Feeling | None:
        """Return how the agent feels now, or None if mood is off or `state.json` does not parse."""
        if self.home.settings.mood.enabled:
            with suppress(AgentlifeError):
                return self.describe(self.current())
        return None

    def drives(self) -> list[Level]:
        """Return the drives, the strongest first. There are none if goals are off or `state.json` does not parse."""
        if self.home.settings.goals.enabled:
            with suppress(AgentlifeError):
                return self._levels(formulas.strongest(self.current().drives, 0))
        return []

    def describe(self, state: State) -> Feeling:
        """Return a state with the words for its numbers, and without a note that has been forgotten."""
        language = self.home.language
        words = {gauge: self._word(gauge, state) for gauge in GAUGES}
        summary = language.say("mood.summary", **words)
        if felt := self._levels(formulas.strongest(state.emotions, _EMOTION_WORTH_NAMING))[:2]:
            names = language.get("mood.comma").join(emotion.word for emotion in felt)
            summary += language.say("mood.emotions", words=names)
        is_forgotten = state.note and self.view.is_forgotten(note_record(state).id)
        return Feeling(
            mood=round(state.mood),
            closeness=round(state.closeness),
            energy=round(state.energy),
            words=words,
            face=self._face(state),
            emotions=self._levels(list(asdict(state.emotions).items())),
            note="" if is_forgotten else self.home.mask(state.note).text,
            noted=state.noted.isoformat() if state.noted else None,
            summary=summary,
            history=state.history,
        )

    def at_end_of(self, day: date) -> dict[str, str]:
        """Return the face and the gauges at the end of a day, in words. It is empty if the history lacks that day."""
        say = self.home.language.say
        for point in reversed(read_state_or_default(self.store).history):
            if point.at.date() == day:
                return {"face": self._face(point)} | {
                    gauge: say(
                        "diary.snapshot.gauge",
                        word=self._word(gauge, point),
                        value=round(getattr(point, gauge)),
                    )
                    for gauge in GAUGES
                }
        return {}

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        """Return the closeness for a first block, and the tone while the mood is unusual."""
        try:
            state = self.current()
        except AgentlifeError:
            return []
        say = self.home.language.say
        lines = []
        if turn.opening and not self.home.is_at_work(turn.place):
            text = say("mood.closeness", word=self._word("closeness", state))
            lines.append(PromptLine("closeness", "now", text, "mood.why.closeness"))
        if (band := formulas.band("mood", state.mood)) in formulas.BANDS_WITH_TONE:
            # The line speaks of today, so nothing has to take it back.
            key = f"mood:{self.home.now().date()}"
            lines.append(PromptLine(key, "now", say(f"mood.tone.{band}"), "mood.why.tone"))
        return lines

    def _word(self, gauge: str, state: State | MoodPoint) -> str:
        return self.home.language.say(f"mood.words.{gauge}.{formulas.band(gauge, getattr(state, gauge))}")

    def _face(self, state: State | MoodPoint) -> str:
        return self.home.language.say(f"mood.faces.{formulas.band('mood', state.mood)}")

    def _levels(self, numbers: list[tuple[str, float]]) -> list[Level]:
        return [
            Level(name, self.home.language.say(f"mood.names.{name}"), round(value)) for name, value in numbers
        ]

    # Changing

    def on_message(self, turn: Record) -> None:
        """Move the feelings and drives by a user's message, and copy the raised items into `state.json`."""
        at = turn.at or self.home.now()
        settings = self.home.settings
        has_mood = settings.mood.enabled
        change = MoodChange.from_cues(
            cues_in(turn.text, self.home.language),
            feelings=has_mood,
            drives=settings.goals.enabled,
        )

        def update(stored: State) -> State:
            state = replace(stored, raised=RaisedItems(self.store).days(stored))
            if has_mood or change.amounts:
                state = formulas.after_time(state, at, settings.mood.floor)
            if not has_mood:
                return formulas.with_change(state, change)
            state = formulas.after_message(state, at, len(turn.text), change)
            return formulas.with_history_point(formulas.with_change(state, change), at, change)

        with suppress(BrokenState):  # `doctor` reports it.
            update_state(self.store, update)

    def on_reflection(self, reflection: Reflection) -> None:
        """Bring the mood to where the model says that a conversation left it."""
        ended, now = time_of(reflection.stretch.last), self.home.now()
        if now - ended < _FELT_FOR:
            with suppress(BrokenState):
                self._update(
                    now,
                    lambda s: formulas.after_conversation(s, ended, reflection.feeling, reflection.emotion),
                )

    def note(self, text: str, project: str) -> None:
        """Keep the agent's own note on how it feels. An empty text removes it."""
        note = clip(self.home.mask(text).text, _NOTE_LENGTH)
        noted = self.home.now().replace(microsecond=0) if note else None
        update_state(self.store, lambda state: replace(state, note=note, noted=noted, noted_in=project))

    def reset(self) -> None:
        """Put mood and emotions back to how they are at rest. Closeness and the history stay."""
        calm = {"mood": formulas.USUAL_MOOD, **asdict(Emotions())}
        self._update(self.home.now(), lambda state: state.with_numbers(calm))

    def poke(self) -> str:
        """Add a little energy and cheer, and return what the agent says. No number of pokes causes a tone line."""

        def cheer_up(state: State) -> State:
            lift = 1 if state.mood < _MOST_MOOD_FROM_POKES else 0
            return formulas.with_change(state, MoodChange({"mood": lift, "happy": 5, "energy": 5}))

        self._update(self.home.now(), cheer_up)
        lines: list[str] = self.home.language.get("mood.pokes")
        return lines[int(sum(self.current().numbers().values())) % len(lines)]

    def _update(self, at: datetime, change: Callable[[State], State]) -> None:
        """Bring the stored state up to this time, change it and write it."""
        floor = self.home.settings.mood.floor
        update_state(self.store, lambda state: change(formulas.after_time(state, at, floor)))
