"""Requests to forget, and what "forget that" points at."""

from __future__ import annotations

from datetime import timedelta

from agentlife.memory.log import reply_to
from agentlife.memory.view import MemoryView
from agentlife.search.terms import LIGHT, TIME, content_terms, cue_pattern, word_lists_of
from agentlife.search.word_patterns import word_pattern
from agentlife.store.records import Record
from agentlife.text.language import Language
from agentlife.text.strings import fold

_PAUSE = timedelta(minutes=15)
_LONGEST_EPISODE = 8
_LONGEST_BARE_REQUEST = 80


def is_request(text: str, language: Language) -> bool:
    """Return whether the text asks to forget something."""
    return cue_pattern(language, "forgetting.request").search(_plain(text)) is not None


def is_bare_request(text: str, language: Language) -> bool:
    """Return whether the text says "forget that" and nothing more."""
    is_short = len(text) <= _LONGEST_BARE_REQUEST
    return is_short and cue_pattern(language, "forgetting.bare_request").fullmatch(_plain(text)) is not None


def points_back(target: str, language: Language) -> bool:
    """Return whether the target of a command or tool is only "that", or the whole of "forget that"."""
    return any(is_bare_request(verb + target, language) for verb in ("", *language.words("forgetting.verbs")))


def _plain(text: str) -> str:
    return fold(text).replace("’", "'").strip()


def latest_episode(view: MemoryView, said: list[Record]) -> list[Record]:
    """Return the last of a conversation's messages, and those before it that seem to be about the same thing."""
    episode, may_guess = said[-1:], True
    for earlier in reversed(said[-_LONGEST_EPISODE:-1]):
        later = episode[0]
        if not (earlier.at and later.at) or later.at - earlier.at > _PAUSE:
            break
        if view.status(later) == "forgotten":
            break
        if _topic(view, earlier).isdisjoint(_topic(view, later)):
            # People go on about a thing in other words, so one step needs no word in common.
            if not (may_guess and _may_lead_to(view, earlier, later)):
                break
            may_guess = False
        episode.insert(0, earlier)
    return episode


def _topic(view: MemoryView, turn: Record) -> set[str]:
    """Return the terms that tell what a message and its reply are about."""
    language, reply = view.home.language, reply_to(view.store, turn)
    terms = content_terms(f"{turn.text[:500]}\n{reply.text[:200] if reply else ''}", language)
    marks = word_lists_of(language).marks_of
    return {term for term in terms if not marks(term) & (LIGHT | TIME)}


def _may_lead_to(view: MemoryView, earlier: Record, later: Record) -> bool:
    """Return whether a message may be the start of the next, although they have no word in common.

    A question was answered, a task was done, and a message that states a fact of its own needs none before it.
    """
    if earlier.project or earlier.text.rstrip().endswith(("?", "？")) or later.taught:
        return False
    speaker = word_pattern(view.home.language, "forgetting.first_person")
    gave_claim = any(memory.claims for memory in map(view.get, earlier.taught) if memory)
    return bool(speaker.found_in(earlier.text)) and not (gave_claim and speaker.found_in(later.text))
