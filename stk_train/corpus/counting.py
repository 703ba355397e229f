"""Every record is accounted for: as distinct, duplicate or empty, and under its file."""

import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np

from stk_train.corpus.extract import count_unreadable_dates
from stk_train.corpus.fields import Columns, Fields, list_text_columns
from stk_train.corpus.records import Cells, Skipped
from stk_train.results import NONE, CorpusCounts, FileCounts

_WIDE_SIGNS = {"，": ",", "；": ";", "：": ":", "（": "(", "）": ")"}


def duplicate_key(text: str) -> str:
    """The form of `text` that two texts share if they differ only in letter case and character width."""
    # The result is the same, but most Chinese texts then pass the quick check, and are not normalised sign by sign.
    for wide, narrow in () if text.isascii() else _WIDE_SIGNS.items():
        text = text.replace(wide, narrow)
    return unicodedata.normalize("NFKC", text).casefold()


def number_distinct(keys: Sequence[str | bytes]) -> tuple[np.ndarray, list[int]]:
    """The position of each of `keys` among the distinct ones (NONE if it is empty), and where each first appears."""
    first_rows: dict[str | bytes, int] = {}
    for row, key in enumerate(keys):
        if key:
            first_rows.setdefault(key, row)
    positions = {key: position for position, key in enumerate(first_rows)}
    return np.array([positions.get(key, NONE) for key in keys], dtype=int), list(first_rows.values())


def count_records(name: str, distinct_of: np.ndarray) -> CorpusCounts:
    """The counts of distinct, duplicate and empty records in the input called `name`.

    `distinct_of` has each record's position among the distinct texts, or NONE.
    """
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
    tables: Sequence[Columns], fields: Sequence[Fields], distinct_of: np.ndarray, prepared: Cells
) -> tuple[FileCounts, ...]:
    """The counts of each of the `tables`, whose `fields` gave the `prepared` records.

    `distinct_of` is each record's position among the distinct texts. A duplicate counts in the file that repeats it.
    """
    empty = distinct_of == NONE
    duplicate = ~empty
    duplicate[np.unique(distinct_of, return_index=True)[1]] = False
    has = {field: np.array(list(map(bool, prepared[field])), dtype=bool) for field in ("title", "abstract", "year")}
    files, end = [], 0
    for columns, found in zip(tables, fields, strict=True):
        table = columns.table
        rows = slice(end, end := end + len(table.records))
        dates = Skipped({"dates with no four-digit year": count_unreadable_dates(table, found, prepared["year"][rows])})
        files.append(
            FileCounts(
                file=table.name,
                format=table.format,
                encoding=table.encoding,
                encoding_sample=table.encoding_sample,
                columns=tuple(list_text_columns(found)),
                fields={field: tuple(chain(*parts)) for field, parts in found.items() if parts},
                guessed=tuple(columns.list_guessed(found)),
                records=len(table.records),
                empty=int(empty[rows].sum()),
                duplicates=int(duplicate[rows].sum()),
                titles_only=int((~empty[rows] & ~has["abstract"][rows]).sum()),
                with_title=int(has["title"][rows].sum()),
                with_abstract=int(has["abstract"][rows].sum()),
                with_year=int(has["year"][rows].sum()),
                skipped=dict(table.skipped + dates),
            )
        )
    return tuple(files)
