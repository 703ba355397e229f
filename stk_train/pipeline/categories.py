"""The user's categories are read by a run's model, and become a clusterer."""

import numpy as np

from stk_train.corpus.categories import Category
from stk_train.pipeline.analysis import build_space_again
from stk_train.records import Records
from stk_train.run.folder import RunFolder
from stk_train.topics.categories import CategoryClusterer
from stk_train.topics.clusterers import Clusterer, TreeClusterer
lazy from stk_train.encoder.saved import load_saved_model


def apply_categories(
    categories: list[Category], folder: RunFolder, own: Clusterer, records: Records, vectors: np.ndarray, threads: int
) -> Clusterer:
    """What sorts the rows of the run's `own` clusterer into the `categories`. With none, it is `own` itself.

    The model in `folder` gave the `vectors` of the distinct texts of `records`.
    """
    if not categories:
        return own
    names = load_saved_model(folder / "best").encode([one.wording for one in categories], show_progress_bar=False)
    if isinstance(own, TreeClusterer):
        space = own.space
    else:
        space = build_space_again(records, vectors, own.rows, folder.read_recipe(), threads)
    titles, parents = [one.name for one in categories], [one.parent for one in categories]
    return CategoryClusterer(own.rows, space, vectors[own.rows], names, titles, parents)
