"""Leaves one class out of a run, and measures what `assign` and `update` make of it. It prints a Markdown table.

python scripts/compare_strangers.py RUN [--column label] [--new 0.3] [--families 2000]

RUN is a finished run on the whole set, and supplies the texts and their vectors. For each class in turn, the topics
are found again without it, and a share of all the families is then offered as new.
"""

import argparse
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import stk_train
from stk_train.pipeline.newcomers import drop_topic_layer
from stk_train.report.finished_run import read_finished_run
from stk_train.report.tables import Row, format_markdown

# The map plays no part here.
_SETTINGS = {"cluster.runs": 2, "cluster.map_size": 300, "wandb.mode": "disabled"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("--column", default="label")
    parser.add_argument("--new", type=float, default=0.3)
    parser.add_argument("--families", type=int, default=2000)
    options = parser.parse_args()

    whole = read_finished_run(options.run)
    rows = np.random.default_rng(0).permutation(whole.records.families)[: options.families]
    texts, vectors = np.array(whole.records.list_texts(rows), dtype=object), whole.store.read_vectors(whole.records)
    vectors = drop_topic_layer(whole, vectors[rows])
    labels = np.array(whole.records.source[options.column].take(whole.records.first_rows[rows]).to_pylist())
    is_new, classes, figures = np.arange(len(rows)) < options.new * len(rows), np.unique(labels), []
    for left_out in classes:
        old, is_stranger = ~is_new & (labels != left_out), labels[is_new] == left_out
        with TemporaryDirectory() as scratch, redirect_stdout(StringIO()):
            settings = {"data.embeddings": vectors[old], "cluster.k": len(classes) - 1, "run.dir": Path(scratch, "run")}
            run, new = stk_train.evaluate(texts[old], _SETTINGS | settings), {"data.embeddings": vectors[is_new]}
            refused = ~run.assign(texts[is_new], new)["fits"].to_numpy(dtype=bool)
            apart = run.update(texts[is_new], new).table["cluster"][old.sum() :].to_numpy() >= run.result.k
        figures.append([100 * one[side].mean() for one in (refused, apart) for side in (is_stranger, ~is_stranger)])
    headings = ("assign turns away: the class", "others", "update sets apart: the class", "the others")
    table: list[Row] = [
        {"left out": name} | {heading: f"{one:.1f}" for heading, one in zip(headings, own, strict=True)}
        for name, own in zip([*classes.tolist(), "mean"], [*figures, np.mean(figures, axis=0).tolist()], strict=True)
    ]
    print(format_markdown(table))


if __name__ == "__main__":
    main()
