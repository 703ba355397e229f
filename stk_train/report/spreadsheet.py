"""The table with one row for each input record, in input order, and its CSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stk_train.atomic import replacing
from stk_train.columns import find_free_name
from stk_train.records import Records
from stk_train.results import NONE
from stk_train.topics.tree import Assignment, TopicTree

FITS_NONE, EXCLUDED = "(fits no cluster)", "(excluded)"
# A plain number and a lone dash cannot be formulas, so they stay as typed.
_FORMULA = re.compile(r"(?![-+]?[\d.]*(?:[eE][-+]?\d+)?\Z)\s*[=+\-@]")
_BATCH_ROWS = 1000


def tabulate_records(
    records: Records,
    tree: TopicTree,
    assignment: Assignment,
    points: np.ndarray,
    fits: np.ndarray | None = None,
    last: Mapping[str, pa.Array] | None = None,
    first_row: int = 1,
) -> pa.Table:
    """A row for each of the `records`, from the `assignment` of their distinct texts to `tree`, and their `points`.

    `fits` tells, for each distinct text, whether it is near enough to any cluster to be put in it. The columns in
    `last` follow the input's own. The rows are numbered from `first_row`.
    """
    empty, nearest, last = ~records.has_text, records.spread(assignment.labels[tree.main], NONE), last or {}
    strangers = np.zeros_like(empty) if fits is None else ~records.spread(fits, True)
    unplaced = strangers | (nearest == NONE)
    levels = tabulate_levels(records, tree, assignment, strangers)
    # Seven digits are all that a float32 has. Through text, they get no tail of rounding errors.
    x, y = np.char.mod("%.7g", records.spread(points, 0)).astype(float).T
    columns = {
        "row": pa.array(first_row + np.arange(len(empty))),
        "cluster": levels[f"topic_{tree.main + 1}"],
        "cluster_name": levels[f"topic_{tree.main + 1}_name"],
        "firmness": pa.array(records.spread(assignment.firmness, 0).round(2), mask=unplaced),
        "x": pa.array(x, mask=empty),
        "y": pa.array(y, mask=empty),
    }
    if fits is not None:
        columns["fits"] = pa.array(~unplaced, mask=empty)
        columns["nearest_cluster"] = pa.array(nearest, mask=nearest == NONE)
    columns |= levels
    for name, column in zip(records.source.column_names, records.source.columns, strict=True):
        columns[find_free_name(name, columns.keys() | last.keys())] = column
    return pa.table({**columns, **last})


def tabulate_levels(
    records: Records, tree: TopicTree, assignment: Assignment, strangers: np.ndarray
) -> dict[str, pa.Array]:
    """The columns topic_1, topic_1_name and so on for `records`. The `strangers` and the excluded get no topic."""
    columns: dict[str, pa.Array] = {}
    for depth, (topics, labels) in enumerate(zip(tree.levels, assignment.labels, strict=True), 1):
        numbers, names = records.spread(labels, NONE), pa.array([*(one.name for one in topics), FITS_NONE, EXCLUDED])
        positions = np.select([strangers, numbers == NONE], [len(topics), len(topics) + 1], numbers)
        columns[f"topic_{depth}"] = pa.array(numbers, mask=strangers | (numbers == NONE))
        columns[f"topic_{depth}_name"] = names.take(pa.array(positions, mask=~records.has_text))
    return columns


def tabulate_topics(tree: TopicTree, records: Records) -> pa.Table:
    """A row for each topic of `tree`, level by level, with its counts among the `records`."""
    rows = [(depth, topic) for depth in range(len(tree.levels)) for topic in tree.list_topics(depth)]
    families = [tree.count_families(records, depth) for depth in range(len(tree.levels))]
    columns = {
        "level": [depth + 1 for depth, _ in rows],
        "topic": [one.number for _, one in rows],
        "parent": pa.array([one.parent for _, one in rows], pa.int64()),
        "name": [one.name for _, one in rows],
        "records": [one.size for _, one in rows],
        "families": [families[depth][one.number] for depth, one in rows],
        "stability": pa.array([one.stability and round(one.stability, 2) for _, one in rows], pa.float64()),
        "keywords": ["; ".join(one.keywords) for _, one in rows],
    }
    if any(one.summary for _, one in rows):
        columns["summary"] = [one.summary for _, one in rows]
    return pa.table(columns)


def as_frame(table: pa.Table) -> pd.DataFrame:
    """`table` as a DataFrame, in which clusters stay whole numbers where some records have none."""
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get, ignore_metadata=True)


def iterate_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    """The rows of `table` as plain values, a batch at a time."""
    for batch in table.to_batches(_BATCH_ROWS):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def write_csv(path: Path, parts: Iterable[pa.Table]) -> None:
    """Writes the `parts` of a table, as they come, to `path`, so that a spreadsheet takes no cell for a formula."""
    # The byte-order mark is how Excel recognises UTF-8.
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        for number, part in enumerate(parts):
            if not number:
                writer.writerow(map(_keep_as_text, part.column_names))
            writer.writerows(map(_keep_as_text, row) for row in iterate_rows(part))


def _keep_as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
