"""The passage of a long text that has most to do with a message."""

from __future__ import annotations

import re
from collections import Counter

from agentlife.search.terms import content_terms
from agentlife.text.language import Language

_LONGEST_WHOLE, _PASSAGE = 600, 400
_LONGEST_MESSAGE = 600
_IN_CODE = 0.3
# A sentence or a line, or so much of one as is sure to fit.
_SENTENCE = re.compile(r".{1,300}?(?:[。！？\n]|[.!?] |$)|.{100,300}[ ，；、]|.{1,300}", re.DOTALL)


def size_sent(text: str) -> int:
    """Return about how many characters of a text `excerpt` returns."""
    return len(text) if len(text) <= _LONGEST_WHOLE else _PASSAGE


def excerpt(text: str, message: str, language: Language) -> str:
    """Return a short text whole, and of a long one the sentences in a row that have most of the message's words."""
    if len(text) <= _LONGEST_WHOLE:
        return text
    sentences: list[str] = _SENTENCE.findall(text)
    worths = _worths(sentences, content_terms(message[:_LONGEST_MESSAGE], language), language)

    def end_from(first: int) -> int:
        end, size = first, 0
        while end < len(sentences) and (size := size + len(sentences[end])) <= _PASSAGE:
            end += 1
        return end

    def worth_from(first: int) -> float:
        passage = worths[first : end_from(first)]
        return sum(max(worth.get(term, 0) for worth in passage) for term in sorted(set().union(*passage)))

    first = max((at for at, worth in enumerate(worths) if worth), key=worth_from, default=0)
    end = end_from(first)
    while first and end_from(first - 1) >= end:
        first -= 1
    shown = "".join(sentences[first:end]).strip()
    return f"{'… ' if first else ''}{shown}{' …' if end < len(sentences) else ''}"


def _worths(sentences: list[str], wanted: set[str], language: Language) -> list[dict[str, float]]:
    """Return the wanted terms of each sentence. One counts the less the more sentences have it, and little in code."""
    found = [wanted & content_terms(sentence, language) for sentence in sentences]
    counts = Counter(term for terms in found for term in terms)
    worths, is_code = [], False
    for sentence, terms in zip(sentences, found, strict=True):
        worths.append({term: (_IN_CODE if is_code else 1) / counts[term] ** 0.5 for term in terms})
        is_code ^= sentence.count("```") % 2 == 1
    return worths
