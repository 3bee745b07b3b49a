"""The model's judgement of what else gives a fact away: paraphrases, translations, and the rest of the episode."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import islice
from string import ascii_lowercase

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.forget.decisions import Decision
from agentlife.memory.forget.facts import Fact, terms_of
from agentlife.memory.forget.judge_queue import JudgeJob
from agentlife.memory.forget.proposals import neighbours, search_each
from agentlife.memory.forget.sentences import split_sentences
from agentlife.memory.log import reply_to
from agentlife.memory.view import MemoryView
from agentlife.store.layout import role
from agentlife.store.markdown.equal_lines import heading_of
from agentlife.store.records import BOOKKEEPING, Record
from agentlife.text.strings import clip

_ITEMS_PER_CALL = 40
"""An item is a memory, a passage or a whole exchange."""
_MOST_CALLS = 5
_CALLS_WITHOUT_A_FIND = 2
_MOST_PHRASES = 30
_MOST_FACTS = 10
_SENTENCES_SHOWN = 6
_SENTENCE_LENGTH = 240
_STRAIGHT_AFTER = timedelta(hours=1)
"""For this long after a forgetting, a record without a time of day is taken to be older than it."""


class _SearchPhrases(Struct):
    """The model's answer when it is asked for other words for the fact."""

    search: list[str]


class _PickedLabels(Struct):
    """The model's answer: the labels of the sentences that state the fact, and of those that belong to it."""

    states: list[str | float] = []
    related: list[str | float] = []


