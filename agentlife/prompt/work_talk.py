"""Tells work on software from the rest of life, so that "commit and push" brings up no pep talk."""

from __future__ import annotations

import re
from functools import lru_cache

from agentlife.search.terms import content_terms, cue_pattern
from agentlife.store.records import Record
from agentlife.text.language import CODES, Language
from agentlife.text.strings import fold, has_chinese

_CODE = re.compile(
    r"`|\w_\w|[a-z]\(|[a-z]{3}[A-Z][a-z]|\w\w\.[a-z]{1,4}\b|\s--\w|[{}]|==|::|[a-z]/\w+/", re.ASCII
)
_NAME = re.compile(r"[a-z] ([A-Z][a-z]+)")
_LONGEST_READ = 1000


class WorkTalk:
    def __init__(self, language: Language) -> None:
        self._language = language
        lists = [language.get("search.work", code) for code in CODES]
        self._order, self._personal = (
            cue_pattern(language, "search.work.order"),
            cue_pattern(language, "search.work.personal"),
        )
        self._question = cue_pattern(language, "search.cues.question")
        self._stems: dict[str, int] = {}
        self._chinese: dict[str, int] = {}
        for name, points in (("everyday", 1), ("technical", 2)):
            for word in " ".join(data[name] for data in lists).split():
                if has_chinese(word):
                    self._chinese[word] = points
                else:
                    self._stems |= dict.fromkeys(content_terms(word, language), points)

    def _points(self, text: str) -> list[int]:
        text = text[:_LONGEST_READ]
        if _CODE.search(text):
            return [2]
        points = [self._stems.get(term, 0) for term in content_terms(text, self._language)]
        plain = fold(text) if has_chinese(text) else ""
        return points + [value for word, value in self._chinese.items() if word in plain]

    def concerns(self, record: Record, task: str) -> bool:
        """Return whether a record is about software, or about something that the task names."""
        points = self._points(f"{record.context} {record.text}")
        if record.project or 2 in points:
            return True
        names = _NAME.findall(task[:_LONGEST_READ])
        return record.is_memory and (sum(points) > 1 or any(name in record.text for name in names))

    def is_personal(self, message: str) -> bool:
        """Return whether it speaks of the user, of someone by name, or of the past."""
        message = message[:_LONGEST_READ]
        return bool(_NAME.search(message) or self._personal.search(fold(message)))

    def is_question(self, message: str) -> bool:
        return self._question.search(fold(message[-_LONGEST_READ:])) is not None

    def is_task(self, message: str) -> bool:
        """Return whether it is about software. A personal one needs two signs: a driving test is no unit test."""
        points = sum(self._points(message)) + bool(self._order.search(fold(message[:_LONGEST_READ])))
        return points > self.is_personal(message)


work_talk_for = lru_cache(maxsize=4)(WorkTalk)
