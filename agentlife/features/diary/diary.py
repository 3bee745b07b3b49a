"""The entries and dreams that are written once a day is over: when they are due, and from what."""

from __future__ import annotations

from datetime import date, timedelta

from msgspec.structs import replace

from agentlife.features.diary.evidence import (
    DraftParagraph,
    happened,
    held_on_its_day,
    is_event,
    written_by_model,
)
from agentlife.features.diary.files import DiaryFiles, DiaryKind, is_own
from agentlife.features.diary.plain_diary import PlainDiary
from agentlife.features.diary.plain_dream import plain_dream
from agentlife.features.diary.templates import DiaryTemplates
from agentlife.features.goals.goals import Goals, is_done, last_day
from agentlife.features.mood.feelings import Feelings
from agentlife.features.shared.raised_items import KEPT_FOR, RaisedItems
from agentlife.llm.models import Job, Models
from agentlife.memory.view import MemoryView
from agentlife.store.cache.derived import cached
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.text.ids import derived_id

Evidence = dict[str, list[Record]]
"""A day's turns, actions and goals, by project."""
_MISSED_DAYS = 7
_DREAM_DAYS = 3
_DREAM_PARAGRAPHS = 2
_SOON = timedelta(days=3)
_PROJECTS_FOR_MODEL = 3
_WAIT_FOR_MODEL = 30 * 60
"""Seconds for which an entry waits for a model that is failing."""
_FAILURE_LASTS = 20 * 3600
"""Seconds after which a failure is an old one, and the model is waited for again."""


