"""The searchable records of a space, one row each, kept up to date page by page. A very long one has several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import msgspec
import numpy as np

from agentlife.search.rows.arrays import Array, extended, firsts
from agentlife.search.rows.postings import Postings
from agentlife.search.rows.spelling import Spellings
from agentlife.search.rows.tokens import FIRST_PAIR, FIRST_WORD, LOOSE, Tokenizer
from agentlife.search.terms import FIRST_PERSON, LIGHT, NAME, SECOND_PERSON, STOP, TIME
from agentlife.store.layout import role
from agentlife.store.records import Page, Record
from agentlife.text.language import CODES, Language

COLUMNS = {
    "live": bool,  # False once its record has changed or gone
    # Where the record is, and what its stamp says. Names are numbers in `RecordTable.names`.
    "page": np.int32,
    "position": np.int32,  # Its place among the page's records
    "day": np.int32,  # An ordinal, or 0
    "kind": np.int32,
    "project": np.int32,
    "speaker": np.int32,
    "memory": np.uint32,  # A checksum of its id or, for cues, of their memory's
    "before": np.int32,  # The rows of the turns before and after it
    "after": np.int32,
    "tie": np.int64,  # Of two rows with one score, the higher comes first.
    # What its text is like.
    "length": np.int32,  # Its terms, without stop words and pairs
    "substance": np.int32,  # The words that it states, without light ones
    "marks": np.uint8,  # Whether it has a TIME or a NAME
    "own": np.float32,  # Towards 1 if it says "I", towards -1 if it says "you"
}
NOTHING = 0
"""The row that stands where a turn has no neighbour. It is empty and never live."""
DAY_SHIFT, _TIE_BITS = 31, 47
"""A tie has this many bits, and from DAY_SHIFT up they hold its days since EPOCH."""

_CHARACTERS_AT_ONCE = 200_000
_LONGEST_ROW, _OVERLAP = 8000, 100
_CHARACTERS_LIKE_A_ROW = 1000
_LONGEST_TAIL = 2
# Seconds of silence after which a turn no longer follows on from the one before.
_PAUSE_IN_A_MONOLOGUE, _PAUSE_BEFORE_A_REPLY = 300, 2 * 3600
EPOCH = date(1970, 1, 1).toordinal()

Texts = tuple[str, str]
"""A record's own words, and those that merely stand above it."""


class _SavedNames(msgspec.Struct, array_like=True):
    """What the cache holds besides arrays."""

    names: list[str]
    digests: dict[str, str]
    spellings: list[str]


@lru_cache(maxsize=4096)
def _ordinal(day: str) -> int:
    return date.fromisoformat(day).toordinal() if day else 0


