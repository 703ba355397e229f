"""What a user is told when the text columns are unclear. Every setting that is offered can be pasted as it is."""

import re
from collections.abc import Iterable, Sequence

from stk_train.corpus.cleaning import has_text
from stk_train.corpus.guessing import list_prose
from stk_train.corpus.records import Cells

# A list of names or a shell would take these for its own.
_UNTYPABLE = re.compile(r"""[,\[\]"'$`!\\]""")
_MOST_LISTED = 30


def as_typable(name: str) -> str:
    """The form of a column's `name` that a command line can give."""
    return " ".join(_UNTYPABLE.sub(" ", name).split())


def explain_tie(cells: Cells, field: str, rivals: Sequence[str], chosen: Sequence[str]) -> str:
    """A message that lists the `rivals` for a `field`, and a setting with the columns `chosen` so far."""
    setting = f"data.text={','.join(map(as_typable, chosen))}"
    quoted = setting if re.fullmatch(r"[\w.,=-]+", setting) else f'"{setting}"'
    return (
        f"several columns could be the {field}:{_list_samples(cells, rivals)}\n"
        f"Choose with data.text, the title first, as in {quoted}"
    )


def explain_missing(cells: Cells, missing: str) -> str:
    """A message that the `missing` column is not in `cells`, with the columns that could take its place."""
    if prose := list_prose(cells):
        return f"there is no column {missing}. Set data.text from:{_list_samples(cells, prose)}"
    return f"there is no column {missing}, and none holds words. Its columns are {list_columns(cells)}."


def list_columns(columns: Iterable[str]) -> str:
    """The first of the names in `columns`."""
    return ", ".join(repr(column[:40]) for column in list(columns)[:100])


def _list_samples(cells: Cells, columns: Sequence[str]) -> str:
    lines = []
    for column in columns[:_MOST_LISTED]:
        sample = " ".join(next(filter(has_text, cells[column]), "")[:200].split())
        lines.append(f"\n  {as_typable(column)}: {sample[:70]!r}")
    return "".join(lines)
