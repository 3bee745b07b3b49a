"""Whether a message asks not to be remembered."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

from agentlife.errors import Problem
from agentlife.memory.rules.grammar import Text, grammar_for
from agentlife.text.language import Code, Language, with_word_lists
from agentlife.text.strings import fold, has_chinese

Reach = Literal["", "message", "next", "rest"]
"""No request; or one for this message, for the next as well, or for the rest of the conversation."""
_CODE_OR_QUOTATION = re.compile(
    r'```.*?```|`[^`\n]*`|(?<=.)"[^"\n]*"|(?<=.)“[^“”\n]*”|「[^「」\n]*」', re.DOTALL
)
_READ = 40_000
"""Characters at each end of a message. More than that is not logged either."""


def reach_of_request(message: str, language: Language) -> Reach:
    """Return how far a message asks not to be remembered. Code and quotations in it do not count."""
    ends = message if len(message) <= 2 * _READ else f"{message[:_READ]}\n{message[-_READ:]}"
    text = fold(_CODE_OR_QUOTATION.sub(" ", ends)).replace("’", "'").strip()
    codes: list[Code] = ["en", "zh"] if has_chinese(text) else ["en"]
    for code in codes:
        if _asks(text, code, language):
            reaches: list[Reach] = ["rest", "next"]
            return next((name for name in reaches if _pattern(name, code, language).search(text)), "message")
    return ""


def _asks(text: str, code: Code, language: Language) -> bool:
    """Return whether the folded text holds such a request in this language."""
    if not _pattern("clue", code, language).search(text):
        return False
    if _pattern("saying", code, language).search(text):
        return True
    requests = [found[0] for found in _pattern("request", code, language).finditer(text)]
    if any(map(_pattern("sure", code, language).search, requests)):
        return True
    if not requests:
        return False
    # In talk about software, "don't save this" is more often meant for the program.
    words = Text(text)
    return not grammar_for(words, language).mentions("work", words)


@lru_cache(maxsize=32)
def _pattern(name: str, code: Code, language: Language) -> re.Pattern[str]:
    """Compile a pattern of `off_record.toml`.

    A user's override that is broken is reported, and the shipped one used.
    """
    data = language.data("off_record", code)
    try:
        return re.compile(with_word_lists(data["patterns"][name], data["words"]))
    except (re.error, KeyError) as error:
        language.problems.append(
            Problem.of("store.bad_override", f"lang/{code}/off_record.toml", cause=error)
        )
        return _pattern(name, code, Language(code))