@lru_cache(maxsize=4)
def _timestamp(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def _is_searched(record: Record) -> bool:
    return record.kind not in ("dream", "tombstone", "reflected") and record.archive_part != "trash"


def _pieces(texts: Texts) -> list[Texts]:
    """Return a record's texts, cut up if it is very long: memory for a search grows with the rows that it weighs."""
    own, above = texts
    if len(own) <= _LONGEST_ROW:
        return [texts]
    return [(own[at : at + _LONGEST_ROW + _OVERLAP], above) for at in range(0, len(own), _LONGEST_ROW)]


def _speaker(record: Record) -> str:
    """Return who said a record: nobody for a memory or its cues, and the agent for whatever else is no turn."""
    if record.kind == "turn":
        return record.speaker
    return "" if record.is_memory or record.kind == "cues" else "assistant"


def _follows(earlier: Record, later: Record) -> bool:
    """Return whether two records are turns of one conversation, with no long pause between them."""
    if not (earlier.kind == later.kind == "turn" and earlier.session == later.session):
        return False
    pause = _PAUSE_IN_A_MONOLOGUE if earlier.speaker == later.speaker else _PAUSE_BEFORE_A_REPLY
    return (
        not (earlier.time and later.time) or abs(_timestamp(later.time) - _timestamp(earlier.time)) <= pause
    )


class RecordTable:
    """The rows of the index, as one array for each of `COLUMNS`, with their terms in `postings`."""

    def __init__(self, language: Language, saved: Mapping[str, Array] | None = None) -> None:
        self.language, self.tokenizer = language, Tokenizer(language)
        self._claims = {
            key: " ".join(language.get("search.claims", code).get(key, "") for code in CODES)
            for key in language.get("search.claims")
        }
        rest = (
            msgspec.msgpack.decode(saved["rest"].data, type=_SavedNames)
            if saved
            else _SavedNames([""], {}, [])
        )
        self.names = rest.names
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.spellings = Spellings(rest.spellings)
        self.postings = Postings(saved)
        self.columns = {name: saved[name] if saved else np.zeros(0, dtype) for name, dtype in COLUMNS.items()}
        self.changes = 0
        """The work done since it was made or loaded, in rows added or dropped."""
        self._digests = rest.digests
        self._pages: dict[str, Page] = {}
        if not saved:
            self._add_rows([("", "")])
            self["live"][NOTHING] = False
        self._update_totals()
        self.speakers = set(np.bincount(self["speaker"]).nonzero()[0].tolist()) - {0}

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def saved(self) -> dict[str, Array]:
        """Return the arrays from which the constructor restores it."""
        rest = msgspec.msgpack.encode(_SavedNames(self.names, self._digests, self.spellings.ordered))
        return self.columns | self.postings.saved() | {"rest": np.frombuffer(rest, np.uint8)}

    def record(self, row: int) -> Record:
        page = self._pages[self.names[self.columns["page"].item(row)]]
        position: int = self.columns["position"].item(row)
        return page.records[position]

    def is_cues(self, rows: Array) -> Array:
        is_cues: Array = self["kind"][rows] == self.numbers.get("cues", -1)
        return is_cues

    def rows_with(self, term: int) -> Array:
        """Return the live rows that have a term."""
        rows = self.postings.sums(np.array([term]), np.ones(1))[0]
        live: Array = rows[self["live"][rows]]
        return live

    def having(self, words: str) -> Iterator[Record]:
        """Yield the records with the rarest term of these words, or none if one of the terms is nowhere."""
        tokens = self.tokenizer([words])
        terms = self.postings.terms(tokens.code[tokens.marks & (STOP | LOOSE) == 0])
        if len(terms) and terms.min() >= 0:
            records = map(self.record, self.rows_with(terms[self.postings.counts[terms].argmin()]))
            yield from {id(record): record for record in records}.values()

    def best(self, rows: Array, scores: Array, most: int) -> Array:
        """Return the places in `rows` of the best ones, best first."""
        keys = -((scores * 256).astype(np.int64) << _TIE_BITS | self["tie"][rows])
        places = keys.argpartition(most)[:most] if len(keys) > most else np.arange(len(keys))
        ordered: Array = places[keys[places].argsort()]
        return ordered

    def update(self, pages: Mapping[str, Page]) -> None:
        """Take these as all the pages there are, and read again those whose content has changed."""
        digests = self._digests
        changed = sorted(path for path, page in pages.items() if page.digest != digests.get(path))
        if len(digests) + sum(path not in digests for path in changed) > len(pages):
            changed += sorted(digests.keys() - pages.keys())
        new: list[Texts] = []
        placed = [(path, self._assign_rows(path, pages.get(path), new)) for path in changed]
        self._add_rows(new)
        for path, positions in placed:
            if positions:
                self._place(pages[path], positions)
            if path in pages:
                digests[path] = pages[path].digest
            else:
                del digests[path]
        self._pages = dict(pages)
        if changed:
            self._update_totals()
        if self.postings.tail > _LONGEST_TAIL:
            self.postings.invert()

    def _update_totals(self) -> None:
        self.size = int(np.count_nonzero(self["live"]))
        self.usual_length = max(1.0, int(self["length"].sum()) / max(1, self.size))

    def _number(self, name: str) -> int:
        """Return the number of a name, and give it one if it is new."""
        if name not in self.numbers:
            self.numbers[name] = len(self.names)
            self.names.append(name)
        return self.numbers[name]

    def texts(self, record: Record) -> Texts:
        """Return what a record is found by: its text, and its headings, topic and kind of claim."""
        if record.kind == "turn":
            return record.text, ""
        place = role(record.archived_from or record.path)
        above = [record.context or record.archived_under, place.name if place.area == "topics" else ""]
        above.append(self._claims.get(record.claims.partition("=")[0], ""))
        return record.text, " ".join(above)

    def _assign_rows(self, path: str, page: Page | None, new: list[Texts]) -> dict[int, int]:
        """Return the rows of a page's records from the first changed one on, each with its record's position.

        A record whose texts are unchanged keeps its row. The other texts are added to `new`, and rows that are
        left over are dropped.
        """
        old = self._pages[path].records if path in self._pages else []
        records = page.records if page else []
        start = len(old) if records[: len(old)] == old else 0
        spare: dict[Texts | None, list[int]] = {}
        if path in self._digests and not start:
            held = ((self["page"] == self._number(path)) & self["live"]).nonzero()[0]
            for row, position in zip(held.tolist(), self["position"][held].tolist(), strict=True):
                spare.setdefault(self.texts(old[position]) if old else None, []).append(row)
        positions: dict[int, int] = {}
        first_new = len(self["live"])
        for position, record in enumerate(records[start:], start):
            for texts in _pieces(self.texts(record)) if _is_searched(record) else ():
                if spare and spare.get(texts):
                    positions[spare[texts].pop()] = position
                else:
                    positions[first_new + len(new)] = position
                    new.append(texts)
        if dropped := [row for left in spare.values() for row in left]:
            self["live"][dropped] = self["length"][dropped] = 0
            self.postings.drop(np.array(dropped))
            self.changes += len(dropped)
        return positions

    def _add_rows(self, new: list[Texts]) -> None:
        if not new:
            return
        first = len(self["live"])
        for name, dtype in COLUMNS.items():
            self.columns[name] = extended(self[name], np.zeros(len(new), dtype))
        self["live"][first:] = True
        ends = np.cumsum([len(own) + len(above) for own, above in new])
        for start, stop in pairwise([*firsts(ends // _CHARACTERS_AT_ONCE).nonzero()[0].tolist(), len(new)]):
            self._index_texts(new[start:stop], first + start)
        self.spellings.add(self.tokenizer.spellings)
        self.tokenizer.spellings = set()
        self.changes += len(new) + int(ends[-1]) // _CHARACTERS_LIKE_A_ROW

    def _index_texts(self, texts: list[Texts], first: int) -> None:
        """Fill in the terms and the text columns of the rows from `first` on."""
        tokens = self.tokenizer([text for pair in texts for text in pair])
        rows = slice(first, first + len(texts))
        owner, is_own = tokens.text >> 1, tokens.text & 1 == 0  # Each row has two texts.

        def count(is_counted: Array) -> Array:
            return np.bincount(owner[is_counted], minlength=len(texts))

        is_term, is_stated = tokens.marks & STOP == 0, is_own & ~tokens.asked
        is_pair = (tokens.code >= FIRST_PAIR) & (tokens.code < FIRST_WORD)
        # A Chinese word is about two characters long.
        is_substance = is_stated & (tokens.marks & (STOP | LIGHT) == 0) & ~is_pair
        self["substance"][rows] = count(is_substance) - count(is_substance & (tokens.code < FIRST_PAIR)) // 2
        self["length"][rows] = count(is_term & is_own & ~is_pair)
        for mark in (TIME, NAME):
            self["marks"][rows] |= (count(is_own & (tokens.marks & mark > 0)) > 0) * np.uint8(mark)
        mine, yours = (count(is_own & (tokens.marks & mark > 0)) for mark in (FIRST_PERSON, SECOND_PERSON))
        self["own"][rows] = (mine - yours) / (1 + mine + yours)
        self.postings.add(tokens.code[is_term], ~is_stated[is_term], count(is_term))

    def _place(self, page: Page, placed: dict[int, int]) -> None:
        """Note at which positions these rows' records now stand, and link each turn to the one before."""
        rows, positions = list(placed), list(placed.values())
        records = [page.records[at] for at in positions]
        at = np.array(rows)
        self["page"][at], self["position"][at] = self._number(page.path), positions
        self["day"][at] = [0 if record.kind == "cues" else _ordinal(record.day) for record in records]
        self["kind"][at] = [self._number(record.kind) for record in records]
        self["project"][at] = [self._number(record.project) for record in records]
        self["speaker"][at] = speakers = [self._number(_speaker(record)) for record in records]
        self["memory"][at] = [crc32((r.source if r.kind == "cues" else r.id).encode()) for r in records]
        self.speakers.update(filter(None, speakers))
        # Among equals the fresher comes first, and a point of feeling is worth a day. Row numbers never decide.
        feeling = np.array([min(100, abs(record.feeling)) if record.fields else 0 for record in records])
        fresh = np.clip(self["day"][at] - EPOCH, 0, 60_000) + feeling
        self["tie"][at] = fresh << DAY_SHIFT | (crc32(page.path.encode()) >> 2) + np.array(positions)
        self["before"][at] = self["after"][at] = NOTHING
        turns = list(zip(rows, records, strict=True))
        if start := positions[0]:
            is_last = (self["page"] == self._number(page.path)) & (self["position"] < start) & self["live"]
            earlier = is_last.nonzero()[0]
            for row in earlier[self["position"][earlier].argsort()][-1:].tolist():
                turns.insert(0, (row, page.records[self["position"][row]]))
        links = np.array(
            [(a, b) for (a, earlier), (b, later) in pairwise(turns) if _follows(earlier, later)], int
        )
        if len(links):
            self["after"][links[:, 0]], self["before"][links[:, 1]] = links[:, 1], links[:, 0]
