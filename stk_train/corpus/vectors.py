"""Ready-made embeddings stand in for a corpus's texts."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from datasets import Dataset

from stk_train.config.schema import DataConfig
from stk_train.corpus.counting import count_records, number_distinct
from stk_train.corpus.prepare import Corpus, load_corpus
from stk_train.errors import UserError

_OF_TEXTS = ("files", "skipped", "titles_only", "distinct_abstracts")


def load_embedded_corpus(path: Path, config: DataConfig) -> tuple[Corpus, np.ndarray]:
    """The corpus of the .npy file at `path`, and its vectors in the shape (distinct texts, size).

    A row of zeros is an empty record, and an equal row is a duplicate. `config` may name data with a record for each
    row.
    """
    vectors = _read_vectors(path)
    keys = [hashlib.sha256(row.tobytes()).digest() if row.any() else b"" for row in vectors]
    distinct_of, first_rows = number_distinct(keys)
    counts, digest = count_records(path.name, distinct_of), hashlib.sha256(vectors.tobytes()).hexdigest()
    if not config.is_given:
        if config.label:
            raise UserError("data.label names a column, so it needs data.path beside data.embeddings.")
        nothing = Dataset.from_dict({})
        return Corpus(nothing, nothing, distinct_of, [], None, counts, digest), vectors[first_rows]
    corpus = load_corpus(config, need_text=False)
    if corpus.counts.records != len(vectors):
        raise UserError(
            f"{path} has {len(vectors):,} rows, but {corpus.counts.file} has {corpus.counts.records:,} records. "
            "Give one vector for each record, in the same order."
        )
    texts = corpus.prepared.select(first_rows)["text"][:]
    counts = counts.model_copy(update={name: getattr(corpus.counts, name) for name in _OF_TEXTS})
    corpus = replace(corpus, distinct_of=distinct_of, texts=texts, counts=counts, digest=corpus.digest + digest)
    return corpus, vectors[first_rows]


def _read_vectors(path: Path) -> np.ndarray:
    remedy = "Save one row of numbers for each text with numpy.save."
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError) as error:
        raise UserError(f"data.embeddings: {path} cannot be read ({error}). {remedy}") from None
    if array.ndim != 2 or array.shape[1] < 2 or not len(array) or array.dtype.kind not in "fiu":
        raise UserError(f"data.embeddings: {path} has shape {array.shape} and type {array.dtype}. {remedy}")
    vectors = np.array(array, dtype=np.float32, order="C")
    if len(broken := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise UserError(f"data.embeddings: row {broken[0] + 1} of {path} has NaN or infinity. Set such rows to zero.")
    return vectors
