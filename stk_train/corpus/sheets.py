"""Which sheets of a workbook hold records, and which hold notes, pivot tables or a list of contents."""

from collections.abc import Sequence

from stk_train.corpus.fields import Columns
from stk_train.corpus.guessing import is_short


def explain_skipped_sheets(sheets: Sequence[Columns]) -> list[str | None]:
    """For each of a file's `sheets`, why it is left out, or None if it is read."""
    with_text = [sheet for sheet in sheets if sheet.list_main_columns()]
    if len(sheets) == 1 or not with_text:
        # A file with no text at all is not skipped, but refused.
        return [None] * len(sheets)
    largest = max(with_text, key=lambda sheet: len(sheet.table.records))
    has_titles = any(sheet.candidates["title"] for sheet in with_text)

    def explain(sheet: Columns) -> str | None:
        if sheet not in with_text:
            return "no text column"
        if _is_guessed(sheet) and sheet.cells.keys() != largest.cells.keys():
            return "no text column of a known name"
        return "a list of contents" if has_titles and _is_contents(sheet, len(sheets)) else None

    return list(map(explain, sheets))


def _is_guessed(sheet: Columns) -> bool:
    return bool(set(sheet.list_guessed(sheet.find_fields(None))) & {"title", "abstract"}) and all(
        field in sheet.guessed or not sheet.candidates[field] for field in ("title", "abstract")
    )


def _is_contents(sheet: Columns, sheets: int) -> bool:
    """It has a few words about each sheet, under a name such as "Content" or "Summary"."""
    is_bare = not any(sheet.candidates[field] for field in ("title", "year", "id"))
    is_brief = any(is_short(sheet.cells, column) for column in sheet.list_main_columns())
    return is_bare and is_brief and len(sheet.table.records) <= 2 * sheets
