"""Clusters in the topic space."""

import numpy as np
from scipy import linalg
from scipy.special import softmax
from sklearn.preprocessing import normalize

from stk_train.evaluation.clusters import fit_kmeans
from stk_train.evaluation.parallel import run_all
from stk_train.evaluation.topics import TopicSpace, add_ridge, make_walk
from stk_train.results import NONE

_STARTS = 30


def cluster_topics(space: TopicSpace, k: int, seed: int, threads: int) -> np.ndarray:
    seeds = np.random.SeedSequence([seed, 5]).generate_state(_STARTS).tolist()
    fits = run_all("Clustering", lambda start: fit_kmeans(space.points, k, start, starts=1), seeds, threads)
    return _redraw_borders(space, min(fits, key=lambda fit: fit.inertia_).labels_)


def grow_classes(space: TopicSpace, classes: np.ndarray) -> np.ndarray:
    """A cluster for each class, around its labelled texts. KMeans could split one class and merge two others."""
    centres = np.stack([space.points[classes == one].mean(axis=0) for one in range(classes.max() + 1)])
    nearest = (space.points @ normalize(centres).T).argmax(axis=1)
    is_labelled = classes != NONE
    return np.where(is_labelled, classes, _redraw_borders(space, np.where(is_labelled, classes, nearest)))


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
