"""The reader for agent-soul, which keeps cards of JSON records, with diaries, notes, goals and a mood."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from agentlife.importers.imported_data import (
    ForgottenLine,
    ImportedData,
    ImportedDocument,
    ImportedLine,
    ImportedMood,
)
from agentlife.importers.plugins.agent_soul_projects import CardProjects
from agentlife.importers.report import Category
from agentlife.importers.source import Milliseconds, SourceFolder
from agentlife.store.layout import CORE, INBOX, file_name, project_path
from agentlife.store.records import Stage
from agentlife.store.stamp import Stamp
from agentlife.store.state import Emotions, MoodPoint, State
from agentlife.system.clock import find_day

_STAGES: dict[str, Stage] = {
    "vivid": "vivid",
    "fuzzy": "hazy",
    "trace": "impression",
    "forgotten": "impression",
}
_DRIVES = {"curiosity": "curiosity", "care": "care", "share": "sharing", "mastery": "understanding"}
_DIARY_HEAD = re.compile(r"\A\s*(?:【(?:公开|私密)】\s*)?(?:(?:# )?\d{4}-\d\d-\d\d[ \t]*(?:\n|\Z))?")
_SELF_DAY = re.compile(r"(?m)^## +(\d{4}[-/.]\d\d?[-/.]\d\d?)[ \t]*$")
_EMPTY_DAY = "- （今天没有对话）"
_POINTS_KEPT = 60
_EMOTION_SCALE = 5
"""From the plugin's emotions to ours, which run to 100."""


class _CardRecord(Struct, rename="camel"):
    id: str | int = ""
    text: str = ""
    importance: Annotated[float, Meta(ge=-1e6, le=1e6)] = 50
    kind: str = "event"
    clarity: str = "clear"
    created_at: str = ""
    last_seen_at: str = ""
    recall_count: int = 0
    pinned: bool = False
    is_initial: bool = False


class _Card(Struct):
    records: list[Any]


class _Archived(Struct, rename="camel"):
    record: dict[str, Any]
    reason: str = ""
    archived_at: str = ""


class _Said(Struct):
    t: Milliseconds
    role: Literal["user", "assistant"]
    text: str


class _SoulGoal(Struct, rename="camel"):
    text: str
    id: str = ""
    created_at: str = ""
    closed_at: str = ""


class _Purpose(Struct):
    drives: dict[str, float] = {}
    goals: list[Any] = []


class _Thread(Struct, rename="camel"):
    text: str
    opened_at: date
    closed_at: date | None = None


class _Threads(Struct):
    threads: list[Any]


class _MoodPoint(Struct):
    at: Milliseconds
    mood: Annotated[float, Meta(ge=0, le=100)]


class _SoulMood(Struct, rename="camel"):
    mood: float = 70
    dims: dict[str, float] = {}
    updated_at: Milliseconds | None = None
    timeline: list[Any] = []


class _AgentSoulConfig(Struct, rename="camel"):
    mode: str = "stack"
    owner_name: str = ""
    mood_owner_name: str = ""
    mood_self_name: str = ""
    owner_gender: str = ""
    relationship: str = ""
    mood_enabled: bool = True
    purpose_enabled: bool = True
    diary_enabled: bool = True
    memory_refine: bool = True


def read(source: SourceFolder) -> ImportedData:
    return _AgentSoulReader(source).read()


