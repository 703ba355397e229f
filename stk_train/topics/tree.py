"""The topic model. A run, a reclustering and the estimator all fit it here, and `assign` places new texts in it."""

from dataclasses import dataclass

import numpy as np

from stk_train.records import Records
from stk_train.results import NONE
from stk_train.topics.clusterers import Clusterer
from stk_train.topics.membership import Peers, measure_firmness
from stk_train.topics.naming import Topic, describe_topics
from stk_train.topics.partition import find_parents


@dataclass(frozen=True)
class Assignment:
    """Where some distinct texts stand in a tree."""

    labels: np.ndarray
    """Each text's topic, in the shape (levels, texts), broad to fine. NONE for an excluded text."""
    firmness: np.ndarray
    """The share of each text's nearest others that are in its cluster."""


@dataclass(frozen=True)
class TopicTree:
    levels: tuple[tuple[Topic, ...], ...]
    """Broad to fine. Within a level, a topic's number is its position, so retired topics stay in it."""
    main: int
    """The position of the level whose topics are the clusters."""
    assignment: Assignment
    """Of the texts that the tree was fitted to."""

    @property
    def clusters(self) -> tuple[Topic, ...]:
        """The topics of the main level."""
        return self.list_topics(self.main)

    def list_topics(self, depth: int) -> tuple[Topic, ...]:
        """The topics that have records, in the level at the position `depth`."""
        return tuple(one for one in self.levels[depth] if one.size)

    @property
    def cluster_labels(self) -> np.ndarray:
        """Each distinct text's cluster."""
        return self.assignment.labels[self.main]

    def count_families(self, records: Records, depth: int) -> list[int]:
        """How many families of `records` each topic has, by its number, in the level at the position `depth`."""
        labels = self.assignment.labels[depth, records.families]
        return np.bincount(labels[labels != NONE], minlength=len(self.levels[depth])).tolist()

    def assign(self, peers: Peers) -> Assignment:
        """The topics of new texts, whose `peers` are among the texts that the tree was fitted to."""
        labels = peers.vote(self.assignment.labels, self.main)
        known = self.cluster_labels
        return Assignment(labels, measure_firmness(labels[self.main], known[peers.others], known))


def fit_tree(
    vectors: np.ndarray,
    records: Records,
    clusterer: Clusterer,
    peers: Peers,
    k: int,
    seed: int,
    threads: int,
    is_excluded: np.ndarray | None = None,
) -> TopicTree:
    """The named topics of a corpus, with `k` clusters.

    `vectors` has a row for each distinct text of `records`. `peers` has their nearest among the `clusterer`'s rows,
    which vote on the topics of the other families. A text that `is_excluded` gets none. The result follows from
    `seed`, whatever the `threads`.
    """
    clustering = clusterer.cluster(k, seed, threads)
    main, voted = clustering.main, peers.vote(clustering.labels, clustering.main)
    voted[:, clusterer.rows] = clustering.labels
    kept = slice(None) if is_excluded is None else ~is_excluded
    voted, labels, drafts = voted[:, records.leaders][:, kept], np.full_like(voted, NONE), []
    for depth, level in enumerate(voted):
        # The user's own categories keep the order of their file.
        names = clustering.names.get(depth, {})
        labels[depth, kept] = (
            np.unique_inverse(level).inverse_indices if names else number_by_size(level, records.weights[kept])
        )
        before = find_parents(labels[depth, kept], level).tolist()
        drafts.append(
            [
                Topic(number=number, name=names[one], is_named_by_user=True)
                if one in names
                else Topic(number=number, stability=clustering.stability[depth][one] if clustering.stability else None)
                for number, one in enumerate(before)
            ]
        )
    firmness = measure_firmness(labels[main], labels[main][clusterer.rows[peers.others]], labels[main])
    return TopicTree(describe_topics(vectors, records, labels, drafts), main, Assignment(labels, firmness))


def number_by_size(clusters: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """`clusters`, renumbered so that 0 has the most `weights`. Of two equal ones, the first to appear comes first."""
    _, first_rows, positions = np.unique(clusters, return_index=True, return_inverse=True)
    return np.lexsort((first_rows, -np.bincount(positions, weights))).argsort()[positions]
