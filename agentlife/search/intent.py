"""What a query asks for: its terms, how much each counts, and the days, speaker and kind of answer it names."""

from __future__ import annotations

import re
from collections import Counter
from datetime import date, datetime, time
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from agentlife.search.query import Query
from agentlife.search.rows.table import EPOCH, Table
from agentlife.search.rows.tokens import FIRST_PAIR, FIRST_WORD, LOOSE, written
from agentlife.search.terms import FIRST_PERSON, LIGHT, NAME, POINTER, STOP, TIME, cue
from agentlife.text.dates import Span, find_dates
from agentlife.text.language import Language
from agentlife.text.strings import fold

_CUES = ("question", "assistant", "follow_up", "time", "name")
_LONGEST_TEXT = 1200
_SMALL_NUMBER = re.compile(r"\d\d?\b", re.ASCII)
# How much a term counts beside an ordinary word.
_CHARACTER, _LOOSE_PAIR, _LIGHT_WORD, _SIGNAL_WORD = 0.35, 0.3, 0.35, 0.2
# How sure a small number makes a match, or a Chinese character that is not known as a word.
_LONE_CHARACTER, _STRAY_CHARACTER = 0.45, 0.2


class _Token(NamedTuple):
    code: int
    marks: int
    text: int
    start: int
    sentence: int
    asked: bool


class Term(Struct):
    code: int
    weight: float
    start: int
    """Where it stands in the text."""
    is_topic: bool
    """It is no word of asking, and names neither the days nor the speaker."""
    is_lone: bool
    """It is a word by itself, rather than a character of one or a pair that straddles two."""

    @property
    def is_word(self) -> bool:
        return self.code >= FIRST_WORD


class Unit(Struct):
    """A word or Chinese character that says what the query is about."""

    code: int
    weight: float
    sureness: float
    """How much it says to find just this in a line: a character may be part of any word there."""
    pairs: list[int]
    """The codes of the pairs that a character is part of."""


class Intent(Struct):
    text: str
    today: int
    focus: str = ""
    """The sentences that count most."""
    terms: list[Term] = []
    units: list[Unit] = []
    marks: int = 0
    """The marks of all its words together."""
    is_question: bool = False
    days: list[tuple[int, int]] = []
    speaker: int = 0
    """The one speaker that it names."""
    names_speaker: bool = False
    side: str = ""
    """`user` or `assistant`, if a pronoun shows whose words it is after."""
    wants_time: bool = False
    wants_name: bool = False


