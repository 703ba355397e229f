"""What the page's scripts read: the topics, a column for each fact about the documents, and the maps."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from stk_train.corpus.breakdowns import Breakdown
from stk_train.corpus.names import TEXT_FIELDS, WORDS, fold_name
from stk_train.report.finished_run import FinishedRun, shorten
from stk_train.report.language import get_catalogue, tr
from stk_train.report.verdicts import grade_stability
from stk_train.results import NONE
from stk_train.topics.naming import Topic

# Bytes of titles, of abstracts, and of each further column. Beyond them, a page is too large to send and slow to open.
_TITLE_BUDGET, _ABSTRACT_BUDGET, _FURTHER_BUDGET = 15_000_000, 25_000_000, 6_000_000
_MAX_CHARACTERS, _MIN_CHARACTERS = 5000, 20


def gather_data(finished: FinishedRun) -> dict[str, Any]:
    """The data of the page of the `finished` run, ready for JSON. Excluded records are not in it."""
    tree, records, rows, census = finished.tree, finished.records, finished.rows, finished.census
    texts = records.distinct_of[rows]
    abstracts, cut_at = fit_cells(records.list_field("readable_abstract", rows), _ABSTRACT_BUDGET)
    names = repr([one.name for level in tree.levels for one in level]).encode()
    return {
        "run": hashlib.sha256(tree.assignment.labels.tobytes() + names).hexdigest()[:16],
        "words": get_catalogue(),
        "main": tree.main,
        "levels": [list(map(_describe_topic, level)) for level in tree.levels],
        "colours": finished.colours,
        "rows": (rows + 1).tolist(),
        "leaves": tree.assignment.labels[-1, texts].tolist(),
        "families": census.families[rows].tolist(),
        "firmness": (100 * tree.assignment.firmness[texts]).round().astype(int).tolist(),
        "titles": fit_cells(records.list_field("readable_title", rows), _TITLE_BUDGET)[0],
        "abstracts": abstracts,
        "cutAt": cut_at,
        "keywords": fit_cells(records.list_field("keywords", rows), _FURTHER_BUDGET)[0],
        "ids": fit_cells(records.list_field("id", rows), _FURTHER_BUDGET)[0],
        "further": fit_cells(_join_further_text(finished), _FURTHER_BUDGET)[0],
        "years": census.years[rows].clip(min=0).tolist(),
        "breakdowns": [_number_values(one, rows) for one in census.breakdowns],
        "maps": _gather_maps(finished),
    }


def fit_cells(cells: list[str], budget: int) -> tuple[list[str], int | None]:
    """The `cells`, with the longest cut until all fit in `budget` bytes; and that length, if any was cut."""
    lengths = np.array([len(cell) for cell in cells])
    room, limit = budget * lengths.sum() / max(1, sum(len(cell.encode()) for cell in cells)), _MAX_CHARACTERS
    while limit > _MIN_CHARACTERS and lengths.clip(max=limit).sum() > room:
        limit = limit * 9 // 10
    return [shorten(cell, limit) for cell in cells], limit if lengths.max() > limit else None


def _describe_topic(topic: Topic) -> dict[str, Any]:
    tone, grade = grade_stability(topic.stability)
    shown = topic.model_dump(include={"name", "parent", "keywords", "summary"}) | {"tone": tone, "grade": grade}
    return shown if topic.size else {"name": "", "parent": None}


def _join_further_text(finished: FinishedRun) -> list[str]:
    """Other ids, and the text in other languages. A column such as an analyst's notes stays out of the page."""
    source, files = finished.records.source, finished.result.corpus.files
    used = {column for file in files for column in file.columns}
    names = [
        name
        for field in ("id", *TEXT_FIELDS)
        for name in source.column_names
        if fold_name(name) in WORDS[field] and name not in used
    ]
    ids = finished.records.list_field("id", finished.rows)
    columns = (source[name].take(finished.rows).to_pylist() for name in names)
    return [
        "\n".join(cell for cell in cells if cell not in ("", own)) for own, *cells in zip(ids, *columns, strict=True)
    ]


def _number_values(breakdown: Breakdown, rows: np.ndarray) -> dict[str, Any]:
    numbers: dict[str, int] = {}
    own = [[numbers.setdefault(one, len(numbers)) for one in breakdown.values[row]] for row in rows.tolist()]
    return {"key": breakdown.name, "title": tr(breakdown.name), "values": list(numbers), "documents": own}


def _gather_maps(finished: FinishedRun) -> list[dict[str, Any]]:
    result, records, rows = finished.result, finished.records, finished.rows
    maps = [_describe_map(tr("All documents"), None, finished.points[records.distinct_of[rows]])]
    if trained := result.selected_step or result.best_trained_step:
        for title, step in ((tr("Before tuning"), 0), (tr("After tuning"), trained)):
            sample, points = finished.store.read_step_map(step)
            if (is_shown := finished.tree.cluster_labels[sample] != NONE).any():
                documents = rows.searchsorted(records.first_rows[sample[is_shown]]).tolist()
                maps.append(_describe_map(title, documents, points[is_shown]))
    return maps


def _describe_map(title: str, documents: Sequence[int] | None, points: np.ndarray) -> dict[str, Any]:
    """Whole numbers are the shortest in JSON. `documents` is None for all of them."""
    centred = points - points.min(axis=0)
    grid = (centred * (99_999 / max(float(centred.max()), 1e-30))).round().astype(int)
    return {"title": title, "documents": documents, "x": grid[:, 0].tolist(), "y": grid[:, 1].tolist()}
