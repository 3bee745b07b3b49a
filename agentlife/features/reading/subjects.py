"""What to read about. A subject is sent to a search service, so it may hold nothing personal."""

from __future__ import annotations

import re
from datetime import timedelta
from functools import cached_property
from random import Random

from msgspec import Struct

from agentlife.features.reading.interests import Interest, ranked_interests
from agentlife.llm.models import Models
from agentlife.memory.profile import current_claims, people
from agentlife.memory.view import MemoryView
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import WordPattern, word_pattern
from agentlife.store.layout import role
from agentlife.store.records import Record
from agentlife.text.strings import fold, one_line

_WEEK = timedelta(days=7)
_LONGEST = 80
_SAME_MEANING = 0.62
_SAME_WORDS = 0.5
_IDENTIFYING = re.compile(r"\w@\w|://|\\|(?<!\w)~?/\w|\d{5}")
_PRIVATE = ("city", "hometown", "job", "allergy", "birthday", "address")


class Subject(Struct, frozen=True):
    """The words to search for, and the interest that they belong to."""

    text: str
    interest: Interest
    next_interest: str = ""
    """One that the model would like to follow later."""


class _NarrowedSubjects(Struct):
    """The model's answer: narrower subjects within an interest, and an idea for another interest."""

    subjects: list[str]
    next: str | None = None


class Subjects:
    """Chooses a subject and checks queries. Make a new one each time, since it caches what is private."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.home, self.language = view, view.home, view.home.language

    def identifies(self, query: str) -> bool:
        """Return whether it holds a secret, an address, a path, or the name of someone in the user's life."""
        return bool(self.home.mask(query).kinds or _IDENTIFYING.search(query) or self._names.found_in(query))

    def is_personal(self, query: str) -> bool:
        """Return whether it is too long, identifies someone, or holds a private topic or a fact about the user."""
        private = (word_pattern(self.language, "reading.personal"), self._details)
        return len(query) > _LONGEST or self.identifies(query) or any(p.found_in(query) for p in private)

    def choose(self, drive: str, searches: list[Record], models: Models) -> Subject | None:
        """Return a subject unlike the last week's, or None if there is none. `searches` are those of the last month."""
        now = self.home.now()
        recent = [s.subject for s in searches if s.day >= str(now.date() - _WEEK)]
        interests = ranked_interests(self.view, searches, drive, Random(now.isoformat()))
        # Without this to fall back on, a model that has no idea would be asked at every tick.
        if not (plain := next((i for i in interests if self._is_usable(i.name, recent)), None)):
            return None
        first = next(i for i in interests if self._is_usable(i.name, []))
        return self._narrowed(first, recent, models) or Subject(plain.name, plain)

    def _narrowed(self, interest: Interest, recent: list[str], models: Models) -> Subject | None:
        """Return the model's first usable subject within an interest, if it gives one."""
        say = self.language.say
        text = say("reading.narrow.text", subject=interest.name, recent="; ".join(recent))
        answer = models.ask_for(
            "reading", say("reading.narrow.system"), text, _NarrowedSubjects, max_tokens=150
        )
        if not answer:
            return None
        for subject in map(one_line, answer.subjects):
            if self._is_usable(subject, recent):
                idea = one_line(answer.next or "")
                return Subject(subject, interest, idea if self._is_usable(idea, [interest.name]) else "")
        return None

    def _is_usable(self, text: str, recent: list[str]) -> bool:
        return len(text) > 1 and not self.is_personal(text) and not any(self._alike(text, r) for r in recent)

    def _alike(self, a: str, b: str) -> bool:
        embeddings = self.view.live_index.embeddings
        if embeddings and (similarity := embeddings.similarity(a, b)) is not None:
            return similarity >= _SAME_MEANING
        ours, theirs = content_terms(a, self.language), content_terms(b, self.language)
        return fold(a) == fold(b) or len(ours & theirs) >= _SAME_WORDS * max(1, len(ours | theirs))

    def _claimed(self, *families: str) -> list[str]:
        """Return the values of the user's facts of these kinds."""
        return [claim.value for claim, _ in current_claims(self.view, "") if claim.family in families]

    @cached_property
    def _names(self) -> WordPattern:
        names = [*self._claimed("name"), *(person.name for person in people(self.view))]
        return _pattern([*names, *(part for name in names for part in name.split())])

    @cached_property
    def _details(self) -> WordPattern:
        projects = [role(page.path).project for page in self.view.store.area("projects")]
        return _pattern([*self._claimed(*_PRIVATE), *projects, *self.home.settings.projects])


def _pattern(words: list[str]) -> WordPattern:
    return WordPattern([fold(word) for word in words if len(word) > 1])