class Reader:
    def __init__(self, table: Table, language: Language) -> None:
        self._table, self._language = table, language
        self._cues = {name: cue(language, f"search.cues.{name}").search for name in _CUES}
        self._short_words = "".join(language.words("search.short_words"))
        self._names: dict[int, dict[str, set[int]]] = {}

    def read(self, query: Query) -> Intent:
        text = _shortened(query.text)
        intent = self._read(text, query.now)
        if query.previous and self._is_follow_up(intent):
            return self._read(f"{_shortened(query.previous)} {text}", query.now)
        return intent

    def _is_follow_up(self, intent: Intent) -> bool:
        size = sum(1 if unit.code >= FIRST_WORD else 0.5 for unit in intent.units)
        points_back = intent.is_question and intent.marks & POINTER and not size
        return bool(points_back or (size <= 1 and self._cues["follow_up"](fold(intent.text))))

    def _tokens(self, text: str) -> list[_Token]:
        return list(map(_Token, *(column.tolist() for column in self._table.tokenizer([text]))))

    def _read(self, text: str, now: datetime) -> Intent:
        tokens, plain = self._tokens(text), fold(text)
        intent = Intent(text, now.toordinal())
        cues = (bool(self._cues[name](plain)) for name in ("question", "time", "name"))
        intent.is_question, intent.wants_time, intent.wants_name = cues
        for token in tokens:
            intent.marks |= token.marks
        spans = find_dates(text, now, self._language, prefer="past")
        intent.days = [self._days(span, text, now) for span in spans]
        dated = {at for span in spans for at in range(span.start, span.end)}
        names = self._read_speakers(intent, tokens)
        tokens = [token for token in tokens if not token.marks & STOP]
        self._read_terms(intent, tokens, {t for t in tokens if t.start in dated or t.code in names})
        return intent

    def _read_terms(self, intent: Intent, tokens: list[_Token], signal_words: set[_Token]) -> None:
        focus, terms, pairs = _focus(tokens), dict[int, Term](), dict[int, list[int]]()
        for token in tokens:
            if FIRST_PAIR <= token.code < FIRST_WORD and not token.marks & LOOSE:
                for at in (token.start, token.start + 1):
                    pairs.setdefault(at, []).append(token.code)
        for token in tokens:
            code, marks, _, start, sentence, _ = token
            is_lone = code >= FIRST_PAIR or start not in pairs or self._stands_alone(code, pairs[start])
            lightness = _SIGNAL_WORD if token in signal_words else _LIGHT_WORD if marks & LIGHT else 1
            weight, is_topic = focus[sentence] * lightness, lightness == 1
            if is_topic and (intent.is_question or not marks & TIME) and not FIRST_PAIR <= code < FIRST_WORD:
                is_word = code >= FIRST_WORD or (is_lone and self._is_short_word(code))
                is_word = is_word and not _SMALL_NUMBER.match(intent.text, start)
                sureness = 1 if is_word else _LONE_CHARACTER if is_lone else _STRAY_CHARACTER
                intent.units.append(Unit(code, weight, sureness, pairs.get(start, [])))
            weight *= _LOOSE_PAIR if marks & LOOSE else 1 if is_lone else _CHARACTER
            if code not in terms or weight > terms[code].weight:
                terms[code] = Term(code, weight, start, is_topic, is_lone and not marks & LOOSE)
        intent.terms = sorted(terms.values(), key=lambda term: term.start)
        starts = [token.start for token in tokens if focus[token.sentence] > 0.5]
        intent.focus = _sentences(intent.text, starts[0], starts[-1]) if starts else intent.text

    def _stands_alone(self, character: int, pairs: list[int]) -> bool:
        """猫 is a word in 养猫 and 猫叫什么, but 海 is none in 上海."""
        listed = self._table.tokenizer.words.listed
        beside = {chr(point) for pair in pairs for point in divmod(pair, FIRST_PAIR)}
        return self._is_short_word(character) and all(c in self._short_words or c in listed for c in beside)

    def _is_short_word(self, code: int) -> bool:
        return code < FIRST_PAIR and chr(code) in self._short_words

    def _days(self, span: Span, text: str, now: datetime) -> tuple[int, int]:
        """A date without a year means its latest occurrence on which anything was written."""
        table, days = self._table, (span.first.toordinal(), span.last.toordinal())
        latest = int((table["day"] * (table["live"] & (table["day"] <= days[1]))).max())
        if not EPOCH < latest < days[0]:
            return days
        then = datetime.combine(date.fromordinal(latest), time(23), now.tzinfo)
        for other in find_dates(text, then, self._language, prefer="past"):
            if other.start == span.start and other.first.strftime("%m%d") == span.first.strftime("%m%d"):
                return other.first.toordinal(), other.last.toordinal()
        return days

    def _read_speakers(self, intent: Intent, tokens: list[_Token]) -> set[int]:
        """Note who is named, and return the codes of their names."""
        table, named, found = self._table, [], set[int]()
        codes = {token.code for token in tokens}
        capitalised = {t.code: written(intent.text, t.start, t.code) for t in tokens if t.marks & NAME}
        for speaker in table.speakers:
            if speaker not in self._names:
                self._names[speaker] = self._ways_to_name(table.names[speaker])
            ways = [way for way in self._names[speaker].values() if way <= codes]
            for name in self._names[speaker]:
                ways += [{code} for code, word in capitalised.items() if _is_short_for(word.lower(), name)]
            if ways and np.any(table["live"] & (table["speaker"] == speaker)):
                named.append(speaker)
                found.update(*ways)
        intent.speaker, intent.names_speaker = named[0] if len(named) == 1 else 0, bool(named)
        if not named and intent.is_question:
            is_agent = self._cues["assistant"](fold(intent.text))
            intent.side = "assistant" if is_agent else "user" if intent.marks & FIRST_PERSON else ""
        return found

    def _ways_to_name(self, name: str) -> dict[str, set[int]]:
        parts = [] if name in ("user", "assistant") else name.lower().replace("_", " ").split()
        ways = {part: {t.code for t in self._tokens(part) if not t.marks & STOP} for part in parts}
        return {part: codes for part, codes in ways.items() if codes}


def _is_short_for(word: str, name: str) -> bool:
    """Ben is Benjamin, and so is Benjamn."""
    word = word.replace("’", "'").removesuffix("'s")
    is_slip = len(word) > 4 and any(word == name[:at] + name[at + 1 :] for at in range(len(name)))
    return is_slip or (len(word) > 2 and name.startswith(word))


def _shortened(text: str) -> str:
    """People put what they want before or after what they paste."""
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"


def _sentences(text: str, first: int, last: int) -> str:
    """From the sentence with the one place to the sentence with the other."""
    ends = [found.end() for found in re.finditer(r"[.!?。！？\n]", text)]
    start = max((end for end in ends if end <= first), default=0)
    return text[start : min((end for end in ends if end > last), default=None)]


def _focus(tokens: list[_Token]) -> dict[int, float]:
    """The weight of each sentence. Together, the others count for no more than the last question."""
    sizes = Counter(token.sentence for token in tokens)
    questions = [token.sentence for token in tokens if token.asked]
    if not questions:
        return dict.fromkeys(sizes, 1.0)
    own = sizes[questions[-1]]
    other = min(1.0, max(own, 2) / max(1, len(tokens) - own))
    return dict.fromkeys(sizes, other) | {questions[-1]: 1.0}
