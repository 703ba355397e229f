"""Which row of a table is its header, and what a header in two rows calls each column."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from stk_train.corpus.names import ALL_WORDS, fold_name

Row = list[str]

# Titles and notes above a header take a few rows at most.
HEADER_WITHIN = 30

_LONGEST_NAME = 60
_UNIT = re.compile(
    r"[(\[（].*[)\]）]|[-–—:=]+|%|units?|单位|str(?:ing)?|text|char|int(?:eger)?|float|number|count|date|years?"
    r"|y{4}\S*|\S*y{4}|english|chinese|original|translated|en|zh|[中英原译]文",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?\d[\d\s.,:/%-]*")


def rate_header(row: Row, names: frozenset[str]) -> tuple[int, int]:
    """How many of the folded `names` a `row` has, and how many filled cells."""
    return len(names & {fold_name(cell) for cell in row}), sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Row], names: frozenset[str]) -> int:
    """The header's place among `rows`: the first wide row, unless another has more of the folded `names`."""
    rows = rows[:HEADER_WITHIN]
    ratings = [rate_header(row, names) for row in rows]
    best = 0
    for index, (known, width) in enumerate(ratings):
        widest = all(width > earlier for _, earlier in ratings[:index])
        # A year's or an id's name tells a header from a record that happens to hold the word "Title".
        only_named = not ratings[best][0] and rate_header(rows[index], names | ALL_WORDS)[0] > 1
        is_further = ratings[best][0] > 1 and is_further_header(rows[index], rows[best], names)
        if known and (known, width) > ratings[best] and (widest or only_named) and not is_further:
            best = index
    if ratings[best][0]:
        return best
    widths = [width for _, width in ratings]
    return next((index for index, width in enumerate(widths) if 2 * width > max(widths)), 0)


def is_further_header(row: Row, header: Row, names: frozenset[str]) -> bool:
    """Whether `row` repeats the `header`, as in pasted files, or replaces it with other `names`, as CNKI's do."""
    return row == header or (row[0].lstrip("\ufeff") == header[0] != "" and rate_header(row, names)[0] > 1)


def is_second_header(row: Row, header: Row, below: Sequence[Row], names: frozenset[str]) -> bool:
    """Whether `row`, under the `header` and over the rows `below`, holds units or more `names` and is no record."""
    cells = [(name.strip(), cell.strip()) for name, cell in zip_longest(header, row, fillvalue="")]
    if any(len(cell) > _LONGEST_NAME or (name and _NUMBER.fullmatch(cell)) for name, cell in cells):
        return False
    texts = [cell for name, cell in cells if fold_name(name) in names and cell]
    if not all(_UNIT.fullmatch(cell) or fold_name(cell) in names for cell in texts):
        return False
    if not rate_header(header, names)[0] and not all(_UNIT.fullmatch(cell) for _, cell in cells if cell):
        return False
    labels = [cell for _, cell in cells if fold_name(cell) in ALL_WORDS or (_UNIT.fullmatch(cell) and cell != "-")]
    names_a_blank = any(cell and not name for name, cell in cells[1:])
    heads_numbers = any(
        cell.strip("- ") and below and all(_NUMBER.fullmatch("".join(other[place : place + 1])) for other in below)
        for place, (_, cell) in enumerate(cells)
    )
    is_rule = all(set(cell) <= set("-:=") and len(cell) > 2 for _, cell in cells if cell)
    return len(labels) > 1 or (bool(labels) and not texts) or names_a_blank or heads_numbers or is_rule


def name_from_above(header: Row, above: Row) -> Row:
    """The `header`, with its blank cells named by the row `above`, unless that row is only a title."""
    if sum(bool(cell.strip()) for cell in above) < 2:
        return header
    return [name if name.strip() else upper for name, upper in zip_longest(header, above, fillvalue="")]


def name_from_below(header: Row, below: Row, names: frozenset[str]) -> Row:
    """The `header`, where a cell spans several columns, with the row `below` naming each. `names` stand alone."""
    merged, group = [], ""
    cells = [(upper.strip(), lower.strip()) for upper, lower in zip_longest(header, below, fillvalue="")]
    for (upper, lower), (next_upper, next_lower) in zip(cells, [*cells[1:], ("", "")], strict=True):
        group = upper or group
        if not lower or (upper and (next_upper or not next_lower)):
            merged.append(upper)
        else:
            merged.append(lower if fold_name(lower) in names | ALL_WORDS or not group else f"{group} ({lower})")
    return merged
