"""How many clusters the topic space has.

The silhouette alone finds the finest level that a corpus has, such as single news stories. A useful k explains much
of the space, with few clusters, that come out the same on different halves of the corpus.
"""

from itertools import combinations, compress, product

import numpy as np
from scipy.signal import find_peaks

from stk_train.parallel import run_all
from stk_train.results import KCurve
from stk_train.topics.kmeans import fit_kmeans

_SAMPLE = 3000
# A few halves rule most k out. Those that come within this share of the best fit get more, since they are often close.
_FIRST_HALVES, _HALVES, _CONTENDING = 3, 12, 0.92
# Rounding or another half can put any of these first. The one in their middle moves half as much.
_TIED = 0.98
# With many clusters, one start is as good as the best of several.
_STARTS, _STARTED_CENTRES = 3, 40
# Two or three clusters are the steadiest cut of almost any large corpus, and tell a reader little.
_LARGE_CORPUS, _FEW_CLUSTERS_WEIGHT = 1000, {2: 0, 3: 0.85}
_SIZE_PENALTY = 0.3
_GROWTH = 1.13
_MIN_CLUSTER_SIZE = 8
_RUNNERS_UP = 3


def find_k(points: np.ndarray, max_k: int, threads: int) -> KCurve:
    """How well each k up to `max_k` fits the `points` of a topic space, and the best k.

    The halves are always drawn alike, since a k that moved with the seed would move every topic with it.
    """
    weights = _FEW_CLUSTERS_WEIGHT if len(points) >= _LARGE_CORPUS else {}
    generator = np.random.default_rng([0, 6])
    points = generator.permutation(points)[:_SAMPLE]
    halves = [generator.permutation(len(points))[: len(points) // 2] for _ in range(_HALVES)]
    total = max(float(np.square(points - points.mean(axis=0)).sum()), 1e-12)
    lengths = np.square(points).sum(axis=1)
    limit = min(max_k, max(2, len(points) // _MIN_CLUSTER_SIZE))
    counts = sorted({min(limit, round(2 * _GROWTH**step)) for step in range(60)})

    fits: dict[int, list[tuple[np.ndarray, float]]] = {k: [] for k in counts}

    def fit_half(job: tuple[int, int]) -> tuple[np.ndarray, float]:
        k, half = job
        model = fit_kmeans(points[halves[half]], k, half, int(np.clip(_STARTED_CENTRES // k, 1, _STARTS)))
        distances = np.square(model.cluster_centers_).sum(axis=1) - 2 * points @ model.cluster_centers_.T
        return distances.argmin(axis=1), 1 - (lengths + distances.min(axis=1)).sum() / total

    def score(k: int) -> float:
        partitions, explained = zip(*fits[k], strict=True)
        stability = np.mean([compute_ari(*pair) for pair in combinations(partitions, 2)])
        return float(weights.get(k, 1) * np.mean(explained) * max(stability, 0) ** 0.5 / k**_SIZE_PENALTY)

    scores, jobs = np.empty(len(counts)), list(product(counts, range(_FIRST_HALVES)))
    while jobs:
        for (k, _), fit in zip(jobs, run_all("Choosing k", fit_half, jobs, threads), strict=True):
            fits[k].append(fit)
        scores = np.array([score(k) for k in counts])
        contenders = compress(counts, scores >= _CONTENDING * scores.max())
        jobs = [(k, half) for k in contenders for half in range(len(fits[k]), _HALVES)]
    chosen = find_middle_of_best(scores)
    peaks = find_peaks(np.pad(scores, 1, constant_values=-np.inf))[0] - 1
    others = [counts[peak] for peak in sorted(peaks, key=lambda peak: -scores[peak]) if peak != chosen]
    return KCurve(counts=tuple(counts), scores=tuple(scores), k=counts[chosen], runners_up=tuple(others[:_RUNNERS_UP]))


def find_middle_of_best(scores: np.ndarray) -> int:
    """The position of the middle one among the `scores` that are as good as tied. Of two, it is the higher's."""
    tied = np.flatnonzero(scores >= _TIED * scores.max())
    return int(max(tied[(len(tied) - 1) // 2], tied[len(tied) // 2], key=lambda place: scores[place]))


def compute_ari(one: np.ndarray, other: np.ndarray) -> float:
    """The adjusted Rand index of two partitions, `one` and `other`. scikit-learn's checks take longer than KMeans."""
    counted = one * (other.max() + 1) + other, one, other
    both, first, second = (float((sizes := np.bincount(clusters)) @ (sizes - 1)) for clusters in counted)
    expected = first * second / (len(one) * (len(one) - 1))
    return (both - expected) / spread if (spread := (first + second) / 2 - expected) else 1
