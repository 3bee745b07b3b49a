"""A summary in quotations for each conversation that no model has read, written once its day is over."""

from __future__ import annotations

from datetime import timedelta

from agentlife.memory.talk.quotes import (
    as_summary,
    best_quotes,
    conversations_in,
    is_worth_quoting,
    sample_of_user,
)
from agentlife.memory.view import MemoryView
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Page, Record
from agentlife.text.ids import derived_id

_QUOTES = 3
_OLD_IMPORT = timedelta(days=90)
"""Imported talk that is older than this gets no summary."""


class Summaries:
    """Writes the summaries of one space into its logs."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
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

    def plan(self, page: Page) -> list[Record]:
        """Return the summaries that a log lacks."""
        day = role(page.path).day
        planned = []
        is_old = day < (self.home.now().date() - _OLD_IMPORT).isoformat()
        for (session, project), turns in conversations_in(page.records).items():
            summary_id = derived_id("summary", day, session, project)
            is_old_import = is_old and not any(turn.machine for turn in turns)
            is_written = self.store.find(summary_id) or summary_id in self.store.tombstones.forgotten
            if is_old_import or is_written or turns[0].id in self.view.read_on(day):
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
                planned.append(summary)
        return planned

    def write(self, page: Page) -> list[Record]:
        """Add the missing summaries to a log, and return them."""
        with self.home.locked():
            current = self.store.pages.get(page.path)
            return self.store.add(page.path, self.plan(current)) if current else []

    def close(self, pages: list[Page]) -> None:
        """Note these logs as summarised at their present size."""
        sizes = {_log_name(page.path): self.store.pages.get(page.path, page).size for page in pages}
        self._closed.write(self._closed.read() | sizes)


def _log_name(path: str) -> str:
    """Return a log's path as it was before the log went to the archive."""
    return path.removeprefix("archive/")
