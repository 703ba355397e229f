"""JSON and JSON Lines. Numbers stay as they were typed."""

import json
from typing import Any

from stk_train.corpus.formats.text import number_lines
from stk_train.corpus.names import WORDS, fold_name
from stk_train.corpus.records import Record, as_text
from stk_train.errors import UserError

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)


def read_json_lines(text: str) -> list[Record]:
    records = []
    for number, line in number_lines(text):
        try:
            value = _DECODER.decode(line.lstrip("\ufeff"))
        except json.JSONDecodeError as error:
            raise UserError(f"line {number} is not JSON ({error.msg}). Write one whole object on each line.") from None
        records.append(_as_record(value, f"line {number}"))
    return records


def read_json(text: str) -> list[Record]:
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            return read_json_lines(text)
        raise UserError(f"line {error.lineno} is not JSON ({error.msg}). Correct it, or export it again.") from None
    return [
        _as_record({"text": item} if isinstance(item, str) else item, f"item {number}")
        for number, item in enumerate(_list_items(value), 1)
    ]


def _list_items(value: Any) -> list[Any]:
    """The records of a list, of an API's reply that wraps one, or of a data frame saved by column or by key."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    values = list(value.values())
    if any(fold_name(key) in (*WORDS["title"], *WORDS["abstract"]) for key in value):
        if all(isinstance(column, list) and len(column) == len(values[0]) for column in values):
            return [dict(zip(value, row, strict=True)) for row in zip(*values, strict=True)]
        if all(isinstance(column, dict) and column.keys() == values[0].keys() for column in values):
            return [{name: column[row] for name, column in value.items()} for row in values[0]]
        if any(fold_name(key) in WORDS["abstract"] and isinstance(cell, str) for key, cell in value.items()):
            return [value]
    lists = [key for key, items in value.items() if isinstance(items, list) and items and isinstance(items[0], dict)]
    if len(lists) > 1:
        raise UserError(f"it holds several lists of records ({', '.join(lists)}). Save each as a file of its own.")
    if lists:
        return value[lists[0]]
    if all(isinstance(item, dict) for item in values):
        return [{"id": key} | item for key, item in value.items()]
    return [value]


def _as_record(value: Any, place: str) -> Record:
    if not isinstance(value, dict):
        raise UserError(f'{place} is not an object. Write each record as {{"text": "..."}}.')
    return {name: as_text(cell) for name, cell in value.items()}
