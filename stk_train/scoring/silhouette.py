"""Silhouettes: in the space that was clustered, or in a fixed one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import pairwise_distances, silhouette_samples

_BLOCK = 128


def compute_silhouette(points: np.ndarray, clusters: np.ndarray) -> float:
    """The mean Euclidean silhouette of `points` in `clusters`. scikit-learn's takes longer than a t-SNE run."""
    _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    # The silhouette of a single cluster is undefined, and there is nothing to reward.
    if len(sizes) == 1:
        return 0.0
    order = np.argsort(clusters, kind="stable")
    means, own = _sum_distances(points[order], sizes) / sizes, clusters[order]
    rows = np.arange(len(own))
    within = means[rows, own] * sizes[own] / np.maximum(sizes[own] - 1, 1)
    means[rows, own] = np.inf
    nearest = means.min(axis=1)
    return float(np.mean((sizes[own] > 1) * (nearest - within) / np.maximum(nearest, within).clip(min=1e-30)))


def _sum_distances(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """From each point to each cluster. The points are in the order of their clusters."""
    points = (points - points.mean(axis=0)).astype(np.float32)
    norms, ones = np.square(points).sum(axis=1, keepdims=True), np.ones((len(points), 1), dtype=np.float32)
    # One product then gives the squared distances.
    left, right = np.hstack([-2 * points, norms, ones]), np.hstack([points, ones, norms])
    sums, starts = np.zeros((len(points), len(sizes))), sizes.cumsum() - sizes
    # Each pair is measured once: a block of one cluster's rows against itself and the rows before it.
    for cluster, (first, last) in enumerate(zip(starts, starts + sizes, strict=True)):
        for start in range(first, last, _BLOCK):
            end = min(start + _BLOCK, last)
            block = left[start:end] @ right[:end].T
            np.fill_diagonal(block[:, start:], 0)
            np.sqrt(np.abs(block, out=block), out=block)
            sums[start:end, : cluster + 1] += np.add.reduceat(block, starts[: cluster + 1], axis=1)
            sums[:start, cluster] += block[:, :start].sum(axis=0)
    return sums


@dataclass(frozen=True)
class Reference:
    """A space that no checkpoint can reshape, in which the clusters of all of them are judged."""

    points: np.ndarray
    judged: np.ndarray
    """The rows whose silhouettes count."""

    def score(self, partitions: Sequence[np.ndarray]) -> np.ndarray:
        """Cosine silhouettes of the shape (partitions, judged rows). Each partition has a cluster for every point."""
        distances = pairwise_distances(self.points, metric="cosine")
        undefined = np.zeros(len(distances))
        each = [
            silhouette_samples(distances, one, metric="precomputed") if one.any() else undefined for one in partitions
        ]
        return np.stack(each)[:, self.judged]
