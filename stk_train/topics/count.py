"""How many clusters the topic space has.

The silhouette alone finds the finest level that a corpus has, such as single news stories. A useful k explains much
of the space, with few clusters, that come out the same on different halves of the corpus.
"""

from itertools import combinations

import numpy as np
from scipy.signal import find_peaks
from sklearn.metrics import adjusted_rand_score

from stk_train.parallel import run_all
from stk_train.results import KCurve
from stk_train.topics.kmeans import fit_kmeans

_SAMPLE = 3000
# A small corpus varies more from half to half, and can afford more of them.
_HALVES, _SMALL_CORPUS_HALVES = 5, 10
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
    repeats = _HALVES if len(points) >= _LARGE_CORPUS else _SMALL_CORPUS_HALVES
    halves = [generator.permutation(len(points))[: len(points) // 2] for _ in range(repeats)]
    total = max(float(np.square(points - points.mean(axis=0)).sum()), 1e-12)
    limit = min(max_k, max(2, len(points) // _MIN_CLUSTER_SIZE))
    counts = sorted({min(limit, round(2 * _GROWTH**step)) for step in range(60)})

    def score(k: int) -> float:
        starts = int(np.clip(_STARTED_CENTRES // k, 1, _STARTS))
        fits = [fit_kmeans(points[half], k, index, starts) for index, half in enumerate(halves)]
        explained = np.mean([1 + fit.score(points) / total for fit in fits])
        partitions = [fit.predict(points) for fit in fits]
        stability = np.mean([adjusted_rand_score(*pair) for pair in combinations(partitions, 2)])
        return float(weights.get(k, 1) * explained * max(stability, 0) ** 0.5 / k**_SIZE_PENALTY)

    scores = np.array(run_all("Choosing k", score, counts, threads))
    peaks = find_peaks(np.pad(scores, 1, constant_values=-np.inf))[0] - 1
    k, *others = (counts[peak] for peak in sorted(peaks, key=lambda peak: -scores[peak]))
    return KCurve(counts=tuple(counts), scores=tuple(scores), k=k, runners_up=tuple(others[:_RUNNERS_UP]))
