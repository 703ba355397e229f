"""Texts that nearly repeat each other, found by MinHash in a time that grows in step with the corpus."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import HashingVectorizer

from stk_train.topics.lexical import find_shingles

_CHARACTERS = 1200
_BANDS, _BAND_HASHES = 20, 2
_LEAST_SHARE = 0.62
# In words that no other text has. Two short titles, or two fillings of one template, share less.
_LEAST_WEIGHT = 8
_BLOCK = 10_000


def pair_near_copies(texts: Sequence[str]) -> np.ndarray:
    """Pairs of positions among `texts`, in the shape (pairs, 2), that link every group of near-copies.

    Near-copies share nearly two thirds of their words and word pairs, each of which weighs as much as it is rare.
    """
    vectorizer = HashingVectorizer(
        analyzer=lambda text: find_shingles(text[:_CHARACTERS]), n_features=2**22, norm=None, dtype=np.float32
    )
    shingles = csr_array(vectorizer.transform(texts))
    used, columns, counts = np.unique(shingles.indices, return_inverse=True, return_counts=True)
    rarity = (np.log(len(texts) / counts) / np.log(max(len(texts), 2))).astype(np.float32)
    weighed = csr_array((rarity[columns], columns, shingles.indptr), shape=(len(texts), len(used)))
    rows = np.flatnonzero(weighed.sum(axis=1) >= _LEAST_WEIGHT)
    if len(rows) < 2:
        return np.empty((0, 2), dtype=np.intp)
    weighed = weighed[rows]
    pairs, totals = _propose(weighed, rarity), weighed.sum(axis=1)
    blocks = np.array_split(pairs, 1 + len(pairs) // _BLOCK)
    shared = np.concatenate([weighed[block[:, 0]].minimum(weighed[block[:, 1]]).sum(axis=1) for block in blocks])
    return rows[pairs[shared >= np.maximum(_LEAST_SHARE * totals[pairs].mean(axis=1), _LEAST_WEIGHT)]]


def _propose(weighed: csr_array, rarity: np.ndarray) -> np.ndarray:
    """Each text is paired only with the next in its bucket, so a large family costs no more than its size."""
    generator, pairs = np.random.default_rng(0), []
    for _ in range(_BANDS):
        hashes = generator.standard_exponential((_BAND_HASHES, len(rarity)), np.float32) / rarity.clip(min=1e-6)
        keys = np.stack([np.minimum.reduceat(one[weighed.indices], weighed.indptr[:-1]) for one in hashes])
        order = np.lexsort(keys)
        is_same = (keys[:, order[1:]] == keys[:, order[:-1]]).all(axis=0)
        pairs.append(np.column_stack([order[:-1], order[1:]])[is_same])
    return np.unique(np.concatenate(pairs), axis=0)
