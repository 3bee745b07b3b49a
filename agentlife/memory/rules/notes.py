"""What the user asks to have remembered, and the dates in any line that is stored."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from agentlife.memory.rules.grammar import Grammar, Text
from agentlife.memory.rules.plans import days_in_words
from agentlife.text.dates import find_dates

_SOON = timedelta(60)
"""A day and month further ahead than this may as well be a yearly one, or past."""
_QUOTATION_MARK = re.compile(r"""[`"“”《》〈〉「」『』]|(?<!\w)'|(?<!s)'(?!\w)""")
# A date that an earlier reading has put there: "tomorrow (2026-11-06)"
_DATE_BESIDE = re.compile(r"(?:'s)?[ ,(]*\d{4}[-/年]")


def with_dates(text: Text, grammar: Grammar, now: datetime) -> tuple[Text, str]:
    """Return the same words with a date beside "tomorrow" and the like, and the last day of what lies ahead."""
    if grammar.finds("recurring", text):
        return text, ""
    today = now.date()
    is_over = grammar.finds("happened", text)
    stays = is_over or grammar.finds("lasting", text)
    ahead = []
    for span in reversed(find_dates(text.raw, now, grammar.language, prefer="past" if is_over else "future")):
        before, words, after = text[: span.start], text[span.start : span.end], text[span.end :]
        is_relative = grammar.finds("deictic", words)
        if _is_quoted(before) or (is_relative and _may_be_title(before, words, after, grammar)):
            continue
        if is_relative and _DATE_BESIDE.match(after.plain):
            continue
        if is_relative:
            # As in "tomorrow's meeting".
            possessive = after[:2] if after.plain.startswith("'s") else Text("")
            beside = Text(grammar.data["says"]["beside"].replace("{when}", days_in_words(span, grammar)))
            text = before + words + possessive + beside + after[len(possessive) :]
        is_soon = grammar.finds("day_and_month", words) and span.last <= today + _SOON
        if (is_relative or is_soon) and span.first > today and not stays:
            ahead.append(span.last)
    return text, str(max(ahead, default=""))


def _is_quoted(before: Text) -> bool:
    """Return whether a quotation is still open at the end of this text."""
    return len(_QUOTATION_MARK.findall(before.plain)) % 2 == 1


def _may_be_title(before: Text, words: Text, after: Text, grammar: Grammar) -> bool:
    """Return whether a date word may belong to a name, as in "The Day After Tomorrow"."""
    capitals = [
        word for word in words.raw.split() if word.istitle() and grammar.finds("relative_word", Text(word))
    ]
    if capitals and (before.plain.strip() or re.match(r",? (?!I\b)[A-Z]|,? (?:is|was) ", after.raw)):
        return True
    return (
        grammar.finds("before_title", before) or grammar.pattern("after_title").match(after.plain) is not None
    )


def in_third_person(text: Text, grammar: Grammar) -> Text:
    """Return what the user said of themselves as a memory says it: "I work late" becomes "works late"."""
    if grammar.code == "en":
        user = grammar.data["says"]["user"]
        if text.plain.startswith("my "):
            text = Text(f"{user}'s") + text[2:]
        for found in reversed(
            list(grammar.compile(r"\bi ((?:<adverb> |never |often )*)(\w+)").finditer(text.plain))
        ):
            subject = f"{user} " if found.start() else ""
            words = Text(subject + found[1] + _conjugated(found, grammar))
            text = text[: found.start()] + words + text[found.end() :]
    return grammar.rewrite("third_person", text)


def _conjugated(found: re.Match[str], grammar: Grammar) -> str:
    """Return the English verb in group 2 of a match, in the third person."""
    verb = found[2]
    irregular: dict[str, str] = dict(grammar.data["lists"]["verbs"])
    if verb in irregular or verb in grammar.words("unchanged_verbs") or re.search("[^e]ed$", verb):
        return irregular.get(verb, verb)
    if re.search("[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x")) else "s")
