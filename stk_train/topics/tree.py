"""The topic model. A run, a reclustering and the estimator all fit it here, and `assign` places new texts in it."""

from dataclasses import dataclass

import numpy as np

from stk_train.records import Records
from stk_train.topics.clusterers import Clusterer
from stk_train.topics.membership import Peers, measure_firmness
from stk_train.topics.naming import Topic, describe_topics


@dataclass(frozen=True)
class Assignment:
    """Where some distinct texts stand in a tree."""

    labels: np.ndarray
    """Each text's topic, in the shape (levels, texts), broad to fine."""
    firmness: np.ndarray
    """The share of each text's nearest others that are in its cluster."""


@dataclass(frozen=True)
class TopicTree:
    levels: tuple[tuple[Topic, ...], ...]
    """Broad to fine. Within a level, a topic's number is its position, and the largest comes first."""
    main: int
    """The position of the level whose topics are the clusters."""
    assignment: Assignment
    """Of the texts that the tree was fitted to."""

    @property
    def clusters(self) -> tuple[Topic, ...]:
        """The topics of the main level."""
        return self.levels[self.main]

    @property
    def cluster_labels(self) -> np.ndarray:
        """Each distinct text's cluster."""
        return self.assignment.labels[self.main]

    def assign(self, peers: Peers) -> Assignment:
        """The topics of new texts, whose `peers` are among the texts that the tree was fitted to."""
        labels = peers.vote(self.assignment.labels, self.main)
        sizes = np.bincount(self.cluster_labels)
        return Assignment(labels, measure_firmness(labels[self.main], self.cluster_labels[peers.others], sizes))


def fit_tree(
    vectors: np.ndarray, records: Records, clusterer: Clusterer, peers: Peers, k: int, seed: int, threads: int
) -> TopicTree:
    """The named topics of a corpus, with `k` clusters.

    `vectors` has a row for each distinct text of `records`. `peers` has their nearest among the `clusterer`'s rows,
    which vote on the topics of the other families. The result follows from `seed`, whatever the `threads`.
    """
    clustering = clusterer.cluster(k, seed, threads)
    main, voted = clustering.main, peers.vote(clustering.labels, clustering.main)
    voted[:, clusterer.rows] = clustering.labels
    voted = voted[:, records.leaders]
    labels = np.stack([number_by_size(level, records.weights) for level in voted])
    stability = [
        one[before[np.unique(after, return_index=True)[1]]]
        for one, before, after in zip(clustering.stability, voted, labels, strict=True)
    ]
    firmness = measure_firmness(labels[main], labels[main][clusterer.rows[peers.others]], np.bincount(labels[main]))
    return TopicTree(describe_topics(vectors, records, labels, stability), main, Assignment(labels, firmness))


def number_by_size(clusters: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """`clusters`, renumbered so that 0 has the most `weights`. Of two equal ones, the first to appear comes first."""
    _, first_rows, positions = np.unique(clusters, return_index=True, return_inverse=True)
    return np.lexsort((first_rows, -np.bincount(positions, weights))).argsort()[positions]
