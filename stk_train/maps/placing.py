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
        points[rows] = place_among(distances, neighbours, clusters[rows], mapped_clusters, mapped_points)

    if len(others := np.setdiff1d(np.arange(len(vectors)), mapped_rows)):
        run_all("Placing", place, np.array_split(others, 1 + len(others) // _BLOCK), threads)
    return points


def place_among(
    distances: np.ndarray,
    neighbours: np.ndarray,
    clusters: np.ndarray,
    mapped_clusters: np.ndarray,
    mapped_points: np.ndarray,
) -> np.ndarray:
    """A point for each of some texts, whose `clusters` are known, in the shape (texts, 2).

    `neighbours` has each text's nearest rows among the `mapped_points` and `mapped_clusters`, nearest first, and
    `distances` their squared distances.
    """
    distances, neighbours = distances[:, :_NEIGHBOURS], neighbours[:, :_NEIGHBOURS]
    around = mapped_clusters[neighbours]
    # A mean over neighbours in two clusters would land in the gap between them.
    own = around == clusters[:, None]
    weights = np.where(own.any(axis=1, keepdims=True), own, around == around[:, :1]) / (distances + 1e-9)
    return np.einsum("rn,rnd->rd", weights / weights.sum(axis=1, keepdims=True), mapped_points[neighbours])
