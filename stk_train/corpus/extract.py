"""A table's columns become its records' clean fields."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

from stk_train.corpus.cleaning import clean, has_text, join_text
from stk_train.corpus.equations import remove_equations
from stk_train.corpus.fields import Fields
from stk_train.corpus.records import Cells, Table

# Alone or as the start of 20240131, but not inside a patent number.
_YEAR = re.compile(r"(?<![A-Za-z\d])(?:1[6-9]|20)\d\d(?=(?:[01]\d(?:[0-3]\d)?)?(?!\d))")
# What a spreadsheet makes of a year or a date that it formats as a number.
_THOUSANDS = re.compile(r"(?<=^[12])[,. ](?=\d{3}$)")
_DAY_NUMBER = re.compile(r"[1-5]\d{4}")
_EXCEL_DAY_ZERO = date(1899, 12, 30)


def extract_fields(tables: Sequence[Table], fields: Sequence[Fields]) -> tuple[Cells, int]:
    """Title, abstract, keywords, text, year and id for every record, and the number of equations removed."""
    prepared: Cells = {name: [] for name in ("title", "abstract", "keywords", "text", "year", "id")}
    equations = 0
    for table, found in zip(tables, fields, strict=True):
        for field in ("title", "abstract", "keywords"):
            for cells in take_as_typed(table, found, field):
                text, removed = remove_equations(" ".join(filter(None, (clean(cell, field) for cell in cells if cell))))
                prepared[field].append(_drop_placeholder(text))
                equations += removed
        for field, read in (("year", _read_year), ("id", _drop_placeholder)):
            prepared[field] += _take_first(table, next(iter(found[field]), []), read)
    return prepared | {"text": join_text(prepared)}, equations


def take_as_typed(table: Table, found: Fields, field: str) -> Iterator[tuple[str, ...]]:
    """For each record, the cells that make up a field."""
    return zip(*(_take_first(table, columns, _drop_placeholder) for columns in found[field] or [[]]), strict=True)


def _take_first(table: Table, columns: Sequence[str], read: Callable[[str], str]) -> list[str]:
    values = [""] * len(table.records)
    for column in columns:
        values = [value or read(cell) for value, cell in zip(values, table.cells[column], strict=True)]
    return values


def _drop_placeholder(cell: str) -> str:
    return cell if has_text(cell) else ""


def _read_year(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).strip()
    if _DAY_NUMBER.fullmatch(cell):
        return str((_EXCEL_DAY_ZERO + timedelta(days=int(cell))).year)
    return year[0] if (year := _YEAR.search(_THOUSANDS.sub("", cell))) else ""
