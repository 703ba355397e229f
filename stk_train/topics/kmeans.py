"""KMeans, the elbow, and agreement between partitions."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
from sklearn.cluster import KMeans

from stk_train.parallel import run_all
from stk_train.results import Elbow

_STARTS = 10


def fit_kmeans(points: np.ndarray, k: int, seed: int, starts: int = _STARTS) -> KMeans:
    return KMeans(k, n_init=starts, random_state=seed).fit(points)


def find_elbow(points: np.ndarray, max_k: int, seed: int, threads: int) -> Elbow:
    """The k at which the curve of log inertia lies farthest below the line between its ends."""
    counts = range(1, min(max_k, len(points) // 2) + 1)
    inertia = run_all("Choosing k", lambda k: float(fit_kmeans(points, k, seed).inertia_), counts, threads)
    # On a linear scale, one distant group would hide every later bend.
    curve = np.log(np.maximum(inertia, 1e-12))
    depth = np.linspace(curve[0], curve[-1], len(curve)) - curve
    return Elbow(inertia=tuple(inertia), k=2 + int(depth[1:].argmax()))


def score_agreement(labels: np.ndarray, clusters: np.ndarray) -> dict[str, float]:
    """Over the rows that have a label. Accuracy pairs clusters with classes, one to one, in the best way."""
    known = labels != ""
    if not known.any():
        return {}
    truth, found = np.unique(labels[known], return_inverse=True)[1], clusters[known]
    table = metrics.cluster.contingency_matrix(truth, found)
    return {
        "accuracy": table[linear_sum_assignment(table, maximize=True)].sum() / len(truth),
        "nmi": metrics.normalized_mutual_info_score(truth, found),
        "ami": metrics.adjusted_mutual_info_score(truth, found),
        "ari": metrics.adjusted_rand_score(truth, found),
    }


def find_most_typical(partitions: list[np.ndarray]) -> int:
    """The partition that agrees best with the others."""
    return int(np.argmax([sum(metrics.adjusted_rand_score(one, other) for other in partitions) for one in partitions]))
