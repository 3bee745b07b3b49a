"""Search over the records of one space."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agentlife.search.erasure import FOLDER, latest_erasure
from agentlife.search.intent import Reader
from agentlife.search.matches import matches
from agentlife.search.query import Match, Query
from agentlife.search.ranking import Ranking
from agentlife.search.rows import cache
from agentlife.search.rows.table import Table
from agentlife.search.signals import Signals
from agentlife.search.variants import variants
from agentlife.search.vectors.embeddings import Embeddings
from agentlife.search.vectors.lexicon import Thesaurus
from agentlife.search.vectors.sentences import Sentences
from agentlife.store.records import Page, Record
from agentlife.text.ids import derived_id, digest
from agentlife.text.language import CODES, Language

__all__ = ["Index", "Match", "Query"]

# Reading this many rows again at the next start costs about as much as opening a cache.
_WORTH_SAVING = 500
_MOST_DEAD_ROWS = 1000


class Index:
    def __init__(self, cache: Path, language: Language, embeddings: Embeddings | None) -> None:
        self._folder, self._language, self._embeddings = cache / FOLDER, language, embeddings
        self._pages: Mapping[str, Page] = {}
        self._erasure: bytes | None = None
        self._table: Table | None = None
        self._thesaurus: Thesaurus | None = None
        self._sentences: Sentences | None = None

    def update(self, pages: Mapping[str, Page]) -> None:
        """Take these as all the pages there are. It costs about as much as those that changed."""
        self._pages = pages
        if self._table:
            self._table.update(pages)

    def prepare(self) -> None:
        """Do now what the first search would have to."""
        self._attach(self._current())

    def search(self, query: Query) -> Iterator[Match]:
        """Best first. Use the matches before the next `update`."""
        return matches(self.ranking(query), self._language)

    def ranking(self, query: Query) -> Ranking:
        table = self._current()
        self._attach(table)
        intent = self._reader.read(query)
        cosines = self._sentences.closeness(intent.focus) if self._sentences and intent.terms else None
        return Ranking(query, Signals(table, intent, variants(intent, table, self._thesaurus), cosines))

    def having(self, words: str) -> Iterator[Record]:
        """The records with the rarest term of these words, unranked."""
        return self._current().having(words)

    def save(self) -> None:
        """Use a quiet moment to tidy up, and write the cache if that is worth it."""
        if not (table := self._table):
            return
        if self._erasure != latest_erasure(self._folder.parent):
            # Another process has purged something, of which this one may still hold the words.
            self._table = self._thesaurus = self._sentences = None
            return
        if len(table["live"]) - table.size > max(_MOST_DEAD_ROWS, table.size // 4):
            table = self._open(None)
        if table.postings.tail > 0.2:
            table.postings.invert()
        if table.changes >= _WORTH_SAVING:
            cache.save(self._folder / "terms.npz", self._made_for(), table.saved())
            table.changes = 0
        if self._sentences:
            self._sentences.save()

    def warm(self) -> bool:
        """Wait until the vectors are ready. False if there is no model."""
        table = self._current()
        if not (self._embeddings and self._embeddings.wait()):
            return False
        self._attach(table)
        if self._sentences:
            self._sentences.wait()
        return True

    def _current(self) -> Table:
        if self._table:
            return self._table
        saved = self._folder / "terms.npz"
        return self._open(cache.load(saved, self._made_for()) if saved.exists() else None)

    def _open(self, saved: Mapping[str, Any] | None) -> Table:
        self._erasure = latest_erasure(self._folder.parent)
        table = Table(self._language, saved)
        table.update(self._pages)
        self._table, self._reader, self._thesaurus = table, Reader(table, self._language), None
        return table

    def _attach(self, table: Table) -> None:
        """Take the model into use as soon as it is there."""
        if not self._embeddings:
            return
        if not self._thesaurus and (lexicon := self._embeddings.lexicon()):
            self._thesaurus = Thesaurus(lexicon, table.postings)
        if not self._sentences and (encoder := self._embeddings.encoder()):
            self._sentences = Sentences(encoder, self._folder / "sentences.npz")
        if self._sentences:
            self._sentences.follow(table)

    def _made_for(self) -> str:
        """Rows follow from the pages, the word lists and the code that reads both."""
        package = Path(__file__).parent
        code = (
            file.read_bytes()
            for folder in (package, package.parent / "store")
            for file in sorted(folder.rglob("*.py"))
        )
        return derived_id(digest(b"".join(code)), [self._language.data("search", code) for code in CODES])
