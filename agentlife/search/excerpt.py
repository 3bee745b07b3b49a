"""The passage of a long text that has most to do with a message."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from agentlife.search.terms import UNSPACED_ALPHABETS, content_terms
from agentlife.store.home import Home
from agentlife.text.language import Language

_LONGEST_WHOLE, _PASSAGE = 600, 400
_LONGEST_MESSAGE = 600
_IN_CODE = 0.3
_STRETCH, _MARGIN = 2000, 6000
_UNSPACED = re.compile(
    "(?=({}))".format("|".join(f"[{first}-{last}]{{3}}" for first, last in UNSPACED_ALPHABETS))
)
# A sentence or a line, or so much of one as is sure to fit.
_SENTENCE = re.compile(r".{1,300}?(?:[。！？\n]|[.!?] |$)|.{100,300}[ ，；、]|.{1,300}", re.DOTALL)


def size_sent(text: str) -> int:
    """Return about how many characters of a text `excerpt` returns."""
    return len(text) if len(text) <= _LONGEST_WHOLE else _PASSAGE


def excerpt(text: str, message: str, home: Home) -> str:
    """Return a short text whole, and of a long one the sentences in a row that have most of the message's words."""
    if len(text) <= _LONGEST_WHOLE:
        return text
    wanted = _terms(message[:_LONGEST_MESSAGE], home.language)
    part = _likeliest_part(text, wanted)
    # Once a secret is cut off from its label, nothing can tell that it is one.
    sentences: list[str] = _SENTENCE.findall(home.mask(text[part]).text)
    worths = _worths(sentences, wanted, home.language)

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
    is_cut_before, is_cut_after = first or part.start, end < len(sentences) or part.stop < len(text)
    return f"{'… ' if is_cut_before else ''}{shown}{' …' if is_cut_after else ''}"


def _terms(text: str, language: Language) -> set[str]:
    return content_terms(text, language).union(() if text.isascii() else _UNSPACED.findall(text))


def _likeliest_part(text: str, wanted: set[str]) -> slice:
    """Return where a text has the rarest of these terms. It goes by letters alone, which is quick for any length."""
    if len(text) <= _STRETCH + 2 * _MARGIN:
        return slice(0, len(text))
    starts = range(0, len(text), _STRETCH)
    stretches = [text[start : start + _STRETCH + 100].lower() for start in starts]
    worths: dict[int, float] = defaultdict(float)
    for term in sorted(wanted):
        letters = term.removesuffix("i")  # The stem of "ferry" is "ferri".
        having = [start for start, stretch in zip(starts, stretches, strict=True) if letters in stretch]
        for start in having:
            worths[start] += 1 / len(having)
    best = max(worths, key=worths.__getitem__, default=0)
    return slice(max(0, best - _MARGIN), best + _STRETCH + _MARGIN)


def _worths(sentences: list[str], wanted: set[str], language: Language) -> list[dict[str, float]]:
    """Return the wanted terms of each sentence. One counts the less the more sentences have it, and little in code."""
    found = [wanted & _terms(sentence, language) for sentence in sentences]
    counts = Counter(term for terms in found for term in terms)
    worths, is_code = [], False
    for sentence, terms in zip(sentences, found, strict=True):
        worths.append({term: (_IN_CODE if is_code else 1) / counts[term] ** 0.5 for term in terms})
        is_code ^= sentence.count("```") % 2 == 1
    return worths
