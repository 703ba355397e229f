"""Every record is accounted for: as distinct, duplicate or empty, and under its file."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from stk_train.corpus.records import Table
from stk_train.results import NONE, CorpusCounts, FileCounts


def duplicate_key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def number_distinct(keys: Sequence[str | bytes]) -> tuple[np.ndarray, list[int]]:
    """Each key's position among the distinct ones (NONE for an empty key), and where each first appears."""
    first_rows: dict[str | bytes, int] = {}
    for row, key in enumerate(keys):
        if key:
            first_rows.setdefault(key, row)
    positions = {key: position for position, key in enumerate(first_rows)}
    return np.array([positions.get(key, NONE) for key in keys], dtype=int), list(first_rows.values())


def count_records(name: str, distinct_of: np.ndarray) -> CorpusCounts:
    empty, distinct = int((distinct_of == NONE).sum()), int(distinct_of.max()) + 1
    return CorpusCounts(
        file=name,
        encoding=None,
        columns=(),
        records=len(distinct_of),
        empty=empty,
        duplicates=len(distinct_of) - empty - distinct,
        distinct=distinct,
        equations=0,
    )


def count_files(
    tables: Sequence[Table], columns: Sequence[Sequence[str]], distinct_of: np.ndarray, abstracts: Sequence[str]
) -> tuple[FileCounts, ...]:
    """A duplicate counts in the file that repeats it."""
    empty = distinct_of == NONE
    duplicate = ~empty
    duplicate[np.unique(distinct_of, return_index=True)[1]] = False
    title_only = ~empty & np.array([not abstract for abstract in abstracts])
    files, end = [], 0
    for table, used in zip(tables, columns, strict=True):
        rows = slice(end, end := end + len(table.records))
        files.append(
            FileCounts(
                file=table.name,
                format=table.format,
                encoding=table.encoding,
                columns=tuple(used),
                records=len(table.records),
                empty=int(empty[rows].sum()),
                duplicates=int(duplicate[rows].sum()),
                titles_only=int(title_only[rows].sum()),
            )
        )
    return tuple(files)
