"""report.html: one file that opens offline. Its template, style and script are in templates/."""

from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from stk_train.atomic import write_text
from stk_train.report import summary
from stk_train.report.accounting import describe_corpus
from stk_train.report.figures import COLOURS, find_middle
from stk_train.report.finished_run import FinishedRun, shorten
from stk_train.report.landscape import tabulate_movers
from stk_train.report.spreadsheet import iterate_rows
from stk_train.report.trends import count_incomplete, describe_dates
from stk_train.report.verdicts import explain_verdicts, give_answer, grade_stability
from stk_train.results import NONE

# Bytes of titles and of abstracts. Beyond them, a page is too large to send and slow to open.
_TITLE_BUDGET, _ABSTRACT_BUDGET = 15_000_000, 25_000_000
_MAX_CHARACTERS, _MIN_CHARACTERS = 5000, 20
_LEADERS, _VALUE_CHARACTERS = 3, 60


def write_page(finished: FinishedRun) -> None:
    """Writes report.html in the folder of the `finished` run. It embeds the curves in figures/, which must exist."""
    environment = Environment(
        loader=PackageLoader("stk_train.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["number"] = "{:,}".format
    result, folder, model = finished.result, finished.store.folder, Path(finished.result.model or "")
    curves = ["elbow", *(["loss", "criterion"] if result.tuning != "not_trained" else [])]
    abstracts, cut_at = _fit(finished.records.list_field("readable_abstract", finished.rows), _ABSTRACT_BUDGET)
    page = environment.get_template("page.html").render(
        finished=finished,
        result=result,
        # A page that is handed on should not tell how its author's disk is laid out.
        model=model.name if model.is_absolute() else result.model,
        summary=summary,
        corpus=describe_corpus(result.corpus),
        answer=give_answer(result),
        verdicts=explain_verdicts(result),
        grade_stability=grade_stability,
        colours=COLOURS,
        leaders=_list_leaders(finished),
        dates=finished.trends and describe_dates(result.corpus, finished.trends),
        incomplete=count_incomplete(result.corpus),
        movers=list(iterate_rows(tabulate_movers(finished.tree, finished.trends))) if finished.trends else [],
        families=finished.tree.count_families(finished.records, finished.tree.main),
        changes=finished.store.read_changes(),
        curves={name: b64encode((folder / f"figures/{name}.svg").read_bytes()).decode() for name in curves},
        cut_at=cut_at,
        data=_gather_documents(finished) | {"abstracts": abstracts, "views": _gather_views(finished)},
        plotly=get_plotlyjs(),
    )
    write_text(folder / "report.html", page)


def _list_leaders(finished: FinishedRun) -> dict[int, dict[str, list[tuple[str, int]]]]:
    """For each cluster and breakdown, the values with the most families, and those counts."""
    leaders: dict[int, dict[str, list[tuple[str, int]]]] = {one.number: {} for one in finished.tree.clusters}
    for breakdown in finished.census.breakdowns:
        counts = finished.census.count(breakdown, finished.clusters).groupby("topic").head(_LEADERS)
        for topic, value, families, _ in counts.itertuples(index=False):
            leaders[topic].setdefault(breakdown.name, []).append((shorten(value, _VALUE_CHARACTERS), families))
    return leaders


def _gather_documents(finished: FinishedRun) -> dict[str, Any]:
    records, rows = finished.records, finished.rows
    texts = records.distinct_of[rows]
    return {
        "colours": COLOURS,
        "names": [one.name if one.size else "" for one in finished.tree.levels[finished.tree.main]],
        "rows": (rows + 1).tolist(),
        "clusters": finished.tree.cluster_labels[texts].tolist(),
        "firmness": (100 * finished.tree.assignment.firmness[texts]).round().astype(int).tolist(),
        "titles": _fit(records.list_field("readable_title", rows), _TITLE_BUDGET)[0],
        "keywords": _fit(records.list_field("keywords", rows), _TITLE_BUDGET // 3)[0],
        "years": records.list_field("year", rows),
        "ids": _fit(records.list_field("id", rows), _TITLE_BUDGET // 3)[0],
    }


def _gather_views(finished: FinishedRun) -> list[dict[str, Any]]:
    result, records, rows = finished.result, finished.records, finished.rows
    texts = records.distinct_of[rows]
    views = [_describe_view("All documents", None, finished.points[texts], finished.tree.cluster_labels[texts])]
    if trained := result.selected_step or result.best_trained_step:
        for title, step in (("Before tuning", 0), ("After tuning", trained)):
            sample, points = finished.store.read_step_map(step)
            is_shown = finished.tree.cluster_labels[sample] != NONE
            if not len(sample := sample[is_shown]):
                continue
            points = points[is_shown]
            documents = rows.searchsorted(records.first_rows[sample]).tolist()
            views.append(_describe_view(title, documents, points, finished.tree.cluster_labels[sample]))
    return views


def _describe_view(title: str, documents: list[int] | None, points: np.ndarray, clusters: np.ndarray) -> dict[str, Any]:
    """Whole numbers are the shortest in JSON. `documents` is None for all of them."""
    centred = points - points.min(axis=0)
    grid = (centred * (99_999 / max(float(centred.max()), 1e-30))).round().astype(int)
    labels = [[int(one), *find_middle(grid[clusters == one]).tolist()] for one in np.unique(clusters)]
    return {
        "title": title,
        "documents": documents,
        "x": grid[:, 0].tolist(),
        "y": grid[:, 1].tolist(),
        "labels": labels,
    }


def _fit(cells: list[str], budget: int) -> tuple[list[str], int | None]:
    """The cells, with the longest cut until all fit; and the length they were cut at, if any was."""
    lengths = np.array([len(cell) for cell in cells])
    room, limit = budget * lengths.sum() / max(1, _count_bytes(cells)), _MAX_CHARACTERS
    while limit > _MIN_CHARACTERS and lengths.clip(max=limit).sum() > room:
        limit = limit * 9 // 10
    return [shorten(cell, limit) for cell in cells], limit if lengths.max() > limit else None


def _count_bytes(cells: Iterable[str]) -> int:
    return sum(len(cell.encode()) for cell in cells)
