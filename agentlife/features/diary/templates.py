"""The sentence templates and the quotations of what is written by rule."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date

from agentlife.features.goals.detection import excerpt
from agentlife.lang import filled
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import word_pattern
from agentlife.store.records import Record
from agentlife.text.language import CODES, Language
from agentlife.text.strings import has_chinese

_OPENING_LENGTH = 300


class DiaryTemplates:
    """Picks templates for one project on one day. The pick varies with both, and is the same on every machine."""

    def __init__(self, language: Language, day: date, project: str) -> None:
        self.language, self.day, self.project = language, day, project
        self._seed = day.toordinal() + sum(map(ord, project))

    def say(self, key: str, step: int = 0, **values: object) -> str:
        """Fill in one of the templates under a key.

        `step` picks a later one, so that an entry does not repeat itself.
        """
        choices: list[str] = self.language.get(f"diary.plain.{key}")
        line = choices[(self._seed + step) % len(choices)]
        if quote := str(values.get("quote", "")):
            # A quotation that ends the sentence needs its stop, and one that does not must lose it.
            stop = "" if re.search("{quote}”[，。]", line) else "。" if has_chinese(quote) else "."
            bare = quote.rstrip(".。")
            values["quote"] = bare + stop if bare[-1:].isalnum() else quote
        return filled(line, values)

    def join(self, sentences: Iterable[str]) -> str:
        return str(self.language.get("diary.gap")).join(filter(None, sentences))

    def spelled_day(self, day: date) -> str:
        """Return a day as people say it, with its month's name."""
        month = self.language.nth("diary.months", day.month - 1)
        return self.language.say("diary.day", month=month, day=day.day)

    def quote(self, turn: Record, about: str = "") -> str:
        """Return the part of a turn that is closest to `about`, with a question mark if it asks without one."""
        quote = excerpt(turn.text, about or turn.text[:_OPENING_LENGTH], self.language)
        if any(re.search(self.language.get("diary.asks", code), quote) for code in CODES):
            return quote + ("？" if has_chinese(quote) else "?")
        return quote

    def topic_terms(self, words: str) -> set[str]:
        """Return the terms of a text, without greetings, thanks and times of day."""
        small_talk = " ".join(word_pattern(self.language, "diary.small_talk").found_in(words))
        return content_terms(words, self.language) - content_terms(small_talk, self.language)


def is_question(quote: str) -> bool:
    return "?" in quote or "？" in quote
