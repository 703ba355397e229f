"""Rows of cells become records: the header is found, and every cell gets its column."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from stk_train.corpus.fields import fold
from stk_train.errors import UserError

Record = dict[str, str]
Row = list[str]

SEPARATORS = ",\t;|，"
# Titles and notes above a header take a few rows at most.
_HEADER_WITHIN = 30


def rate_header(row: Row, names: frozenset[str]) -> tuple[int, int]:
    """Known names first, then width: a line above the header is narrower than the header."""
    return len(names & {fold(cell) for cell in row}), sum(bool(cell.strip()) for cell in row)


def find_separator(text: str, names: frozenset[str], default: str) -> tuple[str, tuple[int, int]]:
    """The separator under which some early line looks most like a header, and that line's rating."""
    lines = list(islice((line for line in io.StringIO(text, newline=None) if line.strip()), _HEADER_WITHIN))

    def rate(separator: str) -> tuple[int, int]:
        ratings = [rate_header(next(_read_cells([line], separator)), names) for line in lines] or [(0, 0)]
        return max(ratings) if max(ratings)[0] else ratings[0]

    separator = max(default + SEPARATORS, key=rate)
    return separator, rate(separator)


def split_rows(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    """Rows with the line that each starts on."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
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
    ratings = [rate_header(row, names) for _, row in rows[:_HEADER_WITHIN]]
    start = ratings.index(max(ratings)) if max(ratings)[0] else 0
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


def _read_cells(lines: Iterable[str], separator: str, strict: bool = False) -> "csv.Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _distinct_names(header: Sequence[str]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column {position}"
        names.append(f"{name} ({position})" if name in names else name)
    return names
