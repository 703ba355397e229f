"""Agglomerative clustering that starts from small groups of texts. SciPy's cannot weigh a group by its size."""

from collections.abc import Callable

import numpy as np

Cost = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""What it costs to merge groups. It takes the summed affinity between them, within the one and within the other,
and the weights of the one and of the other."""

_TINY = 1e-9
_SIZE_POWER = 0.1


def ward(between: np.ndarray, one: np.ndarray, other: np.ndarray, size: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The `Cost` that is the rise in the squared distances to the centres. It makes clusters of like size."""
    return _join(size, sizes) * (one / size**2 + other / sizes**2 - 2 * between / (size * sizes))


def angle(between: np.ndarray, one: np.ndarray, other: np.ndarray, size: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The `Cost` that is the cosine distance between the centres, with little regard to size.

    It keeps a large, tight topic whole.
    """
    return _join(size, sizes) ** _SIZE_POWER * (1 - between / np.sqrt((one * other).clip(min=_TINY)))


def even_cut(between: np.ndarray, _: np.ndarray, __: np.ndarray, size: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A `Cost` that is low where a graph has many links `between` two small groups.

    It makes clusters of like size and any shape.
    """
    return size * sizes / np.sqrt(size + sizes) / (between + _TINY)


def normalised_cut(
    between: np.ndarray, _: np.ndarray, __: np.ndarray, size: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """A `Cost` that is low where the links `between` two groups are much of either one's weight, `size` or `sizes`.

    It keeps a small topic apart from a huge, loose one.
    """
    return _join(size, sizes) / (between + _TINY)


def agglomerate(affinities: np.ndarray, weights: np.ndarray, cost: Cost, parents: np.ndarray) -> np.ndarray:
    """Merges the cheapest two groups until each parent has one left.

    `affinities` is square, and sums over the pairs of texts in two groups. `weights` and `parents` have an entry for
    each group, and groups of different parents never merge. Each row of the result is a merge: the group that stays,
    and the one that joins it.
    """
    affinities, weights = affinities.astype(np.float64), weights.astype(np.float64)
    within, parents = affinities.diagonal().copy(), parents.copy()
    costs = cost(affinities, within[:, None], within, weights[:, None], weights)
    costs[parents[:, None] != parents] = np.inf
    np.fill_diagonal(costs, np.inf)
    nearest, least, merges = costs.argmin(axis=1), costs.min(axis=1), []
    while np.isfinite(least[kept := least.argmin()]):
        merges.append((kept, joined := nearest[kept]))
        within[kept] += within[joined] + 2 * affinities[kept, joined]
        weights[kept] += weights[joined]
        affinities[:, kept] = affinities[kept] = affinities[kept] + affinities[joined]
        parents[joined], least[joined] = -1, np.inf
        row = cost(affinities[kept], within[kept], within, weights[kept], weights)
        row[parents != parents[kept]] = row[kept] = np.inf
        costs[kept], costs[:, kept], costs[:, joined] = row, row, np.inf
        # Each pair is watched from at least one side, so only the groups that lost their nearest must look again.
        stale = np.flatnonzero(((nearest == kept) | (nearest == joined)) & (parents >= 0))
        nearest[stale] = costs[stale].argmin(axis=1)
        least[stale] = costs[stale, nearest[stale]]
    return np.array(merges, dtype=np.intp).reshape(-1, 2)


def cut_merges(merges: np.ndarray, sizes: np.ndarray, k: int, least: float) -> np.ndarray | None:
    """For each group, the group that it has joined when `k` clusters of at least `least` texts are left.

    `sizes` counts each group's texts. Smaller clusters may be left over. None if there are never `k` such clusters.
    """
    sizes, counts = sizes.copy(), [int(np.count_nonzero(sizes >= least))]
    for kept, joined in merges.tolist():
        before = int(sizes[kept] >= least) + int(sizes[joined] >= least)
        sizes[kept] += sizes[joined]
        counts.append(counts[-1] - before + int(sizes[kept] >= least))
    return apply_merges(merges[: len(counts) - 1 - counts[::-1].index(k)], len(sizes)) if k in counts else None


def apply_merges(merges: np.ndarray, groups: int) -> np.ndarray:
    """For each of so many `groups`, the group that it has joined after all the `merges`."""
    roots = np.arange(groups)
    for kept, joined in merges[::-1].tolist():
        roots[joined] = roots[kept]
    return roots


def _join(size: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return size * sizes / (size + sizes)
