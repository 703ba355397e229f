"""Rows of cells become records: the header is found, and every cell gets its column."""

from collections.abc import Iterable, Iterator, Sequence

from stk_train.corpus.names import fold_name
from stk_train.corpus.records import Record
from stk_train.errors import UserError

Row = list[str]

# Titles and notes above a header take a few rows at most.
HEADER_WITHIN = 30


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
        is_further = ratings[best][0] > 1 and _is_further_header(rows[index], rows[best], names)
        if known and (known, width) > ratings[best] and (widest or only_named) and not is_further:
            best = index
    return best


def name_cells(numbered_rows: Iterable[tuple[int, Row]], names: frozenset[str]) -> Iterator[Record]:
    rows = [(line, row) for line, row in numbered_rows if any(cell.strip() for cell in row)]
    if not rows:
        return
    start = find_header([row for _, row in rows[:HEADER_WITHIN]], names)
    header = rows[start][1]
    columns = _distinct_names(header)
    for line, row in rows[start + 1 :]:
        if _is_further_header(row, header, names):
            header = [header[0], *row[1:]]
            columns = _distinct_names(header)
        else:
            cells = _fit_to_header(line, row, header)
            yield {name: cell for name, given, cell in zip(columns, header, cells, strict=False) if given or cell}


def _is_further_header(row: Row, header: Row, names: frozenset[str]) -> bool:
    """Files that were pasted together repeat their header, and CNKI starts a new one for each type of document."""
    return row == header or (row[0].lstrip("\ufeff") == header[0] != "" and rate_header(row, names)[0] > 1)


def _fit_to_header(line: int, row: Row, header: Row) -> Row:
    surplus = max((place for place, cell in enumerate(row[len(header) :], 1) if cell.strip()), default=0)
    if not surplus:
        return row
    # Scopus writes more funding texts than its header names, which shifts every later cell.
    if funding := [place for place, name in enumerate(header) if fold_name(name).startswith("funding text")]:
        start, end = funding[-1], funding[-1] + surplus + 1
        return [*row[:start], " ".join(filter(None, row[start:end])), *row[end:]]
    raise UserError(
        f"line {line} has {len(row)} fields, but the header has {len(header)}. "
        "Put quotes around text that holds the separator."
    )


def _distinct_names(header: Sequence[str]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column {position}"
        names.append(f"{name} ({position})" if name in names else name)
    return names
