"""`stk assign`: new documents join the clusters of a finished run, or are marked as fitting none."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree

import numpy as np
import pyarrow as pa

from stk_train.atomic import locking
from stk_train.config.finished import Request
from stk_train.console import is_main_process, say
from stk_train.errors import UserError
from stk_train.pipeline.assigning import assign_blocks, embed_blocks
from stk_train.pipeline.newcomers import Newcomers, read_newcomers
from stk_train.report.finished_run import read_finished_run
from stk_train.report.spreadsheet import write_csv
from stk_train.report.workbook import write_workbook


def assign(request: Request) -> pa.Table:
    """A row for each record of the data that `request` names, in order, with its topics in the request's run."""
    return pa.concat_tables(assign_blocks(*_read(request)))


def write_assignments(request: Request) -> None:
    """Assigns the documents that `request` names, and writes the table to its `out`, on the main process only."""
    out = request.out
    if not out or out.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError("Name the .csv or .xlsx file to write, such as out=assigned.csv.")
    if not is_main_process():
        deque(embed_blocks(*_read(request)), maxlen=0)
        return
    with _reserving(out) as folder:
        parts = assign_blocks(*_read(request), folder)
        if out.suffix.lower() == ".csv":
            write_csv(out, parts)
        else:
            write_workbook(out, pa.concat_tables(parts))
    say(f"Wrote {out}")


def _read(request: Request) -> tuple[Newcomers, np.ndarray]:
    """The new documents, and the vectors of their run."""
    run = read_finished_run(request.run)
    known = run.store.read_vectors(run.records)
    return read_newcomers(request, run, known.shape[1]), known


@contextmanager
def _reserving(out: Path) -> Iterator[Path]:
    """Writing may take hours, in which a second command with the same `out` would replace the unfinished file.

    It yields the folder that holds the lock. After a failure, that stays if any work has been saved in it.
    """
    if out.exists():
        raise UserError(f"out={out} exists, and would be lost. Name a new file, or delete that one.")
    folder, is_mine = out.with_name(f".writing-{out.name}"), False
    try:
        with locking(folder, "out"):
            is_mine = True
            yield folder
    finally:
        if is_mine and (out.exists() or not any(folder.rglob("*.npz"))):
            rmtree(folder, ignore_errors=True)
