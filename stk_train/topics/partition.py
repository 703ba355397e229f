"""Clusters in the topic space."""

import numpy as np
from scipy import linalg
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from stk_train.parallel import run_all
from stk_train.results import NONE
from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.space import TopicSpace, add_ridge, make_walk

_STARTS = 30


def cluster_topics(space: TopicSpace, k: int, seed: int, threads: int) -> np.ndarray:
    seeds = np.random.SeedSequence([seed, 5]).generate_state(_STARTS).tolist()
    fits = run_all("Clustering", lambda start: fit_kmeans(space.points, k, start, starts=1), seeds, threads)
    return _redraw_borders(space, min(fits, key=lambda fit: fit.inertia_).labels_)


def grow_classes(space: TopicSpace, classes: np.ndarray) -> np.ndarray:
    """A cluster for each class, from its labelled texts. A class may span several topics, so a centre will not do."""
    is_labelled = classes != NONE
    with threadpool_limits(1):
        model = LogisticRegression(max_iter=1000)
        guessed = model.fit(space.points[is_labelled], classes[is_labelled]).predict(space.points)
    return np.where(is_labelled, classes, _redraw_borders(space, np.where(is_labelled, classes, guessed)))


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
