"""Settings of search."""

from __future__ import annotations

from typing import Annotated

from agentlife.settings.section import Section, about


class SearchSettings(Section, frozen=True):
    """How memories are found."""

    embeddings: Annotated[
        str, about("The embedding model: a Hugging Face name, a folder, or off for search by words alone.")
    ] = "minishlab/potion-multilingual-128M"
