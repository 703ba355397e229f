"""Excel and OpenDocument workbooks: a table for each sheet that is not blank."""

import io
import zipfile
from dataclasses import replace

from python_calamine import CalamineError, CalamineWorkbook

from stk_train.corpus.formats.headers import Row
from stk_train.corpus.formats.tables import read_rows
from stk_train.corpus.limits import check_size
from stk_train.corpus.records import Table, as_text
from stk_train.errors import UserError


def read_workbook(content: bytes, names: frozenset[str]) -> list[Table]:
    """The sheets of the workbook `content`. `names` are the folded names by which a header is recognised."""
    try:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                check_size("the workbook", size=sum(member.file_size for member in archive.infolist()))
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            sheets = {name: rows for name in workbook.sheet_names if (rows := _read_sheet(workbook, name))}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"this is not a readable workbook ({error}). Open it in Excel and save it as .xlsx.") from None
    return [
        replace(read_rows(rows, names, "workbook"), part=name if len(sheets) > 1 else "")
        for name, rows in sheets.items()
    ] or [Table([], "workbook")]


def _read_sheet(workbook: CalamineWorkbook, name: str) -> list[tuple[int, Row]]:
    rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
    # One stray cell can leave a million blank rows above it, so they are not converted.
    return list(enumerate((list(map(as_text, row)) if row.count("") < len(row) else [] for row in rows), 1))
