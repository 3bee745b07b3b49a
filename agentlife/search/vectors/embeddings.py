"""The chosen embedding model, readied without making anyone wait."""

from __future__ import annotations

import os
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agentlife.errors import AgentlifeError
from agentlife.results.home import SearchStatus
from agentlife.search.vectors.conversion import Conversion
from agentlife.search.vectors.hub import (
    DEFAULT_MEGABYTES,
    DEFAULT_MODEL,
    HUB_NAME,
    first_line,
    is_encoder,
    locate,
    model_id,
)
from agentlife.settings import Settings
from agentlife.store.home import Home
from agentlife.system.folders import cache_folder
from agentlife.text.language import Language

if TYPE_CHECKING:
    from agentlife.search.vectors.lexicon import Lexicon
    from agentlife.search.vectors.sentences import Encoder

State = Literal["missing", "loading", "ready", "failed"]
_LOOK_AGAIN_SECONDS = 5
_LEXICON_FORMAT = 3


def chosen_model(settings: Settings) -> str | None:
    """Return the name of the model that the environment or the settings choose, or None if it is off."""
    name = (os.environ.get("AGENTLIFE_EMBEDDINGS") or settings.search.embeddings).strip()
    return None if name.lower() in ("", "off") else name


class EmbeddingChoice:
    """The embedding model that a home's settings name. All of its spaces share it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._chosen: object = None
        self._embeddings: Embeddings | None = None

    def current(self) -> Embeddings | None:
        """Return the model, opened anew if the setting has changed. None if embeddings are off."""
        settings = self._home.settings
        name = chosen_model(settings)
        if self._chosen != (settings.search, name):
            self._chosen = settings.search, name
            self._embeddings = Embeddings(name) if name else None
        return self._embeddings


def status(embeddings: Embeddings | None, language: Language) -> SearchStatus:
    """Return how search works at present, with a message for the user."""
    name, state = (embeddings.name, embeddings.state) if embeddings else (None, "off")
    fault = embeddings.fault() if embeddings else None
    message = language.explain(fault) if fault else language.say(f"search.model.{state}", name=name)
    return SearchStatus("hybrid" if state == "ready" else "lexical", name, state, message)


class Embeddings:
    """One embedding model, shared by the whole process. It never touches the network.

    A table of vectors (model2vec) becomes a `Lexicon`, and a transformer an `Encoder`. Both are made in the
    background.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._folder: Path | None = None
        self._looked_at = -float("inf")
        self._lexicon: Lexicon | None = None
        self._encoder: Encoder | None = None
        self._conversion: Conversion | None = None
        self._loading: threading.Thread | None = None
        self._fault: AgentlifeError | None = None

    @property
    def state(self) -> State:
        """How far the model is. It opens nothing, to keep `status` quick, but starts a conversion that is due."""
        if not self._find():
            return "missing"
        is_converted = self._conversion and self._conversion.is_done
        if self._conversion and (self._fault or not is_converted):
            self._start()
        if self._fault:
            return "failed"
        return "ready" if self._lexicon or self._encoder or is_converted else "loading"

    def fault(self) -> AgentlifeError | None:
        """Return why search goes without the model, if that will not pass by itself."""
        if self.state != "missing":
            return self._fault
        if self.name == DEFAULT_MODEL:
            return AgentlifeError("search.model.default_missing", name=self.name, size=DEFAULT_MEGABYTES)
        return AgentlifeError(
            f"search.model.{'missing' if HUB_NAME.fullmatch(self.name) else 'no_folder'}", name=self.name
        )

    def lexicon(self) -> Lexicon | None:
        self._start()
        return self._lexicon

    def encoder(self) -> Encoder | None:
        self._start()
        return self._encoder

    def wait(self, *, retry: bool = False) -> bool:
        """Wait until the model is ready or known not to be coming, and return whether it is ready.

        With `retry`, a conversion that failed is made again.
        """
        self._looked_at = -float("inf")
        if self._find() and self._conversion and retry:
            self._conversion.forget_failure()
        self._start()
        if self._loading:
            self._loading.join()
        elif self._conversion and not self._lexicon and not self._fault:
            self._conversion.wait()
            self._start()
        return self.state == "ready"

    def similarity(self, a: str, b: str) -> float | None:
        """Return the cosine of two texts. None while there is no model, or if it knows no word of one."""
        model = self.lexicon() or self.encoder()
        first, second = (model.vector(a), model.vector(b)) if model else (None, None)
        return None if first is None or second is None else float(first @ second)

    def _find(self) -> Path | None:
        """Return the model's folder. A missing one is looked for again, since another process may fetch it."""
        if not self._folder and time.monotonic() - self._looked_at >= _LOOK_AGAIN_SECONDS:
            self._looked_at = time.monotonic()
            self._folder = locate(self.name)
            if self._folder and not is_encoder(self._folder):
                target = cache_folder() / "models" / f"{model_id(self._folder)}-{_LEXICON_FORMAT}"
                self._conversion = Conversion(self._folder, target)
        return self._folder

    def _start(self) -> None:
        """Start loading or converting the model, unless that is done or under way."""
        if self._lexicon or self._loading or not (folder := self._find()):
            return
        if not self._conversion:
            self._loading = threading.Thread(target=self._load_encoder, args=[folder], daemon=True)
            self._loading.start()
            return
        try:
            self._fault = self._open_or_convert(self._conversion)
        except OSError as error:
            self._fault = self._unusable(first_line(error))

    def _open_or_convert(self, conversion: Conversion) -> AgentlifeError | None:
        """Open the lexicon, or else start its conversion. Return the error if the last attempt failed."""
        from agentlife.search.vectors.lexicon import Lexicon  # noqa: PLC0415 (it loads numpy)

        if conversion.is_done:
            try:
                self._lexicon = Lexicon(conversion.target)
                return None
            except (FileNotFoundError, ValueError, EOFError):
                conversion.discard()
        conversion.start()
        if (cause := conversion.failure()) is None:
            return None
        return self._unusable(cause) if cause else AgentlifeError("search.model.killed", name=self.name)

    def _load_encoder(self, folder: Path) -> None:
        from agentlife.search.vectors.sentences import Encoder  # noqa: PLC0415 (it loads numpy)

        try:
            self._encoder = Encoder(folder, model_id(folder))
        except ModuleNotFoundError:
            self._fault = AgentlifeError("search.model.no_extra", name=self.name)
        except Exception as error:  # A folder can hold anything.
            self._fault = self._unusable(first_line(error))

    def _unusable(self, cause: str) -> AgentlifeError:
        return AgentlifeError("search.model.failed", name=self.name, cause=cause)
