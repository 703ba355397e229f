"""How a text relates to its cluster, judged by its nearest other texts in the embeddings."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from stk_train.neighbours import find_neighbours, scale_to_unit
from stk_train.parallel import run_all
from stk_train.results import NONE

_PEERS = 10
# A squared distance. One text's vectors in bf16 and in fp32 are closer than this.
_SAME_TEXT = 2e-3
_BLOCK = 2048


@dataclass(frozen=True)
class Peers:
    """For some texts, their nearest among the known ones, nearest first. A known text's nearest is itself."""

    distances: np.ndarray
    """Squared, between unit vectors."""
    rows: np.ndarray

    @property
    def is_known(self) -> np.ndarray:
        """Whether each text is itself among the known ones."""
        return self.distances[:, 0] < _SAME_TEXT

    @property
    def others(self) -> np.ndarray:
        """The rows of each text's peers, less the text itself."""
        return np.where(self.is_known[:, None], self.rows[:, 1:], self.rows[:, :-1])

    def vote(self, labels: np.ndarray, main: int) -> np.ndarray:
        """Each text's topic at each level, from the known texts' `labels` of the shape (levels, known).

        A nearer peer has more weight. The level at the position `main` is settled first, and the finest within it.
        """
        weights, texts = 1 / (self.distances + 1e-9), np.arange(len(self.rows))
        for level in (labels[main], labels[-1]):
            votes = level[self.rows]
            support = np.column_stack([((votes == one[:, None]) * weights).sum(axis=1) for one in votes.T])
            winners = support.argmax(axis=1)
            weights = weights * (votes == votes[texts, winners, None])
        return labels[:, self.rows[texts, winners]]


def find_peers(known: np.ndarray, queries: np.ndarray, threads: int) -> Peers:
    """For each of the vectors in `queries`, its nearest among the `known` ones."""
    unit, count = normalize(known), min(_PEERS + 1, len(known))
    blocks = np.array_split(queries, 1 + len(queries) // _BLOCK)
    found = run_all("Comparing texts", lambda block: find_neighbours(unit, count, normalize(block)), blocks, threads)
    return Peers(*(np.concatenate(parts) for parts in zip(*found, strict=True)))


def measure_firmness(clusters: np.ndarray, peer_clusters: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each text, the share of its `peer_clusters` that equal its own in `clusters`.

    `known` has every known text's cluster, since a small cluster cannot supply all the peers.
    """
    possible = np.clip(np.bincount(known - NONE)[clusters - NONE] - 1, 1, peer_clusters.shape[1])
    counted = np.arange(peer_clusters.shape[1]) < possible[:, None]
    return ((peer_clusters == clusters[:, None]) & counted).sum(axis=1) / possible


def rank_typical(vectors: np.ndarray, clusters: np.ndarray) -> list[np.ndarray]:
    """For each of the `clusters`, its rows of `vectors`, from the nearest to its centre to the farthest."""
    ranked = []
    for cluster in range(clusters.max() + 1):
        rows = np.flatnonzero(clusters == cluster)
        unit = scale_to_unit(vectors[rows])
        ranked.append(rows[np.argsort(-unit @ unit.mean(axis=0), kind="stable")])
    return ranked
