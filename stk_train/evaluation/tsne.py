"""t-SNE's optimiser: scikit-learn's schedule, with exact forces in place of its Barnes-Hut tree.

Up to some ten thousand points, a vectorised loop over all pairs is faster than the tree, and needs no n x n matrix.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

_EXAGGERATION = 12.0
_EXAGGERATED_ITERATIONS = 250
# Exaggeration shrinks a map of structureless data without end. scikit-learn's tree merges points closer than 1e-6,
# which halts that at about this spread, and the noise floor depends on where the last iterations start from.
_MIN_SPREAD = 4e-7
# It also often squeezes the map onto a line, which must unfold again. The tree's errors leave a line this thick.
_LINE_THICKNESS = 3e-5
_ONE = np.float32(1)


def run_tsne(affinities: csr_array, iterations: int, seed: int) -> np.ndarray:
    """A 2-D map from a random start."""
    size = affinities.shape[0]
    generator = np.random.default_rng(seed)
    points = 1e-4 * generator.standard_normal((2, size), dtype=np.float32)
    # Unsigned indices spare the compiled loop its check for negative ones.
    graph = (affinities.indptr.astype(np.uint32), affinities.indices.astype(np.uint32), affinities.data)
    rate = max(size / _EXAGGERATION / 4, 50.0)
    _descend(points, graph, _EXAGGERATED_ITERATIONS, _EXAGGERATION, 0.5, rate)
    points += _LINE_THICKNESS * points.std() * generator.standard_normal((2, size), dtype=np.float32)
    _descend(points, graph, iterations - _EXAGGERATED_ITERATIONS, 1.0, 0.8, rate)
    return np.ascontiguousarray(points.T)


def _descend(
    points: np.ndarray, graph: tuple[np.ndarray, ...], steps: int, exaggeration: float, momentum: float, rate: float
) -> None:
    """Moves the points in place."""
    update, gains = np.zeros_like(points), np.ones_like(points)
    attraction, repulsion = np.empty_like(points), np.empty_like(points)
    for _ in range(steps):
        _attract(points[0], points[1], *graph, attraction)
        total = _repel(points[0], points[1], repulsion[0], repulsion[1])
        gradient = 4 * (exaggeration * attraction - repulsion / total)
        gains = np.maximum(np.where(update * gradient < 0, gains + 0.2, gains * 0.8), 0.01)
        gradient *= gains
        update = momentum * update - rate * gradient
        points += update
        points -= points.mean(axis=1, keepdims=True)
        if 0 < (spread := points.std()) < _MIN_SPREAD:
            points *= _MIN_SPREAD / spread
            update *= _MIN_SPREAD / spread


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _attract(
    x: np.ndarray, y: np.ndarray, starts: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, forces: np.ndarray
) -> None:
    for i in range(len(x)):
        force_x = force_y = np.float32(0)
        for edge in range(starts[i], starts[i + 1]):
            dx, dy = x[i] - x[neighbours[edge]], y[i] - y[neighbours[edge]]
            pull = weights[edge] / (_ONE + dx * dx + dy * dy)
            force_x += pull * dx
            force_y += pull * dy
        forces[0, i], forces[1, i] = force_x, force_y


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _repel(x: np.ndarray, y: np.ndarray, forces_x: np.ndarray, forces_y: np.ndarray) -> float:
    """Fills in the unnormalised forces, visiting each pair once, and returns the kernel's sum over all pairs."""
    total = 0.0
    for i in range(len(x)):
        own_x, own_y = x[i], y[i]
        force_x = force_y = kernel_sum = np.float32(0)
        for j in range(i):
            dx, dy = own_x - x[j], own_y - y[j]
            kernel = _ONE / (_ONE + dx * dx + dy * dy)
            push_x, push_y = kernel * kernel * dx, kernel * kernel * dy
            kernel_sum += kernel
            force_x += push_x
            force_y += push_y
            forces_x[j] -= push_x
            forces_y[j] -= push_y
        forces_x[i], forces_y[i] = force_x, force_y
        total += float(kernel_sum)
    return 2 * total
