"""Dataclasses of arrays as .npz files, which hold no pickle, and the error for a file that cannot be read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from stk_train.atomic import replacing
from stk_train.errors import UserError


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Writes the arrays or numbers in `arrays` to `path`, less those that are None."""
    with replacing(path) as partial:
        np.savez(partial, allow_pickle=False, **{name: one for name, one in arrays.items() if one is not None})


def read_arrays(path: Path) -> dict[str, Any]:
    """What `write_arrays` wrote to `path`, with numbers as plain numbers."""
    with reading(path), path.open("rb") as file:
        arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
        return {name: one if one.ndim else one.item() for name, one in arrays.items()}


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Yields `path`, and turns a failure to read it into a message for the user."""
    try:
        yield path
    except (FileNotFoundError, ValueError, KeyError, TypeError, EOFError, BadZipFile, pa.ArrowException) as error:
        reason = "missing" if isinstance(error, FileNotFoundError) else f"damaged ({str(error).splitlines()[0]})"
        raise UserError(f"{path} is {reason}. Copy the whole run folder again, or repeat the run.") from None
