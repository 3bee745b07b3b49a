"""life-innovation: one SQLite file, with diaries, notes and books beside it."""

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
    Assertion,
    Document,
    Entry,
    Feelings,
    Forgotten,
    ImportedData,
)
from agentlife.importers.plugins.mounts import config_of
from agentlife.importers.report import What
from agentlife.importers.source import Milliseconds, Rows, Shape, Source
from agentlife.store.layout import file_name
from agentlife.store.state import State
from agentlife.system.clock import find_day
from agentlife.text.strings import one_line

_DATABASES = ("state/life-innovation.sqlite", "state/jingjing.sqlite")
_CITING = re.compile(r"(?m)^[-*] +(.*\S) *[（(]证据[：:]([^（()）\n]*)[）)][ \t]*$")
_REF = re.compile(r"(raw|act):(\d{1,9})(?:[–-](\d{1,9}))?")
_BOOK_STAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d-]+Z-")
_DEEDS = {"note_write": "note", "book_next": "book"}
_READ_TO_THE_END = 10**9
_LONGEST_RUN = 10_000


class _Turn(Struct):
    id: int
    ts: Milliseconds
    role: Literal["user", "her"]
    text: str
    session_id: str = ""


class _Recycled(Struct):
    payload: str
    moved_at: Milliseconds | None = None


class _Assertion(Struct):
    ts: Milliseconds
    predicate: str
    value: str
    source: str = ""
    source_ts: Milliseconds | None = None


class _Summary(Struct):
    id: int
    ts: Milliseconds
    text: str
    from_ts: float = 0
    to_ts: float = 0
    session_id: str = ""


class _Action(Struct):
    id: int
    ts: Milliseconds
    kind: str = ""
    tool: str = ""
    summary: str = ""
    status: str = ""
    session_id: str = ""


class _Dream(Struct):
    date: date
    text: str
    evidence: str = ""


class _Relation(Struct):
    turns: int = 0
    last_seen: Milliseconds | None = None


class _Book(Struct):
    path: str
    url: str = ""
    offset: int = 0
    total: int = 0


class _Config(Struct, rename="camel"):
    agent_name: str = ""


