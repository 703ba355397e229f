"""How much each cluster uses a term, beside its siblings and the rest of the corpus."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from stk_train.topics.partition import list_members

# Without it, a term that only one cluster has would count infinitely, however rare.
_RARE_SHARE = 0.002


class Usage(NamedTuple):
    """Of the terms that at least two of a cluster's documents have. Each array has a place for each term."""

    columns: np.ndarray
    """The terms' numbers, ascending."""
    documents: np.ndarray
    """How many of the cluster's have it."""
    weight: np.ndarray
    """Its mean weight in the cluster's documents."""
    outside: np.ndarray
    """The same in the rest of the corpus."""
    among_siblings: np.ndarray
    """The same in the cluster's siblings; for an only child, in the rest of the corpus."""
    held: np.ndarray
    """The share of its weight in the whole corpus that lies in the cluster."""


def measure_usage(weights: csr_array, clusters: np.ndarray, sizes: np.ndarray, parents: np.ndarray) -> Iterator[Usage]:
    """Each cluster's usage in turn, from the `weights` of shape (documents, terms).

    `clusters` has each document's cluster, `sizes` each cluster's texts in full, and `parents` each cluster's parent.
    """
    members, sampled = list_members(clusters), np.bincount(clusters)
    counts, means = csr_array(members @ (weights > 0)), csr_array(diags_array(1 / sampled) @ members @ weights)
    totals = csr_array(diags_array(sizes.astype(float)) @ means)
    everywhere, by_parent = totals.sum(axis=0), csr_array(list_members(parents) @ totals)
    for cluster, (size, parent) in enumerate(zip(sizes, parents, strict=True)):
        columns, count = _read_row(counts, cluster)
        is_shared = count >= min(2, sampled[cluster])
        columns, weight = columns[is_shared], _read_row(means, cluster)[1][is_shared]
        outside = among_siblings = (everywhere[columns] - weight * size + 1) / max(1, sizes.sum() - size)
        if others := sizes[parents == parent].sum() - size:
            known, total = _read_row(by_parent, parent)
            among_siblings = (total[known.searchsorted(columns)] - weight * size) / others
        yield Usage(columns, count[is_shared], weight, outside, among_siblings, weight * size / everywhere[columns])


def weigh(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """How well terms with these weights `inside` and `outside` a cluster set it apart: 0 for not at all."""
    return inside * np.log(inside / (outside + _RARE_SHARE)).clip(min=0)


def _read_row(matrix: csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    matrix.sort_indices()
    span = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[span], matrix.data[span]
