"""Search over the records of one space."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from agentlife.search.erasure import FOLDER, latest_erasure
from agentlife.search.intent import IntentReader
from agentlife.search.matches import matches
from agentlife.search.query import Match, Query
from agentlife.search.ranking import Ranking
from agentlife.search.rows import cache
from agentlife.search.rows.arrays import Array, distinct
from agentlife.search.rows.table import RecordTable
from agentlife.search.signals import Signals
from agentlife.search.variants import variants
from agentlife.search.vectors.embeddings import Embeddings
from agentlife.search.vectors.lexicon import RelatedTerms
from agentlife.search.vectors.sentences import SentenceVectors
from agentlife.store.records import Page, Record
from agentlife.text.ids import derived_id, digest
from agentlife.text.language import CODES, Language

# Reading this many rows again at the next start costs about as much as opening a cache.
_WORTH_SAVING = 500
_MOST_DEAD_ROWS = 1000
_TAIL_WORTH_INVERTING = 0.2


class Index:
    """Finds the records that match a query. It reads the pages, or its cache, when it is first used."""

    def __init__(self, cache: Path, language: Language, embeddings: Embeddings | None) -> None:
        self._folder = cache / FOLDER
        self._language, self._embeddings = language, embeddings
        self._pages: Mapping[str, Page] = {}
        self._erasure: bytes | None = None
        self._table: RecordTable | None = None
        self._related: RelatedTerms | None = None
        self._sentences: SentenceVectors | None = None

    def update(self, pages: Mapping[str, Page]) -> None:
        """Take these as all the pages there are. It costs about as much as those that changed."""
        self._pages = pages
        if self._table:
            self._table.update(pages)

    def prepare(self) -> None:
        """Do now what the first search would have to."""
        self._use_model(self._current())

    def search(self, query: Query) -> Iterator[Match]:
        """Yield the matches, best first. Use them before the next `update`."""
        return matches(self.ranking(query))

    def ranking(self, query: Query) -> Ranking:
        """Read a query, and return its search before any row is scored."""
        table = self._current()
        self._use_model(table)
        intent = self._reader.read(query)
        related, sentences = (None, None) if query.is_literal else (self._related, self._sentences)
        cosines = sentences.closeness(intent.focus) if sentences and intent.terms else None
        signals = Signals(table, intent, variants(intent, table, related), cosines)
        return Ranking(query, signals, self._related.lexicon if self._related else None)

    def having(self, words: str) -> Iterator[Record]:
        """Yield the records that have the rarest term of these words, unranked."""
        return self._current().having(words)

    def projects(self) -> list[str]:
        """Return the names of the projects that any record belongs to."""
        table = self._current()
        return sorted(filter(None, (table.names[n] for n in distinct(table["project"][table["live"]]))))

    def save(self) -> None:
        """Compact the index, and write its cache if enough has changed. Call it when nobody is waiting."""
        if not (table := self._table):
            return
        if self._erasure != latest_erasure(self._folder.parent):
            # Another process has purged something, of which this one may still hold the words.
            self._table = self._related = self._sentences = None
            return
        if len(table["live"]) - table.size > max(_MOST_DEAD_ROWS, table.size // 4):
            table = self._open(None)
        if table.postings.tail > _TAIL_WORTH_INVERTING:
            table.postings.invert()
        if table.changes >= _WORTH_SAVING:
            cache.save(self._folder / "terms.npz", self._made_for(), table.saved())
            table.changes = 0
        if self._sentences:
            self._sentences.save()

    def warm(self) -> bool:
        """Wait until the vectors are ready. Return False if there is no model."""
        table = self._current()
        if not (self._embeddings and self._embeddings.wait()):
            return False
        self._use_model(table)
        if self._sentences:
            self._sentences.wait()
        return True

    def _current(self) -> RecordTable:
        return self._table or self._open(cache.load(self._folder / "terms.npz", self._made_for()))

    def _open(self, saved: Mapping[str, Array] | None) -> RecordTable:
        """Make the table, from saved arrays or from nothing, and bring it up to date with the pages."""
        self._erasure = latest_erasure(self._folder.parent)
        table = RecordTable(self._language, saved)
        table.update(self._pages)
        self._table, self._reader = table, IntentReader(table)
        self._related = None
        return table

    def _use_model(self, table: RecordTable) -> None:
        """Take the model into use as soon as it is there."""
        if not self._embeddings:
            return
        if not self._related and (lexicon := self._embeddings.lexicon()):
            self._related = RelatedTerms(lexicon, table.postings)
        if not self._sentences and (encoder := self._embeddings.encoder()):
            self._sentences = SentenceVectors(encoder, self._folder / "sentences.npz")
        if self._sentences:
            self._sentences.follow(table)

    def _made_for(self) -> str:
        """Return a hash of what the rows depend on besides the pages: the word lists and the code."""
        package = Path(__file__).parent
        code = (
            file.read_bytes()
            for folder in (package, package.parent / "store")
            for file in sorted(folder.rglob("*.py"))
        )
        return derived_id(digest(b"".join(code)), [self._language.data("search", code) for code in CODES])
