"""Each cluster's colour, and the place of its label."""

import numpy as np

from stk_train.results import NONE

# No grey, which the page uses for what is not selected, and nothing too pale to see on white.
_COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#17becf", "#bcbd22", "#393b79"),
    *("#f2b701", "#11866f", "#a5287b", "#6baed6", "#fb8072", "#637939", "#b35806", "#74c476", "#6a3dd9", "#c49c94"),
)


def choose_colours(points: np.ndarray, clusters: np.ndarray, count: int) -> list[str]:
    """A colour for each of `count` cluster numbers, for a map of `points` in `clusters`.

    Once all are in use, a cluster takes the colour whose nearest user lies farthest from it.
    """
    numbers = np.setdiff1d(clusters, [NONE])
    middles, chosen = np.array([find_middle(points[clusters == one]) for one in numbers]), np.zeros(count, dtype=int)
    for place, number in enumerate(numbers):
        nearest = np.full(len(_COLOURS), np.inf)
        np.minimum.at(nearest, chosen[numbers[:place]], np.linalg.norm(middles[:place] - middles[place], axis=1))
        # A cluster keeps its colour through edits, as long as that is free.
        chosen[number] = own if nearest[own := number % len(_COLOURS)] == np.inf else nearest.argmax()
    return [_COLOURS[one] for one in chosen]


def find_middle(points: np.ndarray) -> np.ndarray:
    """The one of `points` that is nearest to their median.

    The median itself can lie in the gap between a cluster's two islands.
    """
    return points[np.square(points - np.median(points, axis=0)).sum(axis=1).argmin()]
