"""Silhouettes: in the space that was clustered, or in a fixed one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, vstack
from sklearn.metrics import pairwise_distances, silhouette_samples
from threadpoolctl import threadpool_limits

from stk_train.topics.partition import list_members

_BLOCK = 256


def compute_silhouette(points: np.ndarray, clusters: np.ndarray) -> float:
    """The mean Euclidean silhouette of `points` in `clusters`. scikit-learn's takes longer than a t-SNE run."""
    return compute_silhouettes(points, [clusters])[0]


def compute_silhouettes(points: np.ndarray, partitions: Sequence[np.ndarray]) -> list[float]:
    """`compute_silhouette` for each of several `partitions` of the same `points`, whose distances are measured once."""
    dense = [np.unique(one, return_inverse=True)[1] for one in partitions]
    members = vstack([list_members(one) for one in dense], format="csc")
    ends = np.cumsum([one.max() + 1 for one in dense])
    return list(map(_average, np.split(_sum_distances(points, members), ends[:-1]), dense, strict=True))


def _average(sums: np.ndarray, clusters: np.ndarray) -> float:
    # The silhouette of a single cluster is undefined, and there is nothing to reward.
    if len(sizes := np.bincount(clusters)) == 1:
        return 0.0
    means, own = sums / sizes[:, None], (clusters, np.arange(len(clusters)))
    within = sums[own] / np.maximum(sizes[clusters] - 1, 1)
    means[own] = np.inf
    nearest = means.min(axis=0)
    return float(np.mean((sizes[clusters] > 1) * (nearest - within) / np.maximum(nearest, within).clip(min=1e-30)))


def _sum_distances(points: np.ndarray, members: csc_array) -> np.ndarray:
    """From each cluster to each point, in the shape of `members`."""
    points = (points - points.mean(axis=0)).astype(np.float32)
    norms, ones = np.square(points).sum(axis=1, keepdims=True), np.ones((len(points), 1), dtype=np.float32)
    # One product then gives the squared distances.
    left, right = np.hstack([-2 * points, norms, ones]), np.hstack([points, ones, norms])
    sums = np.zeros(members.shape)
    # Each pair is measured once: a block of rows against itself and the rows before it.
    for start in range(0, len(points), _BLOCK):
        end = min(start + _BLOCK, len(points))
        block = left[:end] @ right[start:end].T
        np.fill_diagonal(block[start:], 0)
        np.sqrt(np.abs(block, out=block), out=block)
        sums[:, start:end] += members[:, :end] @ block
        sums[:, :start] += members[:, start:end] @ block[:start].T
    return sums


@dataclass(frozen=True)
class Reference:
    """A space that no checkpoint can reshape, in which the clusters of all of them are judged."""

    points: np.ndarray
    judged: np.ndarray
    """The rows whose silhouettes count."""

    def score(self, partitions: Sequence[np.ndarray]) -> np.ndarray:
        """Cosine silhouettes of the shape (partitions, judged rows). Each partition has a cluster for every point."""
        # BLAS rounds differently on more threads, and a launcher starts it with one.
        with threadpool_limits(1, "blas"):
            distances = pairwise_distances(self.points, metric="cosine")
        undefined = np.zeros(len(distances))
        each = [
            silhouette_samples(distances, one, metric="precomputed") if one.any() else undefined for one in partitions
        ]
        return np.stack(each)[:, self.judged]
