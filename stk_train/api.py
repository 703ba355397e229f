"""The commands as functions, for notebooks. A setting has the key that it has on the command line."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
lazy from sentence_transformers import SentenceTransformer

from stk_train.commands.assign import assign
from stk_train.commands.edit import edit
from stk_train.commands.recluster import recluster
from stk_train.commands.train import run_recipe
from stk_train.commands.update import update
from stk_train.config.finished import Request, load_request
from stk_train.config.loader import load_recipe
from stk_train.pipeline.in_memory import Data, Settings, as_arguments, naming_edits, naming_input
from stk_train.pipeline.plan import make_plan
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.landscape import tabulate_leaders
from stk_train.report.paper import plot_figures
from stk_train.report.spreadsheet import as_frame
from stk_train.results import Result
lazy from stk_train.encoder.saved import load_saved_model


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run. Everything is read from its folder."""

    _finished: FinishedRun

    def __repr__(self) -> str:
        return f"<Run {self.folder}: {self.result.corpus.records:,} records in {self.result.k} clusters>"

    @property
    def folder(self) -> Path:
        """The run folder."""
        return self._finished.store.folder.root

    @property
    def result(self) -> Result:
        """The scores and verdicts, as in result.json."""
        return self._finished.result

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each input record, in order, as in clusters.csv."""
        return as_frame(self._finished.tabulate_records())

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """A row for each cluster, as on the workbook's summary sheet."""
        return as_frame(self._finished.tabulate_clusters())

    @cached_property
    def topics(self) -> pd.DataFrame:
        """A row for each topic at each level of the tree, with its parent, as on the workbook's Topics sheet."""
        return as_frame(self._finished.tabulate_topics())

    @cached_property
    def leaders(self) -> pd.DataFrame:
        """The leading applicants, countries and so on of each topic, as on the workbook's Leaders sheet."""
        return as_frame(tabulate_leaders(self._finished.tree, self._finished.census))

    @property
    def changes(self) -> list[str]:
        """What edits and updates have done to the topics, a sentence each."""
        return self._finished.store.read_changes()

    @cached_property
    def embeddings(self) -> np.ndarray:
        """A vector for each input record; zeros for an empty one."""
        records = self._finished.records
        return records.spread(self._finished.store.read_vectors(records), 0)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """By name: map and elbow; trends and applicants where those are known; loss and criterion after training."""
        return plot_figures(self._finished)

    @cached_property
    def model(self) -> SentenceTransformer | None:
        """The chosen model, on the CPU. A run that was made from vectors has none."""
        return load_saved_model(self.folder / "best") if self.result.model else None

    def assign(self, data: Data, settings: Settings | None = None) -> pd.DataFrame:
        """Puts new records in the run's topics, as `stk assign` does.

        Args:
            data: A path, a list of texts or of dicts, a DataFrame or a Dataset.
            settings: Keys of `stk assign`, such as {"data.text": ["name", "claims"]}.

        Returns:
            A row for each record, with its topics, its place on the map, and whether it fits any cluster.
        """
        with naming_input(data, settings) as values:
            return as_frame(assign(load_request("assign", values | {"run.dir": str(self.folder)})))

    def recluster(self, k: int, out: str | Path | None = None) -> Run:
        """Cuts the tree again, with no training or embedding, as `stk recluster` does.

        Args:
            k: The number of clusters.
            out: The new run folder. By default it lies beside this one.

        Returns:
            The new run. This one is left as it is.
        """
        return open_run(recluster(self._request("recluster", {"cluster.k": k}, out)))

    def categorise(self, categories: str | Path | Iterable[Mapping[str, Any]], out: str | Path | None = None) -> Run:
        """Sorts the records into your own categories, as `stk recluster cluster.categories=FILE` does.

        Args:
            categories: The path of a table, or a DataFrame or list of dicts, with name, description and parent.
            out: The new run folder. By default it lies beside this one.

        Returns:
            The new run. This one is left as it is.
        """
        with naming_input(categories, None) as values:
            return open_run(recluster(self._request("recluster", {"cluster.categories": values["data.path"]}, out)))

    def edit(self, edits: str | Path | Sequence[Mapping[str, Any]], out: str | Path | None = None) -> Run:
        """Merges, renames, splits, moves and excludes, as `stk edit` does.

        Args:
            edits: The path of an edits file, or its list, such as [{"merge": {"topics": [1, 3], "name": "Storage"}}].
            out: The new run folder. By default it lies beside this one.

        Returns:
            The new run. This one is left as it is.
        """
        with naming_edits(edits) as path:
            return open_run(edit(self._request("edit", {"edits": path}, out)))

    def update(self, data: Data, settings: Settings | None = None, out: str | Path | None = None) -> Run:
        """Adds new records under the same topics, and under new ones where they fit none, as `stk update` does.

        Args:
            data: A path, a list of texts or of dicts, a DataFrame or a Dataset.
            settings: Keys of `stk update`, such as {"data.text": ["name", "claims"]}.
            out: The new run folder. By default it lies beside this one.

        Returns:
            The new run, whose `changes` say what grew and what is new. This one is left as it is.
        """
        with naming_input(data, settings) as values:
            return open_run(update(self._request("update", values, out)))

    def _request(self, command: str, settings: Settings, out: str | Path | None) -> Request:
        return load_request(command, as_arguments({"out": out or "", **settings, "run.dir": self.folder}))


def open_run(folder: str | Path) -> Run:
    """The finished run in `folder`, which any release may have written."""
    return Run(read_finished_run(Path(folder).expanduser().absolute()))


def train(data: Data, settings: Settings | None = None, recipe: str | Path = "domain") -> Run:
    """Tunes an encoder, finds the topics and writes a run folder, as `stk train` does.

    Args:
        data: A path, a list of texts or of dicts, a DataFrame or a Dataset.
        settings: Keys of `stk --help` with their values, such as {"cluster.k": 5, "run.dir": "runs/tuned"}.
        recipe: The name of a shipped recipe, or the path of a YAML file.

    Returns:
        The finished run. The same call resumes an interrupted run, and does not repeat a finished one.

    Raises:
        UserError: For a mistake that you can fix.
    """
    return _run(data, settings, recipe)


def evaluate(data: Data, settings: Settings | None = None, recipe: str | Path | None = "domain") -> Run:
    """As `train`, with no training. In `settings`, "data.embeddings" may be an array with a row for each record."""
    return _run(data, {**(settings or {}), "train.max_steps": 0}, recipe)


def _run(data: Data, settings: Settings | None, recipe: str | Path | None) -> Run:
    with naming_input(data, settings) as values:
        plan = make_plan(load_recipe(str(recipe) if recipe else None, values))
        run_recipe(plan.recipe, plan)
    return open_run(plan.folder.root)
