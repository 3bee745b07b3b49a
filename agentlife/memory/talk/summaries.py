"""A summary for each day and conversation, written once the day is over."""

from __future__ import annotations

import re
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.talk.quotes import (
    LONGEST_SUMMARY,
    as_summary,
    best_quotes,
    conversations_in,
    is_worth_quoting,
    sample,
    sample_of_user,
)
from agentlife.memory.view import MemoryView
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import opening_sentences
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Page, Record
from agentlife.text.ids import derived_id
from agentlife.text.language import Language
from agentlife.text.strings import clip, one_line

_QUOTES = 3
_OLD_IMPORT = timedelta(days=90)
"""Imported talk that is older than this gets no summary."""
_MODEL_DAYS = 7
_MODEL_TURNS = 3
"""A model is only worth its cost on a recent conversation of some length."""


class _ModelSummary(Struct):
    """The model's answer."""

    summary: str


class Summaries:
    """Writes the summaries of one space into its logs."""

    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.models = view, models
        self.store, self.home = view.store, view.home
        self._closed = JsonFile(self.store.local / "summarised.json", dict[str, int])
        """The size of each day's log once it was summarised, so that a summary deleted by hand stays so."""

    def due_pages(self) -> list[Page]:
        """Return the logs of past days that have grown since they were summarised."""
        today, closed = self.home.now().date().isoformat(), self._closed.read()
        return [
            page
            for path, page in self.store.pages.items()
            if (file := role(path)).area == "log"
            and "" < file.day < today
            and page.size > closed.get(_log_name(path), 0)
        ]

    def plan(self, page: Page) -> list[tuple[Record, list[Record]]]:
        """Return the summaries that a log lacks, made of quotations, each with the turns of its conversation."""
        day = role(page.path).day
        planned = []
        is_old = day < (self.home.now().date() - _OLD_IMPORT).isoformat()
        for (session, project), turns in conversations_in(page.records).items():
            summary_id = derived_id("summary", day, session, project)
            is_old_import = is_old and not any(turn.machine for turn in turns)
            if is_old_import or self.store.find(summary_id) or summary_id in self.store.tombstones.forgotten:
                continue
            said, language = sample_of_user(turns), self.home.language
            # A summary that quotes the source of a memory is kept out of blocks, so those come last.
            quotes = best_quotes(
                [turn for turn in said if is_worth_quoting(self.view, turn)], _QUOTES, language
            )
            if quotes := quotes or best_quotes(self.view.current(said), _QUOTES, language):
                sources = dict.fromkeys(turn.id for turn, _ in quotes)
                summary = Record(
                    summary_id,
                    "summary",
                    as_summary(quotes, language),
                    page.path,
                    day=day,
                    time=turns[-1].time,
                    project=project,
                    session=session,
                ).stamped(sources=sources)
                planned.append((summary, turns))
        return planned

    def write(self, page: Page) -> list[Record]:
        """Add the missing summaries to a log, in the model's words where it gives some, and return them."""
        summaries = [self._by_model(summary, turns) or summary for summary, turns in self.plan(page)]
        if summaries:
            with self.home.locked():
                self.store.refresh()
                # Something may have been forgotten while the model wrote.
                kept = [s for s in summaries if self.view.status(s) != "forgotten"]
                summaries = self.store.add(page.path, kept) if page.path in self.store.pages else []
        return summaries

    def close(self, pages: list[Page]) -> None:
        """Note these logs as summarised at their present size."""
        sizes = {_log_name(page.path): self.store.pages.get(page.path, page).size for page in pages}
        self._closed.write(self._closed.read() | sizes)

    def _by_model(self, summary: Record, turns: list[Record]) -> Record | None:
        """Return the summary in the model's words, or None if the model is not asked or its answer is unfit."""
        oldest = (self.home.now().date() - timedelta(_MODEL_DAYS)).isoformat()
        if summary.day < oldest or not self.models.available("summary"):
            return None
        shown = [turn for turn in sample(turns) if self.view.is_volunteered(turn)]
        if sum(turn.speaker != "assistant" for turn in shown) < _MODEL_TURNS:
            return None
        language = self.home.language
        talk = "\n".join(
            f"{turn.speaker}: {clip(' '.join(opening_sentences(turn.text)), 300)}" for turn in shown
        )
        answer = self.models.ask_for(
            "summary", language.say("upkeep.ask_summary"), talk, _ModelSummary, max_tokens=300
        )
        if answer is None:
            return None
        text = one_line(self.home.mask(answer.summary).text)
        if not _is_grounded(text, talk, language):
            self.models.reject("summary", AgentlifeError("upkeep.ungrounded"))
            return None
        return replace(summary, text=text).stamped(author="model", sources=[turn.id for turn in shown])


def _log_name(path: str) -> str:
    """Return a log's path as it was before the log went to the archive."""
    return path.removeprefix("archive/")


def _is_grounded(summary: str, talk: str, language: Language) -> bool:
    """Return whether a summary is short, has no figure of its own, and is in good part the conversation's words."""
    terms = content_terms(summary, language)
    shared = terms & content_terms(talk, language)
    is_exact = set(re.findall(r"\d+", summary)) <= set(re.findall(r"\d+", talk))
    return len(summary) <= 2 * LONGEST_SUMMARY and is_exact and len(shared) >= max(2, len(terms) / 4)
