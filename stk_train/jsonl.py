"""The corpus files that `stk prepare` and `stk fetch` write."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from stk_train.atomic import replacing
from stk_train.errors import UserError


def check_jsonl_target(out: Path) -> None:
    """Refuses an `out` that is a folder, or does not end in .jsonl."""
    if out.suffix.lower() != ".jsonl":
        raise UserError(f"out={out} must end in .jsonl, the format that is written.")
    if out.is_dir():
        raise UserError(f"out={out} is a folder. Name a file.")


def write_jsonl(out: Path, records: Iterable[Mapping[str, Any]]) -> None:
    """Writes each of `records` as a line of JSON to `out`, which gets its name only once it is whole."""
    # JSON can escape half of an emoji, which UTF-8 cannot hold.
    with replacing(out) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        for record in records:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
