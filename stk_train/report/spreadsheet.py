"""The table with one row for each input record, in input order, and its CSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stk_train.atomic import replacing
from stk_train.columns import find_free_name
from stk_train.results import NONE
from stk_train.run.store import ClusterSummary, Places, Records

FITS_NONE = "(fits no cluster)"
# A plain number and a lone dash cannot be formulas, so they stay as typed.
_FORMULA = re.compile(r"(?![-+]?[\d.]*(?:[eE][-+]?\d+)?\Z)\s*[=+\-@]")
_BATCH_ROWS = 1000


def tabulate_records(
    records: Records, places: Places, summaries: Sequence[ClusterSummary], fits: np.ndarray | None = None
) -> pa.Table:
    """`fits` tells, for each distinct text, whether it is near enough to any cluster to be put in it."""
    nearest, empty = records.spread(places.clusters, NONE), ~records.has_text
    unplaced = empty if fits is None else ~records.spread(fits, False)
    names = pa.array([*(one.name for one in summaries), FITS_NONE])
    # Seven digits are all that a float32 has. Through text, they get no tail of rounding errors.
    x, y = np.char.mod("%.7g", records.spread(places.points, 0)).astype(float).T
    columns = {
        "row": pa.array(np.arange(1, len(empty) + 1)),
        "cluster": pa.array(nearest, mask=unplaced),
        "cluster_name": names.take(pa.array(np.where(unplaced, len(summaries), nearest), mask=empty)),
        "firmness": pa.array(records.spread(places.firmness, 0).round(2), mask=unplaced),
        "x": pa.array(x, mask=empty),
        "y": pa.array(y, mask=empty),
    }
    if fits is not None:
        columns |= {"fits": pa.array(~unplaced, mask=empty), "nearest_cluster": pa.array(nearest, mask=empty)}
    for name, column in zip(records.source.column_names, records.source.columns, strict=True):
        columns[find_free_name(name, columns)] = column
    return pa.table(columns)


def iterate_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(_BATCH_ROWS):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def write_csv(path: Path, table: pa.Table) -> None:
    # The byte-order mark is how Excel recognises UTF-8.
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_keep_as_text, table.column_names))
        writer.writerows(map(_keep_as_text, row) for row in iterate_rows(table))


def _keep_as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
