"""The totals and notes that people and databases put among a table's records."""

import re
from collections.abc import Sequence

TOTAL = "total rows"

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|average|mean|summe|gesamt(?:ergebnis|summe)?|total général|totale|итого|всего"
    r"|[合总小共][计計]|総計|總計|汇总|总数|平均值?|합계|총계)"
    r"(?: (?:records|patents|results|count))?[\s:：(（]*+(?:\d[\d,. ]*+\w{0,9}[)）]?)?|共 ?\d+ ?[条件篇]\w{0,2}",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[\W\d]*|\d+ ?\w{1,9}|=.*")
_NOTE = re.compile(
    r"(?:(?:data )?sources?|notes?|(?:数据)?来源|备?注|导出时间) ?[:：]|©|copyright (?:©|\(c\)|\d{4})|# "
    r"|(?:exported|generated|downloaded|printed|retrieved) (?:on|at|from|by)\b|end of (?:report|results|file)",
    re.IGNORECASE,
)


def explain_footer(cells: Sequence[str], width: int, is_last: bool) -> str | None:
    """Why the row of `cells`, in a table of `width` columns, is no record, or None. `is_last` says where it stands."""
    first = next(filter(None, cells), "").strip()
    is_total = len(first) < 40 and _TOTAL.fullmatch(first)
    if not (is_total or _NOTE.match(first)) or width < 2:
        return None
    others = [cell.strip() for cell in cells if cell.strip()][1:]
    if not is_total:
        # In a table of texts and labels, a row with one cell may as well be a text without a label.
        return "notes" if not others and (width > 2 or is_last) else None
    # A paper may be called "Total", but its row would have more than figures, and no gaps.
    has_gap = len(others) + 1 < width
    return TOTAL if (has_gap or is_last) and all(map(_FIGURE.fullmatch, others)) else None
