"""Data in memory is written to a temporary file, so that it is read exactly as a file on the command line is."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from datasets import ClassLabel, Dataset

from stk_train.corpus.records import Record, as_text
from stk_train.errors import UserError
from stk_train.jsonl import write_jsonl

Data: TypeAlias = str | PathLike[str] | Iterable[str] | Iterable[Mapping[str, Any]] | pd.DataFrame

_KINDS = "Give a path, a list of texts or of dicts, a DataFrame or a Dataset."


@contextmanager
def naming_data(data: Data) -> Iterator[dict[str, str]]:
    """Yields the settings that name the data."""
    if isinstance(data, str | PathLike):
        yield {"data.path": str(data)}
        return
    with TemporaryDirectory() as scratch:
        path, records = Path(scratch, "texts.jsonl"), _list_records(data)
        if not records:
            raise UserError(f"The data has no records. {_KINDS}")
        write_jsonl(path, records)
        # Bare texts are used whole, whichever columns a recipe or an earlier run names.
        yield {"data.path": str(path)} | ({"data.text": "null"} if list(records[0]) == ["text"] else {})


def _list_records(data: Any) -> list[Record]:
    if isinstance(data, Dataset):
        classes = {name: one for name, one in data.features.items() if isinstance(one, ClassLabel)}
        data = data.to_pandas()
        for name, feature in classes.items():
            data[name] = data[name].map(dict(enumerate(feature.names)))
    if isinstance(data, pd.DataFrame):
        if not data.columns.is_unique:
            raise UserError("The DataFrame has two columns of one name. Rename one.")
        data = data.to_dict("records")
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise UserError(f"The data is a {type(data).__name__}. {_KINDS}")
    return [_as_record(row) for row in data]


def _as_record(row: Any) -> Record:
    if isinstance(row, Mapping):
        return {str(name): _as_cell(value) for name, value in row.items()}
    if not isinstance(row, str) and pd.isna(row) is not True:
        raise UserError(f"The data holds a {type(row).__name__}. {_KINDS} Vectors go in a file, as data.embeddings.")
    return {"text": _as_cell(row)}


def _as_cell(value: Any) -> str:
    if isinstance(value, np.ndarray | tuple):
        value = list(value)
    return "" if pd.isna(value) is True else as_text(value)
