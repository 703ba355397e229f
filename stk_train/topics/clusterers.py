"""The two ways to make the final clusters: a tree in the topic space, or the paper's KMeans on the map.

A clusterer holds all that is slow and independent of k, so another k takes seconds.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.metrics.cluster import contingency_matrix
from threadpoolctl import threadpool_limits

from stk_train.maps.seeded import SeededMaps
from stk_train.parallel import list_seeds, run_all
from stk_train.results import NONE
from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.levels import grow_levels, plan_levels
from stk_train.topics.partition import Partitioner
from stk_train.topics.space import TopicSpace

_RERUNS = 2
_RERUN_SHARE, _RERUN_TEXTS, _RERUN_TOPIC_TEXTS = 0.8, 4000, 10


@dataclass(frozen=True)
class Clustering:
    labels: np.ndarray
    """Of the shape (levels, the clusterer's rows), broad to fine."""
    main: int
    """The position of the level that has k clusters."""
    stability: list[np.ndarray]
    """For each level, an entry for each cluster. Empty where the user chose the topics."""
    names: dict[int, dict[int, str]] = field(default_factory=dict)
    """The user's own, by the level's position and the cluster."""


@dataclass(frozen=True)
class Clusterer(ABC):
    rows: np.ndarray
    """The distinct texts that it clusters. The others join their neighbours among these."""

    @abstractmethod
    def cluster(self, k: int, seed: int, threads: int) -> Clustering:
        """Clusters of the rows, of which one level has `k`. The result follows from `seed`, whatever the `threads`."""


@dataclass(frozen=True)
class MapClusterer(Clusterer):
    maps: SeededMaps

    def cluster(self, k: int, seed: int, threads: int) -> Clustering:
        """One level of `k` clusters, by KMeans on the map that is drawn. The other seeds' maps show its stability."""
        jobs = list(zip(self.maps.real, list_seeds(seed, len(self.maps.real)), strict=True))
        reruns = run_all("Clustering", lambda job: fit_kmeans(job[0], k, job[1]).labels_, jobs, threads)
        found, rows = np.unique(reruns.pop(self.maps.shown), return_inverse=True)[1], np.arange(len(self.rows))
        return Clustering(found[None], 0, [measure_stability(found, [(rows, one) for one in reruns])])

    def keep(self, is_kept: np.ndarray) -> MapClusterer:
        """The same maps, with only the rows that are marked in `is_kept`."""
        maps = replace(self.maps, real=self.maps.real[:, is_kept], noise=self.maps.noise[:, is_kept])
        return MapClusterer(self.rows[is_kept], maps)


@dataclass(frozen=True)
class TreeClusterer(Clusterer):
    space: TopicSpace
    classes: np.ndarray | None = None
    """For each of the rows, its class or NONE, if the run trained on labels."""

    @threadpool_limits.wrap(limits=1)
    def cluster(self, k: int, seed: int, threads: int) -> Clustering:
        """2 to 4 nested levels, of which one has `k` clusters.

        Samples, each with a space and a tree of its own, show their stability.
        """
        whole = Partitioner.from_space(self.space, seed, threads)
        found = self._find_main_level(whole, np.arange(len(self.rows)), k)
        counts = plan_levels(whole, found)
        main = counts.index(found.max() + 1)
        wanted = min(_RERUN_SHARE * len(self.rows), max(_RERUN_TEXTS, _RERUN_TOPIC_TEXTS * counts[-1]))

        def rerun(other_seed: int) -> tuple[np.ndarray, np.ndarray]:
            rows = np.sort(np.random.default_rng(other_seed).permutation(len(self.rows))[: round(wanted)])
            sample = Partitioner.from_space(self.space.rebuild(rows), other_seed, threads=1)
            return rows, grow_levels(sample, self._find_main_level(sample, rows, k), counts, main)

        labels = grow_levels(whole, found, counts, main)
        reruns = run_all("Clustering samples", rerun, list_seeds(seed + 1, _RERUNS), threads)
        stability = [
            measure_stability(own, [(rows, others[level]) for rows, others in reruns])
            for level, own in enumerate(labels)
        ]
        return Clustering(labels, main, stability)

    @threadpool_limits.wrap(limits=1)
    def keep(self, is_kept: np.ndarray) -> TreeClusterer:
        """A clusterer in the space that only the rows marked in `is_kept` make."""
        classes = None if self.classes is None else self.classes[is_kept]
        return TreeClusterer(self.rows[is_kept], self.space.rebuild(np.flatnonzero(is_kept)), classes)

    def _find_main_level(self, partitioner: Partitioner, rows: np.ndarray, k: int) -> np.ndarray:
        if self.classes is not None and len(set(self.classes[rows]) - {NONE}) == self.classes.max() + 1 == k:
            return partitioner.grow_classes(self.classes[rows])
        return partitioner.partition(k)


StoredClusterer = MapClusterer | TreeClusterer


def measure_stability(clusters: np.ndarray, reruns: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Hennig's measure: each cluster's Jaccard overlap with its best match in a rerun, averaged over the reruns.

    Each of `reruns` has the rows that it clustered, and their clusters. A cluster that no rerun saw gets 0.
    """
    overlaps, seen = np.zeros((2, clusters.max() + 1))
    for rows, other in reruns:
        shared, present = contingency_matrix(clusters[rows], other), np.unique(clusters[rows])
        overlaps[present] += (shared / (shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared)).max(axis=1)
        seen[present] += 1
    return overlaps / seen.clip(min=1)
