"""Which words of a message are the user's own. In doubt they are not: what is missed is still in the log."""

from __future__ import annotations

import re
from itertools import takewhile

from agentlife.memory.rules.sentences import COLON, Sentence, sentences
from agentlife.text.language import Language

_LONGEST = 1500
_MOST_LINES = 4
_PASTE_BEGINS = re.compile(
    r"\n\s*\n"  # An empty line
    r"|```|~~~|\n(?:\t| {4})"  # A block of code
    r"|^ *(?:[>#\[【<{|@$]|//|/\*|---|===)",  # A line that starts as markup or code does
    re.MULTILINE,
)
# A colon at the end of a line, or a block of code
_MARKED_END = re.compile(r"(?<=[:：])[ \r]*\n|```")
_BY_ANOTHER = re.compile(r"[,，]\s*\n|\n *[-–—~]{1,2} ?\w{1,12}$|\s——|<-|←")
"""A line of greeting, a signature, or a remark that points at the text before it."""


def opening_sentences(message: str, language: Language) -> list[Sentence]:
    """Return the sentences up to the first place at which pasted text could begin."""
    kept: list[Sentence] = []
    for sentence in sentences(_PASTE_BEGINS.split(message.lstrip()[:_LONGEST], maxsplit=1)[0], language):
        if _introduces_other_words(sentence):
            return [*kept, sentence._replace(text=next(sentence.text.split(COLON)), is_question=False)]
        kept.append(sentence)
    return kept


def own_sentences(message: str, language: Language) -> list[Sentence]:
    """Return the sentences in which the user speaks for themselves and in earnest.

    Pasted text may as well stand before the request as after it. So a message must be one short paragraph,
    unless a colon or a code block shows where the user's words end.
    """
    own = _MARKED_END.split(message.strip()[: _LONGEST + 1], maxsplit=1)[0].strip()
    if len(own) > _LONGEST or own.count("\n") >= _MOST_LINES:
        return []
    if _PASTE_BEGINS.search(own) or _BY_ANOTHER.search(own):
        return []
    said = list(sentences(own, language))
    if any(map(_is_not_in_earnest, said)):
        return []
    return list(takewhile(lambda sentence: not _introduces_other_words(sentence), said))


def _is_not_in_earnest(sentence: Sentence) -> bool:
    """Return whether a sentence makes the message a text to work on, a joke or a game.

    An instruction such as "Always translate…" does not.
    """
    text, grammar, _ = sentence
    return any(grammar.finds(name, text) for name in ("material", "joke", "play")) and not _is_instruction(
        sentence
    )


def _introduces_other_words(sentence: Sentence) -> bool:
    """Return whether a colon in a sentence introduces someone else's words, as in "she wrote:"."""
    before, *rest = sentence.text.split(COLON)
    if not rest or not rest[-1]:
        return bool(rest)
    return not (_is_instruction(sentence) or sentence.grammar.finds("own_colon", before))


def _is_instruction(sentence: Sentence) -> bool:
    return bool(sentence.grammar.fits("instruction", sentence.grammar.after("lead", sentence.text)))
