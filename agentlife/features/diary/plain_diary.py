"""A diary entry written by rule, from the user's own words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from agentlife.features.diary.evidence import LOOKED_AT, PAINFUL, DraftParagraph
from agentlife.features.diary.templates import DiaryTemplates, is_question
from agentlife.features.goals.goals import due, phase
from agentlife.features.mood.cues import cues_in
from agentlife.memory.view import MemoryView
from agentlife.search.word_patterns import unusual_terms
from agentlife.store.records import Record
from agentlife.text.strings import clip

_QUOTES = 3
_PARTS_OF_DAY = {0: "night", 5: "morning", 12: "afternoon", 18: "evening"}
_MOVING = ("sorrow", "insult", "wrong", "affection", "joy", "worry", "relief", "surprise", "tedium", "thanks")
"""The cues that a private entry tells of, the most moving first."""
_DAYS_LOOKED_BACK = 21
_ENOUGH_TERMS = 12
"""A longer remark is no more worth quoting."""
_RARE_UP_TO = 5
"""A term is rare if at most this many remarks hold it."""


class PlainDiary:
    """Writes one project's part of one day's entries."""

    def __init__(self, view: MemoryView, templates: DiaryTemplates, evidence: Sequence[Record]) -> None:
        self.view, self.templates, self.language = view, templates, templates.language
        self.said = [r for r in evidence if r.kind == "turn" and r.speaker == "user"]
        self.others = [r for r in evidence if r.kind == "turn" and r.speaker not in ("user", "assistant")]
        self.actions = [r for r in evidence if r.kind == "action"]
        self.goals = [r for r in evidence if r.kind == "goal"]

    def _worth_quoting(self, turns: Sequence[Record]) -> list[Record]:
        """Return the few turns that say the most, in their order."""
        spread = turns[:: max(1, len(turns) // LOOKED_AT)]
        weight = {
            turn.id: min(_ENOUGH_TERMS, len(self.templates.topic_terms(self.templates.quote(turn))))
            for turn in spread
        }
        once = {turn.text: turn for turn in spread if weight[turn.id] >= 2}.values()
        return sorted(sorted(once, key=lambda t: -weight[t.id])[:_QUOTES], key=lambda turn: turn.line)

    def _goal_paragraphs(self, table: str, goals: Sequence[Record]) -> Iterator[DraftParagraph]:
        """Yield a paragraph for each goal, from the templates under `table`."""
        day = self.templates.day
        for number, goal in enumerate(goals):
            key = "closed" if goal.closed_on == str(day) else phase(goal, day)
            text = re.sub("[.。](?=”?$)", "", goal.text)
            if when := due(goal):
                text = text.replace(str(when), self.templates.spelled_day(when))
            yield DraftParagraph(self.templates.say(f"{table}.{key}", number, text=text), [goal])

    # The public entry

    def public(self) -> Iterator[DraftParagraph]:
        """Yield paragraphs on the talk, an earlier remark, what was learned, what the agent did, and its goals."""
        taught = {turn.id: memories for turn in self.said if (memories := self.view.learned_from(turn))}
        quoted = self._worth_quoting([turn for turn in self.said if turn.id not in taught])
        if talk := self.said or self.others:
            yield self._talk(talk, quoted)
        yield from self._look_back(quoted)
        teaching = [turn for turn in self.said if turn.id in taught]
        most_important = sorted(teaching, key=lambda turn: -taught[turn.id][0].importance)[: _QUOTES + 1]
        used = Counter[str]()
        for turn in (turn for turn in teaching if turn in most_important):
            memory = taught[turn.id][0]
            key = "asked_to" if memory.kind == "instruction" else "plan" if memory.due else "learned"
            text = self.templates.say(key, used[key], quote=self.templates.quote(turn, memory.text))
            used[key] += 1
            yield DraftParagraph(text, [turn, *taught[turn.id]])
        actions = [action for action in self.actions if action.action != "search"] or self.actions
        if done := list({action.text: action for action in actions}.values())[: _QUOTES + 1]:
            things = self.templates.join(clip(action.text, 120) for action in done)
            yield DraftParagraph(self.templates.say("did", things=things), done)
        told = {turn.id for turn in quoted} | {memory.id for t in most_important for memory in taught[t.id]}
        untold = [goal for goal in self.goals if told.isdisjoint(goal.sources)]
        yield from self._goal_paragraphs("threads", untold[:_QUOTES])

    def _talk(self, talk: Sequence[Record], quoted: Sequence[Record]) -> DraftParagraph:
        """Return the paragraph on when and how much they talked, with the quotations."""
        templates = self.templates
        parts = {_part_of_day(turn): turn for turn in talk}
        names = [self.language.say(f"diary.parts.{part}") for part in parts]
        how_often = ("once", "twice", "often")[min(len(names), 3) - 1]
        when = templates.say(f"when.{how_often}", first=names[0], last=names[-1])
        size = "few" if len(talk) <= 3 else "some" if len(talk) < 15 else "long"
        weekday = self.language.nth("prompt.weekdays", templates.day.weekday())
        lines = [
            templates.say(
                "worked" if templates.project else size, when=when, project=templates.project, weekday=weekday
            )
        ]
        for number, turn in enumerate(quoted):
            key = "asked" if is_question(quote := templates.quote(turn)) else "said"
            lines.append(templates.say(f"{key}_next" if number else key, number, quote=quote))
        return DraftParagraph(templates.join(lines), quoted or list(parts.values()))

    def _look_back(self, quoted: Sequence[Record]) -> Iterator[DraftParagraph]:
        """Yield a paragraph on an earlier day's remark that shares an unusual word with one of today's, if any does."""
        templates = self.templates
        days = (
            self.view.store.day(str(templates.day - timedelta(back)))
            for back in range(_DAYS_LOOKED_BACK, 1, -1)
        )
        earlier = [r for log in days for r in log if r.speaker == "user" and r.project == templates.project]
        terms = {
            turn.id: templates.topic_terms(templates.quote(turn)) for turn in (*earlier[-LOOKED_AT:], *quoted)
        }
        seen = Counter(term for some in terms.values() for term in some)
        rare = unusual_terms(
            frozenset(term for term, n in seen.items() if n <= _RARE_UP_TO and len(term) > 1), self.language
        )
        rare -= templates.topic_terms(
            " ".join(w for cue in _MOVING for w in self.language.words(f"mood.cues.{cue}"))
        )
        for then in reversed(earlier[-LOOKED_AT:]):
            now = next((turn for turn in quoted if terms[turn.id] & terms[then.id] & rare), None)
            if now and terms[now.id] != terms[then.id] and self._is_worth_recalling(then):
                when = templates.spelled_day(date.fromisoformat(then.day))
                yield DraftParagraph(
                    templates.say("looked_back", day=when, quote=templates.quote(then)), [now, then]
                )
                return

    def _is_worth_recalling(self, turn: Record) -> bool:
        """Return whether it is a statement that still holds and did not hurt, and that no later entry has recalled."""
        if is_question(self.templates.quote(turn)) or cues_in(turn.text, self.language) & PAINFUL:
            return False
        was_recalled = any(r.kind == "diary" and r.day > turn.day for r in self.view.store.citing(turn.id))
        return not was_recalled and self.view.status(turn) == "current"

    # The private entry

    def private(self) -> Iterator[DraftParagraph]:
        """Yield paragraphs on the remarks that moved the agent, and on the goal that is due next."""
        templates = self.templates
        first_turn_with = dict[str, Record]()
        for turn in self.said[-LOOKED_AT:]:
            cues = cues_in(turn.text, self.language)
            if not templates.topic_terms(turn.text):
                cues.discard("thanks")  # A bare "thanks" is mere politeness.
            if cue := next((cue for cue in _MOVING if cue in cues), ""):
                first_turn_with.setdefault(cue, turn)
        felt = sorted(
            [cue for cue in _MOVING if cue in first_turn_with][:_QUOTES],
            key=lambda cue: first_turn_with[cue].line,
        )
        for cue in felt:
            words = " ".join(self.language.words(f"mood.cues.{cue}"))
            yield DraftParagraph(
                templates.say(f"felt.{cue}", quote=templates.quote(first_turn_with[cue], words)),
                [first_turn_with[cue]],
            )
        if not felt:
            yield self._uneventful_day()
        yield from self._goal_paragraphs("hopes", sorted(self.goals, key=lambda goal: goal.due or "~")[:1])

    def _uneventful_day(self) -> DraftParagraph:
        """Return the private paragraph for a day on which nothing moved the agent."""
        templates = self.templates
        talk = self.said or self.others
        if not templates.project and (quoted := self._worth_quoting([t for t in self.said if not t.taught])):
            quote = templates.quote(quoted[0])
            return DraftParagraph(
                templates.say("felt.asked" if is_question(quote) else "felt.told", quote=quote), quoted[:1]
            )
        key = "alone" if not talk else "work" if templates.project else "even"
        return DraftParagraph(
            templates.say(f"felt.{key}", project=templates.project), (talk or self.actions)[-1:]
        )


def _part_of_day(turn: Record) -> str:
    hour = turn.at.hour if turn.at else 12
    return next(name for start, name in reversed(_PARTS_OF_DAY.items()) if hour >= start)
