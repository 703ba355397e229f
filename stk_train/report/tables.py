"""A table of results, for the terminal and as a CSV file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from stk_train.report.spreadsheet import write_csv
from stk_train.results import Spread

Row = Mapping[str, str | int | Spread]


def format_markdown(rows: Sequence[Row]) -> str:
    """`rows` as a Markdown table with aligned columns, one for each key that any row has."""
    names = _list_names(rows)
    lines = [names, *([str(row.get(name, "")).replace("|", r"\|") for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines)


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    """Writes `rows` to the CSV file `path`. A score's standard deviation gets a column of its own."""
    records = [dict(cell for name, value in row.items() for cell in _split(name, value)) for row in rows]
    write_csv(path, [pa.table({name: [record.get(name) for record in records] for name in _list_names(records)})])


def _list_names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _split(name: str, value: str | int | Spread) -> list[tuple[str, str]]:
    if isinstance(value, Spread):
        return [(name, f"{value.mean:.6g}"), (f"{name}_std", f"{value.std:.6g}")]
    return [(name, str(value))]
