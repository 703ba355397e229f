"""CSV and its relatives: the separator is found, and lines become rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import Any

from stk_train.corpus.formats.headers import HEADER_WITHIN, Row, find_header, rate_header
from stk_train.corpus.formats.tables import read_rows
from stk_train.corpus.formats.text import number_lines
from stk_train.corpus.records import Table
from stk_train.errors import UserError

_SEPARATORS = "\t,;|，"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

# The default is shorter than a full patent.
csv.field_size_limit(2**31 - 1)


def read_delimited(text: str, names: frozenset[str]) -> Table:
    """The table in `text`. `names` are the folded names by which its header is recognised."""
    return read_rows(_split_rows(text, _find_separator(text, names)), names, "table")


def is_delimited(text: str, names: frozenset[str]) -> bool:
    """Whether `text` is a table, and not one record a line. A header is recognised by the folded `names`."""
    first = [line.strip() for _, line in islice(number_lines(text), 300)]
    separator = _find_separator(text, names)
    # A sentence can list a title and an abstract too, so any separator but a tab needs two names on the first line.
    candidates, names_needed = (first[:HEADER_WITHIN], 1) if separator == "\t" else (first[:1], 2)
    ratings = [rate_header([_unquote(cell) for cell in line.split(separator)], names) for line in candidates]
    has_header = any(known >= names_needed and width > 1 for known, width in ratings)
    return has_header or all("\t" in line for line in first)


def _find_separator(text: str, names: frozenset[str]) -> str:
    """The one that gives the best header. With a single column that is a tab, so commas stay text."""
    lines = [line for _, line in islice(number_lines(text), HEADER_WITHIN)]

    def rate(separator: str) -> tuple[int, int]:
        rows = [next(_read_cells([line], separator)) for line in lines] or [[]]
        known, width = rate_header(rows[find_header(rows, names)], names)
        if known:
            return known, width
        # With no name to go by, the right separator gives the most rows of one length.
        lengths = Counter(len(row) for row in _read_cells(lines, separator) if len(row) > 1)
        return 0, max((count for count in lengths.values() if count > 1), default=0)

    return max(_SEPARATORS, key=rate)


def _split_rows(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    """Rows with the line that each starts on."""
    if separator == "\t":
        lines = [line.rstrip("\r\n") for line in _open(text)]
        # Most programs write tabs without quoting, and then a quote that opens a cell is only text.
        header, *rows = list(dropwhile(lambda line: "\t" not in line, lines)) or lines
        tab_counts = {line.count("\t") for line in rows if line}
        if len(tab_counts) == 1 and min(tab_counts) >= max(1, header.count("\t")):
            yield from enumerate(([_unquote(cell) for cell in line.split("\t")] for line in lines), 1)
            return
    reader = _read_cells(_open(text), separator, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f'line {line} has a stray or unclosed " ({error}). Correct it, or save as .xlsx.') from None


def _open(text: str) -> Iterable[str]:
    # StringIO would take four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


def _read_cells(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell
