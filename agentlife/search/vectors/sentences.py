"""The optional sentence encoder: one vector for each row, made in the background and cached by text."""

from __future__ import annotations

import threading
from hashlib import blake2b
from pathlib import Path

import numpy as np

from agentlife.search.rows import cache
from agentlife.search.rows.arrays import Array
from agentlife.search.rows.table import RecordTable

_TEXTS_AT_ONCE = 16
_LONGEST_TEXT = 1000
_PATIENCE_SECONDS = 0.1
_WORTH_SAVING = 20


class Encoder:
    """A sentence-transformers model, which one thread uses at a time."""

    def __init__(self, folder: Path, model_id: str) -> None:
        # These are an optional extra, and take seconds to load.
        from sentence_transformers import SentenceTransformer  # noqa: PLC0415
        from transformers.utils import logging  # type: ignore[import-not-found, unused-ignore]  # noqa: PLC0415

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.model_id = model_id
        self._model = SentenceTransformer(str(folder), local_files_only=True)
        self._busy = threading.Lock()
        # A model that cannot encode fails here, where it is reported, and the first query is not the slow one.
        self.encode(["ready"], "query")

    def encode(self, texts: list[str], role: str, patience: float = -1) -> Array | None:
        """Return a unit vector for each text, or None if the model stays busy for over `patience` seconds.

        `role` is "query" or "document".
        """
        if not self._busy.acquire(timeout=patience):
            return None
        try:
            vectors: Array = self._model.encode(
                [text[:_LONGEST_TEXT] for text in texts],
                prompt=self._model.prompts.get(role),
                normalize_embeddings=True,
                show_progress_bar=False,
            )
            return vectors
        finally:
            self._busy.release()

    def vector(self, text: str) -> Array | None:
        """Return the vector of a query, or None if the model is busy."""
        vectors = self.encode([text], "query", _PATIENCE_SECONDS)
        return None if vectors is None else vectors[0]


class SentenceVectors:
    """The vector of each row's text, which a worker thread fills in."""

    def __init__(self, encoder: Encoder, path: Path) -> None:
        self._encoder, self._path = encoder, path
        saved = cache.load(path, encoder.model_id)
        self._vectors = saved["vectors"].astype(np.float32) if saved else np.zeros((0, 0), np.float32)
        self._places: dict[int, int] = (
            {key: at for at, key in enumerate(saved["keys"].tolist())} if saved else {}
        )
        """Where the vector of each text is, or will be, by a hash of the text."""
        self._done = self._saved = len(self._places)
        self._waiting: list[str] = []
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._table: RecordTable | None = None
        self._row_places = np.zeros(0, int)
        """For each row of the table, the place of its vector."""

    def follow(self, table: RecordTable) -> None:
        """Queue the table's new rows, and start the worker if there is work."""
        if table is not self._table:
            self._table, self._row_places = table, np.zeros(0, int)
        rows = range(len(self._row_places), len(table["live"]))
        if not rows:
            return
        with self._lock:
            places = [self._place(table.record(row).text) if table["live"][row] else -1 for row in rows]
            self._row_places = np.concatenate((self._row_places, places))
            if self._waiting and not self._worker:
                self._worker = threading.Thread(target=self._work)
                self._worker.start()

    def _place(self, text: str) -> int:
        """Return the place of a text's vector, and queue the text if it is new."""
        key = int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest())
        if key not in self._places:
            self._places[key] = len(self._places)
            self._waiting.append(text)
        return self._places[key]

    def _work(self) -> None:
        while True:
            with self._lock:
                texts = self._waiting[:_TEXTS_AT_ONCE]
                del self._waiting[:_TEXTS_AT_ONCE]
                # At exit, a thread inside torch would abort the process.
                if not texts or not threading.main_thread().is_alive():
                    self._worker = None
                    return
            vectors = self._encoder.encode(texts, "document")
            assert vectors is not None
            end = self._done + len(texts)
            if end > len(self._vectors):
                self._vectors = np.resize(
                    self._vectors, (end + len(self._waiting) + end // 8, vectors.shape[1])
                )
            # Rounded as in the cache, so that a restart changes no answer.
            self._vectors[self._done : end] = vectors.astype(np.float16)
            self._done = end

    def wait(self) -> None:
        if worker := self._worker:
            worker.join()

    def closeness(self, text: str) -> Array | None:
        """Return, for each row, how far its cosine with the text is above that of unrelated talk."""
        done, query = self._done, self._encoder.vector(text)
        if query is None or not done or not self._table:
            return None
        cosines = np.append(self._vectors[:done] @ query, np.float32(0))
        is_ready = self._table["live"] & (self._row_places < done)
        cosines = np.round(cosines[np.where(is_ready, self._row_places, -1)], 4)
        usual = float(np.median(cosines[is_ready])) if np.count_nonzero(is_ready) > 20 else 0.2
        closeness: Array = np.maximum(0, cosines - usual) / max(1 - usual, 0.01)
        return closeness

    def save(self) -> None:
        """Write the vectors of the live rows to the cache, if enough of them are new."""
        done = self._done
        if done - self._saved >= _WORTH_SAVING and self._table:
            used = np.unique(
                self._row_places[self._table["live"][: len(self._row_places)] & (self._row_places < done)]
            )
            arrays = {
                "keys": np.array(list(self._places))[used],
                "vectors": self._vectors[used].astype(np.float16),
            }
            cache.save(self._path, self._encoder.model_id, arrays)
            self._saved = done
