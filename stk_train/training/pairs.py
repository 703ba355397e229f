"""Sources of training pairs: a text with itself, with a text of its class, or with the partner that a column gives."""

from collections.abc import Sequence

import numpy as np

from stk_train.training.method import Batch


def pair_with_itself(rows: np.ndarray, _: np.random.Generator) -> np.ndarray:
    """A batch of the shape (2, rows), in which each of `rows` is its own partner."""
    return np.stack([rows, rows])


def pair_as_given(table: np.ndarray) -> Batch:
    """A source of batches that are lines of `table`.

    Each line of the table holds the rows of an anchor, its positive and perhaps its hard negative.
    """
    return lambda lines, _: table[lines].T


def pair_with_classmates(classes: np.ndarray) -> Batch:
    """A source of batches that pair texts of one class. `classes` has each text's class, or NONE.

    The classes take turns, so a batch covers them all. A text recurs only once its class is used up.
    """
    members = [np.flatnonzero(classes == one) for one in range(classes.max() + 1)]

    def draw(rows: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        counts = np.bincount(np.resize(generator.permutation(len(members)), len(rows)))
        drawn = [
            np.resize(generator.choice(own, min(len(own), 2 * count), replace=False), (count, 2))
            for own, count in zip(members, counts.tolist(), strict=True)
        ]
        return np.concatenate(drawn).T

    return draw


def add_own_rows(source: Batch, times: int) -> Batch:
    """The batches of `source` with `times` further sides, each holding the step's draw from all the texts."""
    return lambda rows, generator: np.concatenate([source(rows, generator), np.tile(rows, (times, 1))])


def reword_sides(paraphrases: np.ndarray, sides: Sequence[int]) -> Batch:
    """A function that swaps the rows on these `sides` of a batch for the rows of their paraphrases.

    `paraphrases` has their rows for each text. The sides get different ones, as far as there are enough.
    """

    def reword(rows: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        order = generator.random((rows.shape[1], paraphrases.shape[1])).argsort(axis=1)
        shown = rows.copy()
        for turn, side in enumerate(sides):
            shown[side] = paraphrases[rows[side], order[:, turn % order.shape[1]]]
        return shown

    return reword


def find_false_negatives(rows: np.ndarray) -> np.ndarray:
    """Which candidates each anchor must ignore, for given pairs whose `rows` have the shape (sides, batch).

    The result has the shape (batch, (sides - 1) * batch). Equal texts have the same row.
    """
    anchors, positives, candidates = rows[0], rows[1], rows[1:].ravel()
    size = len(anchors)
    # A text that is some line's positive for this anchor is no negative, wherever else it stands.
    groups, is_positive = np.unique(anchors, return_inverse=True)[1], np.zeros((size, len(candidates)), dtype=bool)
    for group, positive in zip(groups, positives, strict=True):
        is_positive[group] |= candidates == positive
    excluded = is_positive[groups] | (anchors[:, None] == candidates)
    # A line with no hard negative repeats its positive there.
    excluded[:, size:] |= (rows[2:] == positives).ravel()
    np.fill_diagonal(excluded, False)
    return excluded
