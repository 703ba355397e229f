"""Data in memory is written to a temporary file, so that it is read exactly as a file on the command line is."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from datasets import ClassLabel, Dataset
lazy from accelerate.state import AcceleratorState, is_initialized

from stk_train.atomic import write_text
from stk_train.corpus.records import Record, as_text
from stk_train.errors import UserError
from stk_train.jsonl import write_jsonl

type Data = str | PathLike[str] | Iterable[str] | Iterable[Mapping[str, Any]] | pd.DataFrame
type Settings = Mapping[str, Any]

_KINDS = "Give a path, a list of texts or of dicts, a DataFrame or a Dataset."


@contextmanager
def naming_input(data: Data | None, settings: Settings | None) -> Iterator[dict[str, str]]:
    """Yields a command line's values for `data` and `settings`, in which data.embeddings may be an array.

    Each run in one process may then choose its own precision.
    """
    is_borrowed, settings = is_initialized(), dict(settings or {})
    try:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            if not isinstance(vectors := settings.get("data.embeddings"), str | PathLike | None):
                settings["data.embeddings"] = _save_vectors(vectors, Path(scratch, "embeddings.npy"))
            yield _name_data(data, Path(scratch, "texts.jsonl")) | as_arguments(settings)
    finally:
        # accelerate keeps one state for the process, and refuses a second run with another precision.
        if not is_borrowed:
            AcceleratorState._reset_state(reset_partial_state=True)


@contextmanager
def naming_edits(edits: str | PathLike[str] | Sequence[Mapping[str, Any]]) -> Iterator[str | PathLike[str]]:
    """Yields the path of a file with `edits`, one on each line, unless they are such a path already."""
    if isinstance(edits, str | PathLike):
        yield edits
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # JSON is YAML too. An array or a column of ids becomes a list.
        lines = (json.dumps(one, ensure_ascii=False, default=lambda value: np.asarray(value).tolist()) for one in edits)
        write_text(path := Path(scratch, "edits.yaml"), "".join(f"- {line}\n" for line in lines))
        yield path


def as_arguments(settings: Settings) -> dict[str, str]:
    """`settings`, with each value as it would be typed on the command line."""
    return {
        key: "null" if value is None else ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for key, value in settings.items()
    }


def _save_vectors(vectors: Any, path: Path) -> Path:
    try:
        np.save(path, np.asarray(vectors, dtype=np.float32))
    except TypeError, ValueError:
        raise UserError("The embeddings must be a dense array, with one row of numbers for each text.") from None
    return path


def _name_data(data: Data | None, path: Path) -> dict[str, str]:
    if data is None:
        return {}
    if isinstance(data, str | PathLike):
        return {"data.path": str(data)}
    if not (records := _list_records(data)):
        raise UserError(f"The data has no records. {_KINDS}")
    write_jsonl(path, records)
    # Bare texts are used whole, whichever columns a recipe or an earlier run names.
    return {"data.path": str(path)} | (
        dict.fromkeys(("data.text", "data.year", "data.id"), "null") if list(records[0]) == ["text"] else {}
    )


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
        raise UserError(f"The data holds a {type(row).__name__}. {_KINDS} Vectors go in data.embeddings.")
    return {"text": _as_cell(row)}


def _as_cell(value: Any) -> str:
    if isinstance(value, np.ndarray | tuple):
        value = list(value)
    return "" if pd.isna(value) is True else as_text(value)