class _AgentSoulReader:
    """Each method reads one kind of file."""

    def __init__(self, source: SourceFolder) -> None:
        self.source = source
        self.found = ImportedData()
        self.projects = CardProjects(source)
        self.by_goal_id: dict[str, ImportedLine] = {}
        """Each memory, by the id that the plugin gives to a goal made from it."""

    def read(self) -> ImportedData:
        self._persona()
        self._cards()
        self._archive()
        self._talk()
        self._mood(self._goals())
        self.found.lines += self._trash()
        self.found.documents += [*self._diaries(), *self._threads(), *self._notes()]
        self.source.leave_rest(self.source.root / "agents")
        return self.found

    def _time(self, written: str) -> datetime | None:
        """Return an ISO time in the plugin's zone, or None if it is unreadable or absurd."""
        try:
            time = datetime.fromisoformat(written)
        except ValueError:
            return None
        return self.source.time(time) if 1970 < time.year < 9000 else None

    def _persona(self) -> None:
        for path, config in self.source.json_files("agents/persona.json", _AgentSoulConfig):
            owner = config.owner_name or config.mood_owner_name
            self.found.user_names += filter(None, [owner])
            self.found.settings |= {"persona.user_title": owner, "persona.agent_name": config.mood_self_name}
            self.found.settings["persona.mode"] = "exclusive" if config.mode == "exclusive" else ""
            switches = {
                "mood.enabled": config.mood_enabled,
                "goals.enabled": config.purpose_enabled,
                "diary.enabled": config.diary_enabled,
                "learning.refine": config.memory_refine,
            }
            self.found.settings |= {name: False for name, is_on in switches.items() if not is_on}
            if config.owner_gender or config.relationship:
                self.source.report.count("settings", "left", self.source.where(path), "for_persona")
        for path, text in self.source.texts("AGENT.md"):
            self.found.documents.append(
                ImportedDocument(category="personas", where=path.name, path="AGENT.md", text=text)
            )
        for path, text in self.source.texts("agents/projects/*.md"):
            place = self.projects.place(path.stem)
            target = f"personas/{place.project}.md"
            self.found.documents.append(
                ImportedDocument(
                    category="personas",
                    where=self.source.where(path),
                    path=target,
                    text=text,
                    space=place.space,
                )
            )

    def _memory(self, record: _CardRecord, where: str, slug: str = "") -> ImportedLine:
        """Return a card's record as a memory. `slug` names the card of a project."""
        at, seen = self._time(record.created_at), self._time(record.last_seen_at)
        stamp: Stamp = {"importance": round(min(100, max(0, record.importance)))}
        if record.recall_count > 0:
            stamp["mentions"] = record.recall_count + 1
        if seen and at and seen.date() > at.date():
            stamp["last_seen"] = str(seen.date())
        place = self.projects.place(slug)
        usual = CORE if record.is_initial else INBOX
        self.by_goal_id[f"mem-{record.id}"] = entry = ImportedLine(
            kind="memory",
            ref=f"agent-soul:{record.id or slug + record.text}:{record.created_at}",
            where=where,
            text=record.text,
            at=at or seen or self.source.home.now(),
            space=place.space,
            project=place.project,
            path=project_path(place.project) if slug else usual,
            stamp=stamp,
            stage="vivid" if record.pinned or record.is_initial else _STAGES.get(record.clarity, "clear"),
            pinned=record.pinned or (record.is_initial and bool(slug)),
            about_user=record.kind != "promise",
        )
        return entry

    def _cards(self) -> None:
        for pattern in ("agents/memory/global.json", "agents/memory/projects/*.json"):
            for path, card in self.source.json_files(pattern, _Card):
                slug = path.stem if "*" in pattern else ""
                records = self.source.convert_each(
                    card.records, _CardRecord, "memories", self.source.where(path)
                )
                self.found.lines += (self._memory(record, where, slug) for where, record in records)

    def _archive(self) -> None:
        for where, line in self.source.json_lines("agents/memory/archive.jsonl*", _Archived, "archived"):
            if not (record := self.source.convert(line.record, _CardRecord, "archived", where)):
                continue
            entry = replace(
                self._memory(record, where), stage="archived", archive_part="faded", pinned=False, path=INBOX
            )
            when = self._time(line.archived_at) or self.source.home.now()
            if line.reason == "manual-forget":
                self.found.forgotten.append(ForgottenLine(entry, when))
            elif entry.stamp.get("last_seen", "") < str(when.date()):
                # With a later mention, it would count as mentioned since it faded.
                entry.stamp["faded_on"] = str(when.date())
            self.found.lines.append(entry)

    def _talk(self) -> None:
        lines = self.source.json_lines("agents/diary/conversations/*.jsonl", _Said, "turns")
        asked = None
        for where, said in sorted(lines, key=lambda line: line[1].t):
            at = self.source.time(said.t)
            turn = ImportedLine(
                kind="turn",
                ref=f"agent-soul:{said.t}:{said.text}",
                where=where,
                text=said.text,
                at=at,
                speaker=said.role,
                session=f"agent-soul-{at:%Y%m%d}",
            )
            if said.role == "user":
                asked = turn
            elif asked and asked.session == turn.session:
                turn.stamp["reply_to"] = asked.id
            self.found.lines.append(turn)

    def _goals(self) -> dict[str, float]:
        """Add the goals, and return the drives, which are in the same file."""
        for path, purpose in self.source.json_files("agents/memory/purpose.json", _Purpose):
            for where, goal in self.source.convert_each(
                purpose.goals, _SoulGoal, "goals", self.source.where(path)
            ):
                at, closed = self._time(goal.created_at), self._time(goal.closed_at)
                entry = ImportedLine(
                    kind="goal",
                    ref=f"agent-soul:{goal.id}:{goal.text}",
                    where=where,
                    text=goal.text,
                    at=at if closed and at else self.source.home.now(),
                    path="goals.md",
                    done=bool(goal.closed_at),
                )
                # An open goal counts from today, or it would lapse on arrival.
                if goal.closed_at and closed:
                    entry.stamp["closed_on"] = str(closed.date())
                elif at and not goal.closed_at:
                    entry.stamp["open_since"] = str(at.date())
                if memory := self.by_goal_id.get(goal.id):
                    entry = replace(entry, space=memory.space, project=memory.project)
                    entry.stamp["sources"] = [memory.id]
                self.found.lines.append(entry)
            return {ours: 100 * purpose.drives[old] for old, ours in _DRIVES.items() if old in purpose.drives}
        return {}

    def _mood(self, drives: dict[str, float]) -> None:
        """Add the global mood with the drives. Without a global one, take the mood with the longest timeline."""
        moods = list(self.source.json_files("agents/mood/global.json", _SoulMood))
        moods = moods or list(self.source.json_files("agents/mood/*.json", _SoulMood))
        moods.sort(key=lambda found: len(found[1].timeline))
        for path, _ in moods[:-1]:
            self.source.leave(path, "files", "not_needed")
        if not moods:
            if drives:
                self.found.moods.append(ImportedMood("purpose.json", State().with_numbers(drives)))
            return
        path, old = moods[-1]
        where = self.source.where(path)
        points = self.source.convert_each(old.timeline, _MoodPoint, "rows", where)
        history = sorted((MoodPoint(self.source.time(m.at), m.mood) for _, m in points), key=lambda p: p.at)
        said = [entry.at for entry in self.found.lines if entry.speaker == "user" and entry.at]
        at = self.source.time(old.updated_at) if old.updated_at else None
        state = State(mood=old.mood, at=at, talked=max(said, default=at), history=history[-_POINTS_KEPT:])
        emotions = {name: _EMOTION_SCALE * old.dims.get(name, 0) for name in Emotions.__struct_fields__}
        self.found.moods.append(ImportedMood(where, state.with_numbers(emotions | drives)))

    def _diary(self, path: Path, day: date | None, text: str, *, private: bool) -> ImportedDocument:
        category: Category = "private_diaries" if private else "diaries"
        name = str(day or file_name(path.stem))
        target = f"diary/private/{name}.md" if private else f"diary/{name}.md"
        return ImportedDocument(
            category=category, where=self.source.where(path), path=target, text=text, title=name
        )

    def _diaries(self) -> Iterator[ImportedDocument]:
        for diary in ("public", "private", "excerpt"):
            for path, text in self.source.texts(f"agents/diary/{diary}/*.md"):
                is_private = diary == "private" or text.lstrip().startswith("【私密】")
                body = _DIARY_HEAD.sub("", text).replace(_EMPTY_DAY, "")
                yield self._diary(path, find_day(path.stem), body, private=is_private)
        for path, text in self.source.texts("agents/diary/self/*.md"):
            before, *parts = _SELF_DAY.split(text)
            if words := re.sub(r"(?m)^# .*", "", before).strip():
                yield self._diary(path, None, words, private=False)
            for day, body in zip(parts[::2], parts[1::2], strict=True):
                yield self._diary(path, find_day(day), body, private=False)

    def _threads(self) -> Iterator[ImportedDocument]:
        """Yield the open and closed threads as lines of the private diary, which they were taken from."""
        for path, kept in self.source.json_files("agents/diary/threads.json", _Threads):
            for _, thread in self.source.convert_each(
                kept.threads, _Thread, "threads", self.source.where(path)
            ):
                line = f"- [{'x' if thread.closed_at else ' '}] {thread.text}"
                self.source.report.advise("threads")
                yield replace(self._diary(path, thread.opened_at, line, private=True), category="threads")

    def _notes(self) -> Iterator[ImportedDocument]:
        for path, text in self.source.texts("agents/notes/*.md"):
            target = f"notes/{file_name(path.stem)}.md"
            yield ImportedDocument(
                category="notes", where=self.source.where(path), path=target, text=text, title=path.stem
            )

    def _trash(self) -> Iterator[ImportedLine]:
        for path, text in self.source.texts("agents/notes/trash/*.md"):
            title = re.sub(r"^[\d-]+T[\d-]+Z-", "", path.stem)
            yield ImportedLine(
                kind="note",
                ref=f"agent-soul:{path.name}",
                where=self.source.where(path),
                text=text,
                archive_part="trash",
                at=self._time(str(find_day(path.stem))) or self.source.home.now(),
                path=f"notes/{file_name(title)}.md",
            )
