"""JSON and JSON Lines: where the records are. Numbers stay as they were typed."""

import json
from collections.abc import Iterator
from typing import Any

from stk_train.corpus.formats.footers import TOTAL, explain_footer
from stk_train.corpus.formats.headers import HEADER_WITHIN
from stk_train.corpus.formats.nested import INVERTED_ABSTRACT, flatten
from stk_train.corpus.formats.text import number_lines
from stk_train.corpus.names import TEXT_WORDS, WORDS, fold_name
from stk_train.corpus.records import Table
from stk_train.errors import UserError

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
# Where an API's reply has its records.
_PAGE_KEYS = frozenset({"results", "result", "items", "hits", "entry", "data", "records", "docs", "works", "papers"})
# Lists that belong to one record, though their items have titles.
_RECORD_PARTS = frozenset({"reference", "references", "citations", "authors", "authorships"})

_Object = dict[str, Any]


def read_json_lines(text: str) -> Table:
    """The table of `text`, which has an object on each line."""
    table, items = Table([], "JSONL"), list[_Object]()
    lines, last = list(number_lines(text)), 0
    first = next((place for place, (_, line) in enumerate(lines[:HEADER_WITHIN]) if _opens_json(line)), 0)
    table.skipped["lines above the first record"] += first
    for last, line in lines[first:]:
        try:
            value = _DECODER.decode(line.lstrip("\ufeff"))
        except json.JSONDecodeError as error:
            raise UserError(f"line {last} is not JSON ({error.msg}). Write one whole object on each line.") from None
        items.append(_require_object(value, f"line {last}"))
    table.skipped["empty lines"] += last - len(lines)
    return _fill(table, items)


def read_json(text: str) -> Table:
    """The table of `text`, which is one JSON value, or JSON Lines."""
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            return read_json_lines(text)
        raise UserError(f"line {error.lineno} is not JSON ({error.msg}). Correct it, or export it again.") from None
    items = [
        _require_object({"text": item} if isinstance(item, str) else item, f"item {number}")
        for number, item in enumerate(_list_items(value), 1)
    ]
    return _fill(Table([], "JSON"), items)


def _opens_json(line: str) -> bool:
    return line.lstrip("\ufeff \t").startswith(("{", "[", '"'))


def _fill(table: Table, items: list[_Object]) -> Table:
    if items and not _has_text(items[0]) and any(path[-1] in _PAGE_KEYS for path, _ in _find_lists(items[0])):
        # The replies of an API, saved page after page.
        items = [item for page in items for item in _unwrap(page) or ([page] if _has_text(page) else [])]
    records = flatten([_require_object(item, f"item {number}") for number, item in enumerate(items, 1)])
    if len(records) > 1 and explain_footer(list(records[-1].values()), len(records[0]), is_last=False) == TOTAL:
        table.skipped[TOTAL] += 1
        records.pop()
    table.records.extend(records)
    return table


def _list_items(value: Any) -> list[Any]:
    """The records of a list, of an API's reply that wraps one, or of a data frame saved by column or by key."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    values = list(value.values())
    if TEXT_WORDS & set(map(fold_name, value)):
        if all(isinstance(column, list) and len(column) == len(values[0]) for column in values):
            return [dict(zip(value, row, strict=True)) for row in zip(*values, strict=True)]
        if all(isinstance(column, dict) and column.keys() == values[0].keys() for column in values):
            return [{name: column[row] for name, column in value.items()} for row in values[0]]
        if any(_is_abstract(key, cell) for key, cell in value.items()):
            return [value]
    is_by_key = all(isinstance(item, dict) for item in values)
    if not (is_by_key and all(map(_has_text, values))) and (items := _unwrap(value)):
        return items
    return [{"id": key} | item for key, item in value.items()] if is_by_key else [value]


def _is_abstract(key: str, cell: Any) -> bool:
    name = fold_name(key)
    return name in ("abstract", INVERTED_ABSTRACT) or (name in WORDS["abstract"] and isinstance(cell, str))


def _unwrap(reply: _Object) -> list[Any]:
    """The list of records inside an object, or nothing if the object is itself a record."""
    lists = dict(_find_lists(reply))
    found = [path for path, items in lists.items() if _has_text(items[0])]
    if not found and not _has_text(reply):
        found = [path for path in lists if path[-1] in _PAGE_KEYS] or list(lists)
    if len(found) > 1:
        paths = ", ".join(map(".".join, found[:10]))
        raise UserError(f"it holds several lists of records ({paths}). Save each as a file of its own.")
    return lists[found[0]] if found else []


def _find_lists(value: _Object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for key, inner in value.items():
        if isinstance(inner, dict) and len(path) < 3:
            yield from _find_lists(inner, (*path, key))
        elif isinstance(inner, list) and inner and isinstance(inner[0], dict) and key not in _RECORD_PARTS:
            yield (*path, key), inner


def _has_text(item: _Object) -> bool:
    """Whether an object has a title or an abstract of its own."""
    return bool((TEXT_WORDS | {INVERTED_ABSTRACT}) & set(map(fold_name, flatten([item])[0])))


def _require_object(value: Any, place: str) -> _Object:
    if not isinstance(value, dict):
        raise UserError(f'{place} is not an object. Write each record as {{"text": "..."}}.')
    return value
