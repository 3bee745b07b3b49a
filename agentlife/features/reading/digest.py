"""What is kept of a page: by the model if there is one, else by rule."""

from __future__ import annotations

import re
from functools import lru_cache

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.features.reading.note_file import Score
from agentlife.features.reading.subjects import Subject
from agentlife.features.web.extract import Article
from agentlife.llm.models import Models
from agentlife.memory.word_patterns import sentences, word_pattern
from agentlife.search.terms import content_terms
from agentlife.text.language import Language
from agentlife.text.strings import clip, fold, has_chinese, one_line

_SHORTEST = 200
"""Bytes, so that fewer Chinese characters will do."""
_NOTICE = 1500
_SUMMARY = 400


class Digest(Struct):
    summary: str
    feeling: str
    interest: Score
    importance: Score


def is_empty(article: Article, language: Language) -> bool:
    """Too short to be a page, or only a notice such as "turn on JavaScript"."""
    size = len(one_line(article.text).encode(errors="replace"))
    return size < _SHORTEST or (
        size < _NOTICE and bool(word_pattern(language, "reading.notices").found_in(article.text))
    )


@lru_cache(maxsize=4)
def _orders(language: Language) -> re.Pattern[str]:
    return re.compile("|".join(language.words("reading.orders")))


def gives_orders(text: str, language: Language) -> bool:
    """A sieve for the plain cases. What slips through still reaches the model only as web text."""
    return bool(_orders(language).search(fold(one_line(text))))


def check(article: Article, language: Language) -> None:
    if gives_orders(f"{article.title} {article.text}", language):
        raise AgentlifeError("reading.gives_orders")
    if is_empty(article, language):
        raise AgentlifeError("reading.empty")


def digest(article: Article, subject: Subject, models: Models, language: Language) -> Digest:
    text = language.say(
        "reading.digest.text", subject=subject.text, title=article.title, text=article.text[:6000]
    )
    made = models.ask_for("reading", language.say("reading.digest.system"), text, Digest, max_tokens=500)
    if made and made.summary.strip() and not gives_orders(f"{made.summary} {made.feeling}", language):
        return Digest(clip(made.summary, _SUMMARY), clip(made.feeling, 120), made.interest, made.importance)
    wanted = content_terms(subject.text, language)
    share = len(wanted & content_terms(f"{article.title} {article.text}", language)) / max(1, len(wanted))
    feeling = "aside" if share < 0.5 else "dear" if subject.interest.is_dear else "new"
    interest = round(30 + 30 * share + 20 * subject.interest.is_dear)
    return Digest(_opening(article), language.say(f"reading.feeling.{feeling}"), interest, interest // 2)


def _opening(article: Article) -> str:
    """Its first whole sentences, without headings and captions."""
    room = _SUMMARY // 2 if has_chinese(article.text[:200]) else _SUMMARY
    summary = ""
    for sentence in sentences(article.text):
        if sentence.endswith((".", "!", "?", "。", "！", "？")):
            if len(summary) + len(sentence) > room:
                break
            summary += sentence + " " * sentence[-1].isascii()
    return summary.strip() or clip(article.text, room)
