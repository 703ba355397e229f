"""Nested values become columns that are named by their path, such as primary_topic.display_name."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from stk_train.corpus.cleaning import has_text
from stk_train.corpus.limits import check_columns
from stk_train.corpus.names import fold_name
from stk_train.corpus.records import Record, Table, as_text
from stk_train.errors import UserError

INVERTED_ABSTRACT = "abstractinvertedindex"

# An object with more keys than this holds data in them, as word counts do. It stays one cell of JSON.
_MOST_KEYS = 100
_DEEPEST = 6


def flatten(items: Sequence[dict[str, Any]]) -> list[Record]:
    """A record for each of the `items`. The values at one path, as in a list of authors, are joined."""
    nested = {name for item in items for name, value in item.items() if isinstance(value, dict | list)}
    spread, columns = {name: list[tuple[str, list[str]]]() for name in nested}, count(1)
    for name in nested:
        for column in _spread(name, [item.get(name) for item in items], 1):
            check_columns(next(columns))
            spread[name].append(column)
    records = []
    for row, item in enumerate(items):
        record: Record = {}
        for name, value in item.items():
            if name in nested:
                record |= {path: cells[row] for path, cells in spread[name]}
            else:
                record[as_text(name)] = as_text(value)
        records.append(record)
    return records


def _spread(path: str, values: list[Any], depth: int) -> Iterator[tuple[str, list[str]]]:
    """The columns under one path. `values` has an entry for each record."""
    keys: dict[str, None] = {}
    objects = []
    if depth < _DEEPEST and fold_name(path) != INVERTED_ABSTRACT:
        objects = [_list_objects(value) for value in values]
        keys = dict.fromkeys(key for found in objects for one in found for key in one)
    if not 0 < len(keys) <= _MOST_KEYS:
        yield as_text(path), [as_text(value) if value != {} else "" for value in values]
        return
    # One record may have a plain value where others have objects.
    plain = [as_text(None if found else value) for value, found in zip(values, objects, strict=True)]
    if any(plain):
        yield as_text(path), plain
    for key in keys:
        yield from _spread(f"{path}.{key}", [[one[key] for one in found if key in one] for found in objects], depth + 1)


def _list_objects(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, list):
        return [one for item in value for one in _list_objects(item)]
    if not isinstance(value, dict):
        return []
    # Patent databases list a text once for each language, and the languages must not be joined.
    return [{str(value["lang"]): value["text"]} if value.keys() == {"lang", "text"} else value]


def rebuild_abstracts(table: Table) -> Table:
    """The `table`, with plain abstracts in place of OpenAlex's, which are the positions of each word."""
    inverted = next((name for name in table.cells if fold_name(name) == INVERTED_ABSTRACT), None)
    if inverted is None or any(map(has_text, table.cells.get("abstract", ()))):
        return table
    records = [
        {name: cell for name, cell in record.items() if name != inverted} | {"abstract": _put_in_order(index)}
        for record, index in zip(table.records, table.cells[inverted], strict=True)
    ]
    return replace(table, records=records)


def _put_in_order(inverted: str) -> str:
    try:
        index = json.loads(inverted) if has_text(inverted) else {}
        places = sorted((float(place), word) for word, places in index.items() for place in places or ())
    except ValueError, TypeError, AttributeError, OverflowError, RecursionError:
        raise UserError(
            f"abstract_inverted_index is not OpenAlex's JSON: {inverted[:40]!r}. Download the records again."
        ) from None
    return as_text(" ".join(word for _, word in places))
