"""Who is trained beside whom."""

import numpy as np

from stk_train.training.method import Pairs

_HOPS = 2


def pair_with_itself(rows: np.ndarray, _: np.random.Generator) -> np.ndarray:
    return rows


def pair_with_neighbours(neighbours: np.ndarray) -> Pairs:
    """The partner ends a short random walk, so it shares the topic more than the wording."""

    def walk(rows: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        for _ in range(_HOPS):
            rows = neighbours[rows, generator.integers(neighbours.shape[1], size=len(rows))]
        return rows

    return walk