class Diary:
    """Writes the entries and the dreams of one space, by the model if there is one, and otherwise by rule."""

    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self._models = models
        self._files = DiaryFiles(view)
        self._goals = Goals(view)
        self._raised_items = RaisedItems(view.store)
        self._failing_since = JsonFile(self.store.local / "diary.json", dict[str, float])

    # What is due

    @cached
    def _logged_days(self, today: date) -> list[date]:
        """Return the last seven days before today on which something happened.

        Old talk that was imported makes no missed day.
        """
        days: set[date] = set()
        for page in self.store.area("log"):
            if str(today - KEPT_FOR) <= role(page.path).day < str(today):
                day = date.fromisoformat(role(page.path).day)
                is_recent = (today - day).days <= _MISSED_DAYS
                if any(r.machine or (is_recent and is_event(r)) for r in page.records):
                    days.add(day)
        return sorted(days)[-_MISSED_DAYS:]

    def _missed_days(self) -> list[date]:
        """Return those of the logged days for which no entry has been made yet."""
        days = self._logged_days(self._goals.today)
        made = self._raised_items.days() if days else {}
        return [day for day in days if f"diary {day}" not in made]

    def unwritten_day(self) -> date:
        """Return the latest day that still waits for its entry, or else today."""
        waiting = (
            day for day in reversed(self._missed_days()) if _is_unfinished(self._files.records("public", day))
        )
        return next(waiting, self._goals.today)

    def tick(self) -> list[str]:
        """Write the entries and the dream that are due, and say what was written."""
        say = self.home.language.say
        done: list[str] = []
        for day in self._missed_days():
            written = self.write(day, may_wait=True)
            if written is None:
                return done
            if written:
                done.append(say("diary.wrote", day=day))
        days = self._logged_days(self._goals.today)
        if days and self.home.settings.diary.dreams and self._write_dream(days[-1]):
            done.append(say("diary.dreamt", day=days[-1]))
        return done

    # Writing

    def write(self, day: date, *, may_wait: bool = False) -> bool | None:
        """Write a day's entries, or add to those that were written before it was over.

        Return whether anything was written, or None if `may_wait` is set and the model has just begun to fail.
        """
        kinds: list[DiaryKind] = ["public", "private"] if self.home.settings.diary.private else ["public"]
        events = happened(self.view, str(day))
        is_over = day < self._goals.today
        written = False
        for kind in kinds:
            if not _is_unfinished(earlier := self._files.records(kind, day)):
                continue
            if until := max((r.until for r in earlier or []), default=""):
                evidence = {name: [r for r in found if r.time > until] for name, found in events.items()}
            else:
                evidence = {
                    name: found + self._goals_to_tell(day, name, events) for name, found in events.items()
                }
            records = self._compose(kind, day, evidence, may_wait=may_wait and not written)
            if records is None:
                return None
            if earlier:
                records = [replace(r, id=derived_id(r.id, earlier[-1].id)) for r in records]
            if kind == "public" and is_over and events:
                records.append(self._snapshot(day, events))
            written |= self._files.save(kind, day, records, append=bool(earlier))
        if is_over:
            self._raised_items.note({f"diary {day}": str(day)})
        return written

    def _open_goals(self, day: date) -> list[Record]:
        """Return the goals that were open at any time on that day."""

        def was_open(goal: Record) -> bool:
            ended = (goal.closed_on or goal.lapsed_on) if is_done(goal) else str(last_day(goal))
            return "" < goal.day <= str(day) <= ended and goal.lapsed_on != str(day)

        return list(filter(was_open, self._goals.all()))

    def _goals_to_tell(self, day: date, project: str, events: Evidence) -> list[Record]:
        """Return the goals that a project's part of the entry tells of. Those of no project go with the last part.

        They are new, settled or due that day, or else not far off and not told in the last entries.
        """

        def is_worth_telling(goal: Record) -> bool:
            if str(day) in (goal.day, goal.closed_on, goal.due):
                return True
            told = (r for name in _cited_ids(goal) for r in self.store.citing(name) if r.kind == "diary")
            is_fresh = not any(str(day - _SOON) <= paragraph.day < str(day) for paragraph in told)
            return is_fresh and goal.due <= str(day + _SOON)

        projects = (project, "") if project == list(events)[-1] else (project,)
        return [goal for goal in self._open_goals(day) if goal.project in projects and is_worth_telling(goal)]

    def _snapshot(self, day: date, events: Evidence) -> Record:
        """Return the line on how the agent stood at the day's end. It holds numbers, and none of the user's words."""
        language = self.home.language
        everything = [r for found in events.values() for r in found]
        counts = {
            "messages": sum(record.speaker == "user" for record in everything),
            "learned": len({name for record in everything for name in record.taught}),
            "deeds": sum(record.kind == "action" for record in everything),
            "goals": sum(goal.closed_on != str(day) for goal in self._open_goals(day)),
        }
        parts = [
            language.say(f"diary.snapshot.{name}", count=count) for name, count in counts.items() if count
        ]
        if self.home.settings.mood.enabled and (feeling := Feelings(self.view).at_end_of(day)):
            parts.insert(0, language.say("diary.snapshot.feeling", **feeling))
        text = language.say("diary.snapshot.line", parts=" · ".join(parts))
        last = [record for record in everything if record.speaker != "assistant"][-1]
        record = Record(derived_id("snapshot", day), "diary", text, day=str(day), project=last.project)
        return record.stamped(sources=[last.id], form="snapshot")

    def _write_dream(self, day: date) -> bool:
        """Write the dream of the night after this day, and return whether there was one to write."""
        is_too_old = (self._goals.today - day).days > _DREAM_DAYS
        if is_too_old or self._raised_items.days().get("dream", "") >= str(day):
            return False
        days = [happened(self.view, str(day - timedelta(back))) for back in reversed(range(_DREAM_DAYS))]
        records: list[Record] | None = []
        if days[-1] and self._files.records("dream", day) is None:
            project = min(days[-1])
            evidence = [record for events in days for record in events.get(project, [])]
            if (records := self._compose("dream", day, {project: evidence}, may_wait=True)) is None:
                return False
        written = self._files.save("dream", day, records or [])
        self._raised_items.note({"dream": str(day)})
        return written

    def _compose(
        self, kind: DiaryKind, day: date, evidence: Evidence, *, may_wait: bool
    ) -> list[Record] | None:
        """Return the paragraphs of an entry or a dream, or None to wait for the model.

        Each project is written of by itself, so that no paragraph carries one's talk into another.
        """
        job: Job = "dream" if kind == "dream" else "diary"
        busiest = sorted(evidence, key=lambda project: -len(evidence[project]))[:_PROJECTS_FOR_MODEL]
        task = self.home.language.say(f"diary.prompts.{kind}", day=day)
        records = list[Record]()
        for project, gathered in evidence.items():
            self.store.refresh()  # Something may have been forgotten while the model wrote the part before.
            found = [r for r in gathered if self.store.find(r.id) and held_on_its_day(self.view, r)]
            if not any(map(is_event, found)):
                continue
            paragraphs: list[DraftParagraph] = []
            if self._models.source and project in busiest:
                paragraphs = written_by_model(self.view, self._models, job, task, found, project)
                if self._should_wait(job, failed=not paragraphs) and may_wait and not records:
                    return None
            paragraphs = paragraphs or self._by_rule(kind, day, project, found)
            if paragraphs and kind == "dream":
                parts = paragraphs[:_DREAM_PARAGRAPHS]
                text = self.home.language.say("diary.dream", text=" ".join(part.text for part in parts))
                sources = [source for part in parts for source in part.sources]
                paragraphs = [parts[0]._replace(text=text, sources=sources)]
            records += [
                self._record(kind, day, project, number, paragraph)
                for number, paragraph in enumerate(paragraphs)
            ]
        return records

    def _by_rule(
        self, kind: DiaryKind, day: date, project: str, evidence: list[Record]
    ) -> list[DraftParagraph]:
        templates = DiaryTemplates(self.home.language, day, project)
        if kind == "dream":
            # The source only ties it to its day: none of its words are used.
            return [
                DraftParagraph(plain_dream(templates), [r for r in evidence if r.speaker != "assistant"][-1:])
            ]
        writer = PlainDiary(self.view, templates, evidence)
        return list(writer.public() if kind == "public" else writer.private())

    def _should_wait(self, job: Job, *, failed: bool) -> bool:
        """Note whether the model failed at this job, and return whether it is still worth waiting for."""
        known = self._failing_since.read()
        now = self.home.now().timestamp()
        since = {
            name: time
            for name, time in known.items()
            if (name != job or failed) and abs(now - time) < _FAILURE_LASTS
        }
        if failed:
            since.setdefault(job, now)
        if since != known:
            self._failing_since.write(since)
        return failed and abs(now - since[job]) < _WAIT_FOR_MODEL

    def _record(
        self, kind: DiaryKind, day: date, project: str, number: int, paragraph: DraftParagraph
    ) -> Record:
        fields: Stamp = {"sources": dict.fromkeys(name for r in paragraph.sources for name in _cited_ids(r))}
        if paragraph.by_model:
            fields["author"] = "model"
        if day >= self._goals.today:
            fields["until"] = self.home.now().isoformat(timespec="seconds")
        return Record(
            id=derived_id(kind, day, project, number),
            kind="dream" if kind == "dream" else "diary",
            text=self.home.mask(paragraph.text).text,
            day=str(day),
            project=project,
        ).stamped(**fields)


def _is_unfinished(entry: list[Record] | None) -> bool:
    """Return whether an entry is missing, or no person has touched it and all of it predates its day's end."""
    return entry is None or (bool(entry) and all(not r.typed and (is_own(r) or r.until) for r in entry))


def _cited_ids(source: Record) -> list[str]:
    """Return the ids by which a paragraph cites a source. A goal may be deleted, so its own sources stand for it."""
    return source.sources if source.kind == "goal" and source.sources else [source.id]
