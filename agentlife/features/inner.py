"""The inner life: mood, things on its mind, diary and dreams. What it gives other rooms is ready for JSON."""

from __future__ import annotations

from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from agentlife.errors import AgentlifeError, Problem
from agentlife.features.diary.files import DiaryFiles
from agentlife.features.diary.own_words import OwnWords
from agentlife.features.goals.goals import Goals
from agentlife.features.mood.feelings import Feelings
from agentlife.features.shared.raised_items import Ledger
from agentlife.llm.models import Models
from agentlife.memory.forget.echoes import Echoes
from agentlife.memory.room import Caller, Moment, Offer, Room, Tool
from agentlife.memory.view import Library
from agentlife.store.records import Exchange
from agentlife.store.state import Drives, state_problems

if TYPE_CHECKING:
    from agentlife.features.diary.diary import Diary
    from agentlife.features.goals.growth import Growth

_NAMED_DRIVE = 55
_LISTED_GOALS = 20


class HowIFeel(Struct):
    """Your mood now."""


class Feel(Struct):
    """Note how you feel."""

    note: str


class FeelOrWrite(Struct):
    """Note how you feel, or add to your diary."""

    note: str
    diary: Literal["public", "private"] | None = None


class Goal(Struct):
    """Things to follow up."""

    action: Literal["add", "done", "list"]
    text: str = ""


