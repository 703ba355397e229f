"""Every record's place on the map, and its cluster."""

import numpy as np
from sklearn.preprocessing import normalize

from stk_train.neighbours import find_neighbours
from stk_train.parallel import run_all
from stk_train.results import NONE

_NEIGHBOURS = 10
_BLOCK = 8192


def place_all(
    vectors: np.ndarray, clusters: np.ndarray, mapped_rows: np.ndarray, mapped_points: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """Rows that t-SNE did not lay out sit among their nearest mapped rows, and join their cluster if they have none."""
    points, clusters = np.empty((len(vectors), 2), dtype=np.float32), clusters.copy()
    points[mapped_rows], mapped_clusters = mapped_points, clusters[mapped_rows]
    known = normalize(vectors[mapped_rows])

    def place(rows: np.ndarray) -> None:
        distances, neighbours = find_neighbours(known, _NEIGHBOURS, normalize(vectors[rows]))
        weights, votes = 1 / (distances + 1e-9), mapped_clusters[neighbours]
        support = ((votes[:, :, None] == votes[:, None, :]) * weights[:, None, :]).sum(axis=2)
        winners = votes[np.arange(len(rows)), support.argmax(axis=1)]
        clusters[rows] = np.where(clusters[rows] == NONE, winners, clusters[rows])
        # A mean over neighbours in two clusters would land in the gap between them.
        own = votes == clusters[rows, None]
        weights *= np.where(own.any(axis=1, keepdims=True), own, votes == winners[:, None])
        points[rows] = np.einsum("rn,rnd->rd", weights / weights.sum(axis=1, keepdims=True), mapped_points[neighbours])

    if len(others := np.setdiff1d(np.arange(len(vectors)), mapped_rows)):
        run_all("Placing", place, np.array_split(others, 1 + len(others) // _BLOCK), threads)
    return points, clusters


def number_by_size(clusters: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Cluster 0 is the largest. Of two equal ones, the one that appears first comes first."""
    _, first_rows, positions = np.unique(clusters, return_index=True, return_inverse=True)
    return np.lexsort((first_rows, -np.bincount(positions, weights))).argsort()[positions]
