"""clusters.csv: one row for each input record, in input order."""

import csv
import re
from pathlib import Path

import numpy as np
from datasets import Dataset

from stk_train.columns import find_free_name
from stk_train.runs import replacing

_OWN_COLUMNS = ["row", "cluster", "x", "y"]
# A plain number and a lone dash cannot be formulas, so they stay as typed.
_FORMULA = re.compile(r"(?![-+]?[\d.]*(?:[eE][-+]?\d+)?\Z)\s*[=+\-@]")


def write_clusters(path: Path, source: Dataset, points: np.ndarray, clusters: np.ndarray) -> None:
    """A negative cluster marks a record with no text."""
    header = list(_OWN_COLUMNS)
    for name in source.column_names:
        header.append(find_free_name(name, header))
    cells = source.to_dict().values()
    # The byte-order mark is how Excel recognises UTF-8.
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(keep_as_text, header))
        for row, (cluster, (x, y)) in enumerate(zip(clusters.tolist(), points.tolist(), strict=True)):
            place = [cluster, f"{x:.7g}", f"{y:.7g}"] if cluster >= 0 else ["", "", ""]
            writer.writerow([row + 1, *place, *(keep_as_text(column[row]) for column in cells)])


def keep_as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
