"""Rows of cells become records: every cell gets its column, and the rows that are no records are counted."""

from collections.abc import Iterable, Sequence

from stk_train.corpus.formats.footers import EMPTY, explain_footer
from stk_train.corpus.formats.headers import (
    HEADER_WITHIN,
    Row,
    find_header,
    is_further_header,
    is_second_header,
    name_from_above,
    name_from_below,
)
from stk_train.corpus.limits import check_columns
from stk_train.corpus.names import fold_name
from stk_train.corpus.records import Skipped, Table
from stk_train.errors import UserError

_Rows = list[tuple[int, Row]]
_FUNDING = ("fundingtext", "基金资助文本", "текстофинансировании")


def read_rows(numbered_rows: Iterable[tuple[int, Row]], names: frozenset[str], format_name: str) -> Table:
    """The table that `numbered_rows` make. Its header is recognised by the folded `names`."""
    table = Table([], format_name)
    rows = _drop_empty(numbered_rows, table.skipped)
    if not rows:
        return table
    typed, header, start = _read_header(rows, names, table.skipped)
    columns, last_line = _distinct_names(header), rows[-1][0]
    for line, row in rows[start:]:
        if is_further_header(row, typed, names):
            table.skipped["repeated headers"] += 1
            if row != typed:
                typed = header = [header[0], *row[1:]]
                columns = _distinct_names(header)
        elif reason := explain_footer(row, len(header), line == last_line):
            table.skipped[reason] += 1
        else:
            cells = _fit_to_header(line, row, header) if len(row) > len(header) else row
            named = zip(columns, header, cells, strict=False)
            table.records.append({name: cell for name, given, cell in named if given or cell})
    return table


def _drop_empty(numbered_rows: Iterable[tuple[int, Row]], skipped: Skipped) -> _Rows:
    rows = []
    for line, row in numbered_rows:
        if any(map(str.strip, row)):
            rows.append((line, row))
        else:
            skipped[EMPTY] += 1
    return rows


def _read_header(rows: _Rows, names: frozenset[str], skipped: Skipped) -> tuple[Row, Row, int]:
    """The header as typed, the same with the names from a second row, and the place of the first record."""
    top = [row for _, row in rows[: HEADER_WITHIN + 5]]
    place = find_header(top, names)
    header = typed = top[place]
    skipped["rows above the header"] += place
    if place and rows[place - 1][0] + 1 == rows[place][0]:
        header = name_from_above(header, top[place - 1])
    below = top[place + 1 : place + 5]
    is_further = below and is_further_header(below[0], typed, names)
    if len(below) > 1 and not is_further and is_second_header(below[0], header, below[1:], names):
        skipped["unit or second header rows"] += 1
        return typed, name_from_below(header, below[0], names), place + 2
    return typed, header, place + 1


def _fit_to_header(line: int, row: Row, header: Row) -> Row:
    surplus = max((place for place, cell in enumerate(row[len(header) :], 1) if cell.strip()), default=0)
    if not surplus:
        return row
    # Scopus writes more funding texts than its header names, which shifts every later cell.
    if funding := [place for place, name in enumerate(header) if fold_name(name).startswith(_FUNDING)]:
        start, end = funding[-1], funding[-1] + surplus + 1
        return [*row[:start], " ".join(filter(None, row[start:end])), *row[end:]]
    raise UserError(
        f"line {line} has {len(row)} fields, but the header has {len(header)}. "
        "Put quotes around text that holds the separator."
    )


def _distinct_names(header: Sequence[str]) -> list[str]:
    check_columns(sum(map(bool, header)))
    names, taken = [], set()
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column {position}"
        names.append(f"{name} ({position})" if name in taken else name)
        taken.add(name)
    return names
