"""How a text relates to its cluster, judged by its nearest other texts in the embeddings."""

import numpy as np
from sklearn.preprocessing import normalize

from stk_train.neighbours import find_neighbours
from stk_train.parallel import run_all

_PEERS = 10
# A squared distance. One text's vectors in bf16 and in fp32 are closer than this.
_SAME_TEXT = 2e-3
_BLOCK = 4096
_FITTING_SHARE = 0.99
_PROBES = 2000


def find_peers(known: np.ndarray, queries: np.ndarray, threads: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Squared distances to the nearest other known texts, their rows, and whether each query is itself known."""
    unit, count = normalize(known), min(_PEERS + 1, len(known))
    blocks = np.array_split(queries, 1 + len(queries) // _BLOCK)
    found = run_all("Comparing texts", lambda block: find_neighbours(unit, count, normalize(block)), blocks, threads)
    distances, rows = (np.concatenate(parts) for parts in zip(*found, strict=True))
    is_known = distances[:, :1] < _SAME_TEXT
    distances, rows = (np.where(is_known, one[:, 1:], one[:, :-1]) for one in (distances, rows))
    return distances, rows, is_known[:, 0]


def measure_firmness(clusters: np.ndarray, peer_clusters: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The share of a text's peers that are in its cluster. A small cluster cannot supply them all."""
    possible = np.clip(sizes[clusters] - 1, 1, peer_clusters.shape[1])
    counted = np.arange(peer_clusters.shape[1]) < possible[:, None]
    return ((peer_clusters == clusters[:, None]) & counted).sum(axis=1) / possible


def find_distance_limit(known: np.ndarray, threads: int) -> float:
    """The mean distance to its peers that only the most isolated of the known texts exceed."""
    probes = known[:: 1 + len(known) // _PROBES]
    return float(np.quantile(find_peers(known, probes, threads)[0].mean(axis=1), _FITTING_SHARE))


def rank_typical(vectors: np.ndarray, clusters: np.ndarray) -> list[np.ndarray]:
    """Each cluster's rows, from the nearest to its centre to the farthest."""
    ranked = []
    for cluster in range(clusters.max() + 1):
        rows = np.flatnonzero(clusters == cluster)
        unit = normalize(vectors[rows])
        ranked.append(rows[np.argsort(-unit @ unit.mean(axis=0), kind="stable")])
    return ranked
