"""Turn a model2vec model into a `Lexicon`: `python -m agentlife.search.vectors.convert MODEL TARGET`.

It runs as a process of its own. model2vec's loader holds the table and the tokenizer several times over, which takes
gigabytes, so the files are read here, and the table is worked on in batches.
"""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
from model2vec.persistence.datamodels import FOLDER_LAYOUTS
from msgspec import Struct
from safetensors import safe_open

from agentlife.search.rows.arrays import Array, distinct
from agentlife.search.rows.tokens import FIRST_PAIR, FIRST_WORD, Tokenizer
from agentlife.search.terms import STOP
from agentlife.search.vectors.conversion import Conversion
from agentlife.search.vectors.lexicon import BITS, SCALE
from agentlife.store.files import write
from agentlife.text.language import Language
from agentlife.text.strings import has_chinese

_WORD_STARTS = "▁Ġ"
_ENOUGH_FOR_STATISTICS = 2000
_BATCH = 8192


class _Vocabulary(Struct):
    vocab: dict[str, int] | list[tuple[str, float]]


class _AddedPiece(Struct):
    id: int
    content: str


class _TokenizerFile(Struct):
    model: _Vocabulary
    added_tokens: list[_AddedPiece] = []


def _pieces(file: Path) -> list[str]:
    """Return the tokenizer's pieces in the order of their ids."""
    read = msgspec.json.decode(file.read_bytes(), type=_TokenizerFile)
    vocab = read.model.vocab
    ids = vocab if isinstance(vocab, dict) else {piece: at for at, (piece, _) in enumerate(vocab)}
    ids |= {added.content: added.id for added in read.added_tokens}
    return sorted(ids, key=ids.__getitem__)


def _whole_words(pieces: list[str]) -> dict[int, str]:
    """Return the pieces that are words, by their place in the vocabulary. Endings such as ##ing are left out."""
    is_marked = sum(piece[:1] in _WORD_STARTS for piece in pieces) > len(pieces) / 10
    return {
        at: word
        for at, piece in enumerate(pieces)
        if (word := piece.lstrip(_WORD_STARTS)).isalnum()
        and (word != piece or not is_marked or has_chinese(word))
    }


def _terms(words: list[str]) -> tuple[Array, Array]:
    """Return the codes of the words' terms, in order, and for each the place of the word that gives it meaning."""
    tokens = Tokenizer(Language("en"))(words)
    lengths = np.array([len(word) for word in words])[tokens.text]
    is_single = tokens.code < FIRST_PAIR
    is_kept = (tokens.marks & STOP == 0) & (~is_single | (lengths == 1))
    # A longer Chinese word lends its meaning to those of its pairs that are no word themselves.
    is_lent = (lengths > 2) & (tokens.code < FIRST_WORD)
    is_kept &= ~(is_lent & np.isin(tokens.code, distinct(tokens.code[is_kept & ~is_lent])))
    order = tokens.code[is_kept].argsort(kind="stable")
    return tokens.code[is_kept][order], tokens.text[is_kept][order]


def _unit(vectors: Array) -> Array:
    """Return the vectors at unit length."""
    unit: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return unit


def _batches(length: int) -> Iterator[slice]:
    return (slice(start, min(start + _BATCH, length)) for start in range(0, length, _BATCH))


def _table(file: Path, name: str) -> tuple[Array, Array]:
    """Return the model's vectors at unit length and half precision, and the row of each piece."""
    with safe_open(file, "numpy") as tensors:
        table = np.empty(tensors.get_slice(name).get_shape(), np.float16)
        is_mapped = "mapping" in tensors.keys()  # noqa: SIM118
        rows = tensors.get_tensor("mapping") if is_mapped else np.arange(len(table))
    for batch in _batches(len(table)):
        with safe_open(file, "numpy") as tensors:  # What was read counts as memory until the file is closed.
            table[batch] = _unit(tensors.get_slice(name)[batch].astype(np.float32))
    return table, rows


def _term_vectors(source: Path) -> tuple[Array, Array]:
    """Return the code and the unit vector of each term that the model gives a meaning."""
    layouts = (layout.with_parent(source) for layout in FOLDER_LAYOUTS)
    if not (layout := next((layout for layout in layouts if layout.is_valid()), None)):
        raise ValueError("it lacks config.json, model.safetensors or tokenizer.json")
    pieces = _pieces(layout.tokenizer)
    words, count = _whole_words(pieces), len(pieces)
    codes, owners = _terms(list(words.values()) or [""])
    if len(codes) < count / 20:
        raise ValueError("its vocabulary has too few whole words")
    owners = np.array(list(words))[owners]
    del pieces, words
    name = "embedding.weight" if layout.is_sentence_transformers else "embeddings"
    table, rows = _table(layout.embeddings, name)
    if len(rows) != count:
        raise ValueError("its tokenizer does not match its vectors")
    codes, starts, lengths = np.unique(codes, return_index=True, return_counts=True)
    vectors = np.empty((len(codes), table.shape[1]), np.float16)
    for batch in _batches(len(codes)):
        first = starts[batch.start]
        parts = table[rows[owners[first : first + lengths[batch].sum()]]].astype(np.float32)
        vectors[batch] = _unit(np.add.reduceat(parts, starts[batch] - first))
    del table
    has_meaning = vectors.any(axis=1)
    return codes[has_meaning], vectors[has_meaning]


def _projection(vectors: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Return a centre and a matrix that map into BITS dimensions which vary alike, so that each sign tells as much."""
    width = vectors.shape[1]
    centre, matrix = np.zeros(width, np.float32), np.eye(width)
    if len(vectors) >= _ENOUGH_FOR_STATISTICS:
        # What all words share, such as language and frequency, is not meaning.
        centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = (vectors[batch] - centre for batch in _batches(len(vectors)))
        variances, axes = np.linalg.eigh(sum(part.T @ part for part in centred))
        matrix = (axes / np.maximum(variances, variances[-1] * 1e-4) ** 0.25)[:, -BITS:]
    size = max(BITS, matrix.shape[1])
    rotation = np.linalg.qr(random.standard_normal((size, size)))[0]
    return centre, (matrix @ rotation[: matrix.shape[1], :BITS]).astype(np.float32)


def convert(source: Path, target: Path) -> None:
    """Write the files of a `Lexicon` into `target`, from the model in `source`."""
    codes, vectors = _term_vectors(source)
    random = np.random.default_rng(0)
    centre, matrix = _projection(vectors, random)

    def projected(which: slice | Array) -> Array:
        return _unit((vectors[which] - centre) @ matrix)

    signs, rounded = np.empty((len(codes), BITS // 8), np.uint8), np.empty((len(codes), BITS), np.int8)
    for batch in _batches(len(codes)):
        part = projected(batch)
        signs[batch] = np.packbits(part > 0, axis=1)
        rounded[batch] = np.clip(np.rint(part * SCALE), -127, 127)
    # The cosine that random pairs of words hardly ever reach.
    some, others = (projected(random.integers(len(codes), size=1000)) for _ in range(2))
    floor = np.clip(np.quantile(some @ others.T, [0.995]), 0.2, 0.3)
    arrays = {"codes": codes, "sketches": signs.view("<u8"), "vectors": rounded, "floor": floor}
    for name, array in arrays.items():  # The floor comes last, and shows that all is there.
        np.save(file := io.BytesIO(), array)
        write(target / f"{name}.npy", file.getvalue())


if __name__ == "__main__":
    Conversion(*map(Path, sys.argv[1:])).run(convert)
