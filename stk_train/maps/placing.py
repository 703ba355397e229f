"""Places on a map for the texts that t-SNE did not lay out."""

import numpy as np
from sklearn.preprocessing import normalize

from stk_train.neighbours import find_neighbours
from stk_train.parallel import run_all

_NEIGHBOURS = 10
_BLOCK = 8192


def place_all(
    vectors: np.ndarray, clusters: np.ndarray, mapped_rows: np.ndarray, mapped_points: np.ndarray, threads: int
) -> np.ndarray:
    """A point for each row of `vectors`, whose `clusters` are known.

    The `mapped_rows` keep their `mapped_points`. Every other row sits among its nearest mapped rows.
    """
    points = np.empty((len(vectors), 2), dtype=np.float32)
    points[mapped_rows], mapped_clusters = mapped_points, clusters[mapped_rows]
    known = normalize(vectors[mapped_rows])

    def place(rows: np.ndarray) -> None:
        distances, neighbours = find_neighbours(known, _NEIGHBOURS, normalize(vectors[rows]))
        around = mapped_clusters[neighbours]
        # A mean over neighbours in two clusters would land in the gap between them.
        own = around == clusters[rows, None]
        weights = np.where(own.any(axis=1, keepdims=True), own, around == around[:, :1]) / (distances + 1e-9)
        points[rows] = np.einsum("rn,rnd->rd", weights / weights.sum(axis=1, keepdims=True), mapped_points[neighbours])

    if len(others := np.setdiff1d(np.arange(len(vectors)), mapped_rows)):
        run_all("Placing", place, np.array_split(others, 1 + len(others) // _BLOCK), threads)
    return points
