"""What each cluster is about."""

from collections.abc import Sequence

import numpy as np

from stk_train.results import Result
from stk_train.run.store import ClusterSummary, Records
from stk_train.topics.keywords import find_keywords, name_cluster

_TYPICAL = 5
_LISTED = 10
# Keywords settle long before a large corpus is read to the end.
_SAMPLED_TEXTS, _MIN_SAMPLE, _MAX_SAMPLE = 10_000, 50, 800
_SAMPLED_CHARACTERS = 600


def summarise_clusters(result: Result, records: Records, ranked: Sequence[np.ndarray]) -> tuple[ClusterSummary, ...]:
    """`ranked` has each cluster's distinct texts, the most typical first."""
    limit = int(np.clip(_SAMPLED_TEXTS // len(ranked), _MIN_SAMPLE, _MAX_SAMPLE))
    members = [records.first_rows[texts] for texts in ranked]
    samples = [rows[np.linspace(0, len(rows) - 1, min(limit, len(rows))).astype(int)] for rows in members]
    keywords = find_keywords([_read_documents(records, rows) for rows in samples], list(map(len, members)))
    return tuple(
        ClusterSummary(
            number=number,
            name=name_cluster(keywords[number], number),
            keywords=keywords[number],
            size=result.cluster_sizes[number],
            stability=result.cluster_stability[number],
            typical=_choose_typical(records, rows),
        )
        for number, rows in enumerate(members)
    )


def list_largest(summaries: Sequence[ClusterSummary]) -> str:
    lines = [f"{one.number:>7}  {one.size:>7,}  {one.stability:>9.2f}  {one.name}" for one in summaries[:_LISTED]]
    rest = [f"and {len(summaries) - _LISTED} more"] if len(summaries) > _LISTED else []
    return "\n".join(["", "cluster  records  stability  name", *lines, *rest])


def _read_documents(records: Records, rows: np.ndarray) -> list[tuple[str, str]]:
    fields = zip(*(records.list_field(name, rows) for name in ("title", "keywords", "abstract")), strict=True)
    return [(_cut(";".join(filter(None, (title, keywords)))), _cut(abstract)) for title, keywords, abstract in fields]


def _cut(text: str) -> str:
    """Not within a word."""
    if len(text) <= _SAMPLED_CHARACTERS:
        return text
    start = text[:_SAMPLED_CHARACTERS]
    return start[: max(map(start.rfind, " ，。；"))]


def _choose_typical(records: Records, rows: np.ndarray) -> tuple[int, ...]:
    """The members of a patent family share a title, and one of them is enough."""
    rows, first = rows[: 20 * _TYPICAL], dict[str | int, int]()
    for row, title in zip(rows.tolist(), records.list_field("title", rows), strict=True):
        first.setdefault(title.casefold() or row, row)
    return tuple(first.values())[:_TYPICAL]
