"""Which labels a run may train on, and which are left to score it."""

import numpy as np

from stk_train.config.schema import Recipe
from stk_train.corpus.prepare import Corpus
from stk_train.errors import UserError

_AUTO_SHARE = 0.1


def choose_known(recipe: Recipe, corpus: Corpus) -> np.ndarray:
    """The distinct texts of `corpus` whose labels `recipe` trains on: one share of each class, and at least a pair.

    It is empty if the recipe trains on no labels.
    """
    config, size = recipe.train, corpus.counts.families
    if config.pairs != "classmates" or config.max_steps == 0:
        return np.empty(0, dtype=np.intp)
    if (labels := corpus.label_texts(np.arange(size or corpus.counts.distinct))) is None:
        raise UserError("This recipe trains on a few labels. Set data.label to a column with two classes or more.")
    share = config.label_share
    if share == "auto":
        share = 1 if (labels == "").any() else _AUTO_SHARE
    usable = np.flatnonzero(labels != "")
    usable = np.random.default_rng([recipe.seed, 8]).permutation(usable)
    names, classes, counts = np.unique(labels[usable], return_inverse=True, return_counts=True)
    if len(names) < 2 or counts.max() < 2:
        raise UserError("There are too few labels to train on. Label at least two texts in each of two classes.")
    if len(names) > config.batch_size:
        raise UserError(
            f"A batch must hold a pair from each of the {len(names):,} classes. Raise train.batch_size to that, "
            "or check that data.label names a column of classes."
        )
    chosen = [usable[classes == one][: max(2, round(share * count))] for one, count in enumerate(counts)]
    return np.sort(np.concatenate(chosen))


def hide_labels(corpus: Corpus, rows: np.ndarray, known: np.ndarray) -> np.ndarray | None:
    """The labels of the distinct texts in `rows`, with "" for the `known` ones. None if `corpus` has no labels."""
    if (labels := corpus.label_texts(rows)) is not None:
        labels[np.isin(rows, known)] = ""
    return labels
