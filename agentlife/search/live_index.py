"""The search index of one space, loaded when first needed and kept in step with its files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agentlife.search.erasure import erase
from agentlife.search.vectors.embeddings import EmbeddingChoice, Embeddings
from agentlife.store.store import Store

if TYPE_CHECKING:
    from agentlife.search.index import Index


class LiveIndex:
    """Makes the `Index`, updates it when the store changes, and replaces it when the language or model does."""

    def __init__(self, store: Store, embeddings: EmbeddingChoice | None) -> None:
        self._store, self._embeddings = store, embeddings
        self._index: Index | None = None
        self._made_for: object = None
        self._version = -1

    @property
    def is_loaded(self) -> bool:
        return self._index is not None

    @property
    def embeddings(self) -> Embeddings | None:
        return self._embeddings.current() if self._embeddings else None

    def current(self) -> Index:
        """Return the index, with every page that the store has read."""
        from agentlife.search.index import Index  # noqa: PLC0415 (it loads numpy)

        made_for = self._store.home.language, self.embeddings
        if not self._index or self._made_for != made_for:
            self._index = Index(self._store.cache, *made_for)
            self._made_for, self._version = made_for, -1
        if self._version != self._store.version:
            self._index.update(self._store.pages)
            self._version = self._store.version
        return self._index

    def save(self) -> None:
        if self._index:
            self._index.save()

    def erase(self) -> None:
        """Remove its cache, and all that it holds in memory of lines that are gone."""
        self._index = None
        erase(self._store.cache)
