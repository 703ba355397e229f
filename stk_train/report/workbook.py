"""clusters.xlsx: a summary, the records, the tree, and the counts. No cell is ever a formula or a link."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from stk_train.atomic import replacing
from stk_train.report.finished_run import FinishedRun, shorten
from stk_train.report.landscape import tabulate_holders, tabulate_leaders, tabulate_movers, tabulate_years
from stk_train.report.language import speaking, tr
from stk_train.report.spreadsheet import iterate_rows
from stk_train.report.trends import describe_dates
from stk_train.report.verdicts import explain_verdicts, give_answer

# Excel's limits.
_SHEET_ROWS, _CELL_CHARACTERS = 1_048_575, 32_767
# A year or a count can be summed and sorted. A code with leading zeros or many digits stays as it was typed.
_COUNT = re.compile(r"0|[1-9][0-9]{0,5}")
_MAX_WIDTH, _MEASURED_ROWS = 60, 50


def write_workbook(path: Path, records: pa.Table, finished: FinishedRun | None = None) -> None:
    """Writes the table `records` to the .xlsx file `path`. A `finished` run adds its summary, topics and years."""
    with (
        speaking(finished.language if finished else "en"),
        replacing(path) as partial,
        Workbook(partial, {"constant_memory": True, "use_zip64": True}) as book,
    ):
        # With a fixed date, the same run writes the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        if finished:
            summary = _add_sheet(book, "Summary", _translate_headings(finished.tabulate_clusters()))
            verdicts = [give_answer(finished.result), *explain_verdicts(finished.result)]
            for row, verdict in enumerate(verdicts, len(finished.tree.clusters) + 2):
                _write_cell(summary, row, 0, f"{verdict.headline} {verdict.detail}")
        for index, start in enumerate(range(0, len(records), _SHEET_ROWS)):
            _add_sheet(book, f"Records {index + 1}" if index else "Records", records.slice(start, _SHEET_ROWS))
        for name, table, note in _list_tables(finished) if finished else ():
            _write_cell(_add_sheet(book, name, _translate_headings(table)), len(table) + 2, 0, note)


def _list_tables(finished: FinishedRun) -> Iterator[tuple[str, pa.Table, str]]:
    """The sheets after the records, each with a note to put under it."""
    tree = finished.tree
    yield "Topics", finished.tabulate_topics(), ""
    if trends := finished.record_trends:
        yield "Years", tabulate_years(tree, trends), ""
    if trends := finished.trends:
        dates = describe_dates(finished.result.corpus, trends)
        yield "Families by year", tabulate_years(tree, trends), dates
        yield "Trends", tabulate_movers(tree, trends), dates
    if finished.census.breakdowns:
        yield "Leaders", tabulate_leaders(tree, finished.census), ""
    if finished.holders is not None:
        yield f"{str(finished.holders.index.name).capitalize()}s", tabulate_holders(tree, finished.holders), ""
    if changes := finished.store.read_changes():
        yield "Changes", pa.table({"change": changes}), ""


def _translate_headings(table: pa.Table) -> pa.Table:
    return table.rename_columns(list(map(tr, table.column_names)))


def _add_sheet(book: Workbook, name: str, table: pa.Table) -> Worksheet:
    sheet = book.add_worksheet(name)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    for column, heading in enumerate(table.column_names):
        cells = [heading, *table[column][:_MEASURED_ROWS].to_pylist()]
        # A Chinese character takes two columns of width, as it takes two bytes in GBK.
        width = max(len(str(cell)[:_MAX_WIDTH].encode("gbk", "replace")) for cell in cells)
        sheet.set_column(column, column, min(width + 4, _MAX_WIDTH))
        _write_cell(sheet, 0, column, heading)
    for row, cells_of_row in enumerate(iterate_rows(table), 1):
        for column, cell in enumerate(cells_of_row):
            _write_cell(sheet, row, column, cell)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.num_columns - 1)
    return sheet


def _write_cell(sheet: Worksheet, row: int, column: int, cell: Any) -> None:
    if not isinstance(cell, str):
        sheet.write(row, column, cell)
    elif _COUNT.fullmatch(cell):
        sheet.write_number(row, column, int(cell))
    elif cell.startswith("<r>") and cell.endswith("</r>") and len(cell) <= _CELL_CHARACTERS:
        # XlsxWriter would take this for its own markup and write it unescaped. In fragments, it is text.
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
    elif cell:
        sheet.write_string(row, column, shorten(cell, _CELL_CHARACTERS))
