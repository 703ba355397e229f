"""A finished run, as the page, the figures and the tables see it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from stk_train.config.schema import ReportConfig
from stk_train.corpus.breakdowns import find_breakdowns
from stk_train.corpus.language import find_main_language
from stk_train.records import Records
from stk_train.report.census import Census
from stk_train.report.colours import choose_colours
from stk_train.report.landscape import cross_holders
from stk_train.report.language import tr
from stk_train.report.spreadsheet import tabulate_records, tabulate_topics
from stk_train.report.trends import Trends, count_trends
from stk_train.results import NONE, Result
from stk_train.run.folder import RunFolder
from stk_train.run.store import Store
from stk_train.topics.naming import Topic
from stk_train.topics.tree import TopicTree

_HEADLINE_CHARACTERS, _PROBES = 120, 100


@dataclass(frozen=True)
class FinishedRun:
    store: Store
    result: Result
    records: Records
    tree: TopicTree
    points: np.ndarray
    """Each distinct text's place on the map."""

    @cached_property
    def clusters(self) -> np.ndarray:
        """Each record's cluster. NONE if it has no text, or is excluded."""
        return self.records.spread(self.tree.cluster_labels, NONE)

    @cached_property
    def rows(self) -> np.ndarray:
        """The records that are in a cluster."""
        return np.flatnonzero(self.clusters != NONE)

    @cached_property
    def _settings(self) -> ReportConfig:
        return self.store.folder.read_recipe().report

    @cached_property
    def language(self) -> str:
        """That of the report's own words: "en" or "zh"."""
        if (chosen := self._settings.language) != "auto":
            return chosen
        texts = self.records.list_texts(self.records.families[:: 1 + len(self.records.families) // _PROBES])
        return "zh" if any(texts) and find_main_language(texts)[0] == "chinese" else "en"

    @cached_property
    def colours(self) -> list[str]:
        """A colour for each cluster, by its number."""
        return choose_colours(self.points, self.tree.cluster_labels, len(self.tree.levels[self.tree.main]))

    @cached_property
    def census(self) -> Census:
        """Each record's family, year, applicants and so on."""
        return Census(self.records, find_breakdowns(self.records.source, self._settings.by))

    @cached_property
    def trends(self) -> Trends | None:
        """Each cluster's families by their earliest year, or None unless they have at least two different years."""
        once = self.rows[np.unique(self.census.families[self.rows], return_index=True)[1]]
        return count_trends(self.census.family_years[once], self.clusters[once], len(self.tree.levels[self.tree.main]))

    @cached_property
    def record_trends(self) -> Trends | None:
        """The same for the records, each in its own year."""
        rows = self.rows
        return count_trends(self.census.years[rows], self.clusters[rows], len(self.tree.levels[self.tree.main]))

    @cached_property
    def holders(self) -> pd.DataFrame | None:
        """The largest applicants' families in each cluster, or None if the records name no applicants."""
        return cross_holders(self.tree, self.census)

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
        """A row for each input record: its topics, its place on the map, its own columns, and what is counted."""
        return tabulate_records(self.records, self.tree, self.tree.assignment, self.points, last=self.census.tabulate())

    def tabulate_topics(self) -> pa.Table:
        """A row for each topic of each level."""
        return tabulate_topics(self.tree, self.records)

    def tabulate_clusters(self) -> pa.Table:
        """A row for each cluster, with its name, size, stability, any trend, keywords and most typical record."""
        clusters, directions = self.tree.clusters, self.trends.directions if self.trends else None
        families = self.tree.count_families(self.records, self.tree.main)
        columns = {
            "cluster": [one.number for one in clusters],
            "cluster_name": [one.name for one in clusters],
            "records": [one.size for one in clusters],
            "share": [round(one.size / len(self.rows), 4) for one in clusters],
            "stability": [one.stability and round(one.stability, 2) for one in clusters],
            **({"trend": [tr(directions[one.number]) for one in clusters]} if directions else {}),
            "keywords": ["; ".join(one.keywords) for one in clusters],
            "most_typical": [self.list_typical(one)[0] for one in clusters],
            "families": [families[one.number] for one in clusters],
        }
        return pa.table(columns)


def read_finished_run(root: Path) -> FinishedRun:
    """The finished run in the folder `root`."""
    store = Store(RunFolder(root))
    return FinishedRun(store, store.folder.read_result(), store.read_records(), store.read_tree(), store.read_points())


def shorten(text: str, limit: int) -> str:
    """`text`, cut to `limit` characters with an ellipsis as the last, if it is longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"
