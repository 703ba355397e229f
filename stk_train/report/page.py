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
from stk_train.report.verdicts import explain_verdicts, give_answer, grade_stability

# Bytes of titles and of abstracts. Beyond them, a page is too large to send and slow to open.
_TITLE_BUDGET, _ABSTRACT_BUDGET = 15_000_000, 25_000_000
_MAX_CHARACTERS, _MIN_CHARACTERS = 5000, 20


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
        curves={name: b64encode((folder / f"figures/{name}.svg").read_bytes()).decode() for name in curves},
        cut_at=cut_at,
        data=_gather_documents(finished) | {"abstracts": abstracts, "views": _gather_views(finished)},
        plotly=get_plotlyjs(),
    )
    write_text(folder / "report.html", page)


def _gather_documents(finished: FinishedRun) -> dict[str, Any]:
    records, rows = finished.records, finished.rows
    texts = records.distinct_of[rows]
    return {
        "colours": COLOURS,
        "names": [one.name for one in finished.tree.clusters],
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