def read(source: Source) -> ImportedData:
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source, self.report, self.found = source, source.report, ImportedData()
        self.by_ref: dict[str, Entry] = {}
        self.tables: Rows = {}
        # `dbPath` may have put it elsewhere.
        named = [Path(text.strip()) for _, text in source.texts("state/home-db.txt")]
        databases = [path for name in _DATABASES for path in source.files(name)]
        if not (databases := databases + [path for path in named if os.path.isfile(path)]):
            self.report.count("turns", "unreadable", "".join(map(str, named)), "no_database")
        for path in databases:
            # An update once left an empty new database in front of the old one.
            if not any(self.tables.get(name) for name in ("raw_turns", "raw_archive", "recycle")):
                self.tables = source.tables(path)

    def read(self) -> ImportedData:
        turns = self._turns()
        self._assertions(turns)
        self._summaries(turns)
        self._actions()
        self._relation()
        config = config_of(self.source, "life-innovation", _Config)
        self.found.settings["persona.agent_name"] = config.agent_name
        self.found.documents += [*self._diaries(), *self._dreams(), *self._notes(), *self._books()]
        for _ in self.tables.pop("outbox", []):
            self.report.count("rows", "left", "outbox", "unsent")
        self.source.leave_rows(self.tables)
        self.source.leave_rest(self.source.root)
        return self.found

    def _rows(self, table: str, shape: type[Shape], what: What) -> Iterator[tuple[str, Shape]]:
        return self.source.each(self.tables.pop(table, []), shape, what, table)

    def _turn(self, row: _Turn) -> Entry:
        ref = f"raw:{row.id}"
        self.by_ref[ref] = entry = Entry(
            kind="turn",
            ref=f"life-innovation:{ref}:{row.ts:.0f}",
            where=ref,
            text=row.text,
            at=self.source.time(row.ts),
            speaker="user" if row.role == "user" else "assistant",
            session=row.session_id,
            fields={"imported_id": ref},
        )
        return entry

    def _turns(self) -> list[tuple[float, Entry]]:
        """In order of time, the forgotten ones among them."""
        rows = [row for table in ("raw_archive", "raw_turns") for _, row in self._rows(table, _Turn, "turns")]
        live = {row.id for row in rows}
        for where, binned in self._rows("recycle", _Recycled, "turns"):
            if row := self.source.decoded(binned.payload, _Turn, "turns", where):
                rows.append(row)
                if row.id not in live:
                    when = self.source.time(binned.moved_at) if binned.moved_at else self.source.home.now()
                    self.found.forgotten.append(Forgotten(self._turn(row), when))
        turns = [(row.ts, self._turn(row)) for row in sorted(rows, key=lambda row: (row.ts, row.id))]
        gone, asked = {item.entry.id for item in self.found.forgotten}, dict[str, str]()
        for _, turn in turns:
            if turn.speaker == "user":
                # The plugin kept the reply to a forgotten turn. It goes only if it gives that turn away.
                asked[turn.session] = "" if turn.id in gone else turn.id
            else:
                turn.fields["reply_to"] = asked.get(turn.session, "")
            self.found.entries.append(turn)
        return turns

    def _assertions(self, turns: list[tuple[float, Entry]]) -> None:
        said = [(time, turn) for time, turn in turns if turn.speaker == "user"]
        by_text = {turn.text.strip(): turn for _, turn in said}
        by_both = {(time, turn.text.strip()): turn for time, turn in said}
        for where, row in self._rows("assertions", _Assertion, "facts"):
            time, words = row.source_ts or row.ts, row.source.strip()
            turn = self.by_ref.get(words) or by_both.get((time, words)) or by_text.get(words)
            if not turn and (not words or _REF.fullmatch(words)):
                self.report.count("facts", "untrusted", where, "no_source")
                continue
            if not turn:
                by_text[words] = turn = Entry(
                    kind="turn",
                    ref=f"life-innovation:{time:.0f}:{words}",
                    where=where,
                    text=words,
                    at=self.source.time(time),
                    speaker="user",
                )
                self.found.entries.append(turn)
            self.found.assertions.append(Assertion(where, row.predicate, row.value, turn))

    def _summaries(self, turns: list[tuple[float, Entry]]) -> None:
        """By their span of time, since forgetting took a turn out of `source_refs` and left it in the text."""
        times = [time for time, _ in turns]
        for where, row in self._rows("summaries", _Summary, "summaries"):
            covered = turns[bisect_left(times, row.from_ts) : bisect_right(times, row.to_ts)]
            self.found.entries.append(
                Entry(
                    kind="summary",
                    ref=f"life-innovation:sum:{row.id}:{row.ts:.0f}",
                    where=where,
                    text=row.text,
                    at=self.source.time(row.ts),
                    session=row.session_id,
                    fields={"sources": [turn.id for _, turn in covered]},
                )
            )

    def _actions(self) -> None:
        for where, row in self._rows("actions", _Action, "actions"):
            if row.status != "ok" or row.kind == "system":
                self.report.count(
                    "actions", "left", where, "bookkeeping" if row.status == "ok" else "not_done"
                )
                continue
            # A tool's summary is its arguments, which the log does not keep.
            deed, text = (
                ("tools", row.tool) if row.kind == "tool" else (_DEEDS.get(row.tool, "life"), row.summary)
            )
            self.by_ref[f"act:{row.id}"] = entry = Entry(
                kind="action",
                ref=f"life-innovation:act:{row.id}:{row.ts:.0f}",
                where=where,
                text=text or row.tool,
                at=self.source.time(row.ts),
                action=deed,
                session=row.session_id,
                fields={"imported_id": f"act:{row.id}"},
            )
            self.found.entries.append(entry)

    def _relation(self) -> None:
        for where, row in self._rows("relations", _Relation, "moods"):
            at = self.source.time(row.last_seen) if row.last_seen else None
            # What as many messages at a usual pace would have made of it here.
            closeness = 100 - 90 * 0.9965 ** min(10**6, max(0, row.turns))
            self.found.feelings.append(Feelings(where, State(closeness=closeness, at=at, talked=at)))

    def _cited(self, refs: str) -> list[str]:
        """Without forgotten turns, which a range in an old diary may still span."""
        gone = {item.entry.where for item in self.found.forgotten}
        names = (
            f"{table}:{number}"
            for table, first, last in _REF.findall(refs)
            for number in range(int(first), int(last or first) + 1)[:_LONGEST_RUN]
        )
        return [self.by_ref[name].id for name in names if name in self.by_ref and name not in gone]

    def _diaries(self) -> Iterator[Document]:
        for path, text in self.source.texts("diary/*.md"):
            evidence = {line[0]: (line[1], self._cited(line[2])) for line in _CITING.finditer(text)}
            target = f"diary/{find_day(path.stem) or file_name(path.stem)}.md"
            yield Document(
                what="diaries", where=self.source.name(path), path=target, text=text, evidence=evidence
            )

    def _dream(self, where: str, day: date, text: str, refs: str = "") -> Document:
        words = self.source.home.language.say("diary.dream", text=one_line(text))
        return Document(
            what="dreams",
            where=where,
            path=f"diary/dreams/{day}.md",
            text=words,
            title=str(day),
            evidence={words: (words, self._cited(refs))},
        )

    def _dreams(self) -> Iterator[Document]:
        for where, row in self._rows("dreams", _Dream, "dreams"):
            yield self._dream(where, row.date, row.text, row.evidence)

    def _notes(self) -> Iterator[Document]:
        for path, text in self.source.texts("notes/*.md"):
            where, day = self.source.name(path), find_day(path.stem)
            if day and re.fullmatch(r"[\d-]+dream(-\d+)?", path.stem.lower()):
                yield self._dream(where, day, re.sub(r"(?m)^(?:>.*|# (.*))", r"\1", text))
            else:
                yield Document(what="notes", where=where, path=f"notes/{file_name(path.stem)}.md", text=text)

    def _books(self) -> Iterator[Document]:
        marks = {PureWindowsPath(row.path).name: row for _, row in self._rows("books", _Book, "rows")}
        books = [book for ending in ("txt", "epub") for book in self.source.contents(f"books/**/*.{ending}")]
        present = {path.name for path, _ in books} & marks.keys()
        # `book_import` made a text of each of these, and that one has the bookmark.
        originals = {PureWindowsPath(marks[name].url.removeprefix("local:")).name for name in present}
        for path, data in books:
            if path.name in originals - present:
                self.report.count("books", "duplicate")
                continue
            name = file_name(_BOOK_STAMP.sub("", path.stem)) + path.suffix.lower()
            if mark := marks.get(path.name):
                offset = _READ_TO_THE_END if mark.offset >= mark.total > 0 else max(0, mark.offset)
                self.found.rhythm.setdefault("bookmarks", {})[name] = offset
            yield Document(what="books", where=self.source.name(path), path=f"books/{name}", data=data)
