"""What `stk assign` has worked out so far, so that the same command can go on from there."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from stk_train.errors import UserError
from stk_train.pipeline.newcomers import Newcomers
from stk_train.run.arrays import read_arrays, write_arrays


@dataclass(frozen=True)
class Places:
    """Where the distinct texts of one block belong."""

    labels: np.ndarray
    """Of the shape (levels, texts). The others have a row for each text."""
    firmness: np.ndarray
    points: np.ndarray
    fits: np.ndarray
    is_unread: np.ndarray


class SavedBlocks:
    def __init__(self, folder: Path, newcomers: Newcomers, known: np.ndarray) -> None:
        """The blocks in `folder` that belong to these `newcomers`, and to their run with its `known` vectors."""
        run, settings = newcomers.run, newcomers.request.settings.data.model_dump_json()
        digest = hashlib.sha256(f"{version('stk-train')} {newcomers.digest} {settings} {run.tree.main}".encode())
        for array in (known, run.tree.assignment.labels, run.points):
            digest.update(np.ascontiguousarray(array))
        self.folder = folder / digest.hexdigest()[:16]

    def read(self) -> list[Places]:
        """The saved blocks, in order."""
        paths = takewhile(Path.is_file, (self.folder / f"{number}.npz" for number in count()))
        try:
            return [Places(**read_arrays(path)) for path in paths]
        except UserError:
            raise UserError(f"The saved work in {self.folder} is damaged. Delete that folder and run again.") from None

    def write(self, number: int, places: Places) -> None:
        """Saves the `places` of the block that has this `number`, counted from 0."""
        write_arrays(self.folder / f"{number}.npz", vars(places))
