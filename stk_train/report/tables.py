"""A table of results, for the terminal and as a CSV file."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from stk_train.report.spreadsheet import keep_as_text
from stk_train.results import Spread
from stk_train.runs import replacing

Row = Mapping[str, str | int | Spread]


def format_markdown(rows: Sequence[Row]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *([str(row.get(name, "")).replace("|", r"\|") for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """A score's spread gets a column of its own."""
    records = [dict(cell for name, value in row.items() for cell in _split(name, value)) for row in rows]
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for record in records for name in record)))
        writer.writeheader()
        writer.writerows(records)


def _split(name: str, value: str | int | Spread) -> list[tuple[str, str]]:
    if isinstance(value, Spread):
        return [(name, f"{value.mean:.6g}"), (f"{name}_std", f"{value.std:.6g}")]
    return [(name, keep_as_text(str(value)))]
