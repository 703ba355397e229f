"""Titles and abstracts for people to read. Cleaning takes out more than a reader would want to lose."""

import re
from collections.abc import Sequence

from stk_train.corpus.extract import take_as_typed
from stk_train.corpus.fields import Fields
from stk_train.corpus.records import Cells, Table

_TYPOGRAPHY = re.compile(r"</(?:su[bp]|inf|[biup]|em|strong|scp|span|(?:mml|jats):\w+)>|<br ?/?>|&#?\w{2,8};", re.I)


def list_readable(tables: Sequence[Table], fields: Sequence[Fields], prepared: Cells) -> Cells:
    """The title and abstract of each record of `tables`, as typed in the columns that `fields` names.

    A cell with a database's typographic markup gives way to its cleaned form in `prepared`.
    """
    readable: Cells = {}
    for field in ("title", "abstract"):
        typed = (
            " ".join(filter(None, cells))
            for table, found in zip(tables, fields, strict=True)
            for cells in take_as_typed(table, found, field)
        )
        pairs = zip(typed, prepared[field], strict=True)
        readable[field] = [cleaned if _has_typography(cell) else cell for cell, cleaned in pairs]
    return readable


def _has_typography(cell: str) -> bool:
    # Looking for the two signs first is many times faster than the pattern.
    return ("<" in cell or "&" in cell) and bool(_TYPOGRAPHY.search(cell))
