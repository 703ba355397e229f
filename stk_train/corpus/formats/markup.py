"""HTML tables, which CNKI saves as ".xls"."""

import re
from dataclasses import replace
from typing import Any

from lxml import etree

from stk_train.corpus.formats.headers import Row
from stk_train.corpus.formats.tables import read_rows
from stk_train.corpus.limits import MAX_COLUMNS
from stk_train.corpus.records import Table
from stk_train.errors import UserError

# The parser would drop what follows the first page of several that were joined.
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_TABLE_EDGE = re.compile(r"<(/?)table\b", re.IGNORECASE)


def read_markup(text: str, names: frozenset[str]) -> list[Table]:
    """Each table of the page `text`. `names` are the folded names by which a header is recognised."""
    page = etree.fromstring(_PAGE_END.sub("", text).encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    tables = [] if page is None else page.xpath("//table[.//tr and not(.//table)]")
    if not tables:
        raise UserError("this page holds no table. Export the records again, or save them from Excel as .xlsx.")
    if "/" not in _TABLE_EDGE.findall(text)[-1:]:
        raise UserError(f"it is cut short in row {len(tables[-1].xpath('.//tr'))} of its table. Export it again.")
    for line_break in page.iter("br", "p", "div"):
        line_break.tail = f"\n{line_break.tail or ''}"
    return [
        replace(
            read_rows(enumerate(map(_read_row, table.iter("tr")), 1), names, "HTML table"),
            part=f"table {number}" if len(tables) > 1 else "",
        )
        for number, table in enumerate(tables, 1)
    ]


def _read_row(row: Any) -> Row:
    cells = []
    for cell in row.iter("td", "th"):
        span = cell.get("colspan", "")
        cells += [
            "".join(cell.itertext()).strip(),
            *[""] * (min(int(span), MAX_COLUMNS) - 1 if span.isdecimal() else 0),
        ]
    return cells
