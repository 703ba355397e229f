"""The nested levels of a tree: how many topics each has, and which texts are in them."""

from collections.abc import Sequence
from math import ceil, log

import numpy as np
from sklearn.preprocessing import normalize

from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.partition import Partitioner, find_centres, find_parents, measure_separation

_MAX_LEVELS = 4
_MIN_BRANCHES, _MAX_BRANCHES = 4, 10
READABLE_TEXTS, _LEAST_LEAF_TEXTS = 35, 20
# A level with fewer children for each parent tells a reader nothing new. About three is comfortable.
_MIN_CHILDREN, _USUAL_CHILDREN = 1.8, 3


def plan_levels(partitioner: Partitioner, clusters: np.ndarray) -> list[int]:
    """The number of topics at each of 2 to 4 levels, broad to fine, for the texts of `partitioner`.

    One level is that of `clusters`. The broadest has at most 10 topics, and the finest about 35 texts in each.
    """
    points, seed = _locate(partitioner, clusters), partitioner.seed
    counts = count_finer(k := int(clusters.max()) + 1, len(points))
    if k > _MAX_BRANCHES:
        options = range(_MIN_BRANCHES, min(_MAX_BRANCHES, k // 2) + 1)
        fits = {count: _measure_branches(points, clusters, _merge(points, clusters, count, seed)) for count in options}
        counts.insert(0, max(fits, key=fits.__getitem__))
    if len(counts) == 1:
        return [k, min(2 * k, len(points) // 2)] if k < max(len(points) // 4, _MIN_BRANCHES) else [k // 2, k]
    return _fill_gaps(counts)


def count_finer(k: int, texts: int) -> list[int]:
    """`k`, and after it the number of the finest topics under that many clusters, if the `texts` suffice for any."""
    leaves = max(texts // READABLE_TEXTS, ceil(_MIN_CHILDREN * k))
    return [k, leaves] if texts >= _LEAST_LEAF_TEXTS * leaves else [k]


def grow_levels(partitioner: Partitioner, clusters: np.ndarray, counts: Sequence[int], main: int) -> np.ndarray:
    """Each text's topic at each level, in the shape (levels, texts).

    The level at the position `main` is `clusters`. The others have the numbers of topics in `counts`: those above it
    merge whole topics, and those below it split them.
    """
    levels = [clusters]
    for count in reversed(counts[:main]):
        levels.insert(0, _merge(_locate(partitioner, clusters), levels[0], count, partitioner.seed))
    for count in counts[main + 1 :]:
        levels.append(partitioner.partition(count, parents=levels[-1]))
    return np.stack(levels)


def _fill_gaps(counts: list[int]) -> list[int]:
    gaps = np.diff(np.log(counts))
    steps = np.ones(len(gaps), dtype=int)
    while steps.sum() + 1 < _MAX_LEVELS:
        widest = (gaps / steps).argmax()
        if gaps[widest] < (steps[widest] + 0.5) * log(_USUAL_CHILDREN):
            break
        steps[widest] += 1
    spans = (np.geomspace(counts[gap], counts[gap + 1], step + 1)[1:] for gap, step in enumerate(steps))
    return [counts[0], *(round(count) for span in spans for count in span)]


def _locate(partitioner: Partitioner, clusters: np.ndarray) -> np.ndarray:
    """Topics with no links between them lie anywhere in the topic space. Their mean content says which are akin."""
    content = normalize(find_centres(partitioner.features, clusters))
    return normalize(np.hstack([partitioner.points, content[clusters]]))


def _measure_branches(points: np.ndarray, clusters: np.ndarray, branches: np.ndarray) -> float:
    """By their texts alone, a branch of one topic is always best. So the topics' centres are judged too."""
    centres = normalize(find_centres(points, clusters))
    return measure_separation(points, branches) + measure_separation(centres, find_parents(clusters, branches))


def _merge(points: np.ndarray, clusters: np.ndarray, count: int, seed: int) -> np.ndarray:
    sizes = np.bincount(clusters)
    merged = fit_kmeans(find_centres(points, clusters), min(count, len(sizes)), seed, weights=sizes).labels_
    return np.unique(merged, return_inverse=True)[1][clusters]
