"""Taking lines through the stages of fading, and back. The full wording is in the archive before a line changes."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from agentlife.llm.models import Models
from agentlife.memory.archive import copy_to_archive, original_line
from agentlife.memory.fade import stages
from agentlife.memory.fade.blur import blur, can_blur, is_faithful
from agentlife.memory.fade.due_pages import NEVER, DuePages, with_pauses
from agentlife.memory.line_checks import anchored_ids, is_unchanged, list_item_lines
from agentlife.memory.view import MemoryView
from agentlife.results.memory import NextStage, Outlook
from agentlife.store.layout import role
from agentlife.store.records import STAGES, Page, Record, Stage
from agentlife.system.clock import find_day
from agentlife.text.dates import find_dates
from agentlife.text.ids import text_id
from agentlife.text.strings import one_line

StepKind = Literal["faded", "archived", "lapsed", "revived", "dated"]
"""`lapsed` is for a plan that is over, and `dated` for a typed line that gets a date to fade from."""
_LINES_PER_CALL = 20
_CALLS_PER_DAY = 10
_WORTH_REWRITING = 30
"""Bytes. The model is not asked to shorten a shorter line."""
_AHEAD_WITH_YEAR = timedelta(days=3650)
_AHEAD_WITHOUT_YEAR = timedelta(days=270)


class FadeStep(Struct):
    """One planned change to a line."""

    change: StepKind
    old: Record
    new: Record
    full: Record
    """The copy that has the full wording."""


class Fading:
    """Plans and makes the steps of fading in one space."""

    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.models = view, models
        self.store, self.home = view.store, view.home
        self._due_pages = DuePages(self.store.cache)

    def due_pages(self) -> list[Page]:
        """Return the pages in which a line is due to change today."""
        chosen = self.home.settings.fading
        pages = (
            page
            for path, page in self.store.pages.items()
            if role(path).kind in ("memory", "reading") and role(path).archive_part in ("", "faded")
        )
        today = self.home.now().date().isoformat()
        rules = f"{chosen.enabled} {chosen.pace}"
        return self._due_pages.due(with_pauses(pages, self.home.thread_lock), today, rules, self._next_look)

    def outlook(self, record: Record) -> Outlook:
        """Return why a record never fades, or else its next stage."""
        if self.view.status(record) != "current" or record.path not in self.store.pages:
            return Outlook()
        if lapse := stages.lapse_day(record):
            return Outlook(next=NextStage(str(lapse), "archived"))
        lasting = self._why_lasting(record, self.store.pages[record.path])
        step = None if lasting else stages.next_step(record, self.home.settings.fading.pace)
        return Outlook(lasting, step and NextStage(str(step[0]), step[1]))

    def _why_lasting(self, record: Record, page: Page) -> str:
        if not self.home.settings.fading.enabled:
            return "off"
        return stages.why_lasting(self.view.full(record), record, page, self.home.language)

    def _next_look(self, record: Record, page: Page) -> str:
        """Return the ISO day on which a record is next due. Empty means at once."""
        if stages.is_wanted_back(record):
            return ""
        if record.archive_part or (record.typed and not page.header.get("fade")):
            return NEVER
        if lapse := stages.lapse_day(record):
            return lapse.isoformat()
        step = stages.next_step(record, self.home.settings.fading.pace)
        day = "" if record.typed else step[0].isoformat() if step else NEVER
        return NEVER if day <= self.home.now().date().isoformat() and self._why_lasting(record, page) else day

    def plan(self, page: Page) -> list[FadeStep]:
        """Return the steps that are due in one file. Their lines still have the old wording, until `reword`."""
        today = self.home.now().date()
        due = (r for r in page.records if self._next_look(r, page) <= today.isoformat())
        steps = [step for record in due if (step := self._step(record, today))]
        if any(step.change == "dated" for step in steps):
            # A stamp would turn a paragraph or a table's row into a list item.
            items = list_item_lines(self.store, page.path)
            steps = [step for step in steps if step.change != "dated" or step.old.line in items]
        if any(step.new.stage == "archived" for step in steps):
            staying = anchored_ids(self.store, page.path)
            for step in steps:
                if step.new.stage == "archived" and step.old.id in staying:
                    step.change, step.new = "faded", replace(step.new, stage="impression")
        return [step for step in steps if step.change != "faded" or step.new.stage != step.old.stage]

    def _step(self, record: Record, today: date) -> FadeStep | None:
        """Return the step that a due record takes today, if any."""
        if self.view.status(record) != ("archived" if record.archive_part else "current"):
            return None
        if stages.is_wanted_back(record):
            return self.revival(record, today) if self.view.get(record.id) is record else None
        full = self._full(record)
        if record.typed:
            # Its file asks for fading, which needs a date to count from. A line with a past keeps to it.
            if any(copy.archive_part for copy in self.store.find(record.id)):
                return None
            dated = replace(record, typed=False, day=today.isoformat(), time="")
            return FadeStep("dated", record, dated.stamped(author="hand"), full)
        if record.faded_on and record.stage != "vivid" and full is record:
            return None  # The full wording has not arrived on this machine yet.
        change: StepKind = "lapsed"
        stage: Stage = "archived"
        if not stages.lapse_day(record):
            stage = stages.stage_on(today, record, self.home.settings.fading.pace)
            if STAGES.index(stage) <= STAGES.index(record.stage) or self._is_still_ahead(full):
                return None
            change = "archived" if stage == "archived" else "faded"
        new = replace(record, stage=stage).stamped(faded_on=today.isoformat(), revived_on="")
        return FadeStep(change, record, new, full)

    def _full(self, record: Record) -> Record:
        """Return the full wording like `MemoryView.full`, but also for a faded line whose marker a person took off."""
        archived = (copy for copy in self.store.find(record.id) if copy.archive_part == "faded")
        return next(archived, record) if record.faded_on else self.view.full(record)

    def _is_still_ahead(self, record: Record) -> bool:
        """Return whether the text names a day that is still to come.

        An appointment keeps its date until it is over.
        """
        if not (record.at and any(map(str.isdigit, record.text))):
            return False
        today = self.home.now().date()
        spans = find_dates(record.text, record.at, self.home.language, prefer="future")
        # Without a year, a day just gone reads as next year's.
        reach = _AHEAD_WITH_YEAR if find_day(record.text) else _AHEAD_WITHOUT_YEAR
        return any(
            span.first == span.last and today <= span.last <= record.at.date() + reach for span in spans
        )

    def revival(self, record: Record, day: date) -> FadeStep | None:
        """Return the step back to the full wording, for a mention on this day. A plan that is over gets none."""
        if (lapse := stages.lapse_day(record)) and lapse <= self.home.now().date():
            return None
        full = self._full(record)
        if record.faded_on and not full.archive_part:
            return None
        path, line = original_line(record) if record.archive_part else (record.path, record)
        new = replace(
            line,
            text=full.text,
            key=full.key,
            stage="vivid",
            path=path,
            line=0 if record.archive_part else line.line,
        )
        if not stages.mentioned_since_fading(record):
            seen = max(filter(None, (day, stages.last_mention(record))))
            new = new.stamped(last_seen=seen.isoformat(), mentions=record.mentions + 1)
        return FadeStep("revived", record, new.stamped(faded_on="", revived_on=day.isoformat()), full)

    def reword(self, steps: list[FadeStep], *, by_model: bool) -> None:
        """Give the fading lines their vaguer wording. Other threads may work meanwhile."""
        fading = [step for step in steps if step.change == "faded"]
        with self.home.thread_lock.released():
            texts = [blur(step.full.text, step.new.stage, self.home.language) for step in fading]
        if by_model and self.models.available("fade"):
            texts = self._shortened(fading, texts)
        taken = set()
        for step, text in zip(fading, texts, strict=True):
            key = text_id(text, step.old.project)
            # Two lines that read the same count as one, so two memories must not blur into each other.
            if key not in taken and all(other.id == step.old.id for other in self.store.by_text(key)):
                step.new = replace(step.new, text=text, key=key)
                taken.add(key)

    def _shortened(self, steps: list[FadeStep], texts: list[str]) -> list[str]:
        """Return the texts, with the model's shorter rewrite in place of each that it rewrote faithfully."""
        language = self.home.language
        worth = [
            at
            for at, step in enumerate(steps)
            if step.new.stage != "clear"
            and len(texts[at].encode()) > _WORTH_REWRITING
            and can_blur(texts[at], language)
        ]
        asked = {str(at): texts[at] for at in worth[:_LINES_PER_CALL]}
        # A backlog must not use up the calls that learning needs.
        if not asked or self.models.status().calls_by_job.get("fade", 0) >= _CALLS_PER_DAY:
            return texts
        lines = json.dumps(asked, ensure_ascii=False)
        answer = self.models.ask_for(
            "fade", language.say("fading.ask"), lines, dict[str, str], max_tokens=1500
        )
        rewrites = {name: one_line(text) for name, text in (answer or {}).items() if name in asked}
        return [
            rewrite if (rewrite := rewrites.get(str(at))) and is_faithful(text, rewrite, language) else text
            for at, text in enumerate(texts)
        ]

    def apply(self, steps: Iterable[FadeStep]) -> list[FadeStep]:
        """Make the steps whose lines nobody has touched since, and return those."""
        with self.home.locked():
            self.store.refresh()
            steps = [
                s for s in steps if is_unchanged(self.store, s.old) and not self.view.is_forgotten(s.old.id)
            ]
            copy_to_archive(
                self.store, [copy for step in steps if (copy := _wording_to_archive(step))], "faded"
            )
            returning = defaultdict(list)
            for step in steps:
                if step.old.archive_part:
                    returning[step.new.path].append(step.new)
            for path, records in returning.items():
                self.store.add(path, records)
            changes = [
                (s.old, None if s.new.stage == "archived" else s.new) for s in steps if not s.old.archive_part
            ]
            changed = {record.id for record in self.store.change(changes)}
            done = [step for step in steps if step.old.archive_part or step.old.id in changed]
            self.store.remove(
                step.full for step in done if step.change == "revived" and self._is_spare(step.full)
            )
            return done

    def _is_spare(self, full: Record) -> bool:
        """Return whether no copy of the line, in any file, still needs this wording from the archive."""
        return bool(full.archive_part) and all(
            c.archive_part or c.stage == "vivid" for c in self.store.find(full.id)
        )

    def sweep(self, page: Page) -> list[FadeStep]:
        """Plan and make all that is due in one file, and return the steps made. What is left waits until tomorrow."""
        page = self.store.pages.get(page.path) or Page(page.path, "")
        if steps := self.plan(page):
            self.reword(steps, by_model=True)
            steps = self.apply(steps)
        self._due_pages.postpone(page, (self.home.now().date() + timedelta(1)).isoformat())
        return steps


def _wording_to_archive(step: FadeStep) -> Record | None:
    """Return the full wording that has to be in the archive before this step, if it is not there yet."""
    if step.new.stage == "archived":
        return replace(step.new, text=step.full.text, key=step.full.key)
    return replace(step.old, stage="vivid") if step.change == "faded" and not step.full.archive_part else None
