"""Agglomerative clustering that starts from small groups of texts. SciPy's cannot weigh a group by its size."""

from enum import IntEnum

import numpy as np
from numba import njit

_TINY = 1e-9
_SIZE_POWER = 0.1

_compiled = njit(nogil=True, cache=True, error_model="numpy")


class Cost(IntEnum):
    """What it costs to merge two groups."""

    WARD = 1
    """The rise in the squared distances to the centres. It makes clusters of like size."""
    ANGLE = 2
    """The cosine distance between the centres, with little regard to size. It keeps a large, tight topic whole."""
    EVEN_CUT = 3
    """Low where a graph has many links between two small groups. It makes clusters of like size and any shape."""
    NORMALISED_CUT = 4
    """Low where those links are much of either group's weight. It keeps a small topic apart from a huge, loose one."""


def agglomerate(affinities: np.ndarray, weights: np.ndarray, cost: Cost, parents: np.ndarray) -> np.ndarray:
    """Merges the two groups of the least `cost` until each parent has one left.

    `affinities` is square, and sums over the pairs of texts in two groups. `weights` and `parents` have an entry for
    each group, and groups of different parents never merge. Each row of the result is a merge: the group that stays,
    and the one that joins it.
    """
    return _merge_all(affinities.astype(np.float64, "C"), weights.astype(np.float64), int(cost), parents.astype(int))


@_compiled
def _merge_all(affinities: np.ndarray, weights: np.ndarray, cost: int, parents: np.ndarray) -> np.ndarray:
    """It overwrites its arrays."""
    size, count = len(weights), 0
    within, costs = np.empty(size), np.full((size, size), np.inf)
    nearest, merges = np.empty(size, np.intp), np.empty((size, 2), np.intp)
    for one in range(size):
        within[one] = affinities[one, one]
        _price(cost, one, one, affinities, within, weights, parents, costs)
    least = np.empty(size)
    for one in range(size):
        nearest[one] = costs[one].argmin()
        least[one] = costs[one, nearest[one]]
    while np.isfinite(least.min()):
        kept = least.argmin()
        joined = nearest[kept]
        merges[count, 0], merges[count, 1], count = kept, joined, count + 1
        within[kept] += within[joined] + 2 * affinities[kept, joined]
        weights[kept] += weights[joined]
        parents[joined], least[joined] = -1, np.inf
        for one in range(size):
            if parents[one] == parents[kept]:
                affinities[one, kept] = affinities[kept, one] = affinities[kept, one] + affinities[joined, one]
                costs[one, joined] = np.inf
        _price(cost, kept, size, affinities, within, weights, parents, costs)
        # Each pair is watched from at least one side, so only the groups that lost their nearest must look again.
        for one in range(size):
            if parents[one] == parents[kept] and (nearest[one] == kept or nearest[one] == joined):
                nearest[one] = costs[one].argmin()
                least[one] = costs[one, nearest[one]]
    return merges[:count]


@_compiled
def _price(
    cost: int,
    one: int,
    end: int,
    affinities: np.ndarray,
    within: np.ndarray,
    weights: np.ndarray,
    parents: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Writes to `costs` what it takes to merge the group `one` with each of its siblings before `end`."""
    for other in range(end):
        if other == one or parents[other] != parents[one]:
            continue
        own, its, shared = weights[one], weights[other], affinities[one, other]
        joint = own * its / (own + its)
        if cost == Cost.WARD:
            price = joint * (within[one] / own**2 + within[other] / its**2 - 2 * shared / (own * its))
        elif cost == Cost.ANGLE:
            price = joint**_SIZE_POWER * (1 - shared / np.sqrt(max(within[one] * within[other], _TINY)))
        elif cost == Cost.EVEN_CUT:
            price = own * its / np.sqrt(own + its) / (shared + _TINY)
        else:
            price = joint / (shared + _TINY)
        costs[one, other] = costs[other, one] = price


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
