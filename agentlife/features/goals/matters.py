"""Finding open matters in what the user says, and noticing when they are settled."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from agentlife.features.mood.cues import affirms, typed_sentences, without_quotations
from agentlife.memory.rules.own_words import own_sentences
from agentlife.memory.word_patterns import word_pattern
from agentlife.search.terms import content_terms
from agentlife.text.dates import Span, find_dates
from agentlife.text.language import CODES, Code, Language
from agentlife.text.strings import clip, fold, has_chinese

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=[^\s.]))+[.!?。！？]*")


def excerpt(message: str, about: str, language: Language, length: int = 140) -> str:
    """A short message whole, and of a longer one the sentence closest to `about`, in the user's own words."""
    prose = _CODE.sub("\n", message).strip()
    if len(prose) > length or "\n" in prose:
        wanted = content_terms(about, language)
        parts = _SENTENCE.findall(prose[:4000])
        prose = max(parts, key=lambda part: len(wanted & content_terms(part, language)), default="")
    return clip(prose, length)


def _has(sentence: str, name: str, language: Language) -> list[str]:
    return word_pattern(language, f"goals.words.{name}").found_in(sentence)


@lru_cache(maxsize=8)
def _event(language: Language, code: Code) -> re.Pattern[str]:
    events = sorted(language.get("goals.words.events", code), key=len, reverse=True)
    return re.compile(language.get("goals.event", code).replace("<events>", "|".join(map(re.escape, events))))


def coming_up(message: str, now: datetime, language: Language) -> Iterator[tuple[str, Span]]:
    """Each exam, interview or the like of the user's own that is still ahead, with its days."""
    for said in own_sentences(message, language):
        sentence, is_question = without_quotations(said), said.is_question
        if not _has(sentence, "events", language) or _has(sentence, "not_own_event", language):
            continue
        spans = find_dates(sentence, now, language, prefer="future")
        if not spans or spans[-1].last <= now.date() or (spans[-1].last - spans[-1].first).days > 7:
            continue
        if _has(sentence, "outcome", language) or (is_question and not re.search("[,;]", sentence)):
            continue
        for span in spans:
            sentence = sentence[: span.start] + "|" * (span.end - span.start) + sentence[span.end :]
        if found := next(filter(None, (_event(language, code).search(sentence) for code in CODES)), None):
            yield found[1], spans[-1]


def unsolved(message: str, language: Language) -> str:
    """The sentence that says that something still does not work, if it also says what."""
    for sentence, _ in typed_sentences(message, language):
        if cues := _has(sentence, "unsolved", language):
            rest = sentence.replace(cues[0], " ")
            if subject_of(rest, language):
                return excerpt(message, sentence, language, 100)
    return ""


def says_solved(message: str, language: Language) -> bool:
    said = typed_sentences(message, language)
    return any(not asks and affirms(sentence, "goals.words.solved", language) for sentence, asks in said)


def says(message: str, name: str, language: Language) -> bool:
    """Whether it states, as a fact, one of the things in this list."""
    return any(
        not asks and _has(sentence, name, language) and not _has(sentence, "not_yet", language)
        for sentence, asks in typed_sentences(message, language)
    )


def tells_verdict(message: str, matter: str, language: Language) -> bool:
    """A plain result ends an event even before its day, since "next Friday" may have meant another one."""
    return any(
        says(sentence, "verdict", language)
        and not (
            asks or _has(sentence, "other_occasion", language) or _has(sentence, "not_own_event", language)
        )
        and bool(events_in(matter, language))
        and subject_of(matter, language) <= content_terms(sentence, language)
        for sentence, asks in typed_sentences(message, language)
    )


@lru_cache(maxsize=256)
def subject_of(text: str, language: Language) -> frozenset[str]:
    plain = fold(text)
    for word in _has(plain, "filler", language):
        plain = plain.replace(word, " ") if has_chinese(word) else re.sub(rf"\b{word}\b", " ", plain)
    return frozenset(term for term in content_terms(plain, language) if not term.isdecimal())


def events_in(text: str, language: Language) -> set[str]:
    plain = fold(text)
    hints = {hint: event for code in CODES for hint, event in language.get("goals.stands_for", code).items()}
    return {*_has(plain, "events", language), *(event for hint, event in hints.items() if hint in plain)}


def aboutness(message: str, matter: str, language: Language) -> float:
    """How surely a message is about this matter: 0 for not at all."""
    subject = subject_of(matter, language)
    shared = len(subject & content_terms(message[:4000], language))
    same_event = bool(events_in(matter, language) & events_in(message[:4000], language))
    return shared + 0.5 if same_event or shared >= max(1, min(2, len(subject) / 2)) else 0
