"""Finding coming events and open problems in what the user says, and noticing when they are settled."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from agentlife.features.mood.cues import affirms, typed_sentences, without_quotations
from agentlife.memory.rules.own_words import own_sentences
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import word_pattern
from agentlife.text.dates import Span, find_dates
from agentlife.text.language import CODES, Code, Language
from agentlife.text.strings import clip, fold, has_chinese

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_READ_LIMIT = 4000
"""Characters of a message."""
_LONGEST_EVENT_DAYS = 7
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=[^\s.]))+[.!?。！？]*")


def excerpt(message: str, about: str, language: Language, length: int = 140) -> str:
    """Return a short message whole, and of a longer one the sentence closest to `about`, in the user's words."""
    prose = _CODE.sub("\n", message).strip()
    if len(prose) > length or "\n" in prose:
        wanted = content_terms(about, language)
        parts = _SENTENCE.findall(prose[:_READ_LIMIT])
        prose = max(parts, key=lambda part: len(wanted & content_terms(part, language)), default="")
    return clip(prose, length)


def _listed_words(sentence: str, name: str, language: Language) -> list[str]:
    """Return the words of a list under `goals.words` that the sentence holds."""
    return word_pattern(language, f"goals.words.{name}").found_in(sentence)


@lru_cache(maxsize=8)
def _event_pattern(language: Language, code: Code) -> re.Pattern[str]:
    """Return the pattern whose first group is an event with the words that belong to it."""
    events = sorted(language.get("goals.words.events", code), key=len, reverse=True)
    return re.compile(language.get("goals.event", code).replace("<events>", "|".join(map(re.escape, events))))


def coming_events(message: str, now: datetime, language: Language) -> Iterator[tuple[str, Span]]:
    """Yield each exam, interview or the like of the user's own that is still ahead, with its days."""
    for said in own_sentences(message, language):
        sentence, is_question = without_quotations(said), said.is_question
        if not _listed_words(sentence, "events", language) or _listed_words(
            sentence, "not_own_event", language
        ):
            continue
        spans = find_dates(sentence, now, language, prefer="future")
        if (
            not spans
            or spans[-1].last <= now.date()
            or (spans[-1].last - spans[-1].first).days > _LONGEST_EVENT_DAYS
        ):
            continue
        if _listed_words(sentence, "outcome", language) or (is_question and not re.search("[,;]", sentence)):
            continue
        for span in spans:
            sentence = sentence[: span.start] + "|" * (span.end - span.start) + sentence[span.end :]
        if found := next(
            filter(None, (_event_pattern(language, code).search(sentence) for code in CODES)), None
        ):
            yield found[1], spans[-1]


def unsolved_problem(message: str, language: Language) -> str:
    """Return the sentence that says that something still does not work, if it also says what. Otherwise ""."""
    for sentence, _ in typed_sentences(message, language):
        if cues := _listed_words(sentence, "unsolved", language):
            rest = sentence.replace(cues[0], " ")
            if subject_of(rest, language):
                return excerpt(message, sentence, language, 100)
    return ""


def says_solved(message: str, language: Language) -> bool:
    said = typed_sentences(message, language)
    return any(
        not is_question and affirms(sentence, "goals.words.solved", language)
        for sentence, is_question in said
    )


def says(message: str, name: str, language: Language) -> bool:
    """Return whether the message states, as a fact, one of the things in a list under `goals.words`."""
    return any(
        not is_question
        and _listed_words(sentence, name, language)
        and not _listed_words(sentence, "not_yet", language)
        for sentence, is_question in typed_sentences(message, language)
    )


def tells_verdict(message: str, goal_text: str, language: Language) -> bool:
    """Return whether the message gives the plain result of a goal's event.

    That ends an event even before its day, since "next Friday" may have meant another one.
    """
    return any(
        says(sentence, "verdict", language)
        and not (
            is_question
            or _listed_words(sentence, "other_occasion", language)
            or _listed_words(sentence, "not_own_event", language)
        )
        and bool(events_in(goal_text, language))
        and subject_of(goal_text, language) <= content_terms(sentence, language)
        for sentence, is_question in typed_sentences(message, language)
    )


@lru_cache(maxsize=256)
def subject_of(text: str, language: Language) -> frozenset[str]:
    """Return the terms that say what a text is about, without fillers and numbers."""
    plain = fold(text)
    for word in _listed_words(plain, "filler", language):
        plain = plain.replace(word, " ") if has_chinese(word) else re.sub(rf"\b{word}\b", " ", plain)
    return frozenset(term for term in content_terms(plain, language) if not term.isdecimal())


def events_in(text: str, language: Language) -> set[str]:
    """Return the events that a text names or hints at."""
    plain = fold(text)
    hinted = (event for hint, event in language.table("goals.stands_for").items() if hint in plain)
    return {*_listed_words(plain, "events", language), *hinted}


def relevance(message: str, goal_text: str, language: Language) -> float:
    """Return a score for how surely a message is about a goal, which is 0 for not at all."""
    subject = subject_of(goal_text, language)
    shared = len(subject & content_terms(message[:_READ_LIMIT], language))
    same_event = bool(events_in(goal_text, language) & events_in(message[:_READ_LIMIT], language))
    return shared + 0.5 if same_event or shared >= max(1, min(2, len(subject) / 2)) else 0
