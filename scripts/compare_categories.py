"""Sorts finished runs into categories that are only their classes' names, and prints the accuracy as a Markdown table.

python scripts/compare_categories.py RUN ...

Each RUN has a column `label`. The peer gives each text the nearest name, as BERTopic's zero-shot mode does.
"""

import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from stk_train import open_run
from stk_train.report.tables import Row, format_markdown


def score(folder: str) -> Row:
    """The share of the records of the run in `folder` that get their own class, by each method."""
    run = open_run(folder)
    labels = run.table["label"].to_numpy(dtype=str)
    names = np.unique(labels)
    assert run.model
    nearest = pairwise_distances_argmin(
        run.embeddings, run.model.encode(np.char.replace(names, "_", " ").tolist()), metric="cosine"
    )
    with TemporaryDirectory() as scratch, redirect_stdout(StringIO()):
        found = run.categorise([{"name": name} for name in names.tolist()], Path(scratch, "run")).table["cluster_name"]
    methods = {"cluster.categories": found.to_numpy(dtype=str), "the nearest name": names[nearest]}
    return {"set": run.result.corpus.file} | {
        name: f"{100 * np.mean(one == labels):.1f}" for name, one in methods.items()
    }


if __name__ == "__main__":
    print(format_markdown(list(map(score, sys.argv[1:]))))
