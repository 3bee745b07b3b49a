"""Finding the feelings in a message, by word lists with negation. A cue is the name of one such list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from agentlife.memory.rules.own_words import opening_sentences
from agentlife.memory.rules.sentences import Sentence
from agentlife.search.word_patterns import WordPattern, word_pattern
from agentlife.text.language import CODES, Language

_CUE_WHEN_NEGATED = {
    "joy": "sorrow",
    "affection": "insult",
    "relief": "worry",
    "sorrow": "relief",
    "worry": "relief",
}
_QUOTED = re.compile(r'“[^”]*”|「[^」]*」|"[^"]*"|`[^`]*`')
_CLAUSE_END = re.compile(r"[,;:、]| but |但是|可是|不过")


@lru_cache(maxsize=4)
def _lexicon(language: Language) -> tuple[dict[str, str], WordPattern]:
    """Return the cue of each word in either language, and a pattern for all those words."""
    lists = (language.get("mood.cues", code) for code in CODES)
    cues = {word.lower(): cue for table in lists for cue, words in table.items() for word in words}
    return cues, WordPattern(list(cues))


@lru_cache(maxsize=1024)
def typed_sentences(message: str, language: Language) -> tuple[tuple[str, bool], ...]:
    """Return the sentences before any paste, folded and without quotations, each with whether it is a question."""
    said = (s for s in opening_sentences(message, language) if not s.grammar.finds("material", s.text))
    return tuple((without_quotations(sentence), sentence.is_question) for sentence in said)


def without_quotations(sentence: Sentence) -> str:
    return _QUOTED.sub(" ", sentence.text.plain)


def _words_found(words: WordPattern, sentence: str, language: Language) -> Iterator[tuple[str, bool]]:
    """Yield each of the words that the sentence holds, with whether it is negated."""
    for clause in _CLAUSE_END.split(sentence):
        for word in words.found_in(clause):
            before = clause.partition(word)[0]
            yield (
                word,
                any(re.search(f"(?:{language.get('mood.negation', code)})$", before) for code in CODES),
            )


def affirms(sentence: str, key: str, language: Language) -> bool:
    """Return whether the sentence holds a word of this list that is not negated."""
    return any(not negated for _, negated in _words_found(word_pattern(language, key), sentence, language))


def cues_in(message: str, language: Language) -> set[str]:
    """Return the names of the lists in `mood.cues` whose words the message uses. "Not happy" counts as sorrow."""
    cues, words = _lexicon(language)
    found = set()
    for sentence, is_question in typed_sentences(message, language):
        if is_question:
            found.add("question")
        for word, negated in _words_found(words, sentence, language):
            cue = cues.get(word, "")
            found.add(_CUE_WHEN_NEGATED.get(cue, "") if negated else cue)
    return found - {"", "nothing"}
