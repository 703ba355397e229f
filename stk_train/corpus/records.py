"""What every reader yields, and how records line up in columns."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from stk_train.corpus.limits import check_columns
from stk_train.corpus.names import fold

Record = dict[str, str]
Cells = dict[str, list[str]]
Skipped = Counter[str]
"""How many rows or lines were left out, for each reason."""


@dataclass(frozen=True)
class Table:
    """Records that share their columns: a file, a sheet or a split."""

    records: list[Record]
    format: str
    part: str = ""
    """The name of the sheet or split, where a file has several."""
    encoding: str | None = None
    encoding_sample: str = ""
    """Words by which a user can check an encoding that is not Unicode."""
    file: str = ""
    skipped: Skipped = field(default_factory=Counter)
    has_free_columns: bool = True
    """Whether columns may have any name. If not, a field that has no known name is absent, and is not guessed."""

    @property
    def name(self) -> str:
        """The file's name, with that of the sheet or split if there is one."""
        return f"{self.file} [{self.part}]" if self.part else self.file

    @cached_property
    def cells(self) -> Cells:
        """The records as columns: for each name, a cell for every record."""
        return as_columns(self.records)


def as_columns(records: Sequence[Record]) -> Cells:
    """The `records` as columns, with "" where a record lacks one.

    Names that differ only in case between records, as in merged files, are one column.
    """
    names = list(records[0]) if records else []
    check_columns(len(names))
    if all(record.keys() == records[0].keys() for record in records):
        return {name: [record[name] for record in records] for name in names}
    columns: Cells = {}
    first_spelling: dict[str, str] = {}
    column_of: dict[str, str] = {}
    for row, record in enumerate(records):
        for name, cell in record.items():
            if name not in column_of:
                check_columns(len(column_of) + 1)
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
    """`value` as a cell's text. A list is joined by semicolons, a dict is JSON, and None, NaN and bytes are ""."""
    match value:
        case str():
            # JSON can escape half of an emoji, which no file or tokenizer accepts.
            return value if value.isascii() else value.encode(errors="replace").decode()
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
