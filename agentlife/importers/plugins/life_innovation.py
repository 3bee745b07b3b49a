"""The reader for life-innovation, which keeps one SQLite file, with diaries, notes and books beside it."""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import Literal

from msgspec import Struct

from agentlife.importers.imported_data import (
    ForgottenLine,
    ImportedData,
    ImportedDocument,
    ImportedFact,
    ImportedLine,
    ImportedMood,
)
from agentlife.importers.plugins.database import PluginTables
from agentlife.importers.plugins.plugin_config import config_of
from agentlife.importers.source import Milliseconds, SourceFolder
from agentlife.store.layout import file_name
from agentlife.store.state import State
from agentlife.system.clock import find_day
from agentlife.text.strings import one_line

DATABASES = ("state/life-innovation.sqlite", "state/jingjing.sqlite")
DATABASE_POINTER = "state/home-db.txt"
"""Names the database, which the plugin's setting `dbPath` may have put elsewhere."""
_LINE_WITH_EVIDENCE = re.compile(r"(?m)^[-*] +(.*\S) *[（(]证据[：:]([^（()）\n]*)[）)][ \t]*$")
_REF = re.compile(r"(raw|act):(\d{1,9})(?:[–-](\d{1,9}))?")
_LEADING_TIME = re.compile(r"^\d{4}-\d\d-\d\dT[\d-]+Z-")
_ACTION_OF_TOOL = {"note_write": "note", "book_next": "book"}
_READ_TO_THE_END = 10**9
_LONGEST_RANGE = 10_000
_DISTANCE_KEPT_PER_TURN = 0.9965
_MOST_TURNS = 10**6


class _TurnRow(Struct):
    id: int
    ts: Milliseconds
    role: Literal["user", "her"]
    text: str
    session_id: str = ""


class _RecycledRow(Struct):
    payload: str
    moved_at: Milliseconds | None = None


class _AssertionRow(Struct):
    ts: Milliseconds
    predicate: str
    value: str
    source: str = ""
    source_ts: Milliseconds | None = None


class _SummaryRow(Struct):
    id: int
    ts: Milliseconds
    text: str
    from_ts: float = 0
    to_ts: float = 0
    session_id: str = ""


class _ActionRow(Struct):
    id: int
    ts: Milliseconds
    kind: str = ""
    tool: str = ""
    summary: str = ""
    status: str = ""
    session_id: str = ""


class _DreamRow(Struct):
    date: date
    text: str
    evidence: str = ""


class _RelationRow(Struct):
    turns: int = 0
    last_seen: Milliseconds | None = None


class _BookRow(Struct):
    path: str
    url: str = ""
    offset: int = 0
    total: int = 0


class _LifeInnovationConfig(Struct, rename="camel"):
    agent_name: str = ""


def usual_home() -> Path:
    named = os.environ.get("LIFE_INNOVATION_HOME") or os.environ.get("JINGJING_HOME")
    return Path(named or "D:/life-innovation-home").expanduser()


def read(source: SourceFolder) -> ImportedData:
    return _LifeInnovationReader(source).read()


def _load_tables(source: SourceFolder) -> PluginTables:
    """Load the first database that has turns. An update once left an empty new one in front of the old one."""
    named = [Path(text.strip()) for _, text in source.texts(DATABASE_POINTER)]
    databases = [path for name in DATABASES for path in source.files(name)]
    databases += [path for path in named if os.path.isfile(path)]
    if not databases:
        source.report.count("turns", "unreadable", "".join(map(str, named)), "no_database")
    tables = PluginTables(source)
    for path in databases:
        if not any(tables.rows.get(name) for name in ("raw_turns", "raw_archive", "recycle")):
            tables.rows.clear()
            tables.load(path)
    return tables


