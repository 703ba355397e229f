"""The commands as functions, for notebooks. A setting has the key that it has on the command line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from matplotlib.figure import Figure

from stk_train.commands.assign import assign
from stk_train.commands.recluster import recluster
from stk_train.commands.train import run_recipe
from stk_train.config.finished import load_request
from stk_train.config.loader import load_recipe
from stk_train.pipeline.in_memory import Data, naming_data
from stk_train.pipeline.plan import make_plan
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.paper import plot_figures
from stk_train.results import Result

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Settings = Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run. Everything is read from its folder."""

    _finished: FinishedRun

    def __repr__(self) -> str:
        return f"<Run {self.folder}: {self.result.corpus.records:,} records in {self.result.k} clusters>"

    @property
    def folder(self) -> Path:
        return self._finished.store.folder.root

    @property
    def result(self) -> Result:
        """The scores and verdicts, as in result.json."""
        return self._finished.result

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each input record, in order, as in clusters.csv."""
        return _as_frame(self._finished.tabulate_records())

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """A row for each cluster, as on the workbook's summary sheet."""
        return _as_frame(self._finished.tabulate_clusters())

    @cached_property
    def embeddings(self) -> np.ndarray:
        """A vector for each input record; zeros for an empty one."""
        records = self._finished.records
        return records.spread(self._finished.store.read_vectors(records), 0)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """By name: map and elbow; trends where there are years; loss and criterion after training."""
        return plot_figures(self._finished)

    @cached_property
    def model(self) -> "SentenceTransformer | None":
        """The chosen model, on the CPU. A run that was made from vectors has none."""
        from stk_train.pipeline.saved_model import load_saved_model

        return load_saved_model(self.folder) if self.result.model else None

    def assign(self, data: Data, settings: Settings | None = None) -> pd.DataFrame:
        """`stk assign`: a row for each new record, with its cluster and its place on the map."""
        with _preparing(data, settings) as values:
            return _as_frame(assign(load_request("assign", values | {"run.dir": str(self.folder)})))

    def recluster(self, k: int, out: str | Path | None = None) -> "Run":
        """`stk recluster`: the same map with k clusters, in a new folder."""
        values = _as_arguments({"run.dir": self.folder, "cluster.k": k, "out": out or ""})
        return open_run(recluster(load_request("recluster", values)))


def open_run(folder: str | Path) -> Run:
    return Run(read_finished_run(Path(folder).expanduser().absolute()))


def train(data: Data, settings: Settings | None = None, recipe: str | Path = "domain") -> Run:
    """`stk train`. `data` is a path, a list of texts or of dicts, a DataFrame or a Dataset."""
    return _run(data, settings, recipe)


def evaluate(data: Data, settings: Settings | None = None, recipe: str | Path | None = "domain") -> Run:
    """`stk evaluate`: the same with no training."""
    return _run(data, {**(settings or {}), "train.max_steps": 0}, recipe)


def _run(data: Data, settings: Settings | None, recipe: str | Path | None) -> Run:
    with _preparing(data, settings) as values:
        plan = make_plan(load_recipe(str(recipe) if recipe else None, values))
        run_recipe(plan.recipe, plan)
    return open_run(plan.folder.root)


@contextmanager
def _preparing(data: Data, settings: Settings | None) -> Iterator[dict[str, str]]:
    from accelerate.state import AcceleratorState, is_initialized

    is_borrowed = is_initialized()
    try:
        with naming_data(data) as named:
            yield named | _as_arguments(settings or {})
    finally:
        # accelerate keeps one state for the process, and refuses a second run with another precision.
        if not is_borrowed:
            AcceleratorState._reset_state(reset_partial_state=True)


def _as_arguments(settings: Settings) -> dict[str, str]:
    return {
        key: "null" if value is None else ",".join(value) if isinstance(value, list | tuple) else str(value)
        for key, value in settings.items()
    }


def _as_frame(table: pa.Table) -> pd.DataFrame:
    """Clusters stay whole numbers where some records have none."""
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get, ignore_metadata=True)
