"""What a query asks for: its terms, how much each counts, and the days, speaker and kind of answer it names."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from datetime import date, datetime, time
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from agentlife.search.query import Query
from agentlife.search.rows.table import EPOCH, RecordTable
from agentlife.search.rows.tokens import FIRST_PAIR, FIRST_WORD, LOOSE, written
from agentlife.search.terms import FIRST_PERSON, LIGHT, NAME, POINTER, STOP, TIME, cue_pattern
from agentlife.text.dates import Span, find_dates
from agentlife.text.strings import fold

_CUES = ("question", "assistant", "follow_up", "time", "name")
_LONGEST_TEXT = 1200
_SHORT_QUERY = 7
_EARLIER_TEXT, _EARLIER_SHARE = 200, 0.3
"""The start of the message before counts for at most this share of the query, the one before that for its square."""
_SMALL_NUMBER = re.compile(r"\d\d?\b", re.ASCII)
# How much a term counts beside an ordinary word.
_CHARACTER, _LOOSE_PAIR, _LIGHT_WORD, _SIGNAL_WORD = 0.35, 0.3, 0.35, 0.2
# How sure a small number makes a match, or a Chinese character that is not known as a word.
_LONE_CHARACTER, _STRAY_CHARACTER = 0.45, 0.2


class _Token(NamedTuple):
    """One entry of `TokenArrays`."""

    code: int
    marks: int
    text: int
    start: int
    sentence: int
    asked: bool


class Term(Struct):
    """A term of the query, with how much it counts."""

    code: int
    weight: float
    start: int
    """Where it stands in the text."""
    is_topic: bool
    """It is no word of asking, and names neither the days nor the speaker."""
    is_lone: bool
    """It is a word by itself, rather than a character of one or a pair that straddles two."""
    is_earlier: bool = False
    """It is only in the conversation's earlier messages."""

    @property
    def is_word(self) -> bool:
        return self.code >= FIRST_WORD


class TopicWord(Struct):
    """A word or Chinese character that says what the query is about."""

    code: int
    weight: float
    sureness: float
    """How much it says to find just this in a line: a character may be part of any word there."""
    pairs: list[int]
    """The codes of the pairs that a character is part of."""


class Intent(Struct):
    """What a query asks for."""

    text: str
    today: int
    focus: str = ""
    """The sentences that count most."""
    terms: list[Term] = []
    topic_words: list[TopicWord] = []
    marks: int = 0
    """The marks of all its words together."""
    is_question: bool = False
    days: list[tuple[int, int]] = []
    """The first and last day of each date that it names, as ordinals."""
    speaker: int = 0
    """The number of the one speaker that it names, or 0 if it names none or several."""
    names_speaker: bool = False
    side: str = ""
    """`user` or `assistant`, if a pronoun shows whose words it is after."""
    wants_time: bool = False
    wants_name: bool = False
    size: float = 0
    """How many words say what it is about, each by its weight."""

    @property
    def brevity(self) -> float:
        """1 for a short query, and the less the longer it is."""
        return _SHORT_QUERY / max(_SHORT_QUERY, self.size)