class _LifeInnovationReader:
    """Each method reads one table or folder."""

    def __init__(self, source: SourceFolder) -> None:
        self.source = source
        self.found = ImportedData()
        self.tables = _load_tables(source)
        self.by_ref: dict[str, ImportedLine] = {}
        """Turns and actions by the names that the plugin cites them with, such as `raw:12`."""

    def read(self) -> ImportedData:
        turns = self._turns()
        self._assertions(turns)
        self._summaries(turns)
        self._actions()
        self._relation()
        config = config_of(self.source, "life-innovation", _LifeInnovationConfig)
        self.found.settings["persona.agent_name"] = config.agent_name
        self.found.documents += [*self._diaries(), *self._dreams(), *self._notes(), *self._books()]
        self.tables.leave("outbox", "unsent")
        self.tables.leave_rest()
        self.source.leave_rest(self.source.root)
        return self.found

    def _turn(self, row: _TurnRow) -> ImportedLine:
        ref = f"raw:{row.id}"
        self.by_ref[ref] = line = ImportedLine(
            kind="turn",
            ref=f"life-innovation:{ref}:{row.ts:.0f}",
            where=ref,
            text=row.text,
            at=self.source.time(row.ts),
            speaker="user" if row.role == "user" else "assistant",
            session=row.session_id,
            stamp={"imported_id": ref},
        )
        return line

    def _turns(self) -> list[tuple[float, ImportedLine]]:
        """Add the turns, the forgotten ones too, and return them with their times in order of time."""
        rows = [
            row
            for table in ("raw_archive", "raw_turns")
            for _, row in self.tables.take(table, _TurnRow, "turns")
        ]
        live = {row.id for row in rows}
        for where, recycled in self.tables.take("recycle", _RecycledRow, "turns"):
            if row := self.source.decode(recycled.payload, _TurnRow, "turns", where):
                rows.append(row)
                if row.id not in live:
                    when = (
                        self.source.time(recycled.moved_at) if recycled.moved_at else self.source.home.now()
                    )
                    self.found.forgotten.append(ForgottenLine(self._turn(row), when))
        turns = [(row.ts, self._turn(row)) for row in sorted(rows, key=lambda row: (row.ts, row.id))]
        forgotten = {item.line.id for item in self.found.forgotten}
        asked: dict[str, str] = {}
        for _, turn in turns:
            if turn.speaker == "user":
                # The plugin kept the reply to a forgotten turn. It goes only if it reveals that turn.
                asked[turn.session] = "" if turn.id in forgotten else turn.id
            else:
                turn.stamp["reply_to"] = asked.get(turn.session, "")
            self.found.lines.append(turn)
        return turns

    def _assertions(self, turns: list[tuple[float, ImportedLine]]) -> None:
        """Add each fact with the turn that it came from. If the plugin kept only a quotation, that becomes the turn."""
        said = [(time, turn) for time, turn in turns if turn.speaker == "user"]
        by_text = {turn.text.strip(): turn for _, turn in said}
        by_both = {(time, turn.text.strip()): turn for time, turn in said}
        for where, row in self.tables.take("assertions", _AssertionRow, "facts"):
            time = row.source_ts or row.ts
            words = row.source.strip()
            turn = self.by_ref.get(words) or by_both.get((time, words)) or by_text.get(words)
            if not turn and (not words or _REF.fullmatch(words)):
                self.source.report.count("facts", "untrusted", where, "no_source")
                continue
            if not turn:
                by_text[words] = turn = ImportedLine(
                    kind="turn",
                    ref=f"life-innovation:{time:.0f}:{words}",
                    where=where,
                    text=words,
                    at=self.source.time(time),
                    speaker="user",
                )
                self.found.lines.append(turn)
            self.found.facts.append(ImportedFact(where, row.predicate, row.value, turn))

    def _summaries(self, turns: list[tuple[float, ImportedLine]]) -> None:
        """Add the summaries, each resting on all the turns in its span of time.

        The plugin's `source_refs` will not do: forgetting took a turn out of those and left it in the text.
        """
        times = [time for time, _ in turns]
        for where, row in self.tables.take("summaries", _SummaryRow, "summaries"):
            covered = turns[bisect_left(times, row.from_ts) : bisect_right(times, row.to_ts)]
            self.found.lines.append(
                ImportedLine(
                    kind="summary",
                    ref=f"life-innovation:sum:{row.id}:{row.ts:.0f}",
                    where=where,
                    text=row.text,
                    at=self.source.time(row.ts),
                    session=row.session_id,
                    stamp={"sources": [turn.id for _, turn in covered]},
                )
            )

    def _actions(self) -> None:
        for where, row in self.tables.take("actions", _ActionRow, "actions"):
            if row.status != "ok" or row.kind == "system":
                self.source.report.count(
                    "actions", "left", where, "bookkeeping" if row.status == "ok" else "not_done"
                )
                continue
            is_tool = row.kind == "tool"
            self.by_ref[f"act:{row.id}"] = line = ImportedLine(
                kind="action",
                ref=f"life-innovation:act:{row.id}:{row.ts:.0f}",
                where=where,
                # A tool's summary is its arguments, which the log does not keep.
                text=row.tool if is_tool else row.summary or row.tool,
                at=self.source.time(row.ts),
                action="tools" if is_tool else _ACTION_OF_TOOL.get(row.tool, "life"),
                session=row.session_id,
                stamp={"imported_id": f"act:{row.id}"},
            )
            self.found.lines.append(line)

    def _relation(self) -> None:
        for where, row in self.tables.take("relations", _RelationRow, "moods"):
            at = self.source.time(row.last_seen) if row.last_seen else None
            # The closeness that as many messages at a usual pace would have led to here.
            closeness = 100 - 90 * _DISTANCE_KEPT_PER_TURN ** min(_MOST_TURNS, max(0, row.turns))
            self.found.moods.append(ImportedMood(where, State(closeness=closeness, at=at, talked=at)))

    def _cited(self, refs: str) -> list[str]:
        """Return the ids of what a citation names, without forgotten turns, which a range may still span."""
        forgotten = {item.line.where for item in self.found.forgotten}
        names = (
            f"{table}:{number}"
            for table, first, last in _REF.findall(refs)
            for number in range(int(first), int(last or first) + 1)[:_LONGEST_RANGE]
        )
        return [self.by_ref[name].id for name in names if name in self.by_ref and name not in forgotten]

    def _diaries(self) -> Iterator[ImportedDocument]:
        for path, text in self.source.texts("diary/*.md"):
            evidence = {
                line[0]: (line[1], self._cited(line[2])) for line in _LINE_WITH_EVIDENCE.finditer(text)
            }
            target = f"diary/{find_day(path.stem) or file_name(path.stem)}.md"
            yield ImportedDocument(
                category="diaries", where=self.source.where(path), path=target, text=text, evidence=evidence
            )

    def _dream(self, where: str, day: date, text: str, refs: str = "") -> ImportedDocument:
        words = self.source.home.language.say("diary.dream", text=one_line(text))
        return ImportedDocument(
            category="dreams",
            where=where,
            path=f"diary/dreams/{day}.md",
            text=words,
            title=str(day),
            evidence={words: (words, self._cited(refs))},
        )

    def _dreams(self) -> Iterator[ImportedDocument]:
        for where, row in self.tables.take("dreams", _DreamRow, "dreams"):
            yield self._dream(where, row.date, row.text, row.evidence)

    def _notes(self) -> Iterator[ImportedDocument]:
        for path, text in self.source.texts("notes/*.md"):
            where = self.source.where(path)
            day = find_day(path.stem)
            if day and re.fullmatch(r"[\d-]+dream(-\d+)?", path.stem.lower()):
                yield self._dream(where, day, re.sub(r"(?m)^(?:>.*|# (.*))", r"\1", text))
            else:
                yield ImportedDocument(
                    category="notes", where=where, path=f"notes/{file_name(path.stem)}.md", text=text
                )

    def _books(self) -> Iterator[ImportedDocument]:
        bookmarks = {
            PureWindowsPath(row.path).name: row for _, row in self.tables.take("books", _BookRow, "rows")
        }
        books = [book for ending in ("txt", "epub") for book in self.source.contents(f"books/**/*.{ending}")]
        present = {path.name for path, _ in books} & bookmarks.keys()
        # `book_import` made a text of each of these, and that one has the bookmark.
        originals = {PureWindowsPath(bookmarks[name].url.removeprefix("local:")).name for name in present}
        for path, data in books:
            if path.name in originals - present:
                self.source.report.count("books", "duplicate")
                continue
            name = file_name(_LEADING_TIME.sub("", path.stem)) + path.suffix.lower()
            if bookmark := bookmarks.get(path.name):
                offset = (
                    _READ_TO_THE_END if bookmark.offset >= bookmark.total > 0 else max(0, bookmark.offset)
                )
                self.found.rhythm.setdefault("bookmarks", {})[name] = offset
            yield ImportedDocument(
                category="books", where=self.source.where(path), path=f"books/{name}", data=data
            )
