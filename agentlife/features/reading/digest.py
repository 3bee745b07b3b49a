"""What is kept of a page: by the model if there is one, else by rule."""

from __future__ import annotations

import re

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.features.reading.note_file import Score
from agentlife.features.reading.subjects import Subject
from agentlife.features.web.extract import Article
from agentlife.llm.models import Models
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import opening_sentences, word_pattern
from agentlife.text.language import Language
from agentlife.text.strings import clip, fold, has_chinese, one_line

_SHORTEST_PAGE = 200
"""Bytes, so that fewer Chinese characters will do."""
_LONGEST_NOTICE = 1500
_SUMMARY_LENGTH = 400
_FEELING_LENGTH = 120
_SHOWN_TO_MODEL = 6000


class Digest(Struct):
    """What a reading note keeps of a page."""

    summary: str
    feeling: str
    interest: Score
    importance: Score


def is_empty(article: Article, language: Language) -> bool:
    """Return whether it is too short to be a page, or only a notice such as "turn on JavaScript"."""
    size = len(one_line(article.text).encode(errors="replace"))
    return size < _SHORTEST_PAGE or (
        size < _LONGEST_NOTICE and bool(word_pattern(language, "reading.notices").found_in(article.text))
    )


def gives_orders(text: str, language: Language) -> bool:
    """Return whether the text tries to instruct a model.

    It catches only the plain cases. What slips through still reaches the model only as web text.
    """
    return bool(re.search(language.pattern("reading.orders"), fold(one_line(text))))


def check_article(article: Article, language: Language) -> None:
    """Raise if the page gives orders or is empty."""
    if gives_orders(f"{article.title} {article.text}", language):
        raise AgentlifeError("reading.gives_orders")
    if is_empty(article, language):
        raise AgentlifeError("reading.empty")


def digest(article: Article, subject: Subject, models: Models, language: Language) -> Digest:
    """Return the model's summary and scores for a page. Without a usable answer, make them by rule."""
    text = language.say(
        "reading.digest.text", subject=subject.text, title=article.title, text=article.text[:_SHOWN_TO_MODEL]
    )
    made = models.ask_for("reading", language.say("reading.digest.system"), text, Digest, max_tokens=500)
    if made and made.summary.strip() and not gives_orders(f"{made.summary} {made.feeling}", language):
        return Digest(
            clip(made.summary, _SUMMARY_LENGTH),
            clip(made.feeling, _FEELING_LENGTH),
            made.interest,
            made.importance,
        )
    wanted = content_terms(subject.text, language)
    share = len(wanted & content_terms(f"{article.title} {article.text}", language)) / max(1, len(wanted))
    feeling = "aside" if share < 0.5 else "dear" if subject.interest.is_favourite else "new"
    interest = round(30 + 30 * share + (20 if subject.interest.is_favourite else 0))
    return Digest(_opening(article), language.say(f"reading.feeling.{feeling}"), interest, interest // 2)


def _opening(article: Article) -> str:
    """Return the page's first whole sentences, without headings and captions."""
    limit = _SUMMARY_LENGTH // 2 if has_chinese(article.text[:200]) else _SUMMARY_LENGTH
    summary = ""
    for sentence in opening_sentences(article.text):
        if sentence.endswith((".", "!", "?", "。", "！", "？")):
            if len(summary) + len(sentence) > limit:
                break
            summary += f"{sentence} " if sentence[-1].isascii() else sentence
    return summary.strip() or clip(article.text, limit)