class IntentReader:
    """Reads queries, with the speakers and days of one table in view."""

    def __init__(self, table: RecordTable) -> None:
        self._table, self._language = table, table.language
        self._cues = {name: cue_pattern(table.language, f"search.cues.{name}").search for name in _CUES}
        self._short_words = "".join(table.language.words("search.short_words"))
        self._names: dict[int, dict[str, set[int]]] = {}
        """For each speaker, the codes of each part of the name."""
        # One message is searched for several times.
        self._tokens = lru_cache(maxsize=4)(self._read_tokens)

    def read(self, query: Query) -> Intent:
        """Return what a query asks for. A bare follow-up is read together with the message before it."""
        text = _shortened(query.text)
        intent = self._read(text, query)
        if query.earlier and self._is_follow_up(intent):
            return self._read(f"{_shortened(query.earlier[0])} {text}", query)
        if query.earlier and intent.topic_words:
            self._add_earlier_terms(intent, query.earlier)
        return intent

    def _add_earlier_terms(self, intent: Intent, earlier: tuple[str, ...]) -> None:
        """Add the words of the earlier messages, which count the less the older they are, and make no match."""
        texts = [intent.text, *(text[:_EARLIER_TEXT] for text in earlier)]
        tokens = [t for t in self._tokens(*texts) if t.text and t.code >= FIRST_PAIR]
        tokens = [token for token in tokens if not token.marks & (STOP | LIGHT | LOOSE | TIME)]
        sizes, known = Counter(token.text for token in tokens), {term.code for term in intent.terms}
        intent.text = "\n".join(texts)
        for token in tokens:
            if token.code not in known:
                known.add(token.code)
                weight = _EARLIER_SHARE**token.text * min(1, intent.size / sizes[token.text])
                intent.terms.append(
                    Term(token.code, weight, token.start, is_topic=False, is_lone=True, is_earlier=True)
                )

    def _is_follow_up(self, intent: Intent) -> bool:
        """Return whether a message says too little to be searched alone, as "and her?" does."""
        size = sum(1 if word.code >= FIRST_WORD else 0.5 for word in intent.topic_words)
        points_back = intent.is_question and intent.marks & POINTER and not size
        return bool(points_back or (size <= 1 and self._cues["follow_up"](fold(intent.text))))

    def _read_tokens(self, *texts: str) -> list[_Token]:
        return list(map(_Token, *(column.tolist() for column in self._table.tokenizer(texts))))

    def _read(self, text: str, query: Query) -> Intent:
        tokens, plain, now = self._tokens(text), fold(text), query.now
        intent = Intent(text, now.toordinal())
        cues = (bool(self._cues[name](plain)) for name in ("question", "time", "name"))
        intent.is_question, intent.wants_time, intent.wants_name = cues
        for token in tokens:
            intent.marks |= token.marks
        spans = [] if query.is_literal else find_dates(text, now, self._language, prefer="past")
        intent.days = [self._days(span, text, now) for span in spans]
        dated = {at for span in spans for at in range(span.start, span.end)}
        names = self._read_speakers(intent, tokens)
        tokens = [token for token in tokens if not token.marks & STOP]
        if query.is_literal:
            tokens = [token._replace(marks=token.marks & ~TIME) for token in tokens]
        self._read_terms(intent, tokens, {t for t in tokens if t.start in dated or t.code in names})
        return intent

    def _read_terms(self, intent: Intent, tokens: list[_Token], signal_words: set[_Token]) -> None:
        """Fill in the terms, the topic words and the focus. `signal_words` only name a day or a speaker."""
        focus = _sentence_weights(tokens, intent.text)
        totals: dict[int, float] = defaultdict(float)
        terms: dict[int, Term] = {}
        pairs: dict[int, list[int]] = {}  # By the place of a Chinese character, the pairs that it is part of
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
                intent.topic_words.append(TopicWord(code, weight, sureness, pairs.get(start, [])))
            weight *= _LOOSE_PAIR if marks & LOOSE else 1 if is_lone else _CHARACTER
            totals[code] += weight
            if code not in terms or weight > terms[code].weight:
                terms[code] = Term(
                    code, weight, start, is_topic=is_topic, is_lone=is_lone and not marks & LOOSE
                )
        for term in terms.values():  # What a talk keeps returning to is its subject.
            term.weight = math.sqrt(term.weight * totals[term.code])
        intent.size = sum(
            word.weight * (1 if word.code >= FIRST_WORD else 0.5) for word in intent.topic_words
        )
        intent.terms = sorted(terms.values(), key=lambda term: term.start)
        starts = [token.start for token in tokens if focus[token.sentence] > 0.5]
        intent.focus = _sentences_between(intent.text, starts[0], starts[-1]) if starts else intent.text

    def _stands_alone(self, character: int, pairs: list[int]) -> bool:
        """Return whether a character is a word here: 猫 is in 养猫 and 猫叫什么, but 海 is none in 上海."""
        listed = self._table.tokenizer.words.listed
        beside = {chr(point) for pair in pairs for point in divmod(pair, FIRST_PAIR)}
        return self._is_short_word(character) and all(c in self._short_words or c in listed for c in beside)

    def _is_short_word(self, code: int) -> bool:
        return code < FIRST_PAIR and chr(code) in self._short_words

    def _days(self, span: Span, text: str, now: datetime) -> tuple[int, int]:
        """Return a date's first and last day.

        A date without a year means its latest occurrence on which anything was written.
        """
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
        table = self._table
        named: list[int] = []
        found: set[int] = set()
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
        """Return each part of a speaker's name, with the codes of its terms."""
        parts = [] if name in ("user", "assistant") else name.lower().replace("_", " ").split()
        ways = {part: {t.code for t in self._tokens(part) if not t.marks & STOP} for part in parts}
        return {part: codes for part, codes in ways.items() if codes}


def _is_short_for(word: str, name: str) -> bool:
    """Return whether a word is the start of a name, or lacks one letter of it: Ben or Benjamn for Benjamin."""
    word = word.replace("’", "'").removesuffix("'s")
    is_slip = len(word) > 4 and any(word == name[:at] + name[at + 1 :] for at in range(len(name)))
    return is_slip or (len(word) > 2 and name.startswith(word))


def _shortened(text: str) -> str:
    """Return the start and the end of a long text. People put what they want before or after what they paste."""
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"


def _sentences_between(text: str, first: int, last: int) -> str:
    """Return the text from the sentence with the place `first` to the sentence with the place `last`."""
    ends = [found.end() for found in re.finditer(r"[.!?。！？\n]", text)]
    start = max((end for end in ends if end <= first), default=0)
    return text[start : min((end for end in ends if end > last), default=None)]


def _sentence_weights(tokens: list[_Token], text: str) -> dict[int, float]:
    """Return the weight of each sentence. A short text that ends in a question is half about that question."""
    weights = dict.fromkeys((token.sentence for token in tokens), 1.0)
    if tokens and tokens[-1].asked and text.count("\n", 0, tokens[-1].start) < 2:
        own = sum(token.sentence == tokens[-1].sentence for token in tokens)
        other = min(1.0, max(own, 2) / max(1, len(tokens) - own))
        return dict.fromkeys(weights, other) | {tokens[-1].sentence: 1.0}
    return weights
