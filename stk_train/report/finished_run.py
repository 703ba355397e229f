"""A finished run, as the page, the figures and the tables see it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from stk_train.records import Records
from stk_train.report.spreadsheet import tabulate_records
from stk_train.report.trends import Trends, count_trends
from stk_train.results import Result
from stk_train.run.folder import RunFolder
from stk_train.run.store import Store
from stk_train.topics.naming import Topic
from stk_train.topics.tree import TopicTree

_HEADLINE_CHARACTERS = 120


@dataclass(frozen=True)
class FinishedRun:
    store: Store
    result: Result
    records: Records
    tree: TopicTree
    points: np.ndarray
    """Each distinct text's place on the map."""

    @cached_property
    def rows(self) -> np.ndarray:
        """The records that have text."""
        return np.flatnonzero(self.records.has_text)

    @cached_property
    def trends(self) -> Trends | None:
        """Each cluster's records by year, or None unless they have at least two different years."""
        clusters = self.tree.cluster_labels[self.records.distinct_of[self.rows]]
        return count_trends(self.records.list_field("year", self.rows), clusters, len(self.tree.clusters))

    def list_typical(self, topic: Topic) -> list[str]:
        """A short headline for each typical record of `topic`: its title, or else its abstract or its row number."""
        titles, abstracts = (
            self.records.list_field(f"readable_{name}", topic.typical) for name in ("title", "abstract")
        )
        return [
            shorten(title or abstract, _HEADLINE_CHARACTERS) or f"Row {row + 1}"
            for row, title, abstract in zip(topic.typical, titles, abstracts, strict=True)
        ]

    def tabulate_records(self) -> pa.Table:
        """A row for each input record, with its topics, its place on the map and the input's own columns."""
        return tabulate_records(self.records, self.tree, self.tree.assignment, self.points)

    def tabulate_clusters(self) -> pa.Table:
        """A row for each cluster, with its name, size, stability, any trend, keywords and most typical record."""
        clusters = self.tree.clusters
        columns = {
            "cluster": [one.number for one in clusters],
            "cluster_name": [one.name for one in clusters],
            "records": [one.size for one in clusters],
            "share": [round(one.size / len(self.rows), 4) for one in clusters],
            "stability": [round(one.stability, 2) for one in clusters],
            **({"trend": self.trends.directions} if self.trends else {}),
            "keywords": ["; ".join(one.keywords) for one in clusters],
            "most_typical": [self.list_typical(one)[0] for one in clusters],
        }
        return pa.table(columns)


def read_finished_run(root: Path) -> FinishedRun:
    """The finished run in the folder `root`."""
    store = Store(RunFolder(root))
    return FinishedRun(store, store.folder.read_result(), store.read_records(), store.read_tree(), store.read_points())


def shorten(text: str, limit: int) -> str:
    """`text`, cut to `limit` characters with an ellipsis as the last, if it is longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"
