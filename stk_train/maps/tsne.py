"""t-SNE's optimiser, with scikit-learn's schedule."""

import numpy as np
from numba import njit
from numpy import float32, float64
from scipy.sparse import csr_array

from stk_train.maps.forces import attract, compiled, repel

_EXAGGERATION = 12.0
_EXAGGERATED_ITERATIONS = 250
# Exaggeration shrinks a map of structureless data without end. scikit-learn's tree merges points closer than 1e-6,
# which halts that at about this spread, and the noise floor depends on where the last iterations start from.
_MIN_SPREAD = 4e-7
# It also often squeezes the map onto a line, which must unfold again. The tree's errors leave a line this thick.
_LINE_THICKNESS = 3e-5


def run_tsne(affinities: csr_array, iterations: int, seed: int) -> np.ndarray:
    """A map of the shape (n, 2) for the `affinities`, after so many `iterations` from a start drawn by `seed`."""
    size = affinities.shape[0]
    generator = np.random.default_rng(seed)
    points = 1e-4 * generator.standard_normal((2, size), dtype=float32)
    # Unsigned indices spare the compiled loop its check for negative ones.
    graph = (affinities.indptr.astype(np.uint32), affinities.indices.astype(np.uint32), affinities.data)
    rate = max(size / _EXAGGERATION / 4, 50.0)
    _descend(points, graph, _EXAGGERATED_ITERATIONS, _EXAGGERATION, 0.5, rate)
    points += _LINE_THICKNESS * points.std() * generator.standard_normal((2, size), dtype=float32)
    _descend(points, graph, iterations - _EXAGGERATED_ITERATIONS, 1.0, 0.8, rate)
    # A map's direction means nothing, so its longer side lies across, as a screen's does.
    axes = np.linalg.eigh(points @ points.T).eigenvectors[:, ::-1]
    return points.T @ axes


def _descend(
    points: np.ndarray, graph: tuple[np.ndarray, ...], steps: int, exaggeration: float, momentum: float, rate: float
) -> None:
    """Moves the points in place."""
    update, gains = np.zeros_like(points), np.ones_like(points)
    settings = np.array([exaggeration, momentum, rate], float32)
    for _ in range(steps):
        _move(points, attract(points, *graph), repel(points), update, gains, settings)
        _keep_spread(points, update)


@njit(nogil=True, cache=True)
def _move(
    points: np.ndarray, pull: np.ndarray, push: np.ndarray, update: np.ndarray, gains: np.ndarray, settings: np.ndarray
) -> None:
    """One step, which changes the points, their last `update` and their `gains` in place."""
    exaggeration, momentum, rate = settings[0], settings[1], settings[2]
    for axis in range(2):
        for i in range(points.shape[1]):
            gradient, gain = float32(4) * (exaggeration * pull[axis, i] - push[axis, i]), gains[axis, i]
            gain = gain + float32(0.2) if update[axis, i] * gradient < 0 else gain * float32(0.8)
            gains[axis, i] = max(gain, float32(0.01))
            update[axis, i] = momentum * update[axis, i] - rate * (gradient * gains[axis, i])
            points[axis, i] += update[axis, i]


@compiled
def _keep_spread(points: np.ndarray, update: np.ndarray) -> None:
    """Centres the points, and stretches them and their last `update` if the map has become too small."""
    size, squares = points.shape[1], 0.0
    for axis in range(2):
        total = 0.0
        for i in range(size):
            total += points[axis, i]
        for i in range(size):
            points[axis, i] -= total / size
            squares += float64(points[axis, i]) ** 2
    spread = np.sqrt(squares / points.size)
    if 0 < spread < _MIN_SPREAD:
        for axis in range(2):
            for i in range(size):
                points[axis, i] *= _MIN_SPREAD / spread
                update[axis, i] *= _MIN_SPREAD / spread
