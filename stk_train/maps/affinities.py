"""t-SNE's input: how strongly each point holds on to its neighbours."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from stk_train.neighbours import find_neighbours


def limit_perplexity(perplexity: float, size: int) -> float:
    """`perplexity`, lowered to suit `size` points. Each point needs three times the perplexity in neighbours."""
    return min(perplexity, (size - 1) / 3)


def compute_affinities(vectors: np.ndarray, perplexity: float) -> csr_array:
    """t-SNE's joint probabilities for `vectors` at this `perplexity`, as a symmetric matrix of the shape (n, n).

    They are taken over exact nearest neighbours, as scikit-learn defines them.
    """
    size = len(vectors)
    count = min(size - 1, int(3 * perplexity + 1))
    distances, neighbours = find_neighbours(vectors, count)
    conditional = _fit_bandwidths(distances, perplexity)
    starts = np.arange(0, size * count + 1, count)
    matrix = csr_array((conditional.ravel(), neighbours.ravel(), starts), shape=(size, size))
    return ((matrix + matrix.T) / (2 * size)).astype(np.float32)


@njit(nogil=True, cache=True)
def _fit_bandwidths(squared_distances: np.ndarray, perplexity: float) -> np.ndarray:
    """Narrows each row's Gaussian until its entropy is that of the perplexity: by Newton's method, or by bisection."""
    size, count = squared_distances.shape
    weights = np.empty((size, count))
    for row in range(size):
        low, high = 0.0, np.inf
        precision = 1 / max(squared_distances[row].mean() - squared_distances[row, 0], 1e-9)
        for _ in range(100):
            total = moment = squares = 0.0
            for column in range(count):
                # Measured from the nearest neighbour, so that the total never underflows.
                distance = squared_distances[row, column] - squared_distances[row, 0]
                weights[row, column] = np.exp(-precision * distance)
                total += weights[row, column]
                moment += weights[row, column] * distance
                squares += weights[row, column] * distance**2
            excess = np.log(total) + precision * moment / total - np.log(perplexity)
            if abs(excess) < 1e-5:
                break
            low, high = (precision, high) if excess > 0 else (low, precision)
            slope = precision * (squares / total - (moment / total) ** 2)
            guess, safe = precision + excess / max(slope, 1e-300), min(2 * precision, (low + high) / 2)
            precision = guess if low < guess < min(high, 4 * precision) else safe
        for column in range(count):
            weights[row, column] /= total
    return weights
