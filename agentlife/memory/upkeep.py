"""Keeping memory in order as time passes: fading, summaries, the inbox and old logs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from itertools import groupby
from typing import TypeVar

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.fade.due_pages import with_pauses
from agentlife.memory.fade.fading import Fading
from agentlife.memory.fade.reviving import Reviving
from agentlife.memory.talk.old_logs import archive_log, old_logs
from agentlife.memory.talk.summaries import Summaries
from agentlife.memory.tidy import Tidying
from agentlife.results.wording import tidy_note
from agentlife.store.layout import INBOX
from agentlife.store.markdown import splice
from agentlife.store.records import Record

Item = TypeVar("Item")
Result = TypeVar("Result")
_QUIET = timedelta(minutes=30)
_RETRY = timedelta(hours=1)


class Upkeep:
    """The part of a tick that keeps one space's memory in order."""

    def __init__(self, fading: Fading, reviving: Reviving, tidying: Tidying) -> None:
        self.view, self.store, self.home = fading.view, fading.store, fading.home
        self._fading, self._reviving, self._tidying = fading, reviving, tidying
        self._summaries = Summaries(self.view)
        self._idle_for: object = None
        """The files' version, the day and the settings for which all was done."""
        self._faults: list[AgentlifeError] = []
        self._failed_for: object = None
        self._failed_at = self.home.now()

    def tick(self) -> list[str]:
        """Do what is due, and say what was done. A failure is raised only after all the rest is done."""
        now = self.home.now()
        state = self.store.version, now.date(), self.home.settings.fading
        # A file that cannot be written stays reported, without a model being asked about it at every tick.
        if self._faults and state == self._failed_for and abs(now - self._failed_at) < _RETRY:
            raise self._faults[0].with_traceback(None)
        self._faults = []
        counts = Counter[str]()
        if state != self._idle_for:
            counts["revived"] = len(
                self._for_each(self._reviving.take_waiting(), self._reviving.revive_mentioned)
            )
            counts.update(
                step.change for step in self._for_each(self._fading.due_pages(), self._fading.sweep)
            )
            counts["summarised"] = self._summarise()
            counts["logs"] = len(self._for_each(old_logs(self.store), partial(archive_log, self.store)))
        done = [self.home.language.say(f"upkeep.done.{name}", count=n) for name, n in counts.items() if n]
        if self._is_time_to_tidy() and (moved := self._for_each([INBOX], lambda _: self._tidying.tidy())):
            done.append(tidy_note(moved, self.home.language))
        self._idle_for = None if self._faults else state
        if self._faults:
            self._failed_for = self.store.version, *state[1:]
            self._failed_at = now
            raise self._faults[0]
        return done

    def _for_each(self, files: Iterable[Item], work: Callable[[Item], list[Result]]) -> list[Result]:
        """Work on each file and join the results. One that cannot be written holds up no other."""
        results = []
        for file in with_pauses(files, self.home.thread_lock):
            try:
                results += work(file)
            except AgentlifeError as fault:
                self._faults.append(fault)
        return results

    def _summarise(self) -> int:
        """Write the summaries that are due, and return how many. After a failure, their logs stay due."""
        pages = self._summaries.due_pages()
        faults_before = len(self._faults)
        written = self._for_each(pages, self._summaries.write)
        if pages and len(self._faults) == faults_before:
            self._summaries.close(pages)
        return len(written)

    def _is_time_to_tidy(self) -> bool:
        """Return whether the inbox is full of movable lines, and the user has been quiet for a while."""
        full = self.home.settings.fading.inbox_lines
        if not 0 < full <= len(self.store.records(INBOX)):
            return False
        latest = self.view.latest_turn
        if latest and latest.at and abs(self.home.now() - latest.at) < _QUIET:
            return False
        return len(self._tidying.movable()) >= full

    def preview(self) -> list[str]:
        """Return what `tick` would do here without a model, as the lines of a diff. It changes nothing."""
        steps = [step for page in self._fading.due_pages() for step in self._fading.plan(page)]
        self._fading.reword(steps, by_model=False)
        removed = {step.old.id: step.old for step in steps if not step.old.archive_part}
        added = {step.new.id: step.new for step in steps if step.new.stage != "archived"}
        for move in self._tidying.plan(by_model=False) if self._is_time_to_tidy() else ():
            if move.record.id in added or move.record.id not in removed:
                removed[move.record.id] = move.record
                added[move.record.id] = replace(
                    added.get(move.record.id, move.record), path=move.path, line=0
                )
        summaries = [
            summary for page in self._summaries.due_pages() for summary in self._summaries.plan(page)
        ]
        lines = [
            self.home.mask(line).text for line in _as_diff(removed.values(), [*added.values(), *summaries])
        ]
        return lines + [f"rename {path} => archive/{path}" for path in sorted(old_logs(self.store))]


def _as_diff(removed: Iterable[Record], added: Iterable[Record]) -> Iterator[str]:
    """Yield the lines of a diff. Records without a line number go to the end of their file."""
    lines = [("-", record) for record in removed] + [("+", record) for record in added]
    lines.sort(key=lambda line: (line[1].path, not line[1].line, line[1].line))
    for path, in_file in groupby(lines, key=lambda line: line[1].path):
        yield from (f"--- a/{path}", f"+++ b/{path}")
        for number, hunk in groupby(in_file, key=lambda line: line[1].line):
            yield f"@@ {number or '$'} @@"
            yield from (sign + splice.line_of(record, path) for sign, record in hunk)
