"""Final clusters become the files that a user opens. A run and a reclustering both end here."""

from typing import Any

import numpy as np
import pyarrow as pa

from stk_train.console import say
from stk_train.corpus.prepare import Corpus
from stk_train.report.figures import draw_curve, draw_map
from stk_train.report.finished_run import FinishedRun
from stk_train.report.page import write_page
from stk_train.report.paper import write_figures
from stk_train.report.spreadsheet import write_csv
from stk_train.report.workbook import write_workbook
from stk_train.results import Result
from stk_train.run.folder import RunFolder
from stk_train.run.store import Places, Records, Store
from stk_train.topics.clusterers import Division, Geometry
from stk_train.topics.kmeans import score_agreement
from stk_train.topics.membership import rank_typical
from stk_train.topics.naming import list_largest, summarise_clusters

_CLEANED, _READABLE = ("title", "abstract", "keywords", "year", "id"), ("title", "abstract")


def gather_records(corpus: Corpus, labels: np.ndarray | None = None) -> Records:
    """Vectors that came alone have blank fields."""
    blank, prepared = pa.repeat("", len(corpus.distinct_of)), corpus.prepared.data.table
    fields = {name: prepared[name] if corpus.readable else blank for name in _CLEANED}
    fields |= {f"readable_{name}": corpus.readable[name] if corpus.readable else blank for name in _READABLE}
    return Records(corpus.source.data.table, pa.table(fields), corpus.distinct_of, labels)


def summarise_division(division: Division, records: Records) -> dict[str, Any]:
    """The fields of a Result that follow from its clusters."""
    return {
        "cluster_sizes": tuple(np.bincount(division.clusters, records.weights).astype(int).tolist()),
        "cluster_stability": tuple(division.stability.tolist()),
        "agreement": {} if records.labels is None else score_agreement(records.labels, division.clusters),
    }


def deliver(
    folder: RunFolder, result: Result, records: Records, vectors: np.ndarray, geometry: Geometry, division: Division
) -> None:
    store, places = Store(folder), Places(division.points, division.clusters, division.firmness)
    summaries = summarise_clusters(result, records, rank_typical(vectors, division.clusters))
    store.write_records(records, vectors)
    store.write_arrays("geometry", geometry.to_arrays())
    store.write_clusters(places, summaries)
    # These two hold no names, since wandb gets them.
    draw_map(folder / "map.png", places.points, places.clusters, result.final)
    draw_curve(folder / "elbow.png", result.curve, result.k)
    finished = FinishedRun(store, result, records, places, summaries)
    table = finished.tabulate_records()
    write_csv(folder / "clusters.csv", table)
    write_workbook(folder / "clusters.xlsx", table, finished)
    write_report(finished)
    say(list_largest(summaries))


def write_report(finished: FinishedRun) -> None:
    write_figures(finished)
    write_page(finished)
