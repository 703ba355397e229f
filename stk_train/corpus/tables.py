"""Rows of cells become records: the header is found, and every cell gets its column."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from stk_train.corpus.fields import fold_name
from stk_train.errors import UserError

Record = dict[str, str]
Row = list[str]

_SEPARATORS = "\t,;|，"
# Titles and notes above a header take a few rows at most.
HEADER_WITHIN = 30
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

# The default is shorter than a full patent.
csv.field_size_limit(2**31 - 1)


def rate_header(row: Row, names: frozenset[str]) -> tuple[int, int]:
    """How many known names a row has, and how many filled cells."""
    return len(names & {fold_name(cell) for cell in row}), sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Row], names: frozenset[str]) -> int:
    """The first row, unless a later one has more known names and what is above it looks like a title."""
    ratings = [rate_header(row, names) for row in rows[:HEADER_WITHIN]]
    best = 0
    for index, (known, width) in enumerate(ratings):
        widest = all(width > earlier for _, earlier in ratings[:index])
        only_named = known > 1 and not ratings[best][0]
        if known and (known, width) > ratings[best] and (widest or only_named):
            best = index
    return best


def find_separator(text: str, names: frozenset[str]) -> str:
    """The one that gives the best header. With a single column that is a tab, so commas stay text."""
    lines = list(islice((line for line in io.StringIO(text, newline=None) if line.strip()), HEADER_WITHIN))

    def rate(separator: str) -> tuple[int, int]:
        rows = [next(_read_cells([line], separator)) for line in lines] or [[]]
        return rate_header(rows[find_header(rows, names)], names)

    return max(_SEPARATORS, key=rate)


def split_rows(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    """Rows with the line that each starts on."""
    if separator == "\t":
        lines = [line.rstrip("\n") for line in io.StringIO(text, newline=None)]
        # Most programs write tabs without quoting, and then a quote that opens a cell is only text.
        tab_counts = {line.count("\t") for line in lines[1:] if line}
        if len(tab_counts) == 1 and min(tab_counts) >= max(1, lines[0].count("\t")):
            yield from enumerate(([_unquote(cell) for cell in line.split("\t")] for line in lines), 1)
            return
    reader = _read_cells(io.StringIO(text, newline=""), separator, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f'line {line} has a stray or unclosed " ({error}). Correct it, or save as .xlsx.') from None


def name_cells(numbered_rows: Iterable[tuple[int, Row]], names: frozenset[str]) -> Iterator[Record]:
    rows = [(line, row) for line, row in numbered_rows if any(cell.strip() for cell in row)]
    if not rows:
        return
    start = find_header([row for _, row in rows[:HEADER_WITHIN]], names)
    header = rows[start][1]
    columns = _distinct_names(header)
    for line, row in rows[start + 1 :]:
        if any(cell.strip() for cell in row[len(columns) :]):
            raise UserError(
                f"line {line} has {len(row)} fields, but the header has {len(columns)}. "
                "Put quotes around text that holds the separator."
            )
        # Files that were pasted together repeat their header.
        if row != header:
            yield {name: cell for name, given, cell in zip(columns, header, row, strict=False) if given or cell}


def _read_cells(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _distinct_names(header: Sequence[str]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column {position}"
        names.append(f"{name} ({position})" if name in names else name)
    return names
