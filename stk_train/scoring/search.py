"""The search check: does one part of a text find the rest of it?"""

import numpy as np
from sklearn.preprocessing import normalize


def find_hits(queries: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """For each row of `queries`, whether the same row of `documents` is nearer by cosine than every other."""
    if not len(queries):
        return np.zeros(0, dtype=bool)
    similarities = normalize(queries) @ normalize(documents).T
    own = similarities.diagonal().copy()
    np.fill_diagonal(similarities, -np.inf)
    return own > similarities.max(axis=1)


def measure_recall(hits: np.ndarray) -> float:
    """The share of `hits` that are true, or 0 if there was nothing to search for."""
    return float(hits.sum() / max(1, len(hits)))
