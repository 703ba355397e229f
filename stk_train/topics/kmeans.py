"""KMeans, and the elbow of its curve."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from stk_train.parallel import run_all
from stk_train.results import Elbow

_STARTS = 10
_GROUPING_ROUNDS = 6
_STARTING_DIMENSIONS = 64
# With fewer numbers than this, or few more dimensions, the projection saves nothing.
_LEAST_VALUES = 150_000


def fit_kmeans(
    points: np.ndarray, k: int, seed: int, starts: int = _STARTS, weights: np.ndarray | None = None
) -> KMeans:
    """The best of several `starts` of KMeans with `k` clusters, on `points` with these `weights`."""
    return KMeans(k, n_init=starts, random_state=seed).fit(points, sample_weight=weights)


def fit_wide_kmeans(points: np.ndarray, k: int, seed: int) -> KMeans:
    """As `fit_kmeans`, for `points` with hundreds of dimensions. It ends with as low an inertia, several times sooner.

    The starts compete in the strongest directions alone, and the best of them goes on in all.
    """
    if points.size < _LEAST_VALUES or min(points.shape) <= 2 * _STARTING_DIMENSIONS:
        return fit_kmeans(points, k, seed)
    projection = PCA(_STARTING_DIMENSIONS, svd_solver="randomized", iterated_power=1, random_state=seed)
    start = fit_kmeans(projection.fit_transform(points), k, seed).cluster_centers_
    return KMeans(k, init=projection.inverse_transform(start), n_init=1).fit(points)


def find_small_groups(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """For each of `points`, one of up to `count` groups of neighbours, by a few rounds of KMeans from `seed`."""
    model = KMeans(count, init="random", n_init=1, max_iter=_GROUPING_ROUNDS, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit_predict(points).astype(np.intp)


def find_elbow(points: np.ndarray, max_k: int, seed: int, threads: int) -> Elbow:
    """The inertia of KMeans on `points` for each k up to `max_k`, and the k at the elbow.

    That is where the curve of log inertia lies farthest below the line between its ends.
    """
    counts = range(1, min(max_k, len(points) // 2) + 1)
    inertia = run_all("Choosing k", lambda k: float(fit_wide_kmeans(points, k, seed).inertia_), counts, threads)
    # On a linear scale, one distant group would hide every later bend.
    curve = np.log(np.maximum(inertia, 1e-12))
    depth = np.linspace(curve[0], curve[-1], len(curve)) - curve
    return Elbow(inertia=tuple(inertia), k=2 + int(depth[1:].argmax()))
