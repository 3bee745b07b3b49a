"""agent-soul: cards of JSON records, with diaries, notes, goals and a mood."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from agentlife.importers.imported_data import Document, Entry, Feelings, Forgotten, ImportedData
from agentlife.importers.plugins.slugs import Projects
from agentlife.importers.report import What
from agentlife.importers.source import Milliseconds, Source
from agentlife.store.layout import CORE, INBOX, file_name, project_path
from agentlife.store.records import Stage
from agentlife.store.stamp import Stamp
from agentlife.store.state import Emotions, Point, State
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


class _Record(Struct, rename="camel"):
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


class _Goal(Struct, rename="camel"):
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


class _Moment(Struct):
    at: Milliseconds
    mood: Annotated[float, Meta(ge=0, le=100)]


class _Mood(Struct, rename="camel"):
    mood: float = 70
    dims: dict[str, float] = {}
    updated_at: Milliseconds | None = None
    timeline: list[Any] = []


class _Config(Struct, rename="camel"):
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


def read(source: Source) -> ImportedData:
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source, self.report, self.found = source, source.report, ImportedData()
        self.projects = Projects(source)
        self.mined: dict[str, Entry] = {}
        """Each record by the id that a goal mined from it has."""

    def read(self) -> ImportedData:
        self._persona()
        self._cards()
        self._archive()
        self._talk()
        self._mood(self._goals())
        self.found.entries += self._trash()
        self.found.documents += [*self._diaries(), *self._threads(), *self._notes()]
        self.source.leave_rest(self.source.root / "agents")
        return self.found

    def _time(self, written: str) -> datetime | None:
        try:
            moment = datetime.fromisoformat(written)
        except ValueError:
            return None
        return self.source.time(moment) if 1970 < moment.year < 9000 else None

    def _persona(self) -> None:
        for path, config in self.source.objects("agents/persona.json", _Config):
            owner = config.owner_name or config.mood_owner_name
            self.found.user_names += filter(None, [owner])
            self.found.settings |= {"persona.user_title": owner, "persona.agent_name": config.mood_self_name}
            self.found.settings["persona.mode"] = "exclusive" * (config.mode == "exclusive")
            switches = {
                "mood.enabled": config.mood_enabled,
                "goals.enabled": config.purpose_enabled,
                "diary.enabled": config.diary_enabled,
                "learning.refine": config.memory_refine,
            }
            self.found.settings |= {name: False for name, is_on in switches.items() if not is_on}
            if config.owner_gender or config.relationship:
                self.report.count("settings", "left", self.source.name(path), "for_persona")
        for path, text in self.source.texts("AGENT.md"):
            self.found.documents.append(
                Document(what="personas", where=path.name, path="AGENT.md", text=text)
            )
        for path, text in self.source.texts("agents/projects/*.md"):
            place, where = self.projects.place(path.stem), self.source.name(path)
            target = f"personas/{place.project}.md"
            self.found.documents.append(
                Document(what="personas", where=where, path=target, text=text, space=place.space)
            )

    def _memory(self, record: _Record, where: str, slug: str = "") -> Entry:
        at, seen = self._time(record.created_at), self._time(record.last_seen_at)
        fields: Stamp = {"importance": round(min(100, max(0, record.importance)))}
        if record.recall_count > 0:
            fields["mentions"] = record.recall_count + 1
        if seen and at and seen.date() > at.date():
            fields["last_seen"] = str(seen.date())
        place, lasts = self.projects.place(slug), record.pinned or record.is_initial
        usual = CORE if record.is_initial else INBOX
        self.mined[f"mem-{record.id}"] = entry = Entry(
            kind="memory",
            ref=f"agent-soul:{record.id or slug + record.text}:{record.created_at}",
            where=where,
            text=record.text,
            at=at or seen or self.source.home.now(),
            space=place.space,
            project=place.project,
            path=project_path(place.project) if slug else usual,
            fields=fields,
            stage="vivid" if lasts else _STAGES.get(record.clarity, "clear"),
            pinned=record.pinned or (record.is_initial and bool(slug)),
            about_user=record.kind != "promise",
        )
        return entry

    def _cards(self) -> None:
        for pattern in ("agents/memory/global.json", "agents/memory/projects/*.json"):
            for path, card in self.source.objects(pattern, _Card):
                slug = path.stem if "*" in pattern else ""
                records = self.source.each(card.records, _Record, "memories", self.source.name(path))
                self.found.entries += (self._memory(record, where, slug) for where, record in records)

    def _archive(self) -> None:
        for where, line in self.source.lines("agents/memory/archive.jsonl*", _Archived, "archived"):
            if not (record := self.source.shaped(line.record, _Record, "archived", where)):
                continue
            entry = self._memory(record, where)
            when = self._time(line.archived_at) or self.source.home.now()
            entry.stage, entry.shelf, entry.pinned, entry.path = "archived", "faded", False, INBOX
            if line.reason == "manual-forget":
                self.found.forgotten.append(Forgotten(entry, when))
            elif entry.fields.get("last_seen", "") < str(
                when.date()
            ):  # Or it would count as mentioned since.
                entry.fields["faded_on"] = str(when.date())
            self.found.entries.append(entry)

    def _talk(self) -> None:
        lines = self.source.lines("agents/diary/conversations/*.jsonl", _Said, "turns")
        asked = None
        for where, said in sorted(lines, key=lambda line: line[1].t):
            at = self.source.time(said.t)
            turn = Entry(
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
                turn.fields["reply_to"] = asked.id
            self.found.entries.append(turn)

    def _goals(self) -> dict[str, float]:
        """Gives the drives, which are in the same file."""
        for path, purpose in self.source.objects("agents/memory/purpose.json", _Purpose):
            for where, goal in self.source.each(purpose.goals, _Goal, "goals", self.source.name(path)):
                at, closed = self._time(goal.created_at), self._time(goal.closed_at)
                entry = Entry(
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
                    entry.fields["closed_on"] = str(closed.date())
                elif at and not goal.closed_at:
                    entry.fields["open_since"] = str(at.date())
                if memory := self.mined.get(goal.id):
                    entry.fields["sources"], entry.space, entry.project = (
                        [memory.id],
                        memory.space,
                        memory.project,
                    )
                self.found.entries.append(entry)
            return {ours: 100 * purpose.drives[old] for old, ours in _DRIVES.items() if old in purpose.drives}
        return {}

    def _mood(self, drives: dict[str, float]) -> None:
        moods = list(self.source.objects("agents/mood/global.json", _Mood))
        moods = moods or list(self.source.objects("agents/mood/*.json", _Mood))
        moods.sort(key=lambda found: len(found[1].timeline))
        for path, _ in moods[:-1]:
            self.source.leave(path, "files", "not_needed")
        if not moods:
            self.found.feelings += [Feelings("purpose.json", State().with_numbers(drives))] * bool(drives)
            return
        where, old = self.source.name(moods[-1][0]), moods[-1][1]
        moments = self.source.each(old.timeline, _Moment, "rows", where)
        history = sorted((Point(self.source.time(m.at), m.mood) for _, m in moments), key=lambda p: p.at)
        said = [entry.at for entry in self.found.entries if entry.speaker == "user" and entry.at]
        at = self.source.time(old.updated_at) if old.updated_at else None
        state = State(mood=old.mood, at=at, talked=max(said, default=at), history=history[-_POINTS_KEPT:])
        emotions = {name: 5 * old.dims.get(name, 0) for name in Emotions.__struct_fields__}
        self.found.feelings.append(Feelings(where, state.with_numbers(emotions | drives)))

    def _diary(self, path: Path, day: date | None, text: str, *, private: bool) -> Document:
        what: What = "private_diaries" if private else "diaries"
        name = str(day or file_name(path.stem))
        target = f"diary/private/{name}.md" if private else f"diary/{name}.md"
        return Document(what=what, where=self.source.name(path), path=target, text=text, title=name)

    def _diaries(self) -> Iterator[Document]:
        for book in ("public", "private", "excerpt"):
            for path, text in self.source.texts(f"agents/diary/{book}/*.md"):
                is_private = book == "private" or text.lstrip().startswith("【私密】")
                body = _DIARY_HEAD.sub("", text).replace(_EMPTY_DAY, "")
                yield self._diary(path, find_day(path.stem), body, private=is_private)
        for path, text in self.source.texts("agents/diary/self/*.md"):
            before, *parts = _SELF_DAY.split(text)
            if words := re.sub(r"(?m)^# .*", "", before).strip():
                yield self._diary(path, None, words, private=False)
            for day, body in zip(parts[::2], parts[1::2], strict=True):
                yield self._diary(path, find_day(day), body, private=False)

    def _threads(self) -> Iterator[Document]:
        """They are sentences of the private diary, so that is where they go."""
        for path, kept in self.source.objects("agents/diary/threads.json", _Threads):
            for _, thread in self.source.each(kept.threads, _Thread, "threads", self.source.name(path)):
                line = f"- [{'x' if thread.closed_at else ' '}] {thread.text}"
                document = self._diary(path, thread.opened_at, line, private=True)
                document.what = "threads"
                self.report.advise("threads")
                yield document

    def _notes(self) -> Iterator[Document]:
        for path, text in self.source.texts("agents/notes/*.md"):
            target = f"notes/{file_name(path.stem)}.md"
            yield Document(
                what="notes", where=self.source.name(path), path=target, text=text, title=path.stem
            )

    def _trash(self) -> Iterator[Entry]:
        for path, text in self.source.texts("agents/notes/trash/*.md"):
            day, title = find_day(path.stem), re.sub(r"^[\d-]+T[\d-]+Z-", "", path.stem)
            yield Entry(
                kind="note",
                ref=f"agent-soul:{path.name}",
                where=self.source.name(path),
                text=text,
                shelf="trash",
                at=self._time(str(day)) or self.source.home.now(),
                path=f"notes/{file_name(title)}.md",
            )
