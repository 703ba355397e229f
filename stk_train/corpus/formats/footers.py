"""The totals and notes that people and databases put among a table's records."""

import re
from collections.abc import Sequence

TOTAL, EMPTY = "total rows", "empty rows"

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|average|mean|summe|gesamt(?:ergebnis|summe)?|total général|totale|итого|всего"
    r"|[合总小共][计計]|総計|總計|汇总|总数|平均值?|합계|총계)"
    r"(?: (?:records|patents|results|count))?[\s:：(（]*+(?:\d[\d,. ]*+\w{0,9}[)）]?)?|共 ?\d+ ?[条件篇]\w{0,2}",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[\W\d]*+(?:[Ee][-+]\d+)?|\d+ ?\w{1,9}|=.*")
_NOTE = re.compile(
    r"(?:(?:data )?sources?|notes?|(?:数据)?来源|备?注|导出时间) ?[:：]|©|copyright (?:©|\(c\)|\d{4})|# "
    r"|(?:exported|generated|downloaded|printed|retrieved) (?:on|at|from|by)\b|end of (?:report|results|file)",
    re.IGNORECASE,
)


def explain_footer(cells: Sequence[str], width: int, is_last: bool) -> str | None:
    """Why the row of `cells`, in a table of `width` columns, is no record, or None. `is_last` says where it stands."""
    if width < 2:
        return None
    first = next(filter(None, cells), "").strip()
    if not (is_last or _is_total(first) or _NOTE.match(first) or not first[:1].isalnum()):
        return None
    filled = [cell.strip() for cell in cells if any(map(str.isalnum, cell))]
    if not filled:
        return EMPTY
    # In a table of texts and labels, a row with one cell may as well be a text without a label.
    if len(filled) == 1 and _NOTE.match(filled[0]) and (width > 2 or is_last):
        return "notes"
    # A paper may be called "Total", but its row would have more than figures, and no gaps.
    others, has_gap = [cell for cell in filled if not _is_total(cell)], len(filled) < width
    words = [cell for cell in others if not _FIGURE.fullmatch(cell)]
    is_remark = is_last and has_gap and _is_total(first) and len(words) == 1 and words[0].isalpha()
    return TOTAL if len(others) < len(filled) and (has_gap or is_last) and (not words or is_remark) else None


def _is_total(cell: str) -> bool:
    return len(cell) < 40 and bool(_TOTAL.fullmatch(cell))
