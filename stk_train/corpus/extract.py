"""A table's columns become its records' clean fields."""

from collections.abc import Callable, Iterator, Sequence

from stk_train.corpus.cleaning import clean, has_text, join_text
from stk_train.corpus.equations import remove_equations
from stk_train.corpus.fields import Fields
from stk_train.corpus.names import FILING_DATES, fold_name
from stk_train.corpus.records import Cells, Table
from stk_train.corpus.years import is_unreadable_date, read_year


def extract_fields(tables: Sequence[Table], fields: Sequence[Fields]) -> tuple[Cells, int]:
    """Title, abstract, keywords, text, year and id for every record of `tables`, and the count of equations removed.

    `fields` has, for each table, the columns that hold each field.
    """
    prepared: Cells = {name: [] for name in ("title", "abstract", "keywords", "text", "year", "id")}
    equations = 0
    for table, found in zip(tables, fields, strict=True):
        for field in ("title", "abstract", "keywords"):
            for cells in take_as_typed(table, found, field):
                text, removed = remove_equations(" ".join(filter(None, (clean(cell, field) for cell in cells if cell))))
                prepared[field].append(_drop_placeholder(text))
                equations += removed
        prepared["year"] += _take_years(table, next(iter(found["year"]), []))
        prepared["id"] += _take_first(table, next(iter(found["id"]), []), _read_id)
    return prepared | {"text": join_text(prepared)}, equations


def take_as_typed(table: Table, found: Fields, field: str) -> Iterator[tuple[str, ...]]:
    """For each record of `table`, the uncleaned cells that make up `field`, from the columns `found` for it."""
    return zip(*(_take_first(table, columns, _drop_placeholder) for columns in found[field] or [[]]), strict=True)


def count_unreadable_dates(table: Table, found: Fields, years: Sequence[str]) -> int:
    """How many records of `table` have a date in the `found` columns, but nothing among their `years`."""
    dates = zip(years, *(table.cells[column] for part in found["year"] for column in part), strict=True)
    return sum(not row[0] and any(map(is_unreadable_date, row[1:])) for row in dates)


def _take_years(table: Table, columns: Sequence[str]) -> list[str]:
    """The filing date stands in for a missing publication date, but not for one that cannot be read."""
    published = [column for column in columns if fold_name(column) not in FILING_DATES]
    years = _take_first(table, columns, read_year)
    if 0 < len(published) < len(columns):
        dates = zip(*(table.cells[column] for column in published), strict=True)
        for row, cells in enumerate(dates):
            if not any(map(read_year, cells)) and any(map(is_unreadable_date, cells)):
                years[row] = ""
    return years


def _take_first(table: Table, columns: Sequence[str], read: Callable[[str], str]) -> list[str]:
    values = [""] * len(table.records)
    for column in columns:
        values = [value or read(cell) for value, cell in zip(values, table.cells[column], strict=True)]
    return values


def _drop_placeholder(cell: str) -> str:
    return cell if has_text(cell) else ""


def _read_id(cell: str) -> str:
    # EBSCO writes ="00123", so that a spreadsheet keeps the zeros.
    return _drop_placeholder(cell[2:].removesuffix('"') if cell.startswith('="') else cell)
