"""Moving lines down the ladder and back up. The full wording is in the archive before a line changes."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from agentlife.llm.models import Models
from agentlife.memory.archive import shelve, unshelved
from agentlife.memory.edits import anchored, as_it_stands, list_items
from agentlife.memory.fade import ladder
from agentlife.memory.fade.due_pages import NEVER, Agenda, in_slices
from agentlife.memory.view import MemoryView
from agentlife.results.memory import NextStage, Outlook
from agentlife.store.layout import role
from agentlife.store.records import STAGES, Page, Record
from agentlife.system.clock import find_day
from agentlife.text.ids import text_id
from agentlife.text.strings import one_line

Change = Literal["faded", "archived", "lapsed", "revived", "dated"]
_LINES_PER_CALL, _CALLS_PER_DAY = 20, 10
_WORTH_REWRITING = 30


class Step(Struct):
    change: Change
    old: Record
    new: Record
    full: Record


class Fading:
    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.models = view, models
        self.store, self.home = view.store, view.home
        self._agenda = Agenda(self.store.cache / "agenda")

    def due_pages(self) -> list[Page]:
        chosen = self.home.settings.fading
        pages = (
            page
            for path, page in self.store.pages.items()
            if role(path).kind in ("memory", "reading") and role(path).shelf in ("", "faded")
        )
        today = self.home.now().date().isoformat()
        rules = f"{chosen.enabled} {chosen.pace}"
        return self._agenda.due(in_slices(pages, self.home.thread_lock), today, rules, self._next_look)

    def outlook(self, record: Record) -> Outlook:
        """Return why a record never fades, or else its next stage."""
        if self.view.status(record) != "current" or record.path not in self.store.pages:
            return Outlook()
        if lapse := ladder.lapse_day(record):
            return Outlook(next=NextStage(str(lapse), "archived"))
        lasting = self._why_lasting(record, self.store.pages[record.path])
        step = None if lasting else ladder.next_step(record, self.home.settings.fading.pace)
        return Outlook(lasting, step and NextStage(str(step[0]), step[1]))

    def _why_lasting(self, record: Record, page: Page) -> str:
        if not self.home.settings.fading.enabled:
            return "off"
        return ladder.why_lasting(self.view.full(record), record, page, self.home.language)

    def _next_look(self, record: Record, page: Page) -> str:
        if ladder.is_wanted_back(record):
            return ""
        if record.shelf or (record.typed and not page.header.get("fade")):
            return NEVER
        if lapse := ladder.lapse_day(record):
            return lapse.isoformat()
        step = ladder.next_step(record, self.home.settings.fading.pace)
        day = "" if record.typed else step[0].isoformat() if step else NEVER
        return NEVER if day <= self.home.now().date().isoformat() and self._why_lasting(record, page) else day

    def plan(self, page: Page) -> list[Step]:
        """What is due in one file, still in its old wording."""
        today = self.home.now().date()
        due = (r for r in page.records if self._next_look(r, page) <= today.isoformat())
        steps = [step for record in due if (step := self._step(record, today))]
        if any(step.change == "dated" for step in steps):
            # A stamp would turn a paragraph or a table's row into a list item.
            items = list_items(self.store, page.path)
            steps = [step for step in steps if step.change != "dated" or step.old.line in items]
        if any(step.new.stage == "archived" for step in steps):
            staying = anchored(self.store, page.path)
            for step in steps:
                if step.new.stage == "archived" and step.old.id in staying:
                    step.change, step.new = "faded", replace(step.new, stage="impression")
        return [step for step in steps if step.change != "faded" or step.new.stage != step.old.stage]

    def _step(self, record: Record, today: date) -> Step | None:
        if self.view.status(record) != ("archived" if record.shelf else "current"):
            return None
        if ladder.is_wanted_back(record):
            return self.revival(record, today) if self.view.get(record.id) is record else None
        full = self._full(record)
        if record.typed:
            # Its file asks for fading, which needs a date to count from. A line with a past keeps to it.
            if any(copy.shelf for copy in self.store.find(record.id)):
                return None
            dated = replace(record, typed=False, day=today.isoformat(), time="")
            return Step("dated", record, dated.stamped(author="hand"), full)
        if record.faded_on and record.stage != "vivid" and full is record:
            return None  # The full wording has not arrived on this machine yet.
        if lapses := ladder.lapse_day(record) is not None:
            stage = STAGES[-1]
        else:
            stage = ladder.stage_on(today, record, self.home.settings.fading.pace)
            if STAGES.index(stage) <= STAGES.index(record.stage) or self._is_still_ahead(full):
                return None
        new = replace(record, stage=stage).stamped(faded_on=today.isoformat(), revived_on="")
        return Step("lapsed" if lapses else "archived" if stage == "archived" else "faded", record, new, full)

    def _full(self, record: Record) -> Record:
        """Like `MemoryView.full`, but also for a faded line whose marker a person took off."""
        shelved = (copy for copy in self.store.find(record.id) if copy.shelf == "faded")
        return next(shelved, record) if record.faded_on else self.view.full(record)

    def _is_still_ahead(self, record: Record) -> bool:
        """An appointment keeps its date until it is over."""
        if not (record.at and any(map(str.isdigit, record.text))):
            return False
        from agentlife.text.dates import find_dates

        today = self.home.now().date()
        spans = find_dates(record.text, record.at, self.home.language, prefer="future")
        # Without a year, a day just gone reads as next year's.
        reach = timedelta(days=3650 if find_day(record.text) else 270)
        return any(
            span.first == span.last and today <= span.last <= record.at.date() + reach for span in spans
        )

    def revival(self, record: Record, day: date) -> Step | None:
        """The step back to the full wording, for a mention on this day. A plan that is over stays so."""
        if (lapse := ladder.lapse_day(record)) and lapse <= self.home.now().date():
            return None
        full = self._full(record)
        if record.faded_on and not full.shelf:
            return None
        path, line = unshelved(record) if record.shelf else (record.path, record)
        new = replace(
            line,
            text=full.text,
            key=full.key,
            stage="vivid",
            path=path,
            line=0 if record.shelf else line.line,
        )
        if not ladder.mentioned_since_fading(record):
            seen = max(filter(None, (day, ladder.last_mention(record))))
            new = new.stamped(last_seen=seen.isoformat(), mentions=record.mentions + 1)
        return Step("revived", record, new.stamped(faded_on="", revived_on=day.isoformat()), full)

    def reword(self, steps: list[Step], *, by_model: bool) -> None:
        """Give the fading lines their vaguer wording. Other threads may work meanwhile."""
        from agentlife.memory.fade.blur import blur

        fading, language = [step for step in steps if step.change == "faded"], self.home.language
        with self.home.thread_lock.released():
            texts = [blur(step.full.text, step.new.stage, language) for step in fading]
        if by_model and self.models.available("fade"):
            texts = self._shortened(fading, texts)
        taken = set()
        for step, text in zip(fading, texts, strict=True):
            key = text_id(text, step.old.project)
            # Two lines that read the same count as one, so two memories must not blur into each other.
            if key not in taken and all(other.id == step.old.id for other in self.store.by_text(key)):
                step.new = replace(step.new, text=text, key=key)
                taken.add(key)

    def _shortened(self, steps: list[Step], texts: list[str]) -> list[str]:
        from agentlife.memory.fade.blur import can_blur, is_faithful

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

    def apply(self, steps: Iterable[Step]) -> list[Step]:
        """Make the steps whose lines nobody has touched since, and give those."""
        with self.home.locked():
            self.store.refresh()
            steps = [s for s in steps if as_it_stands(self.store, s.old) and not self.view.is_dead(s.old.id)]
            shelve(self.store, [copy for step in steps if (copy := _for_the_shelf(step))], "faded")
            returning = defaultdict(list)
            for step in steps:
                if step.old.shelf:
                    returning[step.new.path].append(step.new)
            for path, records in returning.items():
                self.store.add(path, records)
            changes = [
                (s.old, None if s.new.stage == "archived" else s.new) for s in steps if not s.old.shelf
            ]
            changed = {record.id for record in self.store.change(changes)}
            done = [step for step in steps if step.old.shelf or step.old.id in changed]
            self.store.remove(
                step.full for step in done if step.change == "revived" and self._is_spare(step.full)
            )
            return done

    def _is_spare(self, full: Record) -> bool:
        """Whether no copy of the line, in any file, still needs this wording from the archive."""
        return bool(full.shelf) and all(c.shelf or c.stage == "vivid" for c in self.store.find(full.id))

    def sweep(self, page: Page) -> list[Step]:
        page = self.store.pages.get(page.path) or Page(page.path, "")
        if steps := self.plan(page):
            self.reword(steps, by_model=True)
            steps = self.apply(steps)
        self._agenda.postpone(page, (self.home.now().date() + timedelta(1)).isoformat())
        return steps


def _for_the_shelf(step: Step) -> Record | None:
    if step.new.stage == "archived":
        return replace(step.new, text=step.full.text, key=step.full.key)
    return replace(step.old, stage="vivid") if step.change == "faded" and not step.full.shelf else None
