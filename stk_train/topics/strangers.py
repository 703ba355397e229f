"""Which new texts are foreign to a corpus: each by itself, or together, where they gather and the corpus has few."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

from stk_train.neighbours import find_neighbours
from stk_train.parallel import run_all
from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.lexical import fit_term_weights
from stk_train.topics.space import centre, make_walk

_NEIGHBOURS = 15
_WORD_WEIGHT, _STRANGE_SHARE = 1.5, 0.045
_PROBES, _BLOCK = 2000, 500
_LEXICAL_DIMENSIONS, _LEXICAL_SCALE = 100, 0.8
# Each is a share of the way from the usual share of new texts up to all of them.
_CROWDED, _MOSTLY_NEW = 0.3, 0.5
_LEAST_TEXTS = 5


class StrangerTest:
    """Whether a new text is less like its nearest known ones than nearly all of those are."""

    def __init__(self, known: np.ndarray, threads: int, texts: Sequence[str] | None = None) -> None:
        """Sets the limit by the `known` vectors, on so many `threads`. With their `texts`, words count too."""
        self._unit, self._count, self._threads = normalize(known), min(_NEIGHBOURS, len(known) - 1), threads
        weights = fit_term_weights(texts) if texts else None
        own, self._weigh = weights[0] if weights else csr_array((len(known), 1)), weights[1] if weights else None
        self._by_term = _WORD_WEIGHT * own.T.tocsr()
        probes = slice(None, None, 1 + len(known) // _PROBES)
        # A known text's nearest is itself.
        self._limit = np.quantile(self._measure(known[probes], own[probes], skipped=1), _STRANGE_SHARE)

    def find(self, vectors: np.ndarray, texts: Sequence[str]) -> np.ndarray:
        """For each of the `vectors`, whether it is a stranger. If words count, its `texts` share the known language."""
        words = self._weigh(texts) if self._weigh else csr_array((len(vectors), 1))
        return self._measure(vectors, words, skipped=0) < self._limit

    def _measure(self, queries: np.ndarray, words: csr_array, skipped: int) -> np.ndarray:
        taken = self._count + skipped

        def measure_block(start: int) -> np.ndarray:
            rows = slice(start, start + _BLOCK)
            likeness = normalize(queries[rows]) @ self._unit.T
            likeness += (words[rows] @ self._by_term).toarray()
            likeness.partition(-taken, axis=1)
            return np.sort(likeness[:, -taken:], axis=1)[:, : self._count].mean(axis=1)

        return np.concatenate(run_all("Comparing texts", measure_block, range(0, len(queries), _BLOCK), self._threads))


def find_gatherings(
    vectors: np.ndarray, lexical: np.ndarray | None, is_new: np.ndarray, usual: int
) -> list[np.ndarray]:
    """Groups of new texts that lie where there are few old ones, as positions among the `vectors`, the largest first.

    `lexical` has the same texts' lexical vectors, if any, and `is_new` marks the new ones. A gathering far larger than
    the `usual` size of a topic becomes several.
    """
    points = centre(normalize(vectors))
    if lexical is not None:
        points = np.hstack([points, _LEXICAL_SCALE * centre(lexical[:, :_LEXICAL_DIMENSIONS])])
    walk = make_walk(find_neighbours(points, min(_NEIGHBOURS, len(points) // 3))[1])
    shares = walk @ (walk @ is_new)
    base, old_points = np.median(shares[~is_new]), points[~is_new]
    crowded = np.flatnonzero(shares > base + _CROWDED * (1 - base))
    islands, gatherings = connected_components(walk[crowded][:, crowded], directed=False)[1], []
    for island in np.flatnonzero(np.bincount(islands) >= _LEAST_TEXTS):
        rows = crowded[islands == island]
        parts = fit_kmeans(points[rows], max(1, len(rows) // max(usual, 2 * _NEIGHBOURS)), seed=0).labels_
        for part in (rows[parts == one] for one in np.unique(parts)):
            new = part[is_new[part]]
            if len(new) >= _LEAST_TEXTS and len(new) / len(part) >= base + _MOSTLY_NEW * (1 - base):
                # Where a topic has only grown, its old texts have as many new neighbours as the new ones do.
                nearest = find_neighbours(old_points, min(_NEIGHBOURS, len(old_points)), points[new])[1]
                around = np.median(shares[~is_new][np.unique(nearest)])
                gatherings += [new] * bool(shares[new].mean() > around + _CROWDED * (1 - around))
    return sorted(gatherings, key=len, reverse=True)
