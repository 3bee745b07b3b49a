"""`agent.models`: the language model for background work, and the embedding model for search."""

from __future__ import annotations

from collections.abc import Callable

from agentlife.errors import AgentlifeError
from agentlife.handles.handle import Handle
from agentlife.results.home import ModelStatus, SearchStatus
from agentlife.search.vectors import embeddings, hub


class ModelsHandle(Handle):
    def status(self) -> ModelStatus:
        """Return which language model is used, and how much it was today."""
        return self._engine.models.status()

    def search_status(self) -> SearchStatus:
        self._home.refresh()
        return embeddings.status(self._engine.embeddings.current(), self._home.language)

    @property
    def chosen_embeddings(self) -> str | None:
        """The name or folder of the embedding model. None if embeddings are off."""
        return embeddings.chosen_model(self._home.settings)

    def prepare_embeddings(
        self, name: str, *, may_download: Callable[[int | None], bool] | None, on_convert: Callable[[], None]
    ) -> None:
        """Make an embedding model ready for use, and raise if it cannot be.

        If it is not on this machine, `may_download` is given its size in megabytes and decides. None means no.
        """
        if not hub.locate(name):
            if not may_download:
                raise embeddings.Embeddings(name).fault() or AgentlifeError(
                    "search.model.declined", name=name
                )
            if not may_download(hub.download_megabytes(name)):
                raise AgentlifeError("search.model.declined", name=name)
            hub.fetch_model(name)
        model = embeddings.Embeddings(name)
        if model.state != "ready":
            on_convert()
        model.wait(retry=True)
        if fault := model.fault():
            raise fault
