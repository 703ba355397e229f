"""Exact nearest neighbours, a block of rows at a time."""

import numpy as np

_BLOCK = 256
_GROUP = 16


def find_neighbours(known: np.ndarray, count: int, queries: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The squared distances and row numbers of the `count` nearest `known` rows to each of `queries`.

    Both have the shape (queries, count), nearest first. With no queries, each known row gets its nearest other rows.
    """
    # scikit-learn computes in float64, at half the speed. Once the vectors are centred, float32 is exact enough.
    centre = known.mean(axis=0)
    known = known - centre
    half_norms = np.square(known).sum(axis=1) / 2
    size = len(known if queries is None else queries)
    distances, neighbours = np.empty((size, count)), np.empty((size, count), dtype=np.intp)
    for start in range(0, size, _BLOCK):
        span = slice(start, start + _BLOCK)
        block = known[span] if queries is None else queries[span] - centre
        costs = block @ known.T
        np.subtract(half_norms, costs, out=costs)
        if queries is None:
            np.fill_diagonal(costs[:, span], np.inf)
        nearest = _find_least(costs, count)
        nearest = np.take_along_axis(nearest, np.take_along_axis(costs, nearest, axis=1).argsort(axis=1), axis=1)
        squared = 2 * np.take_along_axis(costs, nearest, axis=1) + np.square(block).sum(axis=1, keepdims=True)
        distances[span], neighbours[span] = squared.clip(min=0), nearest
    return distances, neighbours


def _find_least(costs: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` least costs, in any order."""
    size = costs.shape[1]
    if (width := size // _GROUP) < 4 * count:
        return costs.argpartition(count - 1, axis=1)[:, :count]
    # They must lie in the groups of columns with the least minima, and minima are far quicker to take than partitions.
    minima = costs[:, : width * _GROUP].reshape(len(costs), _GROUP, width).min(axis=1)
    groups = minima.argpartition(count - 1, axis=1)[:, :count]
    grouped = (groups[:, :, None] + width * np.arange(_GROUP)).reshape(len(costs), -1)
    columns = np.hstack([grouped, np.tile(np.arange(width * _GROUP, size), (len(costs), 1))])
    least = np.take_along_axis(costs, columns, axis=1).argpartition(count - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, least, axis=1)


def scale_to_unit(vectors: np.ndarray) -> np.ndarray:
    """The rows of `vectors` at length 1. Unlike scikit-learn's, it is quick on few rows, and takes none too."""
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
