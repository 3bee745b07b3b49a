"""The entries and dreams that are written once a day is over: when they are due, and from what."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

from msgspec.structs import replace

from agentlife.features.diary.evidence import Passage, happened, is_event, written_by_model
from agentlife.features.diary.files import Book, DiaryFiles, is_own
from agentlife.features.diary.plain_diary import PlainDiary
from agentlife.features.diary.plain_dream import dream
from agentlife.features.diary.voice import Voice
from agentlife.features.goals.goals import Goals, is_done, last_day
from agentlife.features.mood.feelings import Feelings
from agentlife.features.shared.raised_items import REMEMBERED, RaisedItems
from agentlife.llm.models import Job, Models
from agentlife.memory.view import MemoryView
from agentlife.store.cache.derived import cached
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.text.ids import derived_id

Evidence = dict[str, list[Record]]
"""By project."""
_MISSED_DAYS = 7
_DREAM_DAYS = 3
_SOON = timedelta(3)
_PROJECTS_FOR_MODEL = 3
_PATIENCE = 30 * 60
"""Seconds for which an entry waits for a model that is failing."""
_AFRESH = 20 * 3600
"""Seconds after which a failure is an old one, and the model is waited for again."""


class Diary:
    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.store, self.home, self._models = view, view.store, view.home, models
        self._files, self._goals, self._feelings = DiaryFiles(view), Goals(view), Feelings(view, models)
        self._raised_items = RaisedItems(view.store)
        self._failing_since = JsonFile(self.store.local / "diary.json", dict[str, float])

    # What is due

    @cached
    def _logged_days(self, today: date) -> list[date]:
        """The last seven before today on which something happened. Old talk that was imported is no missed day."""
        days: set[date] = set()
        for page in self.store.area("log"):
            if str(today - REMEMBERED) <= role(page.path).day < str(today):
                day = date.fromisoformat(role(page.path).day)
                is_recent = (today - day).days <= _MISSED_DAYS
                if any(r.machine or (is_recent and is_event(r)) for r in page.records):
                    days.add(day)
        return sorted(days)[-_MISSED_DAYS:]

    def _missed(self) -> list[date]:
        days = self._logged_days(self._goals.today)
        made = self._raised_items.days() if days else {}
        return [day for day in days if f"diary {day}" not in made]

    def unwritten_day(self) -> date:
        """The latest day that still waits for its entry, or else today."""
        waiting = (day for day in reversed(self._missed()) if _is_open(self._files.records("public", day)))
        return next(waiting, self._goals.today)

    def tick(self) -> list[str]:
        say, done = self.home.language.say, list[str]()
        for day in self._missed():
            if (written := self.write(day, patient=True)) is None:
                return done
            done += [say("diary.wrote", day=day)] * written
        last = self._logged_days(self._goals.today)[-1:]
        if last and self.home.settings.diary.dreams and self._dream(last[0]):
            done.append(say("diary.dreamt", day=last[0]))
        return done

    # Writing

    def write(self, day: date, *, patient: bool = False) -> bool | None:
        """Whether anything was written; None if it is waiting for the model."""
        books: list[Book] = ["public", "private"] if self.home.settings.diary.private else ["public"]
        events, is_over, written = happened(self.view, str(day)), day < self._goals.today, False
        for book in books:
            if not _is_open(earlier := self._files.records(book, day)):
                continue
            if until := max((r.until for r in earlier or []), default=""):
                evidence = {name: [r for r in found if r.time > until] for name, found in events.items()}
            else:
                evidence = {name: found + self._threads(day, name, events) for name, found in events.items()}
            records = self._compose(book, day, evidence, patient=patient and not written)
            if records is None:
                return None
            if earlier:
                records = [replace(r, id=derived_id(r.id, earlier[-1].id)) for r in records]
            if book == "public" and is_over and events:
                records.append(self._snapshot(day, events))
            written |= self._files.save(book, day, records, append=bool(earlier))
        if is_over:
            self._raised_items.note({f"diary {day}": str(day)})
        return written

    def _open_goals(self, day: date) -> list[Record]:
        """Those that were open at any time on that day."""

        def was_open(goal: Record) -> bool:
            ended = (goal.closed_on or goal.lapsed_on) if is_done(goal) else str(last_day(goal))
            return "" < goal.day <= str(day) <= ended and goal.lapsed_on != str(day)

        return list(filter(was_open, self._goals.all()))

    def _threads(self, day: date, project: str, events: Evidence) -> list[Record]:
        """The goals that are new, settled or due, or else not far off and not told in the last entries. Those of
        no project end the entry."""

        def is_worth_telling(goal: Record) -> bool:
            if str(day) in (goal.day, goal.closed_on, goal.due):
                return True
            told = (r for name in _names(goal) for r in self.store.citing(name) if r.kind == "diary")
            is_fresh = not any(str(day - _SOON) <= paragraph.day < str(day) for paragraph in told)
            return is_fresh and goal.due <= str(day + _SOON)

        projects = (project, "") if project == list(events)[-1] else (project,)
        return [goal for goal in self._open_goals(day) if goal.project in projects and is_worth_telling(goal)]

    def _snapshot(self, day: date, events: Evidence) -> Record:
        """How the agent stood at the day's end. It holds numbers, and none of the user's words."""
        language, everything = self.home.language, [r for found in events.values() for r in found]
        counts = {
            "messages": sum(record.speaker == "user" for record in everything),
            "learned": len({name for record in everything for name in record.taught}),
            "deeds": sum(record.kind == "action" for record in everything),
            "goals": sum(goal.closed_on != str(day) for goal in self._open_goals(day)),
        }
        parts = [language.say(f"diary.snapshot.{name}", count=n) for name, n in counts.items() if n]
        if self.home.settings.mood.enabled and (feeling := self._feelings.at_end_of(day)):
            parts.insert(0, language.say("diary.snapshot.feeling", **feeling))
        text = language.say("diary.snapshot.line", parts=" · ".join(parts))
        last = [record for record in everything if record.speaker != "assistant"][-1]
        return Record(derived_id("snapshot", day), "diary", text, day=str(day), project=last.project).stamped(
            sources=[last.id], form="snapshot"
        )

    def _dream(self, day: date) -> bool:
        """Of the night after this day."""
        if (self._goals.today - day).days > _DREAM_DAYS or self._raised_items.days().get("dream", "") >= str(
            day
        ):
            return False
        days = [happened(self.view, str(day - timedelta(back))) for back in reversed(range(_DREAM_DAYS))]
        records: list[Record] | None = []
        if days[-1] and self._files.records("dream", day) is None:
            project = min(days[-1])
            evidence = [record for events in days for record in events.get(project, [])]
            if (records := self._compose("dream", day, {project: evidence}, patient=True)) is None:
                return False
        written = self._files.save("dream", day, records or [])
        self._raised_items.note({"dream": str(day)})
        return written

    def _compose(self, book: Book, day: date, evidence: Evidence, *, patient: bool) -> list[Record] | None:
        """Each project is written of by itself, so that no paragraph carries one's talk into another."""
        job: Job = "dream" if book == "dream" else "diary"
        busiest = sorted(evidence, key=lambda project: -len(evidence[project]))[:_PROJECTS_FOR_MODEL]
        task, records = self.home.language.say(f"diary.prompts.{book}", day=day), list[Record]()
        for project, gathered in evidence.items():
            self.store.refresh()  # Something may have been forgotten while the model wrote the part before.
            found = self.view.current(r for r in gathered if self.store.find(r.id))
            if not any(map(is_event, found)):
                continue
            passages: Sequence[Passage] = []
            if self._models.source and project in busiest:
                passages = written_by_model(self.view, self._models, job, task, found, project)
                if self._waits(job, failed=not passages) and patient and not records:
                    return None
            passages = passages or self._by_rule(book, day, project, found)
            if passages and book == "dream":
                text = self.home.language.say("diary.dream", text=" ".join(p.text for p in passages[:2]))
                sources = [source for p in passages[:2] for source in p.sources]
                passages = [passages[0]._replace(text=text, sources=sources)]
            records += [self._record(book, day, project, at, passage) for at, passage in enumerate(passages)]
        return records

    def _by_rule(self, book: Book, day: date, project: str, evidence: list[Record]) -> list[Passage]:
        voice = Voice(self.home.language, day, project)
        if book == "dream":
            # The source only ties it to its day: none of its words are used.
            return [Passage(dream(voice), [r for r in evidence if r.speaker != "assistant"][-1:])]
        writer = PlainDiary(self.view, voice, evidence)
        return list(writer.public() if book == "public" else writer.private())

    def _waits(self, job: Job, *, failed: bool) -> bool:
        known, now = self._failing_since.read(), self.home.now().timestamp()
        since = {
            name: time
            for name, time in known.items()
            if (name != job or failed) and abs(now - time) < _AFRESH
        }
        if failed:
            since.setdefault(job, now)
        if since != known:
            self._failing_since.write(since)
        return failed and abs(now - since[job]) < _PATIENCE

    def _record(self, book: Book, day: date, project: str, at: int, passage: Passage) -> Record:
        fields: Stamp = {"sources": dict.fromkeys(name for r in passage.sources for name in _names(r))}
        if passage.by_model:
            fields["author"] = "model"
        if day >= self._goals.today:
            fields["until"] = self.home.now().isoformat(timespec="seconds")
        name = derived_id(book, day, project, at)
        kind: Literal["dream", "diary"] = "dream" if book == "dream" else "diary"
        return Record(name, kind, self.home.mask(passage.text).text, day=str(day), project=project).stamped(
            **fields
        )


def _is_open(entry: list[Record] | None) -> bool:
    """There is none, or no person has touched it and all of it was written before its day was over."""
    return entry is None or (bool(entry) and all(not r.typed and (is_own(r) or r.until) for r in entry))


def _names(source: Record) -> list[str]:
    """A goal may be deleted, and what it grew from stays."""
    return source.sources if source.kind == "goal" and source.sources else [source.id]
