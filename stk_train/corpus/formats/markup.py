"""HTML tables, which CNKI saves as ".xls", and E-Study's XML."""

import re
from typing import Any

from lxml import etree

from stk_train.corpus.formats.tables import Row, name_cells
from stk_train.corpus.limits import MAX_COLUMNS
from stk_train.corpus.records import Record, Table
from stk_train.errors import UserError

# The parser would drop what follows the first page of several that were joined.
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_TABLE_EDGE = re.compile(r"<(/?)table\b", re.IGNORECASE)


def read_markup(text: str, names: frozenset[str]) -> list[Table]:
    if "<DATASET" in text[:1000]:
        return [Table(_read_study_xml(text), "E-Study XML")]
    page = etree.fromstring(_PAGE_END.sub("", text).encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    tables = [] if page is None else page.xpath("//table[.//tr and not(.//table)]")
    if not tables:
        raise UserError("this page holds no table. Export the records again, or save them from Excel as .xlsx.")
    if not _TABLE_EDGE.findall(text)[-1]:
        raise UserError(f"it is cut short in row {len(tables[-1].xpath('.//tr'))} of its table. Export it again.")
    for line_break in page.iter("br", "p", "div"):
        line_break.tail = f"\n{line_break.tail or ''}"
    return [
        Table(
            list(name_cells(enumerate(map(_read_row, table.iter("tr")), 1), names)),
            "HTML table",
            part=f"table {number}" if len(tables) > 1 else "",
        )
        for number, table in enumerate(tables, 1)
    ]


def _read_row(row: Any) -> Row:
    cells = []
    for cell in row.iter("td", "th"):
        span = cell.get("colspan", "")
        cells += [_read_text(cell), *[""] * (min(int(span), MAX_COLUMNS) - 1 if span.isdecimal() else 0)]
    return cells


def _read_study_xml(text: str) -> list[Record]:
    try:
        root = etree.fromstring(text.strip().encode(), etree.XMLParser(encoding="utf-8", resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise UserError(f"line {error.lineno} is not XML ({error.msg}). Export it again.") from None
    return [{field.tag: _read_text(field) for field in record.iterchildren("*")} for record in root.iter("DATA")]


def _read_text(element: Any) -> str:
    return "".join(element.itertext()).strip()
