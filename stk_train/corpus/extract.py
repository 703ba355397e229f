"""A table's columns become its records' clean fields."""

from collections.abc import Callable, Iterator, Sequence

from stk_train.corpus.cleaning import clean, has_text, join_text
from stk_train.corpus.equations import remove_equations
from stk_train.corpus.fields import Fields
from stk_train.corpus.records import Cells, Table
from stk_train.corpus.years import read_year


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
        for field, read in (("year", read_year), ("id", _read_id)):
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


def _read_id(cell: str) -> str:
    # EBSCO writes ="00123", so that a spreadsheet keeps the zeros.
    return _drop_placeholder(cell[2:].removesuffix('"') if cell.startswith('="') else cell)
