"""The model's judgement of what else gives a fact away: paraphrases, translations, and the rest of the episode."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.forget.decisions import Decision
from agentlife.memory.forget.facts import Fact, terms_of
from agentlife.memory.forget.proposals import neighbours, search_each
from agentlife.memory.forget.sentences import split_sentences
from agentlife.memory.log import reply_to
from agentlife.memory.view import MemoryView
from agentlife.store.layout import role
from agentlife.store.markdown.equal_lines import heading_of
from agentlife.store.records import Record
from agentlife.text.strings import clip

_A_CALL = 40
"""Exchanges and memories."""
_MOST_CALLS = 5
_CALLS_WITHOUT_A_FIND = 2
_MOST_PHRASES = 30
_SENTENCES, _SENTENCE_LENGTH = 6, 240


class _Phrases(Struct):
    search: list[str]


class _Verdict(Struct):
    states: list[str | float] = []
    related: list[str | float] = []


class Judge:
    """Judges for one forgetting, and adds what it finds to the decision. Other threads work while it waits."""

    def __init__(
        self,
        view: MemoryView,
        models: Models,
        decision: Decision,
        facts: list[Fact],
        may_go: Callable[[Record], bool],
    ) -> None:
        self._library, self._models, self._language = view, models, view.home.language
        self._decision, self._facts, self._may_go = decision, facts, may_go
        self._fact = "\n".join(clip(fact.text, 600) for fact in facts[:10])
        self._terms = set().union(*(fact.subject for fact in facts))
        self._shown = {decision.subject.id}
        self._again: set[str] = set()

    def search_and_judge(self, hidden: list[Record], again: Sequence[Record]) -> bool:
        """`hidden` has gone already, and of that only `again` is judged. Return False if the model did not answer."""
        self._again = {record.id for record in again}
        self._shown.update(record.id for record in hidden if record.id not in self._again)
        if (found := self._propose()) is None:
            return False
        return self.judge([*again, *self._around(hidden), *found])

    def judge(self, proposals: list[Record]) -> bool:
        """Go through them in order, for as long as something is found. A find brings its neighbours to the front."""
        for call in range(1, _MOST_CALLS + 1):
            if not (batch := list(islice(filter(None, map(self._unseen_item, proposals)), _A_CALL))):
                break
            if (found := self._ask(batch)) is None:
                return False
            if not found and call >= _CALLS_WITHOUT_A_FIND:
                break
            proposals = [*self._around(found), *proposals]
        return True

    def _propose(self) -> list[Record] | None:
        """All of a small home. Otherwise the model names other words for the fact, since search cannot translate."""
        view, project = self._library, self._decision.subject.project
        pages = [page for path, page in view.store.pages.items() if role(path).kind != "tombstone"]
        if sum(page.count for page in pages) <= 2 * _A_CALL:
            return [
                record
                for page in pages
                for record in page.records
                if not project or record.project in ("", project)
            ]
        system = self._language.say("forgetting.ask_phrases")
        if not (answer := self._models.ask_for("forget", system, self._fact, _Phrases, max_tokens=500)):
            return None
        phrases = [clip(phrase, 100) for phrase in answer.search[:_MOST_PHRASES]]
        self._terms.update(*(terms_of(phrase, self._language) for phrase in phrases))
        texts = [*(fact.text for fact in self._facts[:10]), " ".join(phrases), *phrases]
        return search_each(view, texts, project, _A_CALL)

    def _around(self, records: Iterable[Record]) -> list[Record]:
        return [other for turn in records if turn.kind == "turn" for other in neighbours(self._library, turn)]

    def _unseen_item(self, record: Record) -> list[Record]:
        """The record, or the whole exchange that it is part of, unless that was shown or may not go."""
        view = self._library
        said = (view.get(record.reply_to) if record.kind == "turn" else None) or record
        item = [r for r in (said, reply_to(view.store, said)) if r and r.id not in self._shown]
        self._shown.update(r.id for r in item)
        # What was made from other passages goes with those.
        item = [r for r in item if r.is_memory or r.typed or not r.sources]
        return [view.full(r) for r in item if r.id in self._again or self._may_go(r)]

    def _ask(self, batch: list[list[Record]]) -> list[Record] | None:
        records = dict(enumerate((record for item in batch for record in item), 1))
        numbers = {record.id: number for number, record in records.items()}
        items = ["\n".join(self._line(numbers[record.id], record) for record in item) for item in batch]
        # A model that cannot do the job tends to pick everything, and so also this.
        decoy = len(records) + 1
        items.append(f"user: [{decoy}a] {self._language.say('forgetting.decoy')}")
        text = self._language.say("forgetting.to_judge", fact=self._fact, items="\n\n".join(items))
        verdict = self._models.ask_for(
            "forget", self._language.say("forgetting.ask"), text, _Verdict, max_tokens=800
        )
        if verdict is None:
            return None
        stating, related = (
            [_read_label(label) for label in labels] for labels in (verdict.states, verdict.related)
        )
        if any(number == decoy for number, _ in stating + related):
            self._models.reject("forget", AgentlifeError("forgetting.picked_everything"))
            return None
        picked = {number: records[number] for number, _ in stating + related if number in records}
        for number, record in picked.items():
            shown = self._sentences(record)
            self._decision.add(
                record, (shown[at][0] for n, at in stating if n == number and 0 <= at < len(shown))
            )
        return list(picked.values())

    def _line(self, number: int, record: Record) -> str:
        who = record.label or " under ".join(filter(None, [record.kind, heading_of(record)]))
        sentences = (
            f"[{number}{chr(97 + at)}] {text}" for at, (_, text) in enumerate(self._sentences(record))
        )
        return f"{clip(who, 100)}: {' '.join(sentences)}"

    def _sentences(self, record: Record) -> list[tuple[int, str]]:
        """Of a long passage, those with most words of the fact, each with its number."""
        numbered = list(enumerate(split_sentences(record.text)))
        numbered.sort(key=lambda pair: -len(self._terms & terms_of(pair[1], self._language)))
        return [(number, clip(text, _SENTENCE_LENGTH)) for number, text in sorted(numbered[:_SENTENCES])]


def _read_label(label: str | float) -> tuple[int, int]:
    """Return the passage's number and the sentence's position in "12b". Without a letter, the position is -1."""
    found = re.fullmatch(r"\W*(\d{1,4})(?:\.0)?([a-z]?)\W*", str(label).lower())
    return (int(found[1]), ord(found[2] or "`") - 97) if found else (0, -1)
