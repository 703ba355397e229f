"""The tables of who holds each topic, where, and since when."""

import numpy as np
import pandas as pd
import pyarrow as pa

from stk_train.report.census import Census
from stk_train.report.language import tr
from stk_train.report.trends import Trends
from stk_train.results import NONE
from stk_train.topics.tree import TopicTree

_LEADERS, _HOLDERS = 10, 200
_COLUMNS = ["level", "topic", "name", "by", "value", "families", "records"]


def tabulate_leaders(tree: TopicTree, census: Census) -> pa.Table:
    """For each topic of each level of `tree`, the ten values with the most families in each breakdown of `census`."""
    parts = [
        census.count(one, census.records.spread(labels, NONE))
        .groupby("topic")
        .head(_LEADERS)
        .assign(level=depth + 1, by=one.name)
        for depth, labels in enumerate(tree.assignment.labels)
        for one in census.breakdowns
    ]
    if not parts:
        return pa.table({name: [] for name in _COLUMNS})
    table = pd.concat(parts).sort_values(["level", "topic"], kind="stable")
    table["name"] = [
        tree.levels[level - 1][topic].name for level, topic in zip(table["level"], table["topic"], strict=True)
    ]
    return pa.Table.from_pandas(table[_COLUMNS], preserve_index=False)


def cross_holders(tree: TopicTree, census: Census) -> pd.DataFrame | None:
    """The families of the largest applicants or institutions in `census`, with a column for each cluster of `tree`.

    The largest comes first. None if the records name none.
    """
    if not census.holders:
        return None
    counts = census.count(census.holders, census.records.spread(tree.cluster_labels, NONE))
    largest = counts.groupby("value")["families"].sum().sort_values(ascending=False, kind="stable").index[:_HOLDERS]
    table = counts[counts["value"].isin(largest)].pivot_table("families", "value", "topic", "sum", fill_value=0)
    numbers = [one.number for one in tree.clusters]
    return (
        table.reindex(index=largest, columns=numbers, fill_value=0).rename_axis(census.holders.name)
        if len(table)
        else None
    )


def tabulate_holders(tree: TopicTree, crossed: pd.DataFrame) -> pa.Table:
    """The `crossed` counts of `cross_holders`, with their sums, under the names of the clusters of `tree`."""
    columns = {str(crossed.index.name): crossed.index.tolist(), "families": crossed.sum(axis=1).tolist()}
    return pa.table(columns | {f"{one.number} {one.name}": crossed[one.number].tolist() for one in tree.clusters})


def tabulate_years(tree: TopicTree, trends: Trends) -> pa.Table:
    """A row for each cluster of `tree`, with its counts by year in `trends`."""
    numbers = [one.number for one in tree.clusters]
    names = {"cluster": numbers, "cluster_name": [one.name for one in tree.clusters]}
    return pa.table(names | dict(zip(trends.years, trends.counts[numbers].T, strict=True)))


def tabulate_movers(tree: TopicTree, trends: Trends) -> pa.Table:
    """The clusters of `tree` whose share of the families in `trends` rises or falls, from the steepest rise down."""
    directions, (before, after), year = trends.directions, trends.shares.T, trends.years[trends.recent]
    numbers = [one for one in np.argsort(before - after).tolist() if directions[one] != "no clear trend"]
    columns = {
        "cluster": numbers,
        "cluster_name": [tree.levels[tree.main][one].name for one in numbers],
        "trend": [tr(directions[one]) for one in numbers],
        tr(t"families before {year}"): trends.halves[numbers, 0],
        tr(t"families since {year}"): trends.halves[numbers, 1],
        tr(t"share before {year}"): before[numbers].round(4),
        tr(t"share since {year}"): after[numbers].round(4),
    }
    return pa.table(columns)
