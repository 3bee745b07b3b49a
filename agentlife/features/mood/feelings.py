"""The agent's feelings as they are kept, shown and told to the model."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from agentlife.errors import AgentlifeError
from agentlife.features.mood import mood
from agentlife.features.mood.cues import cues_in
from agentlife.features.mood.mood import Stir
from agentlife.features.shared.raised_items import RaisedItems
from agentlife.llm.models import Models
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.results.features import GAUGES, Feeling, Level
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record
from agentlife.store.state import (
    BrokenState,
    Emotions,
    Point,
    State,
    note_record,
    read_state,
    state_problems,
    update_state,
)
from agentlife.text.strings import clip

_NOTE_LENGTH = 120
_JUDGED_AT_ONCE = 10


class _Judgement(Struct):
    mood: int
    emotions: dict[str, int] = {}


class Feelings:
    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self._models, self._raised_items = models, RaisedItems(view.store)
        self._unjudged = JsonFile(self.store.local / "unjudged.json", list[str])

    def now(self) -> State:
        """Raises AgentlifeError if `state.json` does not parse."""
        stored, now, settings = read_state(self.store), self.home.now(), self.home.settings.mood
        state = mood.settled(stored, now, settings.floor)
        if settings.jitter and "mood" not in stored.typed():
            return replace(state, mood=mood.jittered(state.mood, now, settings.jitter))
        return state

    def _update(self, at: datetime, change: Callable[[State], State]) -> None:
        floor = self.home.settings.mood.floor
        update_state(self.store, lambda state: change(mood.settled(state, at, floor)))

    # Showing

    def _word(self, gauge: str, state: State | Point) -> str:
        return self.home.language.say(f"mood.words.{gauge}.{mood.band(gauge, getattr(state, gauge))}")

    def _face(self, state: State | Point) -> str:
        return self.home.language.say(f"mood.faces.{mood.band('mood', state.mood)}")

    def _named(self, numbers: list[tuple[str, float]]) -> list[Level]:
        say = self.home.language.say
        return [Level(name, say(f"mood.names.{name}"), round(v)) for name, v in numbers]

    def report(self) -> Feeling | None:
        """Return how the agent feels now. None if mood is off, or `state.json` does not parse."""
        if not self.home.settings.mood.enabled or state_problems(self.store):
            return None
        state, language = self.now(), self.home.language
        words = {gauge: self._word(gauge, state) for gauge in GAUGES}
        felt = [emotion.word for emotion in self._named(mood.strongest(state.emotions, 10))[:2]]
        summary = language.say("mood.summary", **words)
        summary += language.say("mood.emotions", words=language.get("mood.comma").join(felt)) if felt else ""
        is_forgotten = state.note and self.view.is_dead(note_record(state).id)
        return Feeling(
            mood=round(state.mood),
            closeness=round(state.closeness),
            energy=round(state.energy),
            words=words,
            face=self._face(state),
            emotions=self._named(list(asdict(state.emotions).items())),
            note="" if is_forgotten else self.home.mask(state.note).text,
            noted=state.noted.isoformat() if state.noted else None,
            summary=summary,
            history=state.history,
        )

    def at_end_of(self, day: date) -> dict[str, str]:
        """Its face and gauges in words. Empty if the history has no point on that day."""
        say = self.home.language.say
        with suppress(AgentlifeError):  # `doctor` reports it.
            for point in reversed(read_state(self.store).history):
                if point.at.date() == day:
                    return {"face": self._face(point)} | {
                        g: say(
                            "diary.snapshot.gauge", word=self._word(g, point), value=round(getattr(point, g))
                        )
                        for g in GAUGES
                    }
        return {}

    def drives(self) -> list[Level]:
        """Return the drives, the strongest first. There are none if goals are off or `state.json` does not parse."""
        if not self.home.settings.goals.enabled or state_problems(self.store):
            return []
        return self._named(mood.strongest(self.now().drives, 0))

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        try:
            state = self.now()
        except AgentlifeError:
            return []  # `doctor` reports it.
        say, lines = self.home.language.say, []
        if turn.opening:
            text = say("mood.closeness", word=self._word("closeness", state))
            lines.append(PromptLine("closeness", "now", text, "mood.why.closeness"))
        if (band := mood.band("mood", state.mood)) in mood.OFF_BASELINE:
            # The line speaks of today, so nothing has to take it back.
            lines.append(
                PromptLine(f"mood:{self.home.now().date()}", "now", say(f"mood.tone.{band}"), "mood.why.tone")
            )
        return lines

    # Changing

    def hear(self, turn: Record) -> None:
        at, settings = turn.at or self.home.now(), self.home.settings
        feels, for_model = settings.mood.enabled, self._models.is_set_for("mood") and self._models.source
        stir = Stir.of(cues_in(turn.text, self.home.language))
        stir = stir.only(feelings=feels and not for_model, drives=settings.goals.enabled)
        if feels and for_model:
            self._unjudged.write([*self._unjudged.read(), turn.id][-_JUDGED_AT_ONCE:])

        def change(stored: State) -> State:
            state = replace(stored, raised=self._raised_items.days(stored))
            if feels or stir.changes:
                state = mood.settled(state, at, settings.mood.floor)
            if not feels:
                return mood.stirred(state, stir)
            return mood.recorded(mood.stirred(mood.talked(state, at, len(turn.text), stir), stir), at, stir)

        with suppress(BrokenState):  # `doctor` reports it.
            update_state(self.store, change)

    def judge(self) -> None:
        """Let the model say how the latest messages felt. If it cannot, the word lists do."""
        if not (waiting := self._unjudged.read()):
            return
        self._unjudged.write([])
        language = self.home.language
        turns = self.view.current(filter(None, map(self.view.get, waiting)))
        if not turns:
            return
        said = "\n".join(f"- {clip(turn.text, 300)}" for turn in turns)
        judged = self._models.ask_for("mood", language.say("mood.judge"), said, _Judgement, max_tokens=120)
        if judged:
            known = {
                n: min(30, max(0, v)) for n, v in judged.emotions.items() if n in Emotions.__struct_fields__
            }
            stir = Stir({"mood": judged.mood, **known})
        else:
            stir = Stir.of(cue for turn in turns for cue in cues_in(turn.text, language))
        if any((stir := stir.only(feelings=True, drives=False)).changes.values()):
            now = self.home.now()
            self._update(now, lambda state: mood.recorded(mood.stirred(state, stir), now, stir))

    def note(self, text: str, project: str) -> None:
        note, now = clip(self.home.mask(text).text, _NOTE_LENGTH), self.home.now().replace(microsecond=0)
        update_state(
            self.store, lambda state: replace(state, note=note, noted=now if note else None, noted_in=project)
        )

    def reset(self) -> None:
        """Mood and emotions as they are at rest. Closeness and the history stay."""
        calm = {"mood": mood.USUAL, **asdict(Emotions())}
        self._update(self.home.now(), lambda state: state.with_numbers(calm))

    def poke(self) -> str:
        """A little energy and cheer. However often, it never reaches a tone line."""

        def change(state: State) -> State:
            cheer = {"mood": float(state.mood < mood.USUAL + 10), "happy": 5, "energy": 5}
            return mood.stirred(state, Stir(cheer))

        self._update(self.home.now(), change)
        lines: list[str] = self.home.language.get("mood.pokes")
        return lines[int(sum(self.now().numbers().values())) % len(lines)]
