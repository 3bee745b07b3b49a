"""A diary entry written by rule, from the user's own words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from agentlife.features.diary.evidence import LOOKED_AT, PAINFUL, Passage
from agentlife.features.diary.voice import Voice, is_question
from agentlife.features.goals.goals import due, phase
from agentlife.features.mood.cues import cues_in
from agentlife.memory.view import MemoryView
from agentlife.memory.word_patterns import unusual
from agentlife.store.records import Record
from agentlife.text.strings import clip

_QUOTES = 3
_PARTS_OF_DAY = {0: "night", 5: "morning", 12: "afternoon", 18: "evening"}
_MOVING = ("sorrow", "insult", "wrong", "affection", "joy", "worry", "relief", "surprise", "tedium", "thanks")
_LOOKS_BACK = 21
"""Days."""


class PlainDiary:
    def __init__(self, view: MemoryView, voice: Voice, evidence: Sequence[Record]) -> None:
        self.view, self.voice, self.language = view, voice, voice.language
        self.said = [r for r in evidence if r.kind == "turn" and r.speaker == "user"]
        self.others = [r for r in evidence if r.kind == "turn" and r.speaker not in ("user", "assistant")]
        self.actions = [r for r in evidence if r.kind == "action"]
        self.goals = [r for r in evidence if r.kind == "goal"]

    def _telling(self, turns: Sequence[Record]) -> list[Record]:
        """The few with the most to them, in their order."""
        spread = turns[:: max(1, len(turns) // LOOKED_AT)]
        weight = {turn.id: min(12, len(self.voice.substance(self.voice.quote(turn)))) for turn in spread}
        once = {turn.text: turn for turn in spread if weight[turn.id] >= 2}.values()
        return sorted(sorted(once, key=lambda t: -weight[t.id])[:_QUOTES], key=lambda turn: turn.line)

    def _threads(self, table: str, goals: Sequence[Record]) -> Iterator[Passage]:
        day = self.voice.day
        for at, goal in enumerate(goals):
            key = "closed" if goal.closed_on == str(day) else phase(goal, day)
            text = re.sub("[.。](?=”?$)", "", goal.text)
            if when := due(goal):
                text = text.replace(str(when), self.voice.spoken(when))
            yield Passage(self.voice.say(f"{table}.{key}", at, text=text), [goal])

    # The public entry

    def public(self) -> Iterator[Passage]:
        taught = {turn.id: memories for turn in self.said if (memories := self.view.learned_from(turn))}
        telling = self._telling([turn for turn in self.said if turn.id not in taught])
        if talk := self.said or self.others:
            yield self._talk(talk, telling)
        yield from self._look_back(telling)
        teaching = [turn for turn in self.said if turn.id in taught]
        weightiest = sorted(teaching, key=lambda turn: -taught[turn.id][0].importance)[: _QUOTES + 1]
        used = Counter[str]()
        for turn in (turn for turn in teaching if turn in weightiest):
            memory = taught[turn.id][0]
            key = "asked_to" if memory.kind == "instruction" else "plan" if memory.due else "learned"
            text = self.voice.say(key, used[key], quote=self.voice.quote(turn, memory.text))
            used[key] += 1
            yield Passage(text, [turn, *taught[turn.id]])
        deeds = [action for action in self.actions if action.action != "search"] or self.actions
        if done := list({action.text: action for action in deeds}.values())[: _QUOTES + 1]:
            things = self.voice.join(clip(action.text, 120) for action in done)
            yield Passage(self.voice.say("did", things=things), done)
        told = {turn.id for turn in telling} | {memory.id for t in weightiest for memory in taught[t.id]}
        untold = [goal for goal in self.goals if told.isdisjoint(goal.sources)]
        yield from self._threads("threads", untold[:_QUOTES])

    def _talk(self, talk: Sequence[Record], telling: Sequence[Record]) -> Passage:
        voice, parts = self.voice, {_part_of_day(turn): turn for turn in talk}
        names = [self.language.say(f"diary.parts.{part}") for part in parts]
        how_often = ("once", "twice", "often")[min(len(names), 3) - 1]
        when = voice.say(f"when.{how_often}", first=names[0], last=names[-1])
        size = "few" if len(talk) <= 3 else "some" if len(talk) < 15 else "long"
        weekday = self.language.nth("prompt.weekdays", voice.day.weekday())
        lines = [
            voice.say("worked" if voice.project else size, when=when, project=voice.project, weekday=weekday)
        ]
        for at, turn in enumerate(telling):
            key = "asked" if is_question(quote := voice.quote(turn)) else "said"
            lines.append(voice.say(f"{key}_next" if at else key, at, quote=quote))
        return Passage(voice.join(lines), telling or list(parts.values()))

    def _look_back(self, telling: Sequence[Record]) -> Iterator[Passage]:
        """An earlier day's remark that shares an unusual word with one of today's."""
        voice, store = self.voice, self.view.store
        days = (store.day(str(voice.day - timedelta(back))) for back in range(_LOOKS_BACK, 1, -1))
        earlier = [r for log in days for r in log if r.speaker == "user" and r.project == voice.project]
        terms = {turn.id: voice.substance(voice.quote(turn)) for turn in (*earlier[-LOOKED_AT:], *telling)}
        seen = Counter(term for some in terms.values() for term in some)
        rare = unusual(frozenset(term for term, n in seen.items() if n <= 5 and len(term) > 1), self.language)
        rare -= voice.substance(
            " ".join(w for cue in _MOVING for w in self.language.words(f"mood.cues.{cue}"))
        )
        for then in reversed(earlier[-LOOKED_AT:]):
            now = next((turn for turn in telling if terms[turn.id] & terms[then.id] & rare), None)
            if now and terms[now.id] != terms[then.id] and self._is_worth_recalling(then):
                when = voice.spoken(date.fromisoformat(then.day))
                yield Passage(voice.say("looked_back", day=when, quote=voice.quote(then)), [now, then])
                return

    def _is_worth_recalling(self, turn: Record) -> bool:
        """A statement that still holds and did not hurt, and that no later entry has recalled."""
        if is_question(self.voice.quote(turn)) or cues_in(turn.text, self.language) & PAINFUL:
            return False
        was_recalled = any(r.kind == "diary" and r.day > turn.day for r in self.view.store.citing(turn.id))
        return not was_recalled and self.view.status(turn) == "current"

    # The private entry

    def private(self) -> Iterator[Passage]:
        voice, moments = self.voice, dict[str, Record]()
        for turn in self.said[-LOOKED_AT:]:
            cues = cues_in(turn.text, self.language) - (set() if voice.substance(turn.text) else {"thanks"})
            if cue := next((cue for cue in _MOVING if cue in cues), ""):
                moments.setdefault(cue, turn)
        felt = sorted([cue for cue in _MOVING if cue in moments][:_QUOTES], key=lambda cue: moments[cue].line)
        for cue in felt:
            words = " ".join(self.language.words(f"mood.cues.{cue}"))
            yield Passage(voice.say(f"felt.{cue}", quote=voice.quote(moments[cue], words)), [moments[cue]])
        if not felt:
            yield self._even_day()
        yield from self._threads("hopes", sorted(self.goals, key=lambda goal: goal.due or "~")[:1])

    def _even_day(self) -> Passage:
        voice, talk = self.voice, self.said or self.others
        if not voice.project and (telling := self._telling([t for t in self.said if not t.taught])):
            quote = voice.quote(telling[0])
            return Passage(
                voice.say("felt.asked" if is_question(quote) else "felt.told", quote=quote), telling[:1]
            )
        key = "alone" if not talk else "work" if voice.project else "even"
        return Passage(voice.say(f"felt.{key}", project=voice.project), (talk or self.actions)[-1:])


def _part_of_day(turn: Record) -> str:
    hour = turn.at.hour if turn.at else 12
    return next(name for start, name in reversed(_PARTS_OF_DAY.items()) if hour >= start)
