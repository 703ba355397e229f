"""The texts that a run never trains on, so that it can judge its checkpoints on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stk_train.topics.lexical import find_near_copies

_MOST = 500
_CORPUS_SHARE, _SAMPLE_SHARE = 1 / 6, 1 / 2
# In a corpus of large families, holding back their copies too must still leave most of it to train on.
_MAX_WITHHELD_SHARE = 1 / 3


@dataclass(frozen=True)
class HeldBack:
    """Sorted positions among the distinct texts."""

    rows: np.ndarray
    withheld: np.ndarray
    """The rows and their near-copies, which would give them away."""


def hold_back(texts: Sequence[str], scored: np.ndarray, spared: np.ndarray, seed: int) -> HeldBack:
    """Draws texts at random, by `seed`, from the `scored` ones among `texts`. The `spared` ones are drawn last."""
    count = max(2, int(min(_MOST, _CORPUS_SHARE * len(texts), _SAMPLE_SHARE * len(scored))))
    order = np.random.default_rng([seed, 3, 2]).permutation(scored)
    order = order[np.argsort(np.isin(order, spared), kind="stable")][: 2 * count]
    copies, rows, withheld = find_near_copies(texts, order), list[int](), set[int]()
    for position, row in enumerate(order.tolist()):
        family = {row, *copies.indices[copies.indptr[position] : copies.indptr[position + 1]].tolist()}
        if len(rows) < count and len(withheld | family) <= _MAX_WITHHELD_SHARE * len(texts):
            rows.append(row)
            withheld |= family
    # Where nearly all texts are copies of one, no split is clean, and too few are held back to claim anything.
    rows = rows or order[:2].tolist()
    return HeldBack(np.sort(rows), np.sort([*withheld.union(rows)]))
