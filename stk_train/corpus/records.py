"""What every reader yields, and how records line up in columns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from stk_train.corpus.limits import MAX_COLUMNS
from stk_train.corpus.names import fold
from stk_train.errors import UserError

Record = dict[str, str]
Cells = dict[str, list[str]]


@dataclass(frozen=True)
class Table:
    """Records that share their columns: a file, a sheet or a split."""

    records: list[Record]
    format: str
    part: str = ""
    """The name of the sheet or split, where a file has several."""
    encoding: str | None = None
    file: str = ""

    @property
    def name(self) -> str:
        return f"{self.file} [{self.part}]" if self.part else self.file

    @cached_property
    def cells(self) -> Cells:
        return as_columns(self.records)


def as_columns(records: Sequence[Record]) -> Cells:
    """Names that differ only in case between records, as in merged files, are one column."""
    columns: Cells = {}
    first_spelling: dict[str, str] = {}
    column_of: dict[str, str] = {}
    for row, record in enumerate(records):
        for name, cell in record.items():
            if name not in column_of:
                if len(column_of) == MAX_COLUMNS:
                    raise UserError(f"The records have over {MAX_COLUMNS:,} columns. Drop those that are not needed.")
                earlier = first_spelling.setdefault(fold(name), name)
                column_of[name] = name if earlier in record else earlier
                columns.setdefault(column_of[name], [""] * len(records))
            column = column_of[name]
            if column != name and column in record:
                # Two spellings in one record are two columns, or one cell would replace the other.
                column = column_of[name] = name
                columns[name] = [""] * len(records)
            columns[column][row] = cell
    return columns


def as_text(value: Any) -> str:
    match value:
        case str():
            # JSON can escape half of an emoji, which no file or tokenizer accepts.
            return value.encode(errors="replace").decode()
        case None | bytes():
            return ""
        case list():
            return "; ".join(filter(None, map(as_text, value)))
        case dict():
            return as_text(json.dumps(value, ensure_ascii=False, default=as_text))
        case float() if value.is_integer():
            return str(int(value))
        case float() if value != value:
            return ""
    return str(value)