class Inner(Room):
    def __init__(self, library: Library, models: Models) -> None:
        self.library, self.home, self._models = library, library.home, models
        ledger = Ledger(library.store)
        self._feelings = Feelings(library, models, ledger)
        self._goals = Goals(library, ledger)
        self._files = DiaryFiles(library)
        self._own_words = OwnWords(self._files)

    @cached_property
    def _growth(self) -> Growth:
        from agentlife.features.goals.growth import Growth

        return Growth(self._goals)

    @cached_property
    def _diary(self) -> Diary:
        from agentlife.features.diary.diary import Diary

        return Diary(self._files, self._goals, self._feelings, self._models)

    def _need(self, part: Literal["mood", "goals", "diary"]) -> None:
        if not getattr(self.home.settings, part).enabled:
            raise AgentlifeError("mood.is_off", setting=f"{part}.enabled")

    @property
    def _is_readable(self) -> bool:
        return not self.problems()

    # Reading

    def feeling(self) -> dict[str, Any]:
        """Empty if mood is off, or `state.json` does not parse."""
        return self._feelings.report() if self.home.settings.mood.enabled and self._is_readable else {}

    def drives(self) -> list[dict[str, Any]]:
        """The strongest first."""
        return self._feelings.drives() if self.home.settings.goals.enabled and self._is_readable else []

    def goals(self, project: str | None = None, closed: bool = False) -> list[dict[str, Any]]:
        """The open ones of this project and of none; with None, of every project."""
        if not self.home.settings.goals.enabled:
            return []
        return [
            self._goals.shown(goal) for goal in (self._goals.all if closed else self._goals.open)(project)
        ]

    def diary_days(self, private: bool = False) -> list[str]:
        """The newest first."""
        return self._files.days("private" if private else "public")

    def diary(self, day: date | str, private: bool = False) -> list[dict[str, Any]]:
        """One entry's paragraphs. Ask for the private one only when the user has."""
        return self._files.read("private" if private else "public", date.fromisoformat(str(day)))

    def dream(self, day: date | str) -> list[dict[str, Any]]:
        """Of the night after this day."""
        return self._files.read("dream", date.fromisoformat(str(day)))

    def dreams(self, limit: int = 7) -> list[dict[str, Any]]:
        return [dream for day in self._files.days("dream")[:limit] for dream in self.dream(day)]

    # Writing

    def add_goal(self, text: str, project: str = "") -> dict[str, Any]:
        self._need("goals")
        return self._goals.shown(self._goals.add(text, project))

    def close_goal(self, target: str, project: str | None = None) -> dict[str, Any]:
        """`target`, here and below, is an id or words that only one open goal holds."""
        goals = self._goals
        return goals.shown(goals.close(goals.meant(target, project), "closed", goals.today))

    def let_go(self, target: str, project: str | None = None) -> dict[str, Any]:
        goals = self._goals
        return goals.shown(goals.close(goals.meant(target, project), "lapsed", goals.today))

    def unwritten_day(self) -> date:
        return self._diary.unwritten_day()

    def write_diary(self, day: date) -> bool:
        """False if nothing happened on that day, or it has its entry."""
        self._need("diary")
        return bool(self._diary.write(day))

    def poke(self) -> str:
        self._need("mood")
        return self._feelings.poke()

    def reset_mood(self) -> None:
        self._need("mood")
        self._feelings.reset()

    # The room

    def offers(self, moment: Moment) -> list[Offer]:
        settings = self.home.settings
        offers = self._feelings.offers(moment) if settings.mood.enabled else []
        if settings.goals.enabled and (moment.opening or moment.new_day):
            drives = self._feelings.now().drives if self._is_readable else Drives()
            offers += self._goals.offers(moment.place.project, drives)
        if settings.diary.enabled and moment.opening:
            offers += self._own_words.offers(moment.place.project)
        return offers

    def delivered(self, keys: list[str]) -> None:
        self._goals.delivered(keys)

    def heard(self, exchange: Exchange) -> None:
        turn, settings = exchange.user, self.home.settings
        if turn and settings.diary.enabled:
            self._own_words.link(turn)
        if not turn or not (settings.mood.enabled or settings.goals.enabled):
            return
        try:
            if settings.goals.enabled:
                from agentlife.features.goals.outcomes import close_settled

                close_settled(self._goals, turn)
                self._growth.hear(turn, exchange)
        finally:  # A goals.md that cannot be written must not stop the mood.
            self._feelings.hear(turn)

    def tick(self) -> list[str]:
        settings, done = self.home.settings, []
        try:
            if settings.goals.enabled:
                counts = {"grew": self._growth.tick(), "lapsed": self._goals.lapse()}
                done += [self.home.language.say(f"goals.{key}", count=n) for key, n in counts.items() if n]
        finally:
            if settings.mood.enabled and self._is_readable:
                self._feelings.judge()
            if settings.diary.enabled:
                done += self._diary.tick()
        return done

    def status(self) -> dict[str, Any]:
        feeling, settings = self.feeling(), self.home.settings
        return (
            ({"mood": feeling["summary"]} if feeling else {})
            | ({"open_goals": len(self.goals())} if settings.goals.enabled else {})
            | ({"last_diary": next(iter(self.diary_days()), None)} if settings.diary.enabled else {})
        )

    def problems(self) -> list[Problem]:
        return state_problems(self.library.store)

    # Tools

    def tools(self) -> list[Tool[Any]]:
        settings, tools = self.home.settings, list[Tool[Any]]()
        if settings.mood.enabled:
            tools.append(Tool("how_i_feel", HowIFeel, self._how_i_feel, "reads"))
            tools.append(Tool("feel", FeelOrWrite if settings.diary.enabled else Feel, self._feel))
        if settings.goals.enabled:
            tools.append(Tool("goal", Goal, self._goal))
        return tools

    def _how_i_feel(self, _: HowIFeel, caller: Caller) -> str:
        feeling, say = self._feelings.report(), self.home.language.say
        lines = [feeling["summary"]]
        lines += [say("mood.drive", word=d["word"]) for d in self.drives()[:1] if d["value"] >= _NAMED_DRIVE]
        if feeling["note"] and self._feelings.now().noted_in in ("", caller.place.project):
            lines.append(say("mood.note", day=(feeling["noted"] or "")[:10], text=feeling["note"]).strip())
        return "\n".join(lines)

    def _feel(self, asked: Feel | FeelOrWrite, caller: Caller) -> str:
        Echoes(self.library).refuse_echo(asked.note, caller.session)
        if isinstance(asked, Feel) or not asked.diary:
            self._feelings.note(asked.note, caller.place.project)
        elif asked.diary == "private" and not self.home.settings.diary.private:
            raise AgentlifeError("mood.is_off", setting="diary.private")
        else:
            self._own_words.write(asked.diary, asked.note, caller)
        return self.home.language.say("mood.noted")

    def _goal(self, asked: Goal, caller: Caller) -> str:
        project, say = caller.place.project, self.home.language.say
        if asked.action == "add":
            Echoes(self.library).refuse_echo(asked.text, caller.session)
            return say("goals.added", **self.add_goal(asked.text, project))
        if asked.action == "done":
            return say("goals.closed", **self.close_goal(asked.text, project))
        listed = self.goals(project)[-_LISTED_GOALS:]
        return "\n".join(f"[{goal['id']}] {goal['text'][:200]}" for goal in listed) or say("goals.none")
