"""Clusters in the topic space, and how many there are."""

import numpy as np
from scipy import linalg
from scipy.special import softmax
from sklearn.metrics import pairwise_distances, silhouette_score

from stk_train.evaluation.clusters import fit_kmeans
from stk_train.evaluation.parallel import run_all
from stk_train.evaluation.topics import TopicSpace, add_ridge, make_walk
from stk_train.results import KCurve

_STARTS = 30
_CURVE_STARTS = 4
_CURVE_FITTED, _CURVE_SCORED = 6000, 3000
_CURVE_GROWTH = 1.12


def cluster_topics(space: TopicSpace, k: int, seed: int, threads: int) -> np.ndarray:
    seeds = np.random.SeedSequence([seed, 5]).generate_state(_STARTS).tolist()
    fits = run_all("Clustering", lambda start: fit_kmeans(space.points, k, start, starts=1), seeds, threads)
    return _redraw_borders(space, min(fits, key=lambda fit: fit.inertia_).labels_)


def find_k(space: TopicSpace, max_k: int, seed: int, threads: int) -> KCurve:
    points = np.random.default_rng([seed, 6]).permutation(space.points)[:_CURVE_FITTED]
    distances = pairwise_distances(points[:_CURVE_SCORED], metric="cosine")
    limit = min(max_k, max(2, len(points) // 8))
    counts = sorted({min(limit, round(2 * _CURVE_GROWTH**step)) for step in range(80)})

    def score(k: int) -> float:
        clusters = fit_kmeans(points, k, seed, _CURVE_STARTS).labels_[:_CURVE_SCORED]
        return float(silhouette_score(distances, clusters, metric="precomputed")) if clusters.any() else 0.0

    silhouettes = run_all("Choosing k", score, counts, threads)
    ranked = rank_peaks(np.array(counts), np.array(silhouettes))
    return KCurve(counts=tuple(counts), silhouettes=tuple(silhouettes), k=ranked[0], runners_up=tuple(ranked[1:4]))


def rank_peaks(counts: np.ndarray, silhouettes: np.ndarray) -> list[int]:
    return counts[np.argsort(-silhouettes)].tolist()


def _redraw_borders(space: TopicSpace, clusters: np.ndarray) -> np.ndarray:
    """Smoothing finds the clusters but blurs their edges. A linear discriminant lets each text's own content vote."""
    features, members = space.features, np.eye(clusters.max() + 1, dtype=np.float32)[clusters]
    means = members.T @ features / members.sum(axis=0).clip(min=1)[:, None]
    residuals = features - means[clusters]
    scatter = residuals.T @ residuals / len(features)
    weights = linalg.solve(add_ridge(scatter, scatter.trace() / len(scatter)), means.T, assume_a="pos")
    chances = softmax(features @ weights - (means.T * weights).sum(axis=0) / 2, axis=1)
    redrawn = (chances + make_walk(space.neighbours) @ chances).argmax(axis=1)
    # The user asked for k clusters, so one that would vanish keeps its texts.
    while (lost := ~np.isin(clusters, redrawn)).any():
        redrawn[lost] = clusters[lost]
    return redrawn