class Judge:
    """Asks the model about one forgetting, and adds its picks to the decision. Other threads work while it waits."""

    def __init__(
        self, view: MemoryView, models: Models, decision: Decision, facts: list[Fact], job: JudgeJob | None
    ) -> None:
        self._view, self._models, self._language = view, models, view.home.language
        self._decision, self._facts, self._job = decision, facts, job
        self._entry = view.store.tombstones.asked.get(job.subject) if job else None
        self._fact = "\n".join(clip(fact.text, 600) for fact in facts[:_MOST_FACTS])
        self._terms = set().union(*(fact.terms for fact in facts))
        self._shown = {decision.subject.id}
        self._again: set[str] = set()

    def search_and_judge(self, hidden: list[Record], again: Sequence[Record]) -> bool:
        """Search for records that may give the fact away, and judge them. Return False if the model did not answer.

        `hidden` has gone already, and of that only `again` is judged.
        """
        self._again = {record.id for record in again}
        self._shown.update(record.id for record in hidden if record.id not in self._again)
        if (found := self._propose()) is None:
            return False
        return self.judge([*again, *self._neighbours_of(hidden), *found])

    def judge(self, proposals: list[Record]) -> bool:
        """Show the model the records in batches, for as long as it picks some. Return False if it did not answer.

        A record that it picks brings its neighbours to the front.
        """
        for call in range(1, _MOST_CALLS + 1):
            if not (batch := list(islice(filter(None, map(self._unseen_item, proposals)), _ITEMS_PER_CALL))):
                break
            if (found := self._ask(batch)) is None:
                return False
            if not found and call >= _CALLS_WITHOUT_A_FIND:
                break
            proposals = [*self._neighbours_of(found), *proposals]
        return True

    def _propose(self) -> list[Record] | None:
        """Return the records to judge, or None if the model did not answer.

        A small home is judged whole. Otherwise the model names other words for the fact, since search cannot
        translate.
        """
        view, project = self._view, self._decision.subject.project
        pages = [page for path, page in view.store.pages.items() if role(path).kind not in BOOKKEEPING]
        if sum(page.count for page in pages) <= 2 * _ITEMS_PER_CALL:
            return [
                record
                for page in pages
                for record in page.records
                if not project or record.project in ("", project)
            ]
        system = self._language.say("forgetting.ask_phrases")
        if not (answer := self._models.ask_for("forget", system, self._fact, _SearchPhrases, max_tokens=500)):
            return None
        phrases = [clip(phrase, 100) for phrase in answer.search[:_MOST_PHRASES]]
        self._terms.update(*(terms_of(phrase, self._language) for phrase in phrases))
        texts = [*(fact.text for fact in self._facts[:_MOST_FACTS]), " ".join(phrases), *phrases]
        return search_each(view, texts, project, _ITEMS_PER_CALL)

    def _neighbours_of(self, records: Iterable[Record]) -> list[Record]:
        return [other for turn in records if turn.kind == "turn" for other in neighbours(self._view, turn)]

    def _unseen_item(self, record: Record) -> list[Record]:
        """Return the record, or the whole exchange that it is part of, without what was shown or may not be hidden."""
        view = self._view
        said = (view.get(record.reply_to) if record.kind == "turn" else None) or record
        item = [r for r in (said, reply_to(view.store, said)) if r and r.id not in self._shown]
        self._shown.update(r.id for r in item)
        # What was made from other passages goes with those.
        item = [r for r in item if r.is_memory or r.typed or not r.sources]
        return [view.full(r) for r in item if r.id in self._again or self._may_hide(r)]

    def _may_hide(self, record: Record) -> bool:
        """Return whether the model may pick a record. What was said, typed or restored since the forgetting stays."""
        view, job, entry = self._view, self._job, self._entry
        if view.status(record) == "forgotten":
            return False
        if not (job and entry):  # The forgetting is not written yet, so nothing is later than it.
            return True
        if not entry.at or view.store.tombstones.was_restored_alone(record.id):
            return False
        if record.time and record.at:
            return record.id in job.passages or (record.at <= entry.at and record.last_seen <= entry.day)
        return "" < record.day < entry.day or view.home.now() - entry.at < _STRAIGHT_AFTER

    def _ask(self, batch: list[list[Record]]) -> list[Record] | None:
        """Ask about one batch, and add the picks to the decision. Return them, or None without a usable answer."""
        records = dict(enumerate((record for item in batch for record in item), 1))
        numbers = {record.id: number for number, record in records.items()}
        items = ["\n".join(self._line(numbers[record.id], record) for record in item) for item in batch]
        # A model that cannot do the job tends to pick everything, and so also this.
        decoy = len(records) + 1
        items.append(f"user: [{decoy}a] {self._language.say('forgetting.decoy')}")
        text = self._language.say("forgetting.to_judge", fact=self._fact, items="\n\n".join(items))
        verdict = self._models.ask_for(
            "forget", self._language.say("forgetting.ask"), text, _PickedLabels, max_tokens=800
        )
        if verdict is None:
            return None
        stating = list(map(_read_label, verdict.states))
        named = [number for number, _ in (*stating, *map(_read_label, verdict.related))]
        if decoy in named:
            self._models.reject("forget", AgentlifeError("forgetting.picked_everything"))
            return None
        picked = {number: records[number] for number in named if number in records}
        for number, record in picked.items():
            shown = self._sentences(record)
            self._decision.add(
                record, (shown[at][0] for n, at in stating if n == number and 0 <= at < len(shown))
            )
        return list(picked.values())

    def _line(self, number: int, record: Record) -> str:
        """Return a record as the model sees it, with a label such as `[12b]` before each sentence."""
        who = record.label or " under ".join(filter(None, [record.kind, heading_of(record)]))
        sentences = (
            f"[{number}{ascii_lowercase[at]}] {text}" for at, (_, text) in enumerate(self._sentences(record))
        )
        return f"{clip(who, 100)}: {' '.join(sentences)}"

    def _sentences(self, record: Record) -> list[tuple[int, str]]:
        """Return the sentences to show, each with its number.

        Of a long passage, those with most words of the fact.
        """
        numbered = list(enumerate(split_sentences(record.text)))
        numbered.sort(key=lambda pair: -len(self._terms & terms_of(pair[1], self._language)))
        return [
            (number, clip(text, _SENTENCE_LENGTH)) for number, text in sorted(numbered[:_SENTENCES_SHOWN])
        ]


def _read_label(label: str | float) -> tuple[int, int]:
    """Return the passage's number and the sentence's position in "12b". Without a letter, the position is -1."""
    found = re.fullmatch(r"\W*(\d{1,4})(?:\.0)?([a-z]?)\W*", str(label).lower())
    if not found:
        return 0, -1
    return int(found[1]), ascii_lowercase.index(found[2]) if found[2] else -1
